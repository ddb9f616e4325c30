package gen

import (
	"slices"

	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// A Shape bounds concurrent scenarios.
type Shape struct {
	// Clients is the most goroutines, and Calls the most calls of each.
	Clients, Calls int
	// Inject adds lost answers, retries and redeliveries.
	Inject bool
}

// Scenario draws calls that contend. The prefix stops one or two steps short of
// some outcome, such as a full quota, and the goroutines then work on the same
// rows, often with the same call.
func (g *Generator) Scenario(src Source, shape Shape) (sc scenario.Of[Step]) {
	w := g.Walk(src)
	commands := g.commands
	var rest []Move
	if paths := g.findWitnesses(); g.witnesses.short > 0 {
		path := pick(src, paths[:g.witnesses.short])
		cut := max(0, len(path)-1-src.IntN(3)/2)
		for _, m := range path[:cut] {
			w.Take(m.Step)
			sc.Prefix = append(sc.Prefix, m.Step)
		}
		last := path[len(path)-1]
		rest, w.label = path[cut:], last.Label
		if !oneIn(src, 4) {
			commands = g.bearingOn(Goal{Outcome: last.Outcome})
		}
	}
	if oneIn(src, 4) {
		w.widen()
	}
	for range src.IntN(6) - 2 {
		if m, ok := w.Next(commands); ok {
			sc.Prefix = append(sc.Prefix, m.Step)
		}
	}
	var drawn []Step
	for _, m := range rest {
		drawn = append(drawn, m.Step)
	}
	end := w
	for range 2 + src.IntN(shape.Clients-1) {
		end = w.fork()
		calls := end.client(commands, drawn, shape)
		w.label = end.label
		if len(calls) > 0 {
			sc.Goroutines, drawn = append(sc.Goroutines, calls), append(drawn, calls...)
		}
	}
	// The suffix shows what state the goroutines have left.
	sc.Suffix = end.reads(commands)
	for range src.IntN(3) {
		if m, ok := end.Next(commands); ok {
			sc.Suffix = append(sc.Suffix, m.Step)
		}
	}
	return sc
}

// client draws the calls of one goroutine, some of them copies of others.
func (w *Walk) client(commands []*ir.Command, others []Step, shape Shape) (calls []Step) {
	for range 1 + w.src.IntN(shape.Calls) {
		var m Move
		ok := false
		switch choice := w.src.IntN(10); {
		case choice < 5 && len(others) > 0:
			if st := pick(w.src, others); st.Command != "" && choice < 3 {
				m, ok = w.Take(w.again(st))
			} else if st.Command != "" {
				m, ok = w.Aim(w.sameOutcome(st))
			}
		case choice == 9 && len(w.Spec.Views) > 0:
			m.Step, ok = w.Read(pick(w.src, w.Spec.Views))
		}
		if !ok {
			w.repeats = 0
			m, ok = w.Next(commands)
		}
		if ok && m.Establish == "" {
			calls = append(calls, w.inject(m, shape)...)
		}
	}
	return calls
}

// sameOutcome returns the outcome that st would have here, or any of its command.
func (w *Walk) sameOutcome(st Step) *ir.Outcome {
	if m, ok := w.predict(st); ok && !oneIn(w.src, 3) {
		return m.Outcome
	}
	return pick(w.src, ir.Find(w.Spec.Commands, st.Command).Outcomes)
}

func (w *Walk) inject(m Move, shape Shape) []Step {
	if !shape.Inject || m.Outcome == nil || m.Call.Command.Awaited || !oneIn(w.src, 2) {
		return []Step{m.Step}
	}
	redeliverable := slices.ContainsFunc(m.Outcome.Emits, func(e ir.Emission) bool { return Redeliverable(e.Message) })
	m.Redeliver = redeliverable && oneIn(w.src, 2)
	if m.Redeliver {
		return []Step{m.Step}
	}
	retry := w.again(m.Step)
	w.label++
	m.Lose = true
	if oneIn(w.src, 2) {
		return []Step{m.Step}
	}
	// Only a command that retains its result promises anything of a retry. For
	// any other, sending it again is a new request.
	if m.Call.Command.Replayed() && retry.RetryOf == 0 {
		retry.RetryOf = m.Label
	}
	return []Step{m.Step, retry}
}

// Redeliverable reports whether an event has bindings, all of which must
// survive getting it twice.
func Redeliverable(event *ir.Message) bool {
	return len(event.Bindings) > 0 && !slices.ContainsFunc(event.Bindings, func(b *ir.Binding) bool {
		return !b.AtLeastOnce
	})
}

// reads asks what each binding has invoked, and reads each view that the commands
// can change.
func (w *Walk) reads(commands []*ir.Command) (calls []Step) {
	for _, b := range w.Spec.Bindings {
		if b.Event != nil {
			calls = append(calls, w.observe(b))
		}
	}
	for _, v := range w.Spec.Views {
		if w.Spec.BindingsWrite() || slices.ContainsFunc(commands, func(cmd *ir.Command) bool {
			return cmd.Reaches(v)
		}) {
			if st, ok := w.Read(v); ok {
				calls = append(calls, st)
			}
		}
	}
	return calls
}
