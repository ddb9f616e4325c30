
// The failure, as data.go writes it.
const failure = JSON.parse($("data").textContent);
const { lanes = [], calls = [], steps = [], order = [], expected = [], details = [], frames = [], sources = [] } = failure;

const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

// An execution is listed by its steps, and a recorded history by its calls.
const stepwise = steps.length > 0;
const culprit = calls.find((c) => c.mark);
const byStart = [...calls].sort((a, b) => a.start - b.start);
const all = stepwise ? steps : byStart;
const evidence = stepwise ? steps.filter((s) => !s.alone) : byStart.filter((c) => c.evidence || c.mark);
steps.forEach((s, i) => (s.index = i));
const hasSource = frames.length > 0;

const fewSteps = 40; // which are all listed at first

let items = []; // the steps or calls that are listed
let list, orderList, timeline;
let depth = 0; // of the frame whose source is shown

// Gives each call its place in the model's order, and what is said of it.
function annotate() {
  let turns = 0;
  order.forEach((turn, i) => {
    const c = calls[turn.call];
    if (!c) return;
    c.orderIndex = i;
    if (c !== culprit) turn.number = c.turn = `#${++turns}`;
  });
  if (culprit?.evidence) for (const c of calls) c.aside = !c.evidence && !c.mark;
  if (!culprit) return;
  const few = expected.length > 3 ? `${order.at(-1)?.text ?? expected[0]}, or ${count(expected.length - 1, "other")}` : alternatives(expected);
  culprit.flag = few ? `expected ${few}` : culprit.mark;
}

// alternatives lists results of one call, and writes the call only once.
function alternatives(texts) {
  const call = texts[0]?.match(/^.* = /)?.[0] ?? "";
  const shared = texts.every((text) => text.startsWith(call)) ? call : "";
  const results = texts.map((text) => text.slice(shared.length)).sort(new Intl.Collator("en", { numeric: true }).compare);
  return shared + new Intl.ListFormat("en", { type: "disjunction" }).format(results);
}

const labels = lanes.map((name, lane) => name.match(/ (-?\d+)$/)?.[1] ?? `${lane + 1}`);

function chip(lane) {
  if (lane < 0) return element("span", "chip none");
  return Object.assign(element("span", `chip ${laneClass(lane)}`, labels[lane]), { title: lanes[lane], ariaLabel: lanes[lane] });
}

function row(classes, lane, lead, text, aside) {
  const e = element("div", `row ${laneClass(lane)} ${classes}`, lead, element("span", "text", text), aside && element("span", "aside", aside));
  return Object.assign(e, { title: text });
}

const placeOf = (step) => frames[step.stack?.[0]]?.place;
const oneFile = new Set(steps.filter((s) => s.stack).map((s) => frames[s.stack[0]].source)).size === 1;

// codeOf returns the line of source on which a step was taken, or "".
function codeOf(step) {
  const frame = frames[step.stack?.[0]];
  const spans = sources[frame?.source]?.lines[frame.line] ?? [];
  return spans.map(([kind, text]) => (kind === "comment" ? "" : text)).join("").trim();
}

function stepRow(s) {
  const [text, aside] = s.role === "return" ? [`↳ ${s.text}`, "returns"] : [s.text, oneFile ? placeOf(s)?.replace(/.*:/, ":") : placeOf(s)];
  const e = row(`${s.role} ${flags({ aside: s.alone, preempted: s.preempted, fault: s.fault })}`, s.lane, chip(s.lane), text, aside);
  if (s.stack) e.lastChild.before(element("span", "code", codeOf(s)));
  e.style.paddingLeft = `${12 + clamp(s.lane, 0, 5) * (lanes.length > 3 ? 14 : 28)}px`;
  return e;
}

function callRow(c) {
  const text = c.open ? `${c.text}, timed out` : c.text;
  return row(flags({ aside: c.aside, evidence: c.evidence, fault: c.mark }), c.lane, chip(c.lane), text, c.origin);
}

function turnRow(i) {
  const turn = order[i];
  const c = calls[turn.call];
  const number = (text) => element("span", "number", text);
  if (!c) return row("clock", -1, number(""), turn.text);
  if (i === order.length - 1) return row("fault", c.lane, number("✕"), c.text, turn.text && `≠ ${turn.text}`);
  return row("", c.lane, number(turn.number), turn.text ?? c.text, turn.state && `→ ${turn.state}`);
}

// select makes an item the current one, in every pane.
function select(i, orderIndex) {
  const item = items[i];
  const call = stepwise ? calls[item.call] : item;
  depth = 0;
  const where = stepwise ? [placeOf(item), call && item.stack && `in ${call.text}`] : [item.origin, `time ${item.time}`, item.open && "timed out"];
  $("status").replaceChildren(
    `${stepwise ? "Step" : "Call"} ${(i + 1).toLocaleString("en")} of ${items.length.toLocaleString("en")}`,
    item.lane >= 0 ? ` · ${lanes[item.lane]} ` : " ",
    element("code", "", item.text),
    ` ${where.filter(Boolean).join(" · ")}`);
  // What takes room from the lists goes first, so that they scroll by their new heights.
  timeline.select(stepwise ? item.index : -1, call ?? null);
  showTurn(orderIndex ?? call?.orderIndex ?? -1);
  list.select(i);
  if (hasSource) showSource();
}

function selectItem(item, orderIndex) {
  if (!items.includes(item)) showOnlyEvidence(false);
  select(items.indexOf(item), orderIndex);
}

const selectCall = (c, orderIndex) => selectItem(stepwise ? steps[c.open ? c.start : c.end] : c, orderIndex);

function selectTurn(i) {
  if (order[i].call >= 0) selectCall(calls[order[i].call], i);
  else showTurn(i);
}

// showTurn says what the model has around a turn, or for -1 at the fault.
function showTurn(turn) {
  const last = order.length - 1;
  const i = turn < 0 ? last : turn;
  const before = i > 0 ? order[i - 1].state : failure.initial;
  const terms = [];
  const add = (term, text, classes = "") => text && terms.push(element("dt", "", term), element("dd", classes, text));
  if (i < last && order[i].state) {
    add("State before", before);
    add("State after", order[i].state);
  } else {
    add("The fault", culprit?.text, "bad");
    add("State before it", last > 0 ? order[last - 1].state : failure.initial);
    add("This order gives", order[last]?.text, "good");
    if (expected.some((text) => text !== order[last]?.text)) add("Some order gives", alternatives(expected), "good");
  }
  $("state").replaceChildren(...terms);
  $("state").hidden = terms.length === 0;
  orderList.select(turn);
}

// nearestWithSource returns step i if it has a stack, or else the closest that
// has one, from the same call if possible.
function nearestWithSource(i) {
  const near = (wanted) => {
    const after = steps.findIndex((s, k) => k >= i && s.stack && wanted(s));
    const before = steps.findLastIndex((s, k) => k <= i && s.stack && wanted(s));
    return steps[steps[i].role === "call" && after >= 0 ? after : before >= 0 ? before : after];
  };
  return near((s) => s.call === steps[i].call) ?? near(() => true);
}

function showSource() {
  const at = items[list.selected].index;
  const step = nearestWithSource(at);
  depth = clamp(depth, 0, step.stack.length - 1);
  const frame = frames[step.stack[depth]];
  const focused = $("frames").contains(document.activeElement);
  $("frames").replaceChildren(...step.stack.map((f, k) => Object.assign(
    element("button", "", k === depth ? `${frames[f].place}  ${frames[f].function}` : frames[f].place),
    { type: "button", title: frames[f].function, ariaPressed: k === depth, onclick: () => showFrame(k) })));
  if (focused) $("frames").children[depth].focus();

  const { lines } = sources[frame.source];
  const code = $("code");
  if (!lines[frame.line]) {
    return code.replaceChildren(element("p", "note", `The source of ${frame.place} could not be read when this page was made.`));
  }
  // Each goroutine that has stopped is marked where it stands.
  const latest = new Map(steps.slice(0, at + 1).map((s) => [s.lane, s]));
  if (steps[at].fault) for (const s of steps) if (s.fault) latest.set(s.lane, s);
  const stopped = [...latest.values()].filter((s) => s.stack && (s === steps[at] || s.role === "switch"));
  const isAt = (f, n) => frames[f].source === frame.source && frames[f].line === n;
  const chips = (n) => stopped.filter((s) => s.stack.some((f) => isAt(f, n))).slice(0, 2).map((s) => chip(s.lane));
  const tags = (n) => [...Map.groupBy(stopped.filter((s) => isAt(s.stack[0], n)), (s) => s.text)]
    .map(([text, alike]) => element("span", `tag ${alike.length > 1 ? "" : laneClass(alike[0].lane)}`, text));

  let first = frame.line;
  while (lines[first - 1]) first--;
  const rows = [];
  for (let n = first; lines[n]; n++) {
    const here = step === steps[at] && n === frame.line;
    const classes = here ? `here ${laneClass(step.lane)} ${flags({ preempted: step.preempted, fault: step.fault })}` : "";
    const text = element("span", "", ...lines[n].map(([kind, text]) => element("span", kind, text)));
    rows.push(element("div", classes, element("span", "who", ...chips(n)), element("span", "gutter", `${n}`), text, ...tags(n)));
  }
  // The code holds still while the line stays well in view.
  const excerpt = `${frame.source}:${first}`;
  const { scrollTop, clientHeight } = code;
  code.replaceChildren(...rows);
  const top = rows[frame.line - first].offsetTop;
  const inView = code.dataset.excerpt === excerpt && top > scrollTop + 20 && top < scrollTop + clientHeight - 60;
  code.scrollTop = inView ? scrollTop : top - clientHeight * 0.6;
  code.dataset.excerpt = excerpt;
}

function showFrame(k) {
  depth = k;
  if (hasSource) showSource();
}

function showOnlyEvidence(only) {
  $("only").checked = only;
  items = only ? evidence : all;
  list.resize(items.length);
  if (!stepwise) timeline.show(items);
}

function toggleEvidence(only) {
  if ($("only-label").hidden) return;
  const current = items[list.selected];
  showOnlyEvidence(only);
  selectItem(items.includes(current) ? current : stepwise ? items.find((s) => s.index > current.index) ?? items.at(-1) : culprit);
}

// seek selects the next item that is wanted, forwards or backwards, and wraps.
function seek(direction, wanted, from = list.selected + direction) {
  for (let k = 0; k < items.length; k++) {
    const i = (from + direction * k + items.length) % items.length;
    if (wanted(items[i])) {
      select(i);
      return true;
    }
  }
  return false;
}

const isFault = (item) => item.fault || item.mark;
const isNotable = (item) => item.preempted || item.evidence || isFault(item);

function find(direction, from) {
  const text = $("search").value.toLowerCase();
  const matches = (item) => [item.text, item.open && "timed out", item.origin, placeOf(item), codeOf(item), lanes[item.lane]].filter(Boolean).join("\n").toLowerCase().includes(text);
  $("search").classList.toggle("missing", text !== "" && !seek(direction, matches, from));
}

function toggleTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
  timeline?.draw();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || $("keys").open) return;
  if (event.target === $("search")) {
    if (event.key === "Enter") find(event.shiftKey ? -1 : 1);
    if (event.key === "Escape") {
      event.preventDefault(); // which would empty it
      $("list").focus();
    }
    return;
  }
  // Panes of text scroll by the usual keys.
  if (event.key.length > 1 && event.target.closest("#code, #details, #text, #state, #status, h1")) return;
  const active = event.target === $("order") ? orderList : list;
  const move = (by) => () => active.move(by);
  const action = {
    ArrowDown: move(1), ArrowRight: move(1), j: move(1),
    ArrowUp: move(-1), ArrowLeft: move(-1), k: move(-1),
    PageDown: move(active.page), PageUp: move(-active.page),
    End: move(Infinity), Home: move(-Infinity),
    n: () => seek(1, isNotable),
    p: () => seek(-1, isNotable),
    f: () => seek(1, isFault),
    u: () => showFrame(depth + 1),
    d: () => showFrame(depth - 1),
    e: () => toggleEvidence(!$("only").checked),
    t: toggleTheme,
    "+": () => timeline.magnify(2), "=": () => timeline.magnify(2), "-": () => timeline.magnify(0.5),
    "/": () => {
      $("search").focus();
      $("search").select();
    },
    "?": () => $("keys").showModal(),
  }[event.key];
  if (action) {
    event.preventDefault();
    action();
  }
}

function showVerdict() {
  $("kind").textContent = failure.kind;
  $("title").textContent = failure.title;
  $("message").textContent = failure.message;
  $("facts").textContent = [
    calls.length > 0 && count(calls.length, "call"),
    lanes.length > 0 && count(lanes.length, stepwise ? "goroutine" : "client"),
    failure.preemptions > 0 && count(failure.preemptions, "preemption"),
  ].filter(Boolean).join(" · ");
  $("theme").onclick = toggleTheme;
  $("main").hidden = false;
}

function showTimeline() {
  annotate();
  $("main").className = "full";
  $("text").open = false;
  $("source").hidden = !hasSource;
  $("private").hidden = !failure.private;
  $("model").hidden = order.length === 0 && expected.length === 0;
  $("details").hidden = details.length === 0;
  $("side").hidden = $("model").hidden && $("details").hidden;
  $("details").append(...details.map((text) => element("pre", "", text)));
  if (order.length === 0) $("order").append(element("p", "note", "No order was found in time."));

  list = new List($("list"), (i) => (stepwise ? stepRow : callRow)(items[i]), (i) => select(i));
  orderList = new List($("order"), turnRow, selectTurn);
  orderList.resize(order.length);
  $("list").style.setProperty("--digits", `${labels.reduce((n, label) => Math.max(n, label.length), 1)}ch`);
  $("order").style.setProperty("--digits", `${`${order.length}`.length + 1}ch`);
  timeline = new Timeline(lanes, steps, calls.length > 0, ({ step, call }) => (call ? selectCall(call) : selectItem(steps[step])));

  if (stepwise) {
    $("only-label").hidden = evidence.length === steps.length;
    $("only-text").textContent = `only the ${evidence.length.toLocaleString("en")} that are contended`;
    showOnlyEvidence(!$("only-label").hidden && steps.length > fewSteps);
    timeline.show(byStart);
    timeline.fit();
    // Start where there is most to see in the source.
    const starts = [(s) => s.fault && s.stack, (s) => s.preempted && s.stack, isFault, () => true];
    starts.some((wanted) => seek(1, wanted, 0));
  } else {
    $("events-title").textContent = "Calls";
    $("only-label").hidden = !culprit?.evidence || evidence.length === calls.length;
    $("only-text").textContent = evidence.length === 1 ? "only the one that cannot be right" : `only the ${evidence.length.toLocaleString("en")} that cannot all be right`;
    showOnlyEvidence(false);
    selectCall(culprit ?? byStart[0]);
  }

  $("previous").onclick = () => list.move(-1);
  $("next").onclick = () => list.move(1);
  $("fault").onclick = () => seek(1, isFault);
  $("out").onclick = () => timeline.magnify(0.5);
  $("in").onclick = () => timeline.magnify(2);
  $("help").onclick = () => $("keys").showModal();
  $("only").onchange = () => toggleEvidence($("only").checked);
  $("search").oninput = () => find(1, list.selected);
  addEventListener("keydown", onKey);
}

showVerdict();
if (stepwise || calls.length > 0) {
  showTimeline();
} else {
  $("timeline").hidden = $("panes").hidden = $("help").hidden = true;
}
