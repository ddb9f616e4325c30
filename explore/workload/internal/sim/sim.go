// Package sim runs the simulation of a spec: it decides when each effect fires
// and draws its data.
package sim

import (
	"cmp"
	"container/heap"
	"fmt"
	"iter"

	"github.com/unravel-go/unravel/explore/workload/internal/expr"
	"github.com/unravel-go/unravel/explore/workload/internal/gen"
	"github.com/unravel-go/unravel/explore/workload/internal/spec"
	"github.com/unravel-go/unravel/explore/workload/internal/value"
)

// An Event is a firing of an effect. If Missing is not nil the input was
// skipped, and has neither ID nor data.
type Event struct {
	value.Input
	Of      *spec.Effect
	Missing *gen.Missing
}

// Events returns the events of s in order of time, then of effect name. A
// triggered event follows its cause. The sequence depends on s alone.
func Events(s *spec.Spec) iter.Seq[Event] {
	return func(yield func(Event) bool) {
		var due queue
		byName := map[string]*effect{}
		for _, e := range s.Effects {
			byName[e.Name] = newEffect(s.Seed, e, byName)
		}
		for _, e := range s.Effects {
			state := byName[e.Name]
			if e.Cause != nil {
				cause := byName[e.Cause.Name]
				cause.triggers = append(cause.triggers, state)
			} else if state.advance() {
				heap.Push(&due, state)
			}
		}

		for id := int64(1); len(due) > 0; {
			e := due[0]
			event := Event{Input: value.Input{Effect: e.Name, Time: e.now}, Of: e.Effect}
			if data, missing := e.draw(); missing != nil {
				event.Missing = missing
			} else {
				event.ID, event.Data = id, data
				id++
				e.record(data)
			}
			if e.advance() {
				heap.Fix(&due, 0)
			} else {
				heap.Pop(&due)
			}
			for _, next := range e.triggers {
				if event.Missing == nil && next.trigger(event.Input) {
					heap.Push(&due, next)
				}
			}
			if !yield(event) {
				return
			}
		}
	}
}

// An effect is the state of a [spec.Effect], and the source of its generator.
type effect struct {
	*spec.Effect
	all      map[string]*effect
	triggers []*effect

	now    int64         // of the next firing
	clock  *clock        // or else
	causes []value.Input // those not yet answered, all at now

	sites   []site
	budget  expr.Budget // of the current input
	made    int64
	skipped int           // since the last that was made
	history []value.Value // kept only if a reference needs it
}

func newEffect(seed int64, e *spec.Effect, all map[string]*effect) *effect {
	state := &effect{Effect: e, all: all, sites: make([]site, len(e.Sites))}
	for i, at := range e.Sites {
		state.sites[i].random = newStream(seed, e.Name, at.Path)
	}
	if e.Cause == nil {
		state.clock = &clock{
			window: e.Window, rates: e.Rates, now: e.Window.Start, random: newStream(seed, e.Name, "trigger"),
		}
	}
	return state
}

// maxSkipped ends an effect that only its limit would end, and that gets no nearer to it.
const maxSkipped = 1_000_000

func (e *effect) draw() (value.Value, *gen.Missing) {
	e.budget = expr.Budget{}
	data, missing := e.Generator.Draw(e)
	if missing == nil {
		return data, nil
	}
	e.skipped++
	if e.Window.Endless() && e.clock != nil && e.skipped > maxSkipped {
		reason := fmt.Sprintf("%s; the effect has no end, and skipped %d inputs in a row", missing.Reason, maxSkipped)
		missing = &gen.Missing{Path: missing.Path, Reason: reason, Fatal: true}
	}
	return nil, missing
}

func (e *effect) record(data value.Value) {
	e.made++
	e.skipped = 0
	if e.Referenced {
		e.history = append(e.history, data)
	}
}

// advance moves to the next firing, and reports whether one is known.
func (e *effect) advance() (due bool) {
	if e.clock != nil {
		e.now, due = e.clock.next()
	} else {
		e.causes = e.causes[1:]
		due = len(e.causes) > 0
	}
	return due && e.made < e.Limit
}

// trigger tells e of an input of its cause, and reports whether that made it due.
func (e *effect) trigger(cause value.Input) bool {
	if cause.Time < e.Window.Start || cause.Time > e.Window.End || e.made >= e.Limit {
		return false
	}
	e.now, e.causes = cause.Time, append(e.causes, cause)
	return len(e.causes) == 1
}

// A queue is a heap of the effects that are due to fire.
type queue []*effect

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(e any)   { *q = append(*q, e.(*effect)) }

func (q queue) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(q[i].now, q[j].now), q[i].Index-q[j].Index) < 0
}

func (q *queue) Pop() any {
	e := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return e
}
