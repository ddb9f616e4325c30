package gen

import (
	"iter"
	"slices"
	"time"

	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// DefaultLength is the usual number of commands in a sequence. Up to there, each
// is followed by a read of every view.
const DefaultLength = 60

// rowsPerCommand is how many rows of a view are read for each later command, on
// average. That keeps the time of a sequence in proportion to its length.
const rowsPerCommand = 12

// Sequence yields the commands of sequential run n, from 1, with the reads that
// check them, and a restart after every so many unless that is 0. Runs begin in
// turn with the witness of each outcome, so enough of them reach every outcome
// that has one. The instant now matters only to a guard with a calendar window.
func (g *Generator) Sequence(n uint64, length, restartEvery int, now time.Time) iter.Seq[Step] {
	return func(yield func(Step) bool) {
		w := g.Walk(Seeded(n))
		w.widen()
		w.calendar = value.OfTime(now)
		var opening []Move
		if paths := g.findWitnesses(); n-1 < uint64(len(paths)) {
			opening = paths[n-1]
		} else if short := g.witnesses.short; short > 0 {
			opening = paths[n%uint64(short)]
		}
		c := newChecks(w, yield)
		commands := w.some(g.commands)
		for i := range max(length, len(opening)) {
			if restartEvery > 0 && i > 0 && i%restartEvery == 0 &&
				(!c.all(false) || !yield(Step{Restart: true}) || !c.restarted()) {
				return
			}
			var m Move
			var ok bool
			if i < len(opening) {
				m, ok = w.Take(opening[i].Step)
			} else {
				m, ok = w.Next(commands)
			}
			if !ok {
				commands = g.commands
			} else if !yield(m.Step) || !c.after(&m, i < min(length, DefaultLength)) {
				return
			}
		}
		c.all(true)
	}
}

// some returns all the commands or, half of the time, those that bear on one.
func (w *Walk) some(commands []*ir.Command) []*ir.Command {
	if len(commands) == 0 || oneIn(w.src, 2) {
		return commands
	}
	return w.bearingOn(Goal{Outcome: pick(w.src, commands).Outcomes[0]})
}

// checks decides when a sequence reads each view and observes each binding. Its
// methods report false once the consumer has stopped.
type checks struct {
	walk  *Walk
	yield func(Step) bool
	// unread counts, by view, the commands since its last read.
	unread []int
	// unobserved counts, by binding, the events since its last observation, and
	// events all of them.
	unobserved, events []int
}

func newChecks(w *Walk, yield func(Step) bool) *checks {
	bindings := len(w.Spec.Bindings)
	return &checks{w, yield, make([]int, len(w.Spec.Views)), make([]int, bindings), make([]int, bindings)}
}

// after yields the checks that are due after a move, or all of them if eager.
func (c *checks) after(m *Move, eager bool) bool {
	w := c.walk
	for i, b := range w.Spec.Bindings {
		if m.SetsOff(b) {
			c.unobserved[i]++
			c.events[i]++
		}
		if c.unobserved[i] > 0 && (eager || c.unobserved[i]*rowsPerCommand >= c.events[i]) && !c.observe(i) {
			return false
		}
	}
	// Until a read shows what bindings have written, the model follows every order of it.
	owes := slices.ContainsFunc(w.Spec.Bindings, func(b *ir.Binding) bool { return b.Writes && m.SetsOff(b) })
	for i, v := range w.Spec.Views {
		c.unread[i]++
		if (eager || owes || c.unread[i]*rowsPerCommand >= w.world.ReadCost(v)) && !c.read(i) {
			return false
		}
	}
	return true
}

// all yields the checks that have been put off. At the end, it also observes the
// bindings that nothing should have set off.
func (c *checks) all(end bool) bool {
	for i, b := range c.walk.Spec.Bindings {
		if b.Event != nil && (end || c.unobserved[i] > 0) && !c.observe(i) {
			return false
		}
	}
	for i, commands := range c.unread {
		if commands > 0 && !c.read(i) {
			return false
		}
	}
	return true
}

// restarted yields a read of every view.
func (c *checks) restarted() bool {
	for i := range c.unread {
		c.unread[i]++
	}
	return c.all(false)
}

func (c *checks) observe(binding int) bool {
	c.unobserved[binding] = 0
	return c.yield(c.walk.observe(c.walk.Spec.Bindings[binding]))
}

func (c *checks) read(view int) bool {
	c.unread[view] = 0
	st, ok := c.walk.Read(c.walk.Spec.Views[view])
	return !ok || c.yield(st)
}

// SetsOff reports whether the move itself publishes or delivers the event of b.
func (m *Move) SetsOff(b *ir.Binding) bool {
	return b.Event != nil && (m.Outcome != nil && m.Outcome.Emitted(b.Event) >= 0 ||
		m.Call.Deliver != nil && m.Call.Deliver.Event == b.Event)
}
