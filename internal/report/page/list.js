const $ = (id) => document.getElementById(id);
const clamp = (x, low, high) => Math.max(low, Math.min(x, high));

// element is the only way that text gets onto the page: as text nodes.
function element(tag, classes, ...children) {
  const e = document.createElement(tag);
  e.className = classes;
  e.append(...children.filter(Boolean));
  return e;
}

// flags lists the names whose values are true, as classes.
const flags = (names) => Object.keys(names).filter((name) => names[name]).join(" ");

const laneClass = (lane) => (lane < 0 ? "" : `lane${lane % 6}`);

// A lane goes by the number that ends its name, or by a node's name if that is short, or else by its place.
const laneNumber = (name) => name.match(/ (-?\d+)$/)?.[1] ?? name.match(/^node (.{1,3})$/)?.[1];

// search returns the least index below n at which holds is true, or n.
function search(n, holds) {
  let low = 0;
  while (low < n) {
    const middle = (low + n) >> 1;
    if (holds(middle)) n = middle;
    else low = middle + 1;
  }
  return low;
}

// A List is a list box of any length. Only the rows in view exist.
class List {
  static rowHeight = 24;

  length = 0;
  selected = -1;

  // row(i) makes a row, and choose(i) is told of the one that the user picks.
  constructor(box, row, choose) {
    Object.assign(this, { box, row, choose });
    this.rows = box.appendChild(element("div", ""));
    box.addEventListener("scroll", () => this.follow());
    box.addEventListener("click", (event) => {
      const row = event.target.closest(".row");
      if (row) choose(Number(row.dataset.index));
    });
    new ResizeObserver(() => this.follow()).observe(box);
  }

  get page() {
    return Math.max(Math.floor(this.box.clientHeight / List.rowHeight) - 1, 1);
  }

  resize(length) {
    this.length = length;
    this.rows.style.height = `${length * List.rowHeight}px`;
  }

  move(by) {
    if (this.length > 0) this.choose(clamp(this.selected + by, 0, this.length - 1));
  }

  // select shows row i as selected, or none for -1. A near row is scrolled just
  // into view, and a far one to the middle.
  select(i) {
    this.selected = i;
    if (i >= 0) {
      const { scrollTop, clientHeight } = this.box;
      const top = i * List.rowHeight;
      const margin = Math.min(2 * List.rowHeight, clientHeight / 4);
      const near = clamp(scrollTop, top + List.rowHeight + margin - clientHeight, top - margin);
      this.box.scrollTop = Math.abs(near - scrollTop) > 2 * margin ? top - clientHeight / 2 : near;
    }
    this.draw();
  }

  // inView returns the first row to draw, and the one after the last.
  get inView() {
    const first = Math.max(Math.floor(this.box.scrollTop / List.rowHeight) - 8, 0);
    return [first, Math.min(first + this.page + 18, this.length)];
  }

  // follow draws only if it must: a row that is replaced under the pointer loses its click.
  follow() {
    if (`${this.inView}` !== `${this.drawn}`) this.draw();
  }

  draw() {
    const [first, end] = (this.drawn = this.inView);
    const rows = [];
    this.box.removeAttribute("aria-activedescendant");
    for (let i = first; i < end; i++) {
      const row = this.row(i);
      Object.assign(row, {
        id: `${this.box.id}-${i}`,
        role: "option",
        ariaSelected: i === this.selected,
        ariaPosInSet: i + 1,
        ariaSetSize: this.length,
      });
      row.dataset.index = i;
      row.style.top = `${i * List.rowHeight}px`;
      if (i === this.selected) this.box.setAttribute("aria-activedescendant", row.id);
      rows.push(row);
    }
    this.rows.replaceChildren(...rows);
  }
}
