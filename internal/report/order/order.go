// Package order finds out how far a model can follow a history that is not
// linearizable, so that a report can show the way to the call at fault.
package order

import (
	"cmp"
	"context"
	"hash/maphash"
	"math"
	"slices"
	"time"

	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/model"
)

// searchTime bounds the search. The verdict does not depend on it.
const searchTime = 5 * time.Second

// A Turn is a call, by its index in the history, and the state after it.
type Turn[S any] struct {
	Call  int
	State S
}

// Before returns a legal order of the calls on the culprit's object that returned
// before it, with some that overlap it. The culprit must be the call of a
// [linearize.Violation], which promises such an order. Before reports false if it
// runs out of time.
//
// The checker gives only verdicts, so it is given a model whose states remember
// how they were reached, and a last call that asks them.
func Before[S, I, O any](ctx context.Context, m model.Model[S, I, O], h linearize.History[I, O], culprit int) ([]Turn[S], bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &search[S, I, O]{model: m, history: h, culprit: culprit, stop: cancel}
	// Whatever the check comes to, the answer is in s.
	_, _ = linearize.Check(ctx, s.remembering(), s.cut(), linearize.Timeout(searchTime))
	return s.order, s.found
}

// finish is the input of the call that follows all that must be explained. Any
// other input is an index into the history.
const finish = -1

type search[S, I, O any] struct {
	model   model.Model[S, I, O]
	history linearize.History[I, O]
	culprit int
	stop    func()

	due     []int // the calls that must be explained, by their returns
	reads   []int // those of them that change nothing, by their starts
	writes  []int // those that overwrite, by their starts
	changes int   // the number of the others that do not overwrite

	order []Turn[S]
	found bool
}

// A trail is a state with the calls that led to it, the latest first. The checker
// drops the state after a read, so reads are not on it, and nor need be an overwrite
// that no call saw.
type trail[S any] struct {
	Turn[S]
	previous *trail[S]
	changes  int // how many of its calls are due, and do not overwrite
}

func (s *search[S, I, O]) isDue(i int) bool {
	c := &s.history[i]
	return !c.TimedOut && cmp.Or(cmp.Compare(c.End, s.history[s.culprit].End), i-s.culprit) < 0
}

func (s *search[S, I, O]) isRead(i int) bool {
	if i == finish {
		return false
	}
	c := &s.history[i]
	return !c.TimedOut && s.model.Observes(c.Input, c.Output)
}

func (s *search[S, I, O]) overwrites(i int) bool {
	return i != finish && s.model.Overwrites != nil && s.model.Overwrites(s.history[i].Input) && !s.isRead(i)
}

// cut returns the history as it stood when the culprit returned. Calls that were
// running may come before the finish or after it.
func (s *search[S, I, O]) cut() linearize.History[int, struct{}] {
	m, last := &s.model, &s.history[s.culprit]
	h := linearize.History[int, struct{}]{{Input: finish, Start: math.MaxInt64 - 1, End: math.MaxInt64 - 1}}
	for i := range s.history {
		c := &s.history[i]
		if i == s.culprit || c.Start > last.End || m.Partition != nil && m.Partition(c.Input) != m.Partition(last.Input) {
			continue
		}
		call := linearize.Call[int, struct{}]{Input: i, Start: c.Start, End: c.End, TimedOut: c.TimedOut}
		switch due, read := s.isDue(i), s.isRead(i); {
		case due && read:
			s.due, s.reads = append(s.due, i), append(s.reads, i)
		case due:
			if s.due = append(s.due, i); s.overwrites(i) {
				s.writes = append(s.writes, i)
			} else {
				s.changes++
			}
		case read:
			continue
		default:
			call.End = math.MaxInt64
		}
		h = append(h, call)
	}
	slices.SortStableFunc(s.due, func(a, b int) int { return cmp.Compare(s.history[a].End, s.history[b].End) })
	byStart := func(a, b int) int { return cmp.Compare(s.history[a].Start, s.history[b].Start) }
	slices.SortStableFunc(s.reads, byStart)
	slices.SortStableFunc(s.writes, byStart)
	return h
}

// remembering returns the model over trails, with all its hints.
func (s *search[S, I, O]) remembering() model.Model[*trail[S], int, struct{}] {
	m, h := &s.model, s.history
	r := model.Model[*trail[S], int, struct{}]{
		Init: func() *trail[S] { return &trail[S]{Turn: Turn[S]{State: m.Init()}} },
		Step: s.step,
		Effect: func(t *trail[S], i int) *trail[S] {
			return &trail[S]{Turn[S]{i, m.Effect(t.State, h[i].Input)}, t, t.changes}
		},
		Equal:    func(a, b *trail[S]) bool { return m.Same(a.State, b.State) },
		Query:    func(i int) bool { return i != finish && m.Query != nil && m.Query(h[i].Input) },
		ReadOnly: func(i int, _ struct{}) bool { return s.isRead(i) },
	}
	if m.Hash != nil {
		r.Hash = func(t *trail[S]) uint64 { return m.Hash(t.State) }
	} else if m.Equal == nil {
		seed := maphash.MakeSeed()
		r.Hash = func(t *trail[S]) uint64 { return maphash.Comparable(seed, any(t.State)) }
	}
	if m.Overwrites != nil {
		r.Overwrites = s.overwrites
	}
	if m.Enables != nil {
		r.Enables = func(i, later int, _ struct{}) bool {
			if later == finish || !s.isDue(later) { // which need no explanation
				return true
			}
			return i != finish && m.Enables(h[i].Input, h[later].Input, h[later].Output)
		}
	}
	if m.Leads != nil {
		r.Leads = func(t *trail[S], i int, _ struct{}) bool { return m.Leads(t.State, h[i].Input, h[i].Output) }
	}
	return r
}

func (s *search[S, I, O]) step(t *trail[S], i int, _ struct{}) (*trail[S], bool) {
	// The checker also tries stretches of the history from states that it only
	// supposes, so a trail must prove itself.
	if i == finish && !s.found && t.changes == s.changes {
		if s.order, s.found = s.complete(t); s.found {
			s.stop()
		}
	}
	if i == finish || s.found {
		return t, true
	}
	state, ok := s.model.Step(t.State, s.history[i].Input, s.history[i].Output)
	if !ok || s.isRead(i) {
		return t, ok
	}
	next := &trail[S]{Turn[S]{i, state}, t, t.changes}
	if s.isDue(i) && !s.overwrites(i) {
		next.changes++
	}
	return next, true
}

// complete puts each read at the first place on a trail where it is legal, which
// loses no order, and each overwrite that it lacks before the first other that it can.
// It reports whether the result is whole and respects real time.
func (s *search[S, I, O]) complete(last *trail[S]) ([]Turn[S], bool) {
	h, due, reads := s.history, s.due, s.reads
	var path []*trail[S]
	onPath := make([]bool, len(h))
	for t := last; t != nil; t = t.previous {
		if path = append(path, t); t.previous != nil {
			onPath[t.Call] = true
		}
	}
	unseen := slices.DeleteFunc(slices.Clone(s.writes), func(i int) bool { return onPath[i] })
	var order []Turn[S]
	taken := make([]bool, len(h))
	take := func(turn Turn[S]) {
		order, taken[turn.Call] = append(order, turn), true
		for len(due) > 0 && taken[due[0]] {
			due = due[1:]
		}
	}
	started := func(i int) bool { return len(due) == 0 || h[i].Start <= h[due[0]].End }

	var waiting []int
	for _, t := range slices.Backward(path) {
		if t.previous != nil {
			for ; s.overwrites(t.Call) && len(unseen) > 0 && started(unseen[0]); unseen = unseen[1:] {
				state, ok := s.model.Step(t.State, h[unseen[0]].Input, h[unseen[0]].Output)
				if !ok {
					return nil, false
				}
				take(Turn[S]{unseen[0], state})
			}
			if !started(t.Call) {
				return nil, false
			}
			take(t.Turn)
		}
		read := func(i int) bool {
			_, ok := s.model.Step(t.State, h[i].Input, h[i].Output)
			if ok {
				take(Turn[S]{i, t.State})
			}
			return ok
		}
		for waiting = slices.DeleteFunc(waiting, read); len(reads) > 0 && started(reads[0]); reads = reads[1:] {
			if !read(reads[0]) {
				waiting = append(waiting, reads[0])
			}
		}
	}
	if len(due) > 0 {
		return nil, false
	}
	return order, true
}
