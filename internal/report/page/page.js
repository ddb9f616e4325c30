
// The failure, as data.go writes it.
const failure = JSON.parse($("data").textContent);
const { lanes = [], calls = [], steps = [], order = [], expected = [], cause = [], details = [], frames = [], sources = [] } = failure;

const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

// An execution is listed by its steps, and a recorded history by its calls.
const stepwise = steps.length > 0;
const culprit = calls.find((c) => c.mark);
const byStart = [...calls].sort((a, b) => a.start - b.start);
const all = stepwise ? steps : byStart;
const essential = 1000; // as in package report
const matters = (s) => s.fault || s.weight >= essential || (s.weight > 0 && (!s.alone || s.call >= 0));
const evidence = stepwise ? steps.filter(matters) : byStart.filter((c) => c.evidence || c.supports || c.mark);
const drawnAs = { gap: "clock", verdict: "clock", end: "step" };
steps.forEach((s, index) => Object.assign(s, { index, role: drawnAs[s.role] ?? s.role }));
const hasSource = frames.length > 0;

const fewSteps = 40; // which are all listed at first

let items = []; // the steps or calls that are listed
let list, orderList, timeline;
let depth = 0; // of the frame whose source is shown
let clause = null; // of the cause, if it is its source that is shown
let followed = -1; // the only lane that is listed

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

const labels = lanes.map((name, lane) => laneNumber(name) ?? `${lane + 1}`);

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
  if (lanes.length <= 4) e.firstChild.style.marginLeft = `${Math.max(s.lane, 0) * (lanes.length > 3 ? 14 : 28)}px`;
  if (s.time) e.prepend(element("span", "time", s.time));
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
  [depth, clause] = [0, null];
  const where = stepwise ? [placeOf(item), call && item.stack && `in ${call.text}`, item.time && `at ${item.time}`] : [item.origin, `time ${item.time}`, item.open && "timed out"];
  $("status").replaceChildren(
    `${stepwise ? "Step" : "Call"} ${(i + 1).toLocaleString("en")} of ${items.length.toLocaleString("en")}`,
    item.lane >= 0 ? ` · ${lanes[item.lane]} ` : " ",
    element("code", "", item.object ? `${item.object}: ${item.text}` : item.text),
    ` ${where.filter(Boolean).join(" · ")}`);
  // What takes room from the lists goes first, so that they scroll by their new heights.
  timeline.select(stepwise ? item.index : -1, call ?? null);
  showTurn(orderIndex ?? call?.orderIndex ?? -1);
  list.select(i);
  showSource();
  countMatches();
}

function selectItem(item, orderIndex) {
  if (followed >= 0 && item.lane !== followed) {
    followed = -1;
    showOnlyEvidence($("only").checked);
  }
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

// nearestWithSource returns step i if it has a stack, or else the closest that has one in the
// same call. A step of no call may borrow from any, unless it is the fault.
function nearestWithSource(i) {
  const { stack, call, fault, role } = steps[i];
  if (stack) return steps[i];
  if (call < 0 && fault) return undefined;
  const wanted = (s) => s.stack && (call < 0 || s.call === call);
  const after = steps.findIndex((s, k) => k >= i && wanted(s));
  const before = steps.findLastIndex((s, k) => k <= i && wanted(s));
  return steps[role === "call" && after >= 0 ? after : before >= 0 ? before : after];
}

function showSource() {
  if (!hasSource) return;
  for (const button of $("clauses").children) button.ariaPressed = button.clause === clause;
  const at = items[list.selected].index;
  const step = clause ?? nearestWithSource(at);
  const code = $("code");
  if (!step) {
    $("frames").replaceChildren();
    const text = steps[at].call >= 0 ? `${calls[steps[at].call].text} has no steps to show.` : "The failure shows at no line.";
    return code.replaceChildren(element("p", "note", text));
  }
  depth = clamp(depth, 0, step.stack.length - 1);
  const frame = frames[step.stack[depth]];
  const focused = $("frames").contains(document.activeElement);
  $("frames").replaceChildren(...step.stack.map((f, k) => Object.assign(
    element("button", "", k === depth ? `${frames[f].place}  ${frames[f].function}` : frames[f].place),
    { type: "button", title: frames[f].function, ariaPressed: k === depth, onclick: () => showFrame(k) })));
  if (focused) $("frames").children[depth].focus();

  const { lines } = sources[frame.source];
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
    .map(([text, alike]) => element("span", `tag ${alike.length > 1 ? "" : laneClass(alike[0].lane)}`, `↑ ${text}`));

  let first = frame.line;
  while (lines[first - 1]) first--;
  const rows = [];
  let current;
  for (let n = first; lines[n]; n++) {
    const here = (clause || step === steps[at]) && n === frame.line;
    const classes = here ? `here ${laneClass(step.lane ?? -1)} ${flags({ preempted: step.preempted, fault: clause || step.fault })}` : "";
    const margin = element("span", "margin", element("span", "who", ...chips(n)), element("span", "gutter", `${n}`));
    rows.push(element("div", classes, margin, element("span", "", ...lines[n].map(([kind, text]) => element("span", kind, text)))));
    if (n === frame.line) current = rows.at(-1);
    // Labels have a line of their own, so that they cover no code.
    if (tags(n).length > 0) rows.push(element("div", "tags", element("span", "", ...tags(n))));
  }
  // The code holds still while the line stays well in view.
  const excerpt = `${frame.source}:${first}`;
  const { scrollTop, clientHeight } = code;
  code.replaceChildren(...rows);
  const top = current.offsetTop;
  const inView = code.dataset.excerpt === excerpt && top > scrollTop + 20 && top < scrollTop + clientHeight - 60;
  code.scrollTop = inView ? scrollTop : top - clientHeight * 0.6;
  code.dataset.excerpt = excerpt;
}

// revealSource scrolls a narrow window to the source, which the user has just moved.
const revealSource = () => hasSource && $("source").scrollIntoView({ block: "nearest" });

function showFrame(k) {
  depth = k;
  showSource();
}

function clauseButton(c) {
  const text = c.aside || !c.stack ? c.text : `${c.text}, at ${frames[c.stack[0]].place}`;
  const onclick = () => {
    [depth, clause] = [0, c];
    showSource();
    revealSource();
  };
  return Object.assign(element("button", flags({ aside: c.aside }), text), { type: "button", disabled: !c.stack, clause: c, onclick });
}

function showOnlyEvidence(only) {
  $("only").checked = only;
  const drawn = only ? evidence : all;
  items = followed < 0 ? drawn : drawn.filter((item) => item.lane === followed);
  if (items.length === 0) [followed, items] = [-1, drawn];
  $("following").hidden = followed < 0;
  $("following").textContent = `${lanes[followed]} ✕`;
  list.resize(items.length);
  timeline.followed = followed;
  if (!stepwise) return timeline.show(drawn);
  timeline.show(byStart, drawn);
  timeline.fit();
}

// follow lists only one lane, or all again if it is that one already.
function follow(lane) {
  const current = items[list.selected];
  followed = lane === followed ? -1 : lane;
  showOnlyEvidence($("only").checked);
  const later = items.findIndex((item) => (stepwise ? item.index >= current.index : item.start >= current.start));
  select(items.includes(current) ? items.indexOf(current) : later >= 0 ? later : items.length - 1);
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

// goToFault goes to the next, in whichever lane it is.
function goToFault() {
  if (followed >= 0 && !items.some(isFault)) follow(followed);
  seek(1, isFault);
}

let found = { text: "", matches: [] }; // the indexes of the items that have the text

function matchesOf(text) {
  if (found.text === text && found.items === items) return found.matches;
  const has = (item) => [item.text, item.open && "timed out", item.origin, placeOf(item), codeOf(item), lanes[item.lane]].filter(Boolean).join("\n").toLowerCase().includes(text);
  found = { text, items, matches: text === "" ? [] : [...items.keys()].filter((i) => has(items[i])) };
  return found.matches;
}

function countMatches() {
  const text = $("search").value.toLowerCase();
  const matches = matchesOf(text);
  const at = matches.indexOf(list.selected);
  const total = matches.length.toLocaleString("en");
  $("matches").textContent = text === "" ? "" : at < 0 ? `${total} found` : `${(at + 1).toLocaleString("en")} of ${total}`;
  $("search").classList.toggle("missing", text !== "" && matches.length === 0);
}

function find(direction, from) {
  const matches = new Set(matchesOf($("search").value.toLowerCase()).map((i) => items[i]));
  if (!seek(direction, (item) => matches.has(item), from)) countMatches();
}

function toggleTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
  timeline?.draw();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || $("keys").open) return;
  if ($("text").open) {
    if (event.key === "Escape") $("text").open = false;
    return;
  }
  if (event.target === $("search")) {
    if (event.key === "Enter") find(event.shiftKey ? -1 : 1);
    if (event.key === "Escape") {
      event.preventDefault(); // which would empty it
      $("list").focus();
    }
    return;
  }
  // Panes of text scroll by the usual keys.
  if (event.key.length > 1 && event.target.closest("#code, #clauses, #details, #text, #state, #status, h1")) return;
  const active = event.target === $("order") ? orderList : list;
  const move = (by) => () => active.move(by);
  const action = {
    ArrowDown: move(1), ArrowRight: move(1), j: move(1),
    ArrowUp: move(-1), ArrowLeft: move(-1), k: move(-1),
    PageDown: move(active.page), PageUp: move(-active.page),
    End: move(Infinity), Home: move(-Infinity),
    n: () => seek(1, isNotable),
    p: () => seek(-1, isNotable),
    f: goToFault,
    l: () => follow(followed >= 0 ? followed : items[list.selected].lane),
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
    const before = [list.selected, depth].join();
    action();
    if (active === list && [list.selected, depth].join() !== before) revealSource();
  }
}

function showVerdict() {
  $("kind").textContent = failure.kind;
  $("title").textContent = failure.title;
  $("message").textContent = failure.message;
  const nodes = lanes.filter((name) => name.startsWith("node ")).length;
  const others = lanes.filter((name) => name !== "faults").length - nodes;
  $("facts").textContent = [
    calls.length > 0 && count(calls.length, "call"),
    others > 0 && count(others, stepwise ? "goroutine" : "client"),
    nodes > 0 && count(nodes, "node"),
    failure.faults > 0 && count(failure.faults, "fault"),
    failure.preemptions > 0 && count(failure.preemptions, "preemption"),
  ].filter(Boolean).join(" · ");
  $("theme").onclick = toggleTheme;
  $("main").hidden = false;
}

function showTimeline() {
  annotate();
  $("main").className = "full";
  $("text").open = false;
  $("theme").before($("text"));
  const has = { steps: steps.some((s) => s.stack), calls: calls.length > 0, history: !stepwise };
  Object.assign(has, { spans: steps.some((s) => s.span), messages: steps.some((s) => s.message) });
  if (failure.faults > 0 || has.spans) $("preempted").lastChild.textContent = "a fault begins, or preempted";
  for (const key of document.querySelectorAll("#legend [data-for]")) key.hidden = !has[key.dataset.for];
  $("cause").hidden = cause.length === 0;
  $("clauses").append(...cause.map(clauseButton));
  $("source").hidden = !hasSource;
  $("private").hidden = !failure.private;
  $("model").hidden = order.length === 0 && expected.length === 0;
  $("details").hidden = details.length === 0;
  $("side").hidden = $("cause").hidden && $("model").hidden && $("details").hidden;
  $("details").append(...details.map((text) => element("pre", "", text)));
  if (order.length === 0) $("order").append(element("p", "note", "No order was found in time."));

  list = new List($("list"), (i) => (stepwise ? stepRow : callRow)(items[i]), (i) => {
    select(i);
    revealSource();
  });
  orderList = new List($("order"), turnRow, selectTurn);
  orderList.resize(order.length);
  $("list").style.setProperty("--digits", `${labels.reduce((n, label) => Math.max(n, label.length), 1)}ch`);
  $("order").style.setProperty("--digits", `${`${order.length}`.length + 1}ch`);
  $("list").style.setProperty("--clock", `${steps.reduce((n, s) => Math.max(n, s.time?.length ?? 0), 0)}ch`);
  timeline = new Timeline(lanes, steps, calls.length > 0, ({ step, call, lane }) => {
    if (lane !== undefined) follow(lane);
    else if (call) selectCall(call);
    else selectItem(steps[step]);
  });

  if (stepwise) {
    $("only-label").hidden = evidence.length === steps.length;
    $("only-text").textContent = `only the ${evidence.length.toLocaleString("en")} that matter`;
    showOnlyEvidence(!$("only-label").hidden && steps.length > fewSteps);
    // Start where there is most to see in the source.
    const starts = [(s) => s.fault && s.stack, (s) => s.preempted && s.stack, isFault, () => true];
    starts.some((wanted) => seek(1, wanted, 0));
  } else {
    $("events-title").textContent = "Calls";
    $("only-label").hidden = !culprit?.evidence || evidence.length === calls.length;
    const results = evidence.filter((c) => !c.supports).length;
    const claim = results === 1 ? "only the one that cannot be right" : `only the ${results.toLocaleString("en")} that cannot all be right`;
    $("only-text").textContent = results < evidence.length ? `${claim}, and what they rest on` : claim;
    showOnlyEvidence(false);
    selectCall(culprit ?? byStart[0]);
  }

  $("previous").onclick = () => list.move(-1);
  $("next").onclick = () => list.move(1);
  $("fault").onclick = () => {
    goToFault();
    revealSource();
  };
  $("following").onclick = () => follow(followed);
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
