
// A Timeline draws calls as bars in lanes, and steps as dots on the thread of
// control. Its axis is the order of events, stretched so that the text of each
// fits. Only what is in view exists.
class Timeline {
  static margin = 8;
  static mostRows = 12; // beyond which lanes that never overlap share rows
  static leastZoom = 1 / 256;
  static longestText = 56;
  static longestCaption = 14; // unless it is the fault's

  offset = 0; // of the view, in pixels
  zoom = 1;
  step = -1;
  call = null;
  followed = -1; // a lane

  // choose is told of the step, call or lane that the user picks.
  constructor(lanes, steps, hasCalls, choose) {
    Object.assign(this, { lanes, steps, view: $("view"), overview: $("overview") });
    // On real threads there are only the edges of calls, and no one thread of control.
    this.threaded = steps.some((s) => s.stack) || !hasCalls;
    const ruler = document.createElement("canvas").getContext("2d");
    ruler.font = `12.5px ${getComputedStyle(this.view).fontFamily}`;
    this.letter = ruler.measureText("0").width;
    ruler.font = `600 11px ${getComputedStyle(document.body).fontFamily}`;
    this.captions = steps.map((s) => {
      const text = this.caption(s);
      // What says most keeps its room and its caption at any zoom.
      const firm = s.preempted || s.span || s.fault || text === "";
      return { text, firm, reach: Math.max(ruler.measureText(text).width / 2 + 4, 10) };
    });
    // Each has the step at which an injected fault begins, and the one at which it ends, if it does.
    this.spans = [...Map.groupBy(steps.filter((s) => s.span), (s) => s.span).values()];
    this.listen(choose);
  }

  // caption returns what is written under a step. The edges of a call have its bar.
  caption(s) {
    if (s.role === "call" || s.role === "return") return "";
    const longest = s.fault ? Timeline.longestText : s.role === "step" ? Timeline.longestCaption : 2 * Timeline.longestCaption;
    return s.text.length > longest ? `${s.text.slice(0, longest - 1)}…` : s.text;
  }

  // show lays out calls, which are in the order of their starts, and some of the steps.
  show(calls, steps = []) {
    this.calls = calls;
    this.shown = steps.map((s) => s.index);
    this.notable = calls.filter((c) => c.evidence || c.mark);
    this.place();
    this.stack();
  }

  // Zooming out of steps draws them together, and leaves the calls their text.
  get squeezed() {
    return this.steps.length > 0 && this.zoom < 1;
  }

  // reach returns the room that a slot takes on each side.
  reach(slot) {
    const caption = this.captions[slot];
    if (!caption) return 4;
    if (caption.firm || !this.squeezed) return caption.reach;
    return this.steps[slot].alone ? 0 : caption.reach * this.zoom;
  }

  // fit zooms out until all is in view, if that can be.
  fit() {
    this.draw(); // for the room that the names take
    for (this.zoom = 1; this.zoom >= Timeline.leastZoom; this.zoom /= 2) {
      this.place();
      if (this.width <= this.view.clientWidth + 1) return;
    }
    this.zoom = 1;
    this.place();
  }

  // place gives each slot that is in use its distance from the left.
  place() {
    const slots = this.calls.reduce((n, c) => Math.max(n, c.end + 1), this.steps.length);
    const ending = new Array(slots);
    const used = new Uint8Array(slots);
    for (const i of this.shown) used[i] = 1;
    for (const c of this.calls) {
      (ending[c.end] ??= []).push(c);
      used[c.start] = used[c.end] = 1;
    }
    const cut = (text) => Math.min(text.length, Timeline.longestText) * this.letter;
    const width = (c) => 16 + cut(c.text) + (c.turn ? 6 + cut(c.turn) : 0) + (c.flag ? 22 + cut(c.flag) : 0);
    this.xs = new Float64Array(slots);
    let x = 0;
    for (let slot = 0; slot < slots; slot++) {
      if (!used[slot]) continue;
      const reach = this.reach(slot);
      this.xs[slot] = x += reach;
      for (const c of ending[slot] ?? []) x = Math.max(x, this.xs[c.start] + width(c));
      this.xs[slot] = x;
      x += reach;
    }
    this.extent = Math.max(x, 1);
  }

  // stack puts the calls in rows. A lane has as many as it has calls at once.
  stack() {
    const active = new Set(this.shown.map((i) => this.steps[i].lane));
    const tracks = this.lanes.map((_, lane) => (active.has(lane) ? [{ lane, calls: [] }] : []));
    const isFree = (row, from) => !(row.calls.at(-1)?.end >= from);
    const fit = (rows, lane, from) => rows.find((row) => isFree(row, from)) ?? rows[rows.push({ lane, calls: [] }) - 1];
    for (const c of this.calls) fit(tracks[c.lane], c.lane, c.start).calls.push(c);
    this.rows = tracks.flat();
    if (this.rows.length > Timeline.mostRows && this.steps.length === 0) {
      const shared = [];
      for (const track of this.rows.sort((a, b) => a.calls[0].start - b.calls[0].start)) {
        const row = fit(shared, track.lane, track.calls[0].start);
        row.shared = row.calls.length > 0;
        for (const c of track.calls) row.calls.push(c);
      }
      this.rows = shared;
    }
    // Lanes with calls come first, then those at fault or preempted, and bystanders last.
    const weights = new Map();
    for (const s of this.steps) {
      const weight = s.fault ? 3 : s.preempted ? 2 : s.weight ? 1 : 0;
      weights.set(s.lane, Math.max(weights.get(s.lane) ?? 0, weight));
    }
    const rank = (row) => (row.calls.length > 0 ? 4 : weights.get(row.lane));
    this.rows.sort((a, b) => rank(b) - rank(a));
    let top = 0;
    for (const row of this.rows) {
      const bars = row.calls.length > 0;
      Object.assign(row, { top, height: !this.threaded ? 32 : bars ? 60 : 38, threadTop: top + (bars ? 44 : 20) });
      top += row.height;
    }
    this.rowOfLane = new Map(this.rows.map((row, i) => [row.lane, i]).reverse());
    this.rows.forEach((row, i) => row.calls.forEach((c) => (c.row = i)));
  }

  // scale is 1 unless all fits with room to spare, or the user has zoomed.
  get scale() {
    return (this.squeezed ? 1 : this.zoom) * clamp((this.view.clientWidth - 2 * Timeline.margin) / this.extent, 1, 2);
  }

  get width() {
    return this.extent * this.scale + 2 * Timeline.margin;
  }

  magnify(factor) {
    const middle = this.view.clientWidth / 2;
    const at = (this.offset + middle) / this.width;
    this.zoom = clamp(this.zoom * factor, this.steps.length > 0 ? Timeline.leastZoom : 1 / 8, 4);
    if (this.steps.length > 0) this.place();
    this.offset = at * this.width - middle;
    this.select(this.step, this.call);
  }

  // select marks a step, or -1, and a call, or null, and brings them into view.
  select(step, call) {
    Object.assign(this, { step, call });
    const room = this.view.clientWidth;
    const [from, to] = (step >= 0 ? [step, step] : [call.start, call.end]).map((slot) => this.xs[slot] * this.scale + Timeline.margin);
    const near = clamp(this.offset, to + room / 8 - room, from - room / 8);
    this.offset = Math.abs(near - this.offset) > room / 2 ? to - (room * 2) / 3 : near;
    const row = this.rows[step >= 0 ? this.rowOfLane.get(this.steps[step].lane) : call.row];
    this.draw();
    if (row) {
      const chart = $("chart");
      chart.scrollTop = clamp(chart.scrollTop, row.top + row.height + 12 - chart.clientHeight, row.top);
    }
  }

  draw() {
    const { scale, width } = this;
    const room = this.view.clientWidth;
    this.offset = clamp(this.offset, 0, width - room);
    const x = (slot) => this.xs[slot] * scale + Timeline.margin - this.offset;
    const marks = [];
    const put = (e, box) => {
      for (const side in box) e.style[side] = `${box[side]}px`;
      return marks[marks.push(e) - 1];
    };
    if (this.step >= 0) put(element("div", "cursor"), { left: x(this.step) - 10, width: 20 });
    for (const [begins, ends] of this.spans) {
      const row = this.rows[this.rowOfLane.get(begins.lane)];
      const left = Math.max(x(begins.index), 0);
      const right = Math.min(ends ? x(ends.index) : width - this.offset, room);
      if (row && right > left) put(element("div", "span"), { left, width: right - left, top: row.threadTop });
    }

    const names = this.rows.map((row, r) => {
      const first = search(row.calls.length, (i) => x(row.calls[i].end) >= 0);
      for (let i = first; i < row.calls.length && x(row.calls[i].start) <= room; i++) {
        const c = row.calls[i];
        // Cut to the view, so that the text of a long call stays in it.
        const left = Math.max(x(c.start), -4);
        put(this.bar(c), { left, top: row.top + 10, width: Math.min(x(c.end), room + 4) - left });
      }
      // A row that lanes share is named after what is in view.
      const seen = this.call?.row === r && x(this.call.end) >= 0 && x(this.call.start) <= room ? this.call : row.calls[first];
      const lane = !row.shared ? row.lane : seen && x(seen.start) <= room ? seen.lane : -1;
      return this.name(lane, row.height);
    });
    $("thread").firstChild.setAttribute("d", this.thread(x, room, put));
    $("names").replaceChildren(...names);
    $("marks").replaceChildren(...marks);

    this.overview.hidden = width <= room + 1;
    this.view.classList.toggle("wide", !this.overview.hidden);
    if (!this.overview.hidden) this.drawOverview(room / width, this.offset / width);
  }

  name(lane, height) {
    const text = this.lanes[lane] ?? "";
    const number = text && !laneNumber(text) && element("span", "chip", `${lane + 1}`);
    const name = element("button", laneClass(lane), number, element("span", "name", text));
    name.style.height = `${height}px`;
    // The key l does the same, and these are replaced too often to keep the focus.
    return Object.assign(name, { type: "button", tabIndex: -1, title: text, ariaPressed: lane >= 0 && lane === this.followed, lane });
  }

  bar(c) {
    const state = flags({ open: c.open, aside: c.aside, evidence: c.evidence, fault: c.mark, current: c === this.call });
    const bar = element("div", `bar ${laneClass(c.lane)} ${state}`,
      c.turn && element("span", "turn", c.turn),
      element("span", "text", c.text),
      c.flag && element("span", "flag", c.flag));
    return Object.assign(bar, { title: `${this.lanes[c.lane]}: ${c.text}`, choice: { call: c } });
  }

  // thread puts down the steps in view, and returns the path through them.
  thread(x, room, put) {
    let path = "";
    const { shown } = this;
    const first = Math.max(search(shown.length, (k) => x(shown[k]) >= 0) - 1, 0);
    for (let k = first; k < shown.length && (k === first || x(shown[k - 1]) <= room); k++) {
      const i = shown[k];
      const s = this.steps[i];
      const { text, firm } = this.captions[i];
      const state = flags({ small: s.alone || (this.squeezed && !firm), preempted: s.preempted, fault: s.fault, message: s.message, current: i === this.step });
      const at = { left: x(i), top: this.rows[this.rowOfLane.get(s.lane) ?? 0]?.threadTop ?? 20 };
      if (s.lane < 0) put(element("div", `rule ${state}`), { left: x(i) });
      if (text && (firm || !this.squeezed)) put(element("div", `caption ${s.role} ${state}`, text), this.threaded ? at : { left: x(i), top: 6 });
      if (s.lane < 0 || !this.threaded) continue;
      path += path ? `H${at.left - this.reach(i) * this.scale}V${at.top}H${at.left}` : `M${at.left} ${at.top}`;
      if (s.alone && this.squeezed && i !== this.step) continue;
      Object.assign(put(element("div", `dot ${s.role} ${laneClass(s.lane)} ${state}`), at), { title: s.text, choice: { step: i } });
    }
    return path;
  }

  // drawOverview shows where the view and the notable calls are in the whole.
  drawOverview(size, from) {
    const canvas = this.overview;
    const [w, h] = [canvas.clientWidth, canvas.clientHeight];
    [canvas.width, canvas.height] = [w * devicePixelRatio, h * devicePixelRatio];
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    const use = (colour, alpha) => {
      canvas.style.color = `var(${colour})`;
      Object.assign(pen, { fillStyle: getComputedStyle(canvas).color, globalAlpha: alpha });
    };
    const mark = (colour, slots) => {
      use(colour, 1);
      for (const x of new Set(slots.map((slot) => Math.round((this.xs[slot] / this.extent) * w)))) pen.fillRect(clamp(x, 2, w - 5), 4, 3, h - 8);
    };
    const stepsThat = (holds) => this.shown.filter((i) => holds(this.steps[i]));
    use("--faint", 0.3);
    pen.fillRect(0, h / 2 - 1, w, 2);
    const thumb = Math.max(size * w, 16);
    pen.fillRect(clamp((from + size / 2) * w - thumb / 2, 0, w - thumb), 0, thumb, h);
    mark("--focus", this.notable.map((c) => c.end));
    mark("--switch", stepsThat((s) => s.preempted));
    mark("--fault", [...this.notable.filter((c) => c.mark).map((c) => c.end), ...stepsThat((s) => s.fault)]);
  }

  listen(choose) {
    const pan = (offset) => {
      this.offset = offset;
      this.draw();
    };
    this.view.addEventListener("wheel", (event) => {
      const by = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX;
      if (Math.abs(by) < Math.abs(event.deltaY) || by === 0) return;
      event.preventDefault();
      pan(this.offset + by);
    }, { passive: false });

    $("names").addEventListener("pointerdown", (event) => {
      const lane = event.target.closest("button")?.lane;
      if (lane >= 0) choose({ lane });
    });

    // A press is a click until it has moved a little.
    let press = null;
    this.view.addEventListener("pointerdown", (event) => {
      press = { x: event.clientX, offset: this.offset, choice: event.target.closest(".bar, .dot")?.choice };
      this.view.setPointerCapture(event.pointerId);
    });
    this.view.addEventListener("pointermove", (event) => {
      if (!press || (press.choice && Math.abs(event.clientX - press.x) < 4)) return;
      press.choice = null;
      pan(press.offset + press.x - event.clientX);
    });
    this.view.addEventListener("pointerup", () => press?.choice && choose(press.choice));
    this.view.addEventListener("lostpointercapture", () => (press = null));

    for (const type of ["pointerdown", "pointermove"]) {
      this.overview.addEventListener(type, (event) => {
        if (event.buttons !== 1) return;
        this.overview.setPointerCapture(event.pointerId);
        pan((event.offsetX / this.overview.clientWidth) * this.width - this.view.clientWidth / 2);
      });
    }
    // Drawing can show the overview, which resizes the lists, and an observer may not.
    new ResizeObserver(() => requestAnimationFrame(() => this.select(this.step, this.call))).observe(this.view);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());
  }
}
