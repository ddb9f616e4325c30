package methods

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	// last says that the call must have returned after it.
	last bool
}

// A judge checks the histories of one scenario against the model.
type judge struct {
	trie
	checker *linearize.Checker[*node, op, *result]
	ops     linearize.History[op, *result]
	order   []int
	legal   map[uint64]bool
	// hopeless is the call that was found stuck beyond any help, plus one.
	hopeless int
}

func newJudge(s *script, v variant) *judge {
	j := &judge{trie: trie{script: s, variant: v}, legal: map[uint64]bool{}}
	j.checker = linearize.NewChecker(model.Model[*node, op, *result]{
		Init:    func() *node { return &j.root },
		Step:    j.step,
		Hash:    func(n *node) uint64 { return uint64(uintptr(unsafe.Pointer(n))) },
		Allowed: j.allowed,
	})
	return j
}

func (j *judge) step(n *node, o op, want *result) (*node, bool) {
	n = j.after(n, o)
	switch {
	case n == nil || n.dead:
		return nil, false
	case o.kind == rest:
		return n, j.staysBlocked(n)
	case o.kind > resume:
		return n, true
	}
	got := n.result(o.call)
	return n, got == nil && !o.last || got != nil && (want == nil || got.same(want))
}

// after returns the state after an op, or nil if it is too early for it.
func (j *judge) after(n *node, o op) *node {
	if o.kind == resume {
		if bit := uint64(1) << o.call; n.begun&bit == 0 {
			return nil
		} else if n.woken&bit == 0 {
			return n
		}
	}
	return j.next(n, o.step)
}

func (j *judge) allowed(n *node, o op) []*result {
	if n = j.after(n, o); n == nil || n.dead || o.kind > resume || n.result(o.call) == nil {
		return nil
	}
	return []*result{n.result(o.call)}
}

// staysBlocked reports whether the calls that never returned are parked in n too,
// and rightly so.
func (j *judge) staysBlocked(n *node) bool {
	for _, o := range j.ops {
		if o.Input.kind == begin && o.Output == nil && n.parked&(1<<o.Input.call) == 0 {
			return false
		}
	}
	if n.stuck == 0 || j.canBeFreed(n) {
		return true
	}
	for call := range eachBit(n.stuck) {
		j.hopeless = call + 1
	}
	return false
}

// canBeFreed reports whether any method lets a stuck call get on. A lock that is
// the subject has one; a lock that a method forgot to release has not.
func (j *judge) canBeFreed(n *node) bool {
	const repeats = 4 // for as many readers of a lock
	path := append(n.path(nil), step{kind: unblock})
	for _, m := range j.callable {
		calls := make([]scenario.Call, len(j.calls), len(j.calls)+repeats)
		for i := range calls {
			calls[i] = j.calls[i].Call
		}
		steps := slices.Clone(path)
		for range repeats {
			steps = append(steps, step{kind: begin, call: uint8(len(calls))}, step{kind: rest})
			calls = append(calls, m.plainCall())
		}
		longer, err := j.bind(calls, j.env)
		if err != nil {
			continue
		}
		longer.seed, longer.patient = j.seed, j.patient
		r := replay{script: longer, variant: j.variant, maker: j.model, steps: steps, needed: len(steps)}
		if r.run() != nil {
			continue
		}
		for _, e := range r.effects[len(path)-1:] {
			if !e.dead && n.stuck&^e.stuck != 0 {
				return true
			}
		}
	}
	return false
}

// layOut turns a history into ops. Until a call of the model has parked, each call
// is one op. Otherwise one that overlaps anything may park and resume.
func (j *judge) layOut(h *engine.History, inst *instance, split bool) {
	j.ops = j.ops[:0]
	add := func(o op, start, end int64, want *result) {
		if start *= 2; o.kind == fire {
			start++ // after its move, and before whatever comes next
		}
		j.ops = append(j.ops, linearize.Call[op, *result]{Input: o, Output: want, Start: start, End: max(start, 2*end)})
	}
	pending := false
	for n, c := range h.Calls {
		if c.Start == 0 || j.calls[n].Method == scenario.Sleep {
			continue
		}
		want, end, resumes := &inst.results[n], c.End, 0
		if c.Pending() {
			want, end, resumes, pending = nil, h.Last, min(c.Blocks-1, 2), true
		} else if split && c.End > c.Start+1 {
			resumes = min(max(c.Blocks, 1), 3)
		}
		add(op{step{kind: begin, call: uint8(n)}, want != nil && resumes == 0}, c.Start, end, want)
		for i := range resumes {
			add(op{step{kind: resume, call: uint8(n)}, want != nil && i == resumes-1}, c.Start, end, want)
		}
	}
	for _, move := range h.Moves {
		kind := advance
		if move.Stalled {
			kind = jump
		}
		add(op{step: step{kind: kind, to: move.To}}, move.Stamp, move.Stamp, nil)
		add(op{step: step{kind: fire, to: move.To}}, move.Stamp, cmp.Or(move.Quiet, h.Last), nil)
	}
	if pending {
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

// accepts reports whether the model explains a history.
func (j *judge) accepts(h *engine.History, inst *instance) (bool, error) {
	for {
		split := j.parks
		j.layOut(h, inst, split)
		result, err := j.checker.CheckOrder(context.Background(), j.ops, j.order)
		switch err = errors.Join(j.err, err); {
		case err != nil:
			return false, err
		case result.Verdict == linearize.Unknown:
			return false, fmt.Errorf("could not decide whether a history is linearizable: %w", result.Cause)
		case result.Verdict == linearize.Ok || split == j.parks:
			return result.Verdict == linearize.Ok, nil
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
	j, inst := s.judge, subject.(*instance)
	s.env.Cost += engine.CallCost * len(h.Calls)
	key := fingerprint(h, inst)
	if h.Torn || j.legal[key] {
		return nil, nil
	}
	if ok, err := j.accepts(h, inst); ok || err != nil {
		j.legal[key] = ok
		return nil, err
	}
	f := &engine.Finding{Kind: report.NotLinearizable, Call: -1}
	if !slices.ContainsFunc(h.Calls, func(c engine.Record) bool { return c.Pending() }) {
		return f, nil
	}
	// It is a deadlock if the calls that did return make sense.
	result, err := j.checker.Check(context.Background(), j.ops[:len(j.ops)-1])
	if result.Verdict == linearize.Ok {
		f.Kind = report.Deadlock
	}
	return f, errors.Join(j.err, err)
}
