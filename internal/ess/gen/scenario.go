package gen

import (
	"iter"
	"slices"

	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// Sequence yields the commands of sequential run n, from 1, each followed by a
// read of every view, and a restart after every so many unless that is 0. Runs
// begin in turn with the witness of each outcome, so enough of them reach every
// outcome that has one.
func (g *Generator) Sequence(n uint64, length, restartEvery int) iter.Seq[Step] {
	return func(yield func(Step) bool) {
		w := g.Walk(Seeded(n))
		var opening []Move
		if paths := g.findWitnesses(); n-1 < uint64(len(paths)) {
			opening = paths[n-1]
		} else if short := g.witnesses.short; short > 0 {
			opening = paths[n%uint64(short)]
		}
		// checked yields a step and the reads after it.
		checked := func(st Step) bool {
			ok := yield(st)
			for i := 0; ok && i < len(g.Spec.Views); i++ {
				if read, drawn := w.Read(g.Spec.Views[i]); drawn {
					ok = yield(read)
				}
			}
			return ok
		}
		commands := w.some(g.commands)
		for i := range max(length, len(opening)) {
			if restartEvery > 0 && i > 0 && i%restartEvery == 0 && !checked(Step{Restart: true}) {
				return
			}
			var m Move
			var ok bool
			if i < len(opening) {
				m, ok = w.Take(opening[i].Step)
			} else if m, ok = w.Next(commands); !ok {
				commands = g.commands
			}
			emit := checked
			if i >= length && i < len(opening)-2 {
				emit = yield
			}
			if ok && !emit(m.Step) {
				return
			}
		}
	}
}

// some returns all the commands or, half of the time, those that bear on one.
func (w *Walk) some(commands []*ir.Command) []*ir.Command {
	if len(commands) == 0 || oneIn(w.src, 2) {
		return commands
	}
	return w.bearingOn(Goal{Outcome: pick(w.src, commands).Outcomes[0]})
}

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
	if m.Redeliver = redeliverable && oneIn(w.src, 2); m.Redeliver {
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
	return len(event.Bindings) > 0 && !slices.ContainsFunc(event.Bindings, func(b *ir.Binding) bool { return !b.AtLeastOnce })
}

// reads draws a read of each view that the commands can change.
func (w *Walk) reads(commands []*ir.Command) (calls []Step) {
	for _, v := range w.Spec.Views {
		if w.Spec.BindingsWrite() || slices.ContainsFunc(commands, func(cmd *ir.Command) bool { return cmd.Reaches(v) }) {
			if st, ok := w.Read(v); ok {
				calls = append(calls, st)
			}
		}
	}
	return calls
}

// Simpler returns variants of a step with less injected or a simpler input.
func (g *Generator) Simpler(st Step) (variants []Step) {
	plain := st
	plain.Lose, plain.Redeliver, plain.Force = false, false, ""
	if st.Lose || st.Redeliver || st.Force != "" {
		variants = append(variants, plain)
	}
	cmd := ir.Find(g.Spec.Commands, st.Command)
	if cmd == nil || st.NoInput || cmd.Replayed() { // a retry must keep the input of its request
		return variants
	}
	for _, f := range cmd.Input {
		v := st.Input.Get(f.Name)
		if simple, ok := g.Walk(simplest{}).Value(f.Type); ok && !v.Symbolic() && !v.Open() && !value.Same(v, simple) && g.identified[f.Type.Required()] == nil {
			variant := st
			variant.Input = with(st.Input, f.Name, simple)
			variants = append(variants, variant)
		}
	}
	return variants
}

// simplest always makes the simplest choice.
type simplest struct{}

func (simplest) IntN(int) int { return 0 }
