package gen

import (
	"slices"

	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
	"github.com/unravel-go/unravel/shrink"
)

// A Goal is something for a scenario to end in.
type Goal struct {
	// The last step is aimed at Outcome, reads View, or delivers the event of Deliver.
	Outcome *ir.Outcome
	View    *ir.View
	Deliver *ir.Binding
	// Also is another command whose rows matter, or nil.
	Also *ir.Command
	// Met reports whether a last step achieves the goal.
	Met func(*Move) bool
}

// A path of more than longPath steps leads to a distant threshold. Each step may
// count the rows so far, so such a path is walked as seldom as possible.
const longPath = 64

// Find returns a short scenario that ends in the goal and in which every
// outcome is certain, or nil. Its inputs differ from each other where they can. The
// result depends only on the specification and the goal.
func (g *Generator) Find(goal Goal) []Move {
	path := g.wander(goal)
	if path == nil {
		path = g.pump(goal, g.findWitnesses())
	}
	return g.distinguish(path, goal)
}

// wander walks at random among the commands that bear on the goal.
func (g *Generator) wander(goal Goal) []Move {
	const walks, length, maxRepeats = 120, 24, 8
	commands := g.bearingOn(goal)
	for seed := range uint64(walks) {
		w := g.Walk(Seeded(seed))
		var path []Step
		for drawn := 0; drawn < length; {
			if found := w.finish(path, goal); found != nil {
				return found
			}
			next := w.fork()
			if w.repeats == 0 {
				drawn++
			}
			m, ok := next.Next(commands)
			if goal.View != nil && len(g.creators[goal.View.Source.Index]) == 0 && oneIn(w.src, 2) {
				next = w.fork()
				m, ok = next.establish(goal.View.Source)
			}
			w.repeats = 0
			if ok && m.certain() {
				w, path = next, append(path, m.Step)
				w.repeats = min(w.repeats, maxRepeats)
			}
		}
	}
	return nil
}

// finish tries to meet the goal with one step after path, which w has walked.
func (w *Walk) finish(path []Step, goal Goal) []Move {
	const shots = 4
	for range shots {
		if m, ok := w.fork().attempt(goal); ok && goal.Met(&m) {
			return w.shorten(append(path, m.Step), goal)
		}
	}
	return nil
}

func (m *Move) certain() bool { return m.Certain || m.Outcome == nil }

func (w *Walk) attempt(goal Goal) (Move, bool) {
	if goal.Outcome != nil {
		m, ok := w.Aim(goal.Outcome)
		return m, ok && m.Certain
	} else if goal.Deliver != nil {
		return w.deliver(goal.Deliver)
	}
	st, ok := w.Read(goal.View)
	if !ok {
		return Move{}, false
	}
	return w.Take(st)
}

// bearingOn returns the commands that can change what the goal reads, directly
// or by way of what those commands read.
func (g *Generator) bearingOn(goal Goal) (commands []*ir.Command) {
	var entities []*ir.Entity
	if goal.View != nil {
		entities = append([]*ir.Entity{goal.View.Source}, goal.View.Joins...)
	} else if goal.Outcome != nil {
		commands, entities = []*ir.Command{goal.Outcome.Command}, slices.Clone(goal.Outcome.Command.Touches)
	}
	if goal.Also != nil {
		entities = append(entities, goal.Also.Touches...)
	}
	for i := 0; i < len(entities); i++ {
		for _, cmd := range g.commands {
			if slices.Contains(commands, cmd) || !slices.ContainsFunc(cmd.Outcomes, func(o *ir.Outcome) bool {
				return slices.ContainsFunc(o.Changes(), func(ch ir.Change) bool { return ch.Entity == entities[i] })
			}) {
				continue
			}
			commands = append(commands, cmd)
			for _, e := range cmd.Touches {
				if !slices.Contains(entities, e) {
					entities = append(entities, e)
				}
			}
		}
	}
	return commands
}

// Replay returns what the model expects of each step, or nil unless every
// outcome is certain.
func (g *Generator) Replay(path []Step) []Move {
	w := g.Walk(Seeded(0))
	moves := make([]Move, len(path))
	for i, st := range path {
		var ok bool
		moves[i], ok = w.Take(st)
		if !ok || !moves[i].certain() {
			return nil
		}
	}
	return moves
}

// after returns a walk that has taken path.
func (g *Generator) after(path []Move) *Walk {
	w := g.Walk(Seeded(0))
	for _, m := range path {
		w.Take(m.Step)
	}
	return w
}

// Bare returns a step after path that repeats its last without the optional inputs,
// if the same outcome is then certain.
func (g *Generator) Bare(path []Move) (Move, bool) {
	w, last := g.after(path), path[len(path)-1]
	st := w.again(last.Step)
	for _, f := range last.Call.Command.Input {
		if f.Type.MayBeAbsent() {
			st.Input = with(st.Input, f.Name, value.Value{})
		}
	}
	m, ok := w.Take(st)
	return m, ok && m.Certain && m.Outcome == last.Outcome && !value.Same(st.Input, last.Input)
}

// Again returns a step after path that repeats its last, if the outcome is then certain.
func (g *Generator) Again(path []Move) (Move, bool) {
	w := g.after(path)
	m, ok := w.Take(w.again(path[len(path)-1].Step))
	return m, ok && m.Certain
}

// ReadAfter draws a read of v, of the rows that path has worked on.
func (g *Generator) ReadAfter(path []Move, v *ir.View) (Step, bool) {
	w := g.after(path)
	w.src = simplest{}
	return w.Read(v)
}

// DeliverOther returns a step after path that delivers the event of its last in
// another context, and that is as wanted.
func (g *Generator) DeliverOther(path []Move, wanted func(*Move) bool) (Move, bool) {
	w, last := g.after(path), path[len(path)-1]
	for range attempts {
		if m, ok := w.fork().deliver(last.Call.Deliver); ok && !value.Same(m.Context, last.Context) && wanted(&m) {
			return m, true
		}
	}
	return Move{}, false
}

// Unanswered returns a step after path that addresses a row as o does, and for
// which the specification declares no answer.
func (g *Generator) Unanswered(path []Move, o *ir.Outcome, identity value.Value) (Move, bool) {
	w := g.after(path)
	for range attempts {
		st, ok := w.Command(o)
		st.Input, st.Force = with(st.Input, o.Subject.Key.Path, identity), ""
		if call, err := st.Call(g.Spec); ok && err == nil &&
			w.world.Allowed(call).Unforced(o.Command) == interp.Undeclared {
			return Move{Step: st, Call: call, Before: w.world, After: w.world}, true
		}
	}
	return Move{}, false
}

// shorten leaves out the steps that it can. If an earlier step is the same command
// as the last, it is put next to it, since those two are the ones to race.
func (g *Generator) shorten(path []Step, goal Goal) []Move {
	meets := func(path []Step) bool {
		moves := g.Replay(path)
		return moves != nil && goal.Met(&moves[len(moves)-1])
	}
	if len(path) <= longPath {
		end := path[len(path)-1:]
		path = slices.Concat(shrink.List(path[:len(path)-1], func(steps []Step) bool {
			return meets(slices.Concat(steps, end))
		}), end)
	}
	last := len(path) - 1
	for i := last - 1; i >= 0; i-- {
		if path[i].Command == path[last].Command {
			if paired := slices.Concat(path[:i], path[i+1:last], path[i:i+1], path[last:]); meets(paired) {
				path = paired
			}
			break
		}
	}
	return g.Replay(relabel(path))
}

// relabel numbers the steps of a path from 1.
func relabel(path []Step) []Step {
	labels := map[int]int{0: 0}
	renumber := func(v value.Value) value.Value {
		if v.Kind() == value.Ref {
			return value.OfRef(labels[v.Label()])
		}
		return v
	}
	for i := range path {
		labels[path[i].Label] = i + 1
		path[i] = path[i].replace(renumber)
		path[i].Label, path[i].RetryOf = i+1, labels[path[i].RetryOf]
	}
	return path
}
