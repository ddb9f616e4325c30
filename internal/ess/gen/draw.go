package gen

import (
	"slices"
	"strconv"
	"strings"

	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// Next draws a command, a row to establish or an event to deliver. It reports false if it finds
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
	if len(w.deliveries) > 0 && oneIn(w.src, 6) {
		return w.deliver(pick(w.src, w.deliveries))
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
		if i := slices.IndexFunc(cmd.Touches, func(e *ir.Entity) bool {
			return w.world.Count(e) == 0
		}); i >= 0 && !oneIn(w.src, 4) {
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
			best = m
			if m.Outcome == want {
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
	ok = w.sender(&st, cmd.Actors)
	if !ok || st.NoInput {
		return st, ok
	}
	st.Input, ok = w.record(cmd.Input, site{})
	for _, t := range w.hints.ties[cmd] {
		if ok && oneIn(w.src, 2) {
			st.Input = w.tie(cmd, &st, t)
		}
	}
	// The system chooses the input of an awaited command, but for what selects
	// the row and the outcome.
	for _, f := range cmd.Input {
		if cmd.Awaited && !cmd.Decides(f) {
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
	st.Actor = actor.Name
	if len(actor.Attributes) == 0 || st.View != "" {
		return true
	}
	st.Caller, ok = w.record(actor.Attributes, site{})
	return ok
}

// Value draws a value of t, and reports false if it finds none.
func (w *Walk) Value(t *ir.Type) (value.Value, bool) { return w.value(t, site{class: noHints}) }

// Caller draws the attributes of an actor.
func (w *Walk) Caller(a *ir.Actor) value.Value {
	if len(a.Attributes) == 0 {
		return value.Value{}
	}
	caller, _ := w.record(a.Attributes, site{})
	return caller
}

func isSystem(a *ir.Actor) bool { return a.System }

// tie returns the step's input with one value moved to the boundary that t sets.
func (w *Walk) tie(cmd *ir.Command, st *Step, t tie) value.Value {
	env := ir.Env{Input: cmd.Input.Record(st.Input), Caller: st.Caller}
	if cmd.Subject != nil {
		env.Subject = w.world.Facts(cmd.Subject.Entity, cmd.Subject.Key.Eval(&env))
	}
	if reads(t.other, ir.Row) {
		env.Row = w.world.Facts(t.rows, w.hot[t.rows.Index])
		if cmd.Subject != nil && cmd.Subject.Entity == t.rows && env.Subject != nil && !oneIn(w.src, 3) {
			env.Row = env.Subject
		} else if w.world.Count(t.rows) == 0 {
			return st.Input
		} else if env.Row == nil || oneIn(w.src, 3) {
			env.Row = w.anyRow(t.rows)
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
		facts, drawn := w.record(e.Facts[1:], site{})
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
	w.sender(&st, v.Actors)
	if len(v.Actors) > 0 && st.Actor == "" {
		return st, false
	}
	if len(v.Params) == 0 {
		return st, true
	}
	st.Input, ok = w.record(v.Params, site{})
	if p := v.Paging; p != nil && ok {
		st.Input = with(st.Input, p.Page.Name, value.OfInt(int64(p.First+w.src.IntN(3)/2)))
		st.Input = with(st.Input, p.Size.Name, value.OfInt(pick(w.src, []int64{10, 1, 2})))
		ok = v.Params.Check(st.Input) == nil
	}
	return st, ok
}

// deliver draws an event from outside, with its context.
func (w *Walk) deliver(b *ir.Binding) (Move, bool) {
	payload, okPayload := w.record(b.Event.Fields, site{})
	context, okContext := w.record(b.Context, site{})
	if !okPayload || !okContext {
		return Move{}, false
	}
	return w.Take(Step{Label: w.label + 1, Deliver: b.Name, Input: payload, Context: context})
}

// observe returns a step that asks what b has invoked.
func (w *Walk) observe(b *ir.Binding) Step {
	w.label++
	return Step{Label: w.label, Observe: b.Name}
}
