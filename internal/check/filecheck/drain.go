package filecheck

import (
	"fmt"
	"slices"

	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/linearize/historyfile"
	"github.com/unravel-go/unravel/model"
)

// A drain is not atomic: Jepsen's clients dequeue until they find the queue empty, and
// several may do so at once. So a drain is checked as those dequeues, each of which lasts
// as long as the drain, and the model keeps them in their order.

// A queueInput is an enqueue or a dequeue, which may be part of a drain.
type queueInput struct {
	model.Input[value]
	drain int // which drain, counting from 1, or zero
	nth   int // how many of the drain's dequeues come before it
	rank  int // of an enqueue: its turn among the enqueues, counting from 1, or zero for any
}

// neverEnqueued is the rank of an enqueue that timed out, and is not to happen.
const neverEnqueued = -1

type (
	queueCall    = linearize.Call[queueInput, model.Output[value]]
	queueHistory = linearize.History[queueInput, model.Output[value]]
)

type queueState struct {
	Queue model.Sequence[value]
	rank  int // of the last enqueue
	// begun has an element for each drain that has begun and not ended, in their order.
	begun []drainProgress
}

func (s queueState) String() string { return s.Queue.String() }

type drainProgress struct{ drain, done int }

// progress returns the drains after a call, and false if it is not the call's turn.
func (s queueState) progress(in queueInput, ends bool) ([]drainProgress, bool) {
	if in.drain == 0 {
		return s.begun, true
	}
	at, found := slices.BinarySearchFunc(s.begun, in.drain, func(p drainProgress, drain int) int {
		return p.drain - drain
	})
	if found && s.begun[at].done != in.nth || !found && in.nth != 0 {
		return nil, false
	}
	begun := slices.Clone(s.begun)
	if found {
		begun = slices.Delete(begun, at, at+1)
	}
	if !ends {
		begun = slices.Insert(begun, at, drainProgress{in.drain, in.nth + 1})
	}
	return begun, true
}

func drainedQueue() model.Model[queueState, queueInput, model.Output[value]] {
	queue := model.Queue[value]()
	within := func(in queueInput, text string) string {
		if in.drain == 0 {
			return text
		}
		return "in a drain, " + text
	}
	step := func(s queueState, in queueInput, out model.Output[value]) (queueState, bool) {
		if in.rank != 0 && in.rank != s.rank+1 {
			return s, false
		}
		next, legal := queue.Step(s.Queue, in.Input, out)
		if !legal {
			return s, false
		}
		begun, inTurn := s.progress(in, !out.OK)
		return queueState{next, max(s.rank, in.rank), begun}, inTurn
	}
	return model.Model[queueState, queueInput, model.Output[value]]{
		Init: func() queueState { return queueState{} },
		Step: step,
		Effect: func(s queueState, in queueInput) queueState {
			if next, inTurn := step(s, in, queue.Allowed(s.Queue, in.Input)[0]); inTurn {
				return next
			}
			return s
		},
		Allowed: func(s queueState, in queueInput) []model.Output[value] {
			return queue.Allowed(s.Queue, in.Input)
		},
		Equal: func(a, b queueState) bool {
			return a.rank == b.rank && queue.Equal(a.Queue, b.Queue) && slices.Equal(a.begun, b.begun)
		},
		Hash: func(s queueState) uint64 { return queue.Hash(s.Queue) },
		Describe: func(in queueInput, out model.Output[value]) string {
			return within(in, queue.Format(in.Input, out))
		},
		DescribeInput: func(in queueInput) string { return within(in, in.String()) },
		Partition:     func(in queueInput) string { return in.Key },
		ReadOnly: func(in queueInput, out model.Output[value]) bool {
			return in.drain == 0 && queue.ReadOnly(in.Input, out)
		},
	}
}

func queue(s *source) (job, error) {
	if !s.survey.has(drain) || s.initial != "" {
		return empty(model.Queue[value](), asIs)(s)
	}
	h, err := convert(s, fillSimple(asIs))
	if err != nil {
		return nil, err
	}
	// A drain that timed out may have taken any of the elements that no other call returned.
	// The one that started first may have done all that a later one did.
	missing, firstTimedOut := make(map[string]int), make(map[string]int)
	for i, c := range h {
		first, seen := firstTimedOut[c.Input.Key]
		if c.Input.Op == drain && c.TimedOut && (!seen || c.Start < h[first].Start) {
			firstTimedOut[c.Input.Key] = i
		}
		elements, isCollection := c.Output.Value.Items()
		switch {
		case c.Input.Op == model.Enqueue:
			missing[c.Input.Key]++
		case c.Input.Op == drain && isCollection:
			missing[c.Input.Key] -= len(elements)
		case c.Output.OK:
			missing[c.Input.Key]--
		}
	}

	var expanded queueHistory
	var lines []int
	for i := range h {
		c := &h[i]
		add := func(in queueInput, out model.Output[value]) {
			expanded, lines = append(expanded, retype(c, in, out)), append(lines, s.lines[i])
		}
		dequeue := model.Input[value]{Op: model.Dequeue, Key: c.Input.Key}
		switch drained := c.Output.Value; {
		case c.Input.Op != drain:
			add(queueInput{Input: c.Input}, c.Output)
		case c.TimedOut && i != firstTimedOut[c.Input.Key]:
		case c.TimedOut:
			for range missing[c.Input.Key] {
				add(queueInput{Input: dequeue}, model.Output[value]{})
			}
		case isList(drained) || drained == historyfile.Nil:
			elements, _ := drained.Items()
			for nth, element := range elements {
				add(queueInput{Input: dequeue, drain: i + 1, nth: nth}, model.Output[value]{Value: element, OK: true})
			}
			add(queueInput{Input: dequeue, drain: i + 1, nth: len(elements)}, model.Output[value]{})
		default:
			err := fmt.Errorf("a drain must end with the list of what it dequeued, not %s", drained)
			return nil, &historyfile.LineError{Line: s.lines[i], Err: err}
		}
	}
	s.note("each drain counts as the dequeues that it made, the last of which found the queue empty")
	return drainJob(expanded, lines, s.notes), nil
}
