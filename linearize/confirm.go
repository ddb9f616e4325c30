package linearize

import (
	"errors"
	"math"
	"slices"

	"github.com/anishathalye/porcupine"
)

// Porcupine's time and memory are exponential in the calls that overlap, and quadratic
// in the length of a history, so it is given a bounded number of the model's steps.
const (
	stepsForAll    = 400_000 // all the calls up to the violation
	stepsForPart   = 200_000 // one reduced history
	partsGivenUp   = 3       // reduced histories that may prove too hard
	callsPerCharge = 512     // a step counts once more for each so many calls, a bit of each being copied
)

// confirm asks porcupine whether it agrees that no order gets past the return of the
// culprit, and reports false if that is too hard for it. The calls of the culprit's
// object are those in part, or all if that is nil.
//
// It first gives porcupine all the calls up to the culprit, and trusts no hint. If that
// is too hard, it trusts the hints that say which calls are reads and which overwrite,
// and tries parts of the history that would be legal if the whole were.
func (c *Checker[S, I, O]) confirm(h History[I, O], part []int32, culprit moment) (bool, error) {
	calls := callsUpTo(h, part, culprit)
	whole := question[S, I, O]{checker: c, history: h, culprit: culprit, since: fromTheStart}
	switch verdict, err := whole.ask(calls, stepsForAll); {
	case verdict == Ok:
		return false, ErrDisputed
	case verdict == Illegal || err != nil:
		return verdict == Illegal, err
	}
	return c.confirmReduced(h, calls, culprit)
}

// confirmReduced is the second half of confirm.
func (c *Checker[S, I, O]) confirmReduced(h History[I, O], calls []int32, culprit moment) (bool, error) {
	tooHard := 0
	for _, since := range c.cuts(h, calls, culprit) {
		for _, keepReads := range []bool{false, true} {
			reduced := question[S, I, O]{checker: c, history: h, culprit: culprit, since: since}
			verdict, err := reduced.ask(reduced.keep(calls, keepReads), stepsForPart)
			if verdict == Unknown {
				tooHard++
			}
			if verdict == Illegal || err != nil || tooHard == partsGivenUp {
				return verdict == Illegal, err
			}
		}
	}
	return false, nil
}

// callsUpTo returns the calls of part that had started when the culprit returned.
func callsUpTo[I, O any](h History[I, O], part []int32, culprit moment) []int32 {
	calls := slices.Clone(part)
	if part == nil {
		calls = make([]int32, len(h))
		for i := range calls {
			calls[i] = int32(i)
		}
	}
	return slices.DeleteFunc(calls, func(i int32) bool { return h[i].Start > culprit.time })
}

// fromTheStart is the question.since of a history whose start is not cut off.
const fromTheStart = math.MinInt64

// cuts returns the times at which to start reduced histories: those of overwrites, ever
// further before the culprit, and then the start of the history.
func (c *Checker[S, I, O]) cuts(h History[I, O], calls []int32, culprit moment) []int64 {
	var starts, cuts []int64
	for _, i := range calls {
		call := &h[i]
		isEarlier := !call.TimedOut && call.End < h[culprit.call].Start
		if isEarlier && c.model.Overwrites != nil && c.model.Overwrites(call.Input) {
			starts = append(starts, call.Start)
		}
	}
	slices.Sort(starts)
	for back := 1; back <= len(starts); back *= 4 {
		cuts = append(cuts, starts[len(starts)-back])
	}
	return append(cuts, fromTheStart)
}

// A question is one history for porcupine: do the calls that returned up to the culprit
// have an order? Other calls are optional.
type question[S, I, O any] struct {
	checker *Checker[S, I, O]
	history History[I, O]
	culprit moment
	// since is the time before which the calls that returned are left out. The state is
	// then unknown, and any call is legal, until an overwrite that started after it.
	since int64

	steps, stepsLeft int
	answer           chan bool
	err              error // of the model or the budget, on porcupine's goroutine
}

// A questionState is porcupine's state.
type questionState[S any] struct {
	state   S
	unknown bool
	// done means that all the calls that must be explained have been.
	done bool
	// If the last call timed out, before is the state before it.
	afterTimedOut bool
	before        S
}

// allExplained is the input of an operation that follows all that must be explained.
// Any other input is an index into the history.
const allExplained int32 = -1

// keep returns the calls that a reduced history has.
func (q *question[S, I, O]) keep(calls []int32, keepReads bool) (kept []int32) {
	for _, i := range calls {
		switch call := &q.history[i]; {
		case call.TimedOut || i == q.culprit.call:
		case call.End < q.since, !keepReads && q.checker.model.Observes(call.Input, call.Output):
			continue
		}
		kept = append(kept, i)
	}
	return kept
}

// ask returns porcupine's verdict on the calls, or Unknown if it takes too many steps.
func (q *question[S, I, O]) ask(calls []int32, steps int) (Verdict, error) {
	q.stepsLeft = steps / (1 + len(calls)/callsPerCharge)
	if q.stepsLeft < len(calls) {
		return Unknown, nil
	}
	// Times are replaced by their ranks, which leaves room for two after the last.
	var times []int64
	for _, i := range calls {
		times = append(times, q.history[i].Start, q.history[i].End)
	}
	slices.Sort(times)
	rank := func(time int64) int64 {
		n, _ := slices.BinarySearch(times, time)
		return int64(n)
	}
	last := int64(len(times))
	ops := []porcupine.Operation{{Input: allExplained, Call: last, Return: last}}
	for _, i := range calls {
		call := &q.history[i]
		op := porcupine.Operation{Input: i, Call: rank(call.Start), Return: rank(call.End)}
		if call.TimedOut || q.culprit.compare(moment{call.End, i}) < 0 {
			op.Return = last + 1
		}
		ops = append(ops, op)
	}

	// If the model ends porcupine's goroutine, porcupine waits for ever, and that must
	// not be the caller's fate.
	m := q.model()
	q.answer = make(chan bool, 1)
	go func() { q.answer <- porcupine.CheckOperations(m, ops) }()
	switch legal := <-q.answer; {
	case q.err != nil || !legal && q.steps > q.stepsLeft:
		return Unknown, q.err
	case legal:
		return Ok, nil
	}
	return Illegal, nil
}

func (q *question[S, I, O]) model() porcupine.Model {
	m := &q.checker.model
	initial := &questionState[S]{state: m.Init(), unknown: q.since != fromTheStart}
	return porcupine.Model{
		Init: func() any { return initial },
		Step: func(state, input, _ any) (bool, any) {
			var next *questionState[S]
			q.guard(func() { next = q.step(state.(*questionState[S]), input.(int32)) })
			return next != nil, next
		},
		Equal: func(x, y any) (same bool) {
			a, b := x.(*questionState[S]), y.(*questionState[S])
			if a.unknown != b.unknown || a.done != b.done || a.afterTimedOut != b.afterTimedOut {
				return false
			}
			q.guard(func() { same = m.Same(a.state, b.state) && (!a.afterTimedOut || m.Same(a.before, b.before)) })
			return same
		},
		Hash: func(state any) (hash uint64) {
			q.guard(func() { hash = hashState(m, state.(*questionState[S]).state) })
			return hash
		},
	}
}

// step returns the state after call i, or nil if it cannot come next.
//
// A timed-out call need never happen, so it is refused where it makes no difference: to
// the state, or to the call after it. It then comes last, with the other optional calls.
func (q *question[S, I, O]) step(s *questionState[S], i int32) *questionState[S] {
	if s.done || i == allExplained {
		return &questionState[S]{state: s.state, done: true}
	}
	m, call := &q.checker.model, &q.history[i]
	if s.unknown {
		if call.TimedOut {
			return nil
		}
		if call.Start < q.since || !m.Overwrites(call.Input) {
			return s
		}
	}
	run := func(state S) (S, bool) {
		if call.TimedOut {
			return m.Effect(state, call.Input), true
		}
		return m.Step(state, call.Input, call.Output)
	}
	state, legal := run(s.state)
	if !legal || call.TimedOut && m.Same(state, s.state) {
		return nil
	}
	if s.afterTimedOut {
		if without, legal := run(s.before); legal && m.Same(without, state) {
			return nil
		}
	}
	return &questionState[S]{state: state, afterTimedOut: call.TimedOut, before: s.state}
}

// guard calls a function of the model on porcupine's goroutine, where a panic would end
// the process. Once something has failed or the steps are spent it calls nothing, so
// that every step is refused and porcupine soon returns.
func (q *question[S, I, O]) guard(f func()) {
	q.steps++
	if q.err == nil && q.steps%firstPoll == 0 {
		q.err = q.checker.budget.poll()
	}
	if q.err != nil || q.steps > q.stepsLeft {
		return
	}
	returned := false
	defer func() {
		if v := recover(); v != nil {
			q.err = errorOf(v)
		} else if !returned {
			q.err = errorOf(errGoexit)
			q.answer <- false
		}
	}()
	f()
	returned = true
}

// ErrDisputed is the error for a violation that porcupine finds an order for.
var ErrDisputed = errors.New("the search found a violation, but porcupine finds an order that explains it: " +
	"a hint of the model is wrong (test it with package modeltest), the model does not always give the same answer, " +
	"or unravel has a bug")
