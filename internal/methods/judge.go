package methods

import (
	"cmp"
	"context"
	"errors"
	"hash/maphash"
	"slices"
	"unsafe"

	"github.com/unravel-go/unravel/internal/engine"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/scenario"
	"github.com/unravel-go/unravel/internal/sched"
	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/model"
)

// An op is a step as the linearizability checker sees it. Its output is the result
// of its call, or nil if there is none to match.
type op struct {
	step
	// last says that the call must have returned after it, or for a signal that
	// the calls had returned before it.
	last bool
}

// A state is a node, and a bit for each call that will have had a signal when it begins.
type state struct {
	*node
	cancelled, opened uint64
}

// A judge checks the histories of one scenario against the model.
type judge struct {
	trie
	checker *linearize.Checker[state, op, *result]
	ops     linearize.History[op, *result]
	order   []int
	legal   map[uint64]bool
	// pending has a bit for each call that never returned, and so must stay
	// parked, unless lenient is set.
	pending uint64
	lenient bool
	// slow says that calls which fail after a cancellation are laid out as slow.
	slow bool
	// hopeless is the call that was found stuck beyond any help, plus one.
	hopeless int
}

func newJudge(s *script, v variant) *judge {
	j := &judge{trie: trie{script: s, variant: v}, legal: map[uint64]bool{}}
	j.checker = linearize.NewChecker(j.asModel())
	return j
}

func (j *judge) asModel() model.Model[state, op, *result] {
	return model.Model[state, op, *result]{
		Init:    func() state { return state{node: &j.root} },
		Step:    j.step,
		Hash:    func(s state) uint64 { return uint64(uintptr(unsafe.Pointer(s.node))) + s.cancelled + s.opened<<32 },
		Allowed: j.allowed,
	}
}

func (j *judge) step(s state, o op, want *result) (state, bool) {
	s, ok := j.after(s, o)
	switch {
	case !ok || s.dead || !j.lenient && j.pending&s.begun&^s.parked != 0:
		return s, false
	case o.kind == rest:
		return s, j.lenient || j.mayStayStuck(s.node)
	case o.kind > end:
		return s, true
	}
	got := s.result(o.call)
	return s, got == nil && !o.last || got != nil && (want == nil || got.same(want))
}

// after returns the state after an op, or false if it is too early for it. An op
// that can do nothing makes no new state, or states would multiply.
func (j *judge) after(s state, o op) (state, bool) {
	bit := uint64(1) << o.call
	switch {
	case o.kind == begin:
		o.early = signals(s.cancelled>>o.call&1<<cancel | s.opened>>o.call&1<<open)
		s.cancelled, s.opened = s.cancelled&^bit, s.opened&^bit
	case o.kind == end:
		return s, s.begun&bit != 0
	case o.kind == rest && !s.behind, o.kind == catchUp && !s.behind:
		return s, true
	case o.kind == rest:
		o.step = step{kind: catchUp}
	case o.kind == cancel && !o.last && s.parked&bit == 0:
		s.cancelled |= bit &^ s.begun
		return s, true
	case o.kind == open && !o.last && s.parked&bit == 0:
		s.opened |= bit &^ s.begun
		return s, true
	}
	s.node = j.next(s.node, o.step)
	return s, true
}

func (j *judge) allowed(s state, o op) []*result {
	if s, ok := j.after(s, o); ok && !s.dead && o.kind <= end && s.result(o.call) != nil {
		return []*result{s.result(o.call)}
	}
	return nil
}

func (j *judge) mayStayStuck(n *node) bool {
	if n.stuck == 0 || j.canBeFreed(n) {
		return true
	}
	for call := range eachBit(n.stuck) {
		j.hopeless = call + 1
	}
	return false
}

// layOut turns a history into ops. Until a call of the model has parked, each call
// is one op. Otherwise one that overlaps anything may begin and end apart.
func (j *judge) layOut(h *engine.History, inst *instance, split bool) {
	j.ops = j.ops[:0]
	add := func(o op, start, stop int64, want *result) {
		if start *= 2; o.kind == fire || o.kind == catchUp {
			start++ // after its move, and before whatever comes next
		}
		j.ops = append(j.ops, linearize.Call[op, *result]{Input: o, Output: want, Start: start, End: max(start, 2*stop)})
	}
	j.pending, j.lenient, j.runs = 0, false, 0
	for n, c := range h.Calls {
		if c.Start == 0 || j.calls[n].Method == scenario.Sleep {
			continue
		}
		if j.calls[n].method == nil {
			kind := cancel
			if j.calls[n].Method == finishStep {
				kind = open
			}
			earlier := int64(0) // they may have kept what they were given
			for hearer, other := range h.Calls {
				switch {
				case other.Start == 0 || !j.calls[hearer].hears(&j.calls[n]):
				case other.End != 0 && other.End < c.Start:
					earlier |= 1 << hearer
				default:
					add(op{step: step{kind: kind, call: uint8(hearer), to: 1 << hearer}}, c.Start, cmp.Or(other.End, h.Last), nil)
				}
			}
			if earlier != 0 {
				add(op{step{kind: kind, to: earlier}, true}, c.Start, h.Last, nil)
			}
			continue
		}
		switch call, want := uint8(n), &inst.results[n]; {
		case c.Pending():
			j.pending |= 1 << n
			add(op{step: step{kind: begin, call: call}}, c.Start, h.Last, nil)
		case j.calls[n].method.mayRefuse && !want.succeeded && overlapped(h, n):
		case split && (c.End > c.Start+1 || j.hasHandles):
			add(op{step: step{kind: begin, call: call, slow: j.slow && j.gaveUp(h, inst, n)}}, c.Start, c.End, want)
			add(op{step{kind: end, call: call}, true}, c.Start, c.End, want)
		default:
			add(op{step{kind: begin, call: call}, true}, c.Start, c.End, want)
		}
	}
	for _, move := range h.Moves {
		if j.variant.hurried {
			break
		}
		kind := advance
		if move.Stalled {
			kind = jump
		}
		add(op{step: step{kind: kind, to: move.To}}, move.Stamp, move.Stamp, nil)
		add(op{step: step{kind: fire, to: move.To}}, move.Stamp, cmp.Or(move.Quiet, h.Last), nil)
		add(op{step: step{kind: catchUp}}, move.Stamp, cmp.Or(move.Quiet, h.Last), nil)
	}
	if j.pending != 0 {
		add(op{step: step{kind: rest}}, h.Last+1, h.Last+1, nil)
	}

	j.order, j.guess = j.order[:0], j.guess[:0]
	for i := range j.ops {
		j.order = append(j.order, i)
	}
	likely := func(i int) int64 {
		if o := &j.ops[i]; o.Input.kind == begin && (!o.Input.last || h.Calls[o.Input.call].Early) {
			return o.Start
		}
		return j.ops[i].End
	}
	slices.SortStableFunc(j.order, func(a, b int) int { return cmp.Compare(likely(a), likely(b)) })
	for _, i := range j.order {
		j.guess = append(j.guess, j.ops[i].Input.step)
	}
}

// gaveUp reports whether a call failed, and its context was cancelled before it returned.
func (j *judge) gaveUp(h *engine.History, inst *instance, call int) bool {
	for n := range h.Calls {
		if j.calls[n].Method == cancelStep && j.calls[call].hears(&j.calls[n]) && h.Calls[n].Start != 0 && h.Calls[n].Start < h.Calls[call].End {
			return !inst.results[call].succeeded
		}
	}
	return false
}

func overlapped(h *engine.History, call int) bool {
	for other := range h.Calls {
		if other != call && h.Calls[call].Overlaps(&h.Calls[other]) {
			return true
		}
	}
	return false
}

// accepts reports whether the model explains a history, or if lenient, the calls in
// it that returned.
func (j *judge) accepts(h *engine.History, inst *instance, lenient bool) (bool, error) {
	j.slow = false
	for {
		split := j.parks
		j.layOut(h, inst, split)
		j.lenient = lenient
		result, err := j.checker.CheckOrder(context.Background(), j.ops, j.order)
		switch err = errors.Join(j.err, err); {
		case err != nil:
			return false, err
		case result.Verdict == linearize.Unknown:
			return false, errUndecided
		case result.Verdict == linearize.Ok:
			return true, nil
		case split != j.parks:
		case split && j.hasHandles && !j.slow:
			j.slow = true
		default:
			j.slow = false
			return false, nil
		}
	}
}

var hashSeed = maphash.MakeSeed()

// fingerprint is the same for histories with the same results and real-time order.
func fingerprint(h *engine.History, inst *instance) (sum uint64) {
	for n := range h.Calls {
		c := &h.Calls[n]
		sum = sched.Mix(sum, uint64(c.Start)<<32|uint64(c.End))
		if c.End != 0 && inst.results[n].text != "" {
			sum += maphash.String(hashSeed, inst.results[n].text)
		}
	}
	for _, move := range h.Moves {
		sum = sched.Mix(sum+uint64(move.To), uint64(move.Stamp)<<32|uint64(move.Quiet))
	}
	return sum
}

// Judge implements engine.Script.
func (s *script) Judge(h *engine.History, subject engine.Instance) (*engine.Finding, error) {
	if s.judge.variant.hurried != h.Timeless {
		if s.spare == nil {
			s.spare = newJudge(s, variant{salt: 1, hurried: h.Timeless})
		}
		s.judge, s.spare = s.spare, s.judge
	}
	j, inst := s.judge, subject.(*instance)
	s.env.Cost += engine.CallCost * len(h.Calls)
	key := fingerprint(h, inst)
	if h.Torn || j.legal[key] {
		return nil, nil
	}
	kind, err := j.verdict(h, inst)
	if errors.Is(err, errUndecided) {
		s.env.Undecided++
		kind, err, j.err = "", nil, nil
	}
	if kind == "" {
		j.legal[key] = err == nil
		return nil, err
	}
	return &engine.Finding{Kind: kind, Call: -1}, nil
}

func (j *judge) verdict(h *engine.History, inst *instance) (report.Kind, error) {
	if ok, err := j.accepts(h, inst, false); ok || err != nil {
		return "", err
	}
	// It is a deadlock if the calls that did return make sense.
	if j.pending != 0 {
		if ok, err := j.accepts(h, inst, true); err != nil {
			return "", err
		} else if ok {
			return report.Deadlock, nil
		}
	}
	return report.NotLinearizable, nil
}
