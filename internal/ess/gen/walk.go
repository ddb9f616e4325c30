package gen

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// A Generator draws steps for one specification. It is safe for concurrent use.
type Generator struct {
	Spec  *ir.Spec
	hints *hints
	start *interp.World
	// identified holds the entities that each declared type identifies.
	identified map[*ir.Type][]*ir.Entity
	// These say, by entity, who chooses the identity of a row. If neither does,
	// no command creates one.
	chosenByTarget, chosenByCaller []bool
	creators                       [][]*ir.Outcome
	// commands are those that can be sent or awaited.
	commands []*ir.Command
	// barren holds the types of which a long search found no value.
	barren map[*ir.Type]bool

	witnesses witnesses
}

// New returns a generator for s.
func New(s *ir.Spec) *Generator {
	n := len(s.Entities)
	g := &Generator{
		Spec: s, hints: analyse(s), start: interp.Init(s)[0].Settle(), identified: map[*ir.Type][]*ir.Entity{},
		chosenByTarget: make([]bool, n), chosenByCaller: make([]bool, n), creators: make([][]*ir.Outcome, n),
	}
	for _, e := range s.Entities {
		if t := e.Identity().Type; t.Kind >= ir.Newtype {
			g.identified[t] = append(g.identified[t], e)
		}
	}
	for _, cmd := range s.Commands {
		if !slices.ContainsFunc(cmd.Outcomes, func(o *ir.Outcome) bool { return Excluded(o) == "" }) {
			continue
		}
		g.commands = append(g.commands, cmd)
		for _, o := range cmd.Outcomes {
			if o.Effect == ir.Creates {
				i, supplied := o.Entity.Index, o.SuppliedIdentity() != nil
				g.chosenByCaller[i], g.chosenByTarget[i] = g.chosenByCaller[i] || supplied, g.chosenByTarget[i] || !supplied
				g.creators[i] = append(g.creators[i], o)
			}
			for _, ch := range o.Affects {
				if i := ch.Entity.Index; ch.Each != nil {
					g.chosenByCaller[i], g.creators[i] = true, append(g.creators[i], o)
				}
			}
		}
	}
	g.findBarren()
	return g
}

// Excluded says why no test can bring an outcome about, or returns "".
func Excluded(o *ir.Outcome) string {
	switch cmd := o.Command; {
	case cmd.Forbidden:
		return "its component checks grants, and no actor has one for it"
	case !cmd.Awaited:
	case cmd.Subject == nil || !cmd.Subject.Key.Whole():
		return "the system sends the command itself, and it addresses no row on which to await it"
	case !o.Addresses() && o.External == "":
		return "the system sends the command itself, and does not send what it would refuse"
	}
	return ""
}

// A Move is a step with what the model expects of it.
type Move struct {
	Step
	Call          *interp.Call
	Before, After *interp.World
	// Outcome is nil unless the step is a command. Certain says that no other
	// outcome may answer unforced.
	Outcome *ir.Outcome
	Certain bool
}

// A Walk draws steps one after another.
type Walk struct {
	*Generator
	src   Source
	world *interp.World
	label int
	// hot is, by entity, the identity last used. Most steps use it again.
	hot []value.Value
	// created holds the labels of the steps that created a row, and retained
	// the steps whose result a retry gets.
	created  map[int]bool
	retained []Step
	// listed caches the rows of each entity in listedIn.
	listed   [][][]value.Value
	listedIn []*interp.World

	last    Step
	repeats int
}

// Walk starts from a new system.
func (g *Generator) Walk(src Source) *Walk {
	n := len(g.Spec.Entities)
	return &Walk{
		Generator: g, src: src, world: g.start, created: map[int]bool{},
		hot: make([]value.Value, n), listed: make([][][]value.Value, n), listedIn: make([]*interp.World, n),
	}
}

// fork returns a walk that goes on from here without changing w.
func (w *Walk) fork() *Walk {
	f := *w
	f.hot, f.created, f.retained = slices.Clone(w.hot), maps.Clone(w.created), slices.Clip(w.retained)
	f.listed, f.listedIn = make([][][]value.Value, len(w.hot)), make([]*interp.World, len(w.hot))
	return &f
}

func (w *Walk) rows(e *ir.Entity) [][]value.Value {
	if i := e.Index; w.listedIn[i] != w.world {
		w.listed[i], w.listedIn[i] = slices.AppendSeq(w.listed[i][:0], w.world.Rows(e)), w.world
	}
	return w.listed[e.Index]
}

// predict returns what the model expects of a step. It reports false if the
// step refers to a row that no earlier step created, or has no declared answer.
func (w *Walk) predict(st Step) (Move, bool) {
	call, err := st.Call(w.Spec)
	if err != nil || st.Input.Contains(w.unbound) || st.Caller.Contains(w.unbound) {
		return Move{}, false
	}
	m := Move{Step: st, Call: call, Before: w.world, After: w.world}
	cmd := call.Command
	if cmd == nil {
		return m, call.View != nil || w.world.Facts(call.Establish, call.Input[0]) == nil
	}
	call.Now, call.Until = value.OfFromNow(-clockMargin/2), value.OfFromNow(clockMargin/2)
	allowed := w.world.Allowed(call)
	expected := allowed.Unforced(cmd)
	if st.Force != "" {
		if expected = interp.Only(cmd.Outcome(st.Force)); allowed&expected == 0 {
			return m, false
		}
	}
	// A target may take the same input for the same request.
	m.RetryOf = 0
	if i := slices.IndexFunc(w.retained, func(other Step) bool { return other.Command == st.Command && value.Same(other.Input, st.Input) }); i >= 0 {
		first := w.retained[i]
		m.RetryOf, m.Actor, m.Caller, m.Force = first.Label, first.Actor, first.Caller, ""
		expected = interp.Only(cmd.Outcomes[slices.IndexFunc(cmd.Outcomes, func(o *ir.Outcome) bool { return o.Replays != nil })])
	}
	if expected == 0 || expected.Has(nil) {
		return m, false
	}
	m.Outcome = cmd.Outcomes[slices.IndexFunc(cmd.Outcomes, expected.Has)]
	m.Certain = expected == interp.Only(m.Outcome)
	return m, Excluded(m.Outcome) == ""
}

func (w *Walk) unbound(v value.Value) bool { return v.Kind() == value.Ref && !w.created[v.Label()] }

// commit goes on from a predicted move, unless it would break an invariant.
func (w *Walk) commit(m *Move) bool {
	if e := m.Call.Establish; e != nil {
		m.After, w.hot[e.Index] = w.world.Establish(m.Call), m.Call.Input[0]
	} else if o := m.Outcome; o != nil {
		var broken *interp.Fault
		if o.SetsOffWrites() {
			m.After, _, broken = w.world.Predict(m.Call, o, value.OfRef(m.Label))
			m.After = m.After.Settle()
		} else {
			m.After, broken = w.world.Advance(m.Call, o, value.OfRef(m.Label))
		}
		if broken != nil {
			return false
		}
		if e, identity := m.Subject(); e != nil && (o.Effect == ir.Creates || m.Before.Facts(e, identity) != nil) {
			w.hot[e.Index] = identity
		}
		if o.Effect == ir.Creates {
			w.created[m.Label] = true
		}
		if o.Retained {
			w.retained = append(w.retained, m.Step)
		}
	}
	w.world, w.label, w.last = m.After, max(w.label, m.Label), m.Step
	return true
}

// Subject returns the row that a command creates or addresses, or nil.
func (m *Move) Subject() (*ir.Entity, value.Value) {
	o, env := m.Outcome, &ir.Env{Input: m.Call.Input, Caller: m.Call.Caller}
	switch {
	case o == nil || m.NoInput:
	case o.Effect == ir.Creates:
		if key := o.SuppliedIdentity(); key != nil && !key.Eval(env).IsAbsent() {
			return o.Entity, key.Eval(env)
		}
		return o.Entity, value.OfRef(m.Label)
	case o.Subject != nil:
		return o.Subject.Entity, o.Subject.Key.Eval(env)
	}
	return nil, value.Value{}
}

// Take goes on with a step that was drawn elsewhere, if it fits here.
func (w *Walk) Take(st Step) (Move, bool) {
	m, ok := w.predict(st)
	return m, ok && w.commit(&m)
}

// again returns st as a new step.
func (w *Walk) again(st Step) Step {
	st.Label, st.Lose, st.Redeliver = w.label+1, false, false
	return st
}

// Next draws a command, or a row to establish. It reports false if it finds
// none that has a declared answer.
func (w *Walk) Next(commands []*ir.Command) (Move, bool) {
	if w.repeats == 0 && len(w.hints.bursts) > 0 && w.last.Command != "" && oneIn(w.src, 12) {
		w.repeats = pick(w.src, w.hints.bursts) - w.src.IntN(2)
	}
	if w.repeats > 0 {
		w.repeats--
		if m, ok := w.Take(w.again(w.last)); ok && m.After != m.Before {
			return m, true
		} else if w.repeats = 0; ok {
			return m, true
		}
	}
	if len(commands) == 0 {
		return Move{}, false
	}
	const tries = 16
	for range tries {
		cmd := pick(w.src, commands)
		want := pick(w.src, cmd.Outcomes)
		if want.Effect == ir.NoEffect {
			want = pick(w.src, cmd.Outcomes) // favour progress
		}
		if i := slices.IndexFunc(cmd.Touches, func(e *ir.Entity) bool { return len(w.rows(e)) == 0 }); i >= 0 && !oneIn(w.src, 4) {
			if creators := w.creators[cmd.Touches[i].Index]; len(creators) > 0 {
				want = pick(w.src, creators)
			} else if m, ok := w.establish(cmd.Touches[i]); ok {
				return m, true
			}
		}
		if m, ok := w.Aim(want); ok {
			return m, true
		}
	}
	return Move{}, false
}

// Aim draws a command that gives the outcome wanted or, failing that, another.
func (w *Walk) Aim(want *ir.Outcome) (Move, bool) {
	const candidates = 6
	var best Move
	for range candidates {
		st, ok := w.Command(want)
		if !ok {
			continue
		}
		m, ok := w.predict(st)
		if !ok && st.Force != "" {
			st.Force = ""
			m, ok = w.predict(st)
		}
		if ok && (best.Call == nil || m.Outcome == want) {
			if best = m; m.Outcome == want {
				break
			}
		}
	}
	return best, best.Call != nil && w.commit(&best)
}

// Command draws a step that may give the outcome wanted, and does not take it.
func (w *Walk) Command(want *ir.Outcome) (st Step, ok bool) {
	cmd := want.Command
	if want.Replays != nil && len(w.retained) > 0 {
		return w.again(pick(w.src, w.retained)), true
	}
	st = Step{Label: w.label + 1, Command: cmd.Name, NoInput: want == cmd.InputAbsent}
	if want.External != "" && want.Replays == nil && want != cmd.NotFound {
		st.Force = want.Name
	}
	if ok = w.sender(&st, cmd.Actors); !ok || st.NoInput {
		return st, ok
	}
	if st.Input, ok = w.record(cmd.Input, 0); ok {
		for _, t := range w.hints.ties[cmd] {
			if oneIn(w.src, 2) {
				st.Input = w.tie(cmd, &st, t)
			}
		}
	}
	// The system chooses the input of an awaited command, but for what selects
	// the row and the outcome.
	for _, f := range cmd.Input {
		if cmd.Awaited && f != cmd.Subject.Key.Field && !guarded(cmd, f.Name) {
			st.Input = with(st.Input, f.Name, value.OfUnknown())
		}
	}
	return st, ok
}

func (w *Walk) sender(st *Step, actors []*ir.Actor) (ok bool) {
	if slices.ContainsFunc(actors, isSystem) {
		actors = slices.DeleteFunc(slices.Clone(actors), isSystem)
	}
	if len(actors) == 0 {
		return true
	}
	actor := pick(w.src, actors)
	if st.Actor = actor.Name; len(actor.Attributes) == 0 || st.View != "" {
		return true
	}
	st.Caller, ok = w.record(actor.Attributes, 0)
	return ok
}

// Value draws a value of t, and reports false if it finds none.
func (w *Walk) Value(t *ir.Type) (value.Value, bool) { return w.value(t, site{class: noHints}) }

// Caller draws the attributes of an actor.
func (w *Walk) Caller(a *ir.Actor) value.Value {
	if len(a.Attributes) == 0 {
		return value.Value{}
	}
	caller, _ := w.record(a.Attributes, 0)
	return caller
}

func isSystem(a *ir.Actor) bool { return a.System }

// tie returns the step's input with one value moved to the boundary that t sets.
func (w *Walk) tie(cmd *ir.Command, st *Step, t tie) value.Value {
	env := ir.Env{Input: cmd.Input.Record(st.Input), Caller: st.Caller}
	if cmd.Subject != nil {
		env.Subject = w.world.Facts(cmd.Subject.Entity, cmd.Subject.Key.Eval(&env))
	}
	if t.other.Root == ir.Row {
		rows := w.rows(t.rows)
		if env.Row = w.world.Facts(t.rows, w.hot[t.rows.Index]); cmd.Subject != nil && cmd.Subject.Entity == t.rows && env.Subject != nil && !oneIn(w.src, 3) {
			env.Row = env.Subject
		} else if len(rows) == 0 {
			return st.Input
		} else if env.Row == nil || oneIn(w.src, 3) {
			env.Row = pick(w.src, rows)
		}
	}
	other, kind := *t.other, t.input.Type.Base().Kind
	other.Offset = value.Value{}
	v := other.Eval(&env)
	offset := t.other.Offset
	if !t.input.Offset.IsAbsent() {
		offset = t.input.Offset.Neg()
	}
	if seconds, _ := offset.Int(); kind == ir.Timestamp {
		v = later(v, seconds)
	} else if !offset.IsAbsent() {
		v = value.Add(v, offset)
	}
	if v.IsAbsent() || v.Contains(value.Value.Open) {
		return st.Input
	}
	if v.Kind() != value.Number || oneIn(w.src, 2) {
		v = w.nudge(v, kind)
	}
	if input := with(st.Input, t.input.Path, v); cmd.Input.Check(input) == nil {
		return input
	}
	return st.Input
}

// with returns an object with the value at a path replaced.
func with(object value.Value, path string, v value.Value) value.Value {
	head, rest, nested := strings.Cut(path, ".")
	if _, err := strconv.Atoi(head); err == nil || object.Kind() != value.Object {
		return object
	}
	if nested {
		v = with(object.Get(head), rest, v)
	}
	members := []value.Member{{Key: head, Value: v}}
	for i, key := range object.Keys() {
		if key != head {
			members = append(members, value.Member{Key: key, Value: object.Items()[i]})
		}
	}
	return value.OfObject(members)
}

func (w *Walk) establish(e *ir.Entity) (Move, bool) {
	identity, ok := w.fresh(e.Identity().Type, w.label+3)
	for i := 0; ok && i < attempts; i++ {
		facts, drawn := w.record(e.Facts[1:], 0)
		facts = with(facts, e.Identity().Name, identity)
		env := &ir.Env{Row: e.Facts.Record(facts)}
		if drawn && !slices.ContainsFunc(e.Invariants, func(p *ir.Predicate) bool { return p.Eval(env) == ir.False }) {
			return w.Take(Step{Label: w.label + 1, Establish: e.Name, Input: facts})
		}
	}
	return Move{}, false
}

// Read draws a read of v. It reports false if only the system may read it, or
// if it finds no parameters.
func (w *Walk) Read(v *ir.View) (st Step, ok bool) {
	w.label++
	st = Step{Label: w.label, View: v.Name}
	if w.sender(&st, v.Actors); len(v.Actors) > 0 && st.Actor == "" {
		return st, false
	}
	if len(v.Params) == 0 {
		return st, true
	}
	st.Input, ok = w.record(v.Params, 0)
	if p := v.Paging; p != nil && ok {
		st.Input = with(st.Input, p.Page.Name, value.OfInt(int64(p.First+w.src.IntN(3)/2)))
		st.Input = with(st.Input, p.Size.Name, value.OfInt(pick(w.src, []int64{10, 1, 2})))
		ok = v.Params.Check(st.Input) == nil
	}
	return st, ok
}

func guarded(cmd *ir.Command, input string) (reads bool) {
	for _, o := range cmd.Outcomes {
		for _, p := range []*ir.Predicate{o.When, o.WhenSubject} {
			p.Walk(func(p *ir.Predicate) {
				for _, operand := range []*ir.Operand{p.Left, p.Right} {
					reads = reads || operand != nil && operand.Root == ir.Input && operand.Head() == input
				}
			})
		}
	}
	return reads
}
