package ir

import (
	"bytes"
	"crypto/sha256"
	"regexp"
	"slices"
	"time"

	"github.com/unravel-go/unravel/internal/ess/value"
)

var scenarioType = regexp.MustCompile(`^ess-scenario/[1-9][0-9]*$`)

// An author compiles one authored scenario against a compiled specification.
type author struct {
	*compiler
	scenario *Scenario
	// arranged holds the entity of each instance, and bound the identity of each
	// that has been set up or captured so far.
	arranged map[string]*Entity
	bound    map[string]value.Value
	marks    []string
	lastAt   time.Time
}

// compileScenario compiles a file that messages call shown.
func compileScenario(s *Spec, file, shown string, data []byte) *Scenario {
	a := author{
		compiler: &compiler{diagnostics: &diagnostics{}, spec: s},
		scenario: &Scenario{File: file, Digest: sha256.Sum256(data)},
		arranged: map[string]*Entity{}, bound: map[string]value.Value{},
	}
	if doc := a.parse(shown, bytes.NewReader(data)); doc != nil {
		a.document(doc)
	} else if len(a.errors) == 0 {
		a.at(Position{File: shown}, "the file is empty")
	}
	a.scenario.Err = a.finish()
	return a.scenario
}

func (a *author) document(n *node) {
	sc := a.scenario
	if !a.keys(n, "a scenario", "type! domain! scenario! summary! arrange timeline assert fixtures") {
		return
	}
	a.name(n.get("type"), "the type of a scenario", scenarioType)
	sc.ID = a.among(n.get("domain"), "domain", a.spec.Domains) + "/authored/" + a.name(n.get("scenario"), "a scenario",
		kebabName)
	if i := slices.IndexFunc(a.spec.Authored, func(other *Scenario) bool {
		return other.Err == nil && other.ID == sc.ID
	}); i >= 0 {
		a.errorf(n.get("scenario"), "%s has a scenario of this name", a.spec.Authored[i].File)
	}
	sc.Summary = a.text(n.get("summary"))
	a.entries(n.get("fixtures"), func(name, t *node) {
		sc.Fixtures = append(sc.Fixtures, &Field{Name: a.name(name, "a fixture", kebabName), Type: a.typeRef(t)})
	})
	for _, item := range a.list(n.get("arrange")) {
		a.arrange(item)
	}
	for _, item := range a.list(n.get("timeline")) {
		a.act(item)
	}
	for _, item := range a.list(n.get("assert")) {
		a.assertion(item)
	}
	if len(a.errors) == 0 && len(sc.Assertions) == 0 && !slices.ContainsFunc(sc.Acts, Act.claims) {
		a.errorf(n, "the scenario claims nothing, so it could not fail")
	}
}

func (act Act) claims() bool {
	return act.Denied || act.Outcome != nil || act.Error.Message != nil || act.Response != nil || act.Capture >= 0 ||
		len(act.Events)+len(act.NoEvents)+len(act.Windows) > 0 || act.Command.Awaited
}

func (a *author) arrange(n *node) {
	if !a.keys(n, "an arrangement", "instance! entity! setup") {
		return
	}
	name, e := a.text(n.get("instance")), lookup(a.compiler, n.get("entity"), "entity", a.spec.Entities)
	if a.arranged[name] != nil {
		a.errorf(n, "the instance %q is arranged twice", name)
	}
	a.arranged[name] = e
	setup := n.get("setup")
	if e == nil || !a.keys(setup, "a setup", "identity! fields state!") {
		return
	}
	stored := a.record(setup, "fields", e.Stored())
	facts := []value.Value{a.literal(setup.get("identity"), e.Identity().Type)}
	for _, f := range e.Stored() {
		facts = append(facts, a.known(setup, stored[f.Name]))
	}
	facts = append(facts, value.OfText(a.among(setup.get("state"), "state", e.States)))
	for _, p := range e.Invariants {
		if len(a.errors) == 0 && p.Eval(&Env{Row: facts}) == False {
			a.errorf(setup, "the row breaks the invariant %v", p)
		}
	}
	a.bound[name] = facts[0]
	a.scenario.Setups = append(a.scenario.Setups, Setup{name, e, facts})
}

func (a *author) act(n *node) {
	if !a.keys(n, "an act",
		"at! command! actor caller input outcome refused error events no_events capture elapsed mark response") {
		return
	}
	if at, ok := value.OfText(a.text(n.get("at"))).Instant(); !ok || !at.After(a.lastAt) {
		a.errorf(n.get("at"), "expected a time such as 2030-01-31T09:30:00Z, later than that of the act before")
	} else {
		a.lastAt = at
	}
	cmd := lookup(a.compiler, n.get("command"), "command", a.spec.Commands)
	if cmd == nil {
		return
	}
	act := Act{Command: cmd, Outcome: cmd.Outcome(a.among(n.get("outcome"), "outcome of "+cmd.Name,
		Names(cmd.Outcomes)))}
	a.sender(&act, n)
	if cmd.Awaited && !act.Denied {
		act.Input = a.awaited(n, cmd)
	} else if act.Outcome == nil || act.Outcome != cmd.InputAbsent || n.get("input") != nil {
		act.Input = a.record(n, "input", cmd.Input)
	}
	act.Response = a.response(n, act)
	if claim := n.get("error"); a.keys(claim, "an error", "name! fields") {
		act.Error = a.claim(lookup(a.compiler, claim.get("name"), "error", a.spec.Errors), claim.get("fields"), false)
	}
	for _, claim := range a.list(n.get("events")) {
		if a.keys(claim, "an event", "event! payload") {
			event := a.event(claim.get("event"))
			act.Events = append(act.Events, a.claim(event, claim.get("payload"), cmd.MayEmit(event)))
		}
	}
	act.NoEvents = a.events(n.get("no_events"))
	act.Capture = a.capture(n.get("capture"), cmd)
	for _, window := range a.list(n.get("elapsed")) {
		act.Windows = append(act.Windows, a.elapsed(window))
	}
	act.Mark = a.text(n.get("mark"))
	if act.Mark != "" {
		a.marks = append(a.marks, act.Mark)
	}
	a.scenario.Acts = append(a.scenario.Acts, act)
}

// awaited reads the row for which the system must send a command, and any other
// inputs that it must choose.
func (a *author) awaited(n *node, cmd *Command) Values {
	input := a.values(n.get("input"), cmd.Input)
	if cmd.Subject == nil || !cmd.Subject.Key.Whole() {
		a.errorf(n, "the system sends %s itself, and it addresses no row on which to await it", cmd.Name)
	} else if key := cmd.Subject.Key.Path; input[key].IsAbsent() {
		a.errorf(n, "input needs the field %q, which names the row that the system must act on", key)
	}
	return input
}

// response reads the values claimed of a response. An outcome that returns one
// claims it by itself.
func (a *author) response(act *node, of Act) Values {
	n := act.get("response")
	switch {
	case n == nil && act.index("response") >= 0:
		a.errorf(act, `"response" has no value`)
	case n == nil && (of.Outcome == nil || !of.Outcome.Returns):
		return nil
	case len(of.Command.Response) == 0:
		a.errorf(n, "%s has no response", of.Command.Name)
	case of.Outcome != nil && of.Outcome.Refuses() && n != nil:
		a.errorf(n, "%s is a refusal, and has no response", of.Outcome.Name)
	}
	values := Values{}
	a.entries(n, func(name, item *node) {
		if f := a.field(name, "field of the response", of.Command.Response); f != nil {
			values[f.Name] = a.known(item, a.value(item, f.Type))
		}
	})
	return values
}

// sender reads who sends the command of an act, and whether they may.
func (a *author) sender(act *Act, n *node) {
	cmd := act.Command
	act.Actor = lookup(a.compiler, n.get("actor"), "actor", a.spec.Actors)
	act.Denied = a.word(n.get("refused"), "refusal", "not_granted") != ""
	ran := slices.ContainsFunc([]string{"outcome", "error", "response", "events", "capture"}, func(key string) bool {
		return n.get(key) != nil
	})
	switch ungranted := act.Actor != nil && !slices.Contains(cmd.Actors, act.Actor); {
	case act.Denied && (!ungranted || ran):
		a.errorf(n, "refused: not_granted needs an actor without the grant, and takes no claim but no_events")
	case ungranted && !act.Denied:
		a.errorf(n.get("actor"), "%s may not send %s; to claim the refusal, write refused: not_granted", act.Actor.Name,
			cmd.Name)
	}
	if caller := n.get("caller"); caller != nil && act.Actor == nil {
		a.errorf(caller, "caller needs an actor")
	} else if caller != nil {
		act.Caller = a.values(caller, act.Actor.Attributes)
		for _, v := range act.Caller {
			a.known(caller, v)
		}
	}
}

func (a *author) event(n *node) *Message { return lookup(a.compiler, n, "event", a.spec.Events) }

func (a *author) events(list *node) (events []*Message) {
	for _, n := range a.list(list) {
		events = append(events, a.event(n))
	}
	return events
}

// claim reads the values claimed of m. A suite can compare only the events of the
// command itself with what a run observed.
func (a *author) claim(m *Message, n *node, direct bool) Claim {
	if m == nil {
		return Claim{}
	}
	claim := Claim{m, a.values(n, m.Fields)}
	for _, v := range claim.Values {
		if !direct {
			a.known(n, v)
		}
	}
	return claim
}

// capture returns the label of the identity that n binds, or -1.
func (a *author) capture(n *node, cmd *Command) int {
	if !a.keys(n, "a capture", "instance! event! field!") {
		return -1
	}
	name, e := a.instance(n.get("instance"))
	seen, t := a.observation(n)
	if e == nil || t == nil {
		return -1
	}
	if !cmd.MayEmit(seen.Event) {
		a.errorf(n.get("event"), "no outcome of %s emits %s", cmd.Name, seen.Event.Name)
	}
	if !a.bound[name].IsAbsent() {
		a.errorf(n, "the instance %q already has an identity", name)
	}
	a.assignable(n.get("field"), t, e.Identity())
	seen.Instance, seen.Entity = name, e
	a.bound[name] = a.refer(seen)
	return a.bound[name].Label()
}

func (a *author) elapsed(n *node) Elapsed {
	if !a.keys(n, "a window", "since! not_before within quiet") {
		return Elapsed{}
	}
	w := Elapsed{Since: a.among(n.get("since"), "mark of an earlier act", a.marks)}
	switch bound := a.oneOf(n, "a window", "not_before within quiet"); bound {
	case "quiet":
		quiet := n.get(bound)
		a.keys(quiet, bound, "for! events!")
		w.Seconds, w.Quiet = a.period(quiet.get("for")), a.events(quiet.get("events"))
	default:
		w.Seconds, w.Within = a.period(n.get(bound)), bound == "within"
	}
	return w
}

func (a *author) assertion(n *node) {
	const kinds = "contains excludes counts ranked at satisfies halts_after"
	if !a.keys(n, "an assertion", "view! params "+kinds) {
		return
	}
	v := lookup(a.compiler, n.get("view"), "view", a.spec.Views)
	if v == nil {
		return
	}
	out := Assertion{View: v, Params: a.record(n, "params", v.Params), Kind: a.oneOf(n, "an assertion", kinds)}
	claim := n.get(out.Kind)
	if claim == nil {
		return
	}
	if len(v.OrderBy) == 0 && slices.Contains([]string{"ranked", "at", "halts_after"}, out.Kind) {
		a.errorf(claim, "%s needs a view with order_by", out.Kind)
	}
	switch out.Kind {
	case "contains", "excludes":
		out.Fields = a.values(claim, v.Fields)
	case "counts":
		if a.keys(claim, "counts", "at_least at_most") && len(claim.keys) == 0 {
			a.errorf(claim, "counts needs at_least or at_most")
		}
		out.AtLeast, out.AtMost = a.optionalCount(claim.get("at_least")), a.optionalCount(claim.get("at_most"))
	case "ranked":
		if !a.flag(claim) {
			a.errorf(claim, "write ranked: true")
		}
	case "at":
		a.keys(claim, "at", "row! fields")
		out.Fields, out.Row = a.values(claim.get("fields"), v.Fields), claim.get("row").str()
		if out.Row != "first" && out.Row != "last" {
			out.Row, out.N = "nth", a.count(claim.get("row"))
		}
	case "satisfies":
		out.Predicate = a.untyped(claim, v.Fields)
	case "halts_after":
		out.N = a.count(claim)
		if out.N == 0 {
			a.errorf(claim, "a reader must take a row before it can stop")
		}
	}
	a.scenario.Assertions = append(a.scenario.Assertions, out)
}

func (a *author) optionalCount(n *node) *int {
	if n == nil {
		return nil
	}
	return new(a.count(n))
}

// untyped compiles a predicate over fields into the form that a suite holds.
func (a *author) untyped(n *node, fields Fields) value.Value {
	p := a.predicate(n, scope{bare: fields, root: Row})
	if len(a.errors) > 0 {
		return value.Value{}
	}
	explicit, ok := p.Explicit(func(path string) (string, bool) { return path, true })
	if !ok {
		a.errorf(n, "a suite cannot state this predicate, which needs types to be read")
	}
	return explicit
}
