package methods

import (
	"context"
	"errors"
	"hash/maphash"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/linearize"
)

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
	leeway
	// blind says that no result is compared, and only blocking is judged.
	blind bool
	twins []twins
	// hopeless is the call that was found stuck beyond any help, plus one.
	hopeless int
}

func newJudge(s *script, v variant) *judge {
	j := &judge{trie: trie{script: s, variant: v}, legal: map[uint64]bool{}}
	j.checker = linearize.NewChecker(j.asModel())
	return j
}

// accepts reports whether the model explains a history, or if lenient, the calls in
// it that returned.
func (j *judge) accepts(h *subject.History, inst *instance, lenient bool) (bool, error) {
	defer func() { j.leeway = leeway{} }()
	for at := 0; at < len(leeways); {
		if !j.applies(leeways[at], h, inst) {
			at++
			continue
		}
		split := j.parks
		j.leeway = leeways[at]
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
		case split == j.parks:
			at++
		}
	}
	return false, nil
}

var hashSeed = maphash.MakeSeed()

// fingerprint is the same for histories with the same results and real-time order.
func fingerprint(h *subject.History, inst *instance) (sum uint64) {
	for n := range h.Calls {
		c := &h.Calls[n]
		sum = sim.Mix(sum, uint64(c.Start)<<32|uint64(c.End))
		if c.End != 0 && inst.results[n].text != "" {
			sum += maphash.String(hashSeed, inst.results[n].text)
		}
	}
	for _, move := range h.Moves {
		sum = sim.Mix(sum+uint64(move.To)+uint64(move.Woken)<<56, uint64(move.Stamp)<<32|uint64(move.Quiet))
	}
	return sum
}

// Judge implements subject.Script.
func (s *script) Judge(h *subject.History, made subject.Instance) (*subject.Finding, error) {
	if s.judge.variant.hurried != h.Timeless {
		if s.spare == nil {
			s.spare = newJudge(s, variant{salt: 1, hurried: h.Timeless})
		}
		s.judge, s.spare = s.spare, s.judge
	}
	j, inst := s.judge, made.(*instance)
	s.env.Cost += subject.CallCost * len(h.Calls)
	s.noteCalls(h, inst)
	j.blind = j.beyondModel(h, inst)
	key := fingerprint(h, inst)
	j.twins = s.findTwins(h, inst, j.twins[:0])
	for _, pair := range j.twins {
		key = sim.Mix(key, uint64(pair.first)<<8|uint64(pair.second))
	}
	if h.Torn {
		s.env.NotJudged(subject.StalledInCall)
	}
	if h.Torn || j.legal[key] || j.blind && !h.Blocked() {
		return nil, nil
	}
	kind, err := j.verdict(h, inst)
	if errors.Is(err, errUndecided) {
		s.env.NotJudged("there were too many orders to try")
		kind, err, j.err = "", nil, nil
	}
	if kind == "" {
		j.legal[key] = err == nil && !j.blind
		return nil, err
	}
	return &subject.Finding{Kind: kind, Call: -1}, nil
}

func (j *judge) verdict(h *subject.History, inst *instance) (report.Kind, error) {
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
	if j.blind {
		return "", nil
	}
	return report.NotLinearizable, nil
}

// noteCalls tells the environment of the methods that a history has, for the report of a pass.
func (s *script) noteCalls(h *subject.History, inst *instance) {
	for n := range eachBit((1<<len(s.calls) - 1) &^ s.served) {
		c := &h.Calls[n]
		served := c.End != 0 && (s.calls[n].method == nil || len(inst.results[n].errs) == 0)
		if served || c.Start != 0 && s.called&(1<<n) == 0 {
			s.env.NoteCall(s.calls[n].Method, served)
			s.called |= 1 << n
		}
		if served {
			s.served |= 1 << n
		}
	}
}
