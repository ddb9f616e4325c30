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

// This file decides on one history. The judge asks a few questions, each of the form "is there an order
// of these calls in which the model does the same?". For each, layout.go turns the history into ops with
// their intervals of real time, and package linearize searches for an order. It tries an op by way of
// state.go, which looks the step up in trie.go, which has replay.go run the model if the step is new.
// If no order is found, readings.go tries what the contracts allow, and chance.go makes sure that the
// model itself does not vary.

// A verdict is legal if it is the zero value. Otherwise one of its fields is set.
type verdict struct {
	// failure is the rule that an illegal history broke.
	failure report.Kind
	// notJudged says why there is no telling whether the results are legal.
	notJudged string
}

// A judge checks the histories of one scenario against the model.
type judge struct {
	script  *script
	model   trie
	checker *linearize.Checker[state, op, *result]
	// known has the verdicts that were no failures, by the fingerprints of their histories.
	known map[uint64]verdict

	// The history in hand. Pending has its calls that never returned.
	history    *subject.History
	results    []result
	pending    callSet
	identities []identityPair

	// The layout in hand.
	question question
	ops      linearize.History[op, *result]
	order    []int
	// refuted is the question whose answer made the last history illegal.
	refuted question
	// expected has the results that the call at fault could have had. It is set in explain.go.
	expected []string
	// hopeless has the calls that wait in the model, and that nothing can free. They wait for a mutex, as in
	// stuck.go, unless lostWakeUp says that they are those of wakeups.go.
	hopeless   callSet
	lostWakeUp bool
}

// A question is what one layout of a history asks of the model.
type question struct {
	// uncompared has the calls whose results need not match.
	uncompared callSet
	// pooled has those of them that must, between them, have handed over the same items: see drains.go.
	pooled callSet
	// mayReturn lets the pending calls return in the model, where they otherwise must stay parked.
	mayReturn bool
	// someStuck asks, with mayReturn, that at least one of them waits for a mutex that can be freed.
	someStuck bool

	// A question may have a goal, and then asks only whether the model can get there. The goal is that
	// the call in alone gives its result, or that the model panics as the execution did.
	alone callSet
	panic *subject.Finding
	// optional has the calls that need not come before the goal, and cleanUp adds the clean-up.
	optional callSet
	cleanUp  bool
}

const everyCall = ^callSet(0)

func newJudge(s *script, v variant) *judge {
	j := &judge{script: s, model: trie{script: s, variant: v}, known: map[uint64]verdict{}}
	j.model.usesClock = s.program.ownModel() || s.env.Stress
	j.checker = linearize.NewChecker(j.asModel())
	return j
}

// judgeFor returns the judge that has taken up a history.
func (s *script) judgeFor(h *subject.History, inst *instance) *judge {
	j := &s.judges[0]
	if h.Timeless {
		j = &s.judges[1]
	}
	if *j == nil {
		*j = newJudge(s, variant{hurried: h.Timeless})
	}
	s.judge = *j
	s.judge.takeUp(h, inst.results)
	return s.judge
}

func (j *judge) takeUp(h *subject.History, results []result) {
	j.history, j.results, j.pending, j.hopeless = h, results, 0, 0
	for n := range h.Calls {
		if h.Calls[n].Pending() {
			j.pending |= only(n)
		}
	}
	j.findIdentities()
}

// Judge implements subject.Script.
func (s *script) Judge(h *subject.History, made subject.Instance) (*subject.Finding, error) {
	inst := made.(*instance)
	s.env.Cost += subject.CallCost * len(h.Calls)
	s.noteCalls(h, inst)
	v, err := s.judgeFor(h, inst).verdict()
	if (v.failure != "" || err != nil) && s.contracts.guessed {
		s.adoptInferredContracts()
		v, err = s.judgeFor(h, inst).verdict()
	}
	if v.notJudged != "" {
		s.env.NotJudged(v.notJudged)
	}
	if v.failure == "" || err != nil {
		return nil, err
	}
	return &subject.Finding{Kind: v.failure, Call: -1}, nil
}

// adoptInferredContracts is for a case that came without contracts, and has been run under a guess.
// It takes over those parts that bear only on how results are judged.
func (s *script) adoptInferredContracts() {
	inferred := s.program.infer(s.env).contracts
	for i, c := range s.contracts.byNumber {
		from := inferred.byNumber[i]
		c.Gradual, c.AnyOrder, c.Fresh = from.Gradual, from.AnyOrder, from.Fresh
		c.ReadOnly, c.Delegates = from.ReadOnly, from.Delegates
	}
	s.contracts.guessed, s.judges = false, [2]*judge{}
}

// verdict is [judge.decide] with a cache. Many schedules give the same history.
func (j *judge) verdict() (verdict, error) {
	key := j.fingerprint()
	if v, ok := j.known[key]; ok {
		return v, nil
	}
	v, err := j.decide()
	if errors.Is(err, errUndecided) {
		v, err, j.model.err = verdict{notJudged: errUndecided.Error()}, nil, nil
	}
	if v.failure == "" && err == nil {
		j.known[key] = v
	}
	return v, err
}

// decide gives the verdict on the history in hand. Each stage returns unless the history still looks illegal.
func (j *judge) decide() (verdict, error) {
	// Does the model give the same results, and leave the same calls blocked? An excuse is a reason
	// why the results need not match. It becomes the verdict if nothing else is wrong.
	excuse := j.looseOverlap()
	compares := excuse == "" && !j.script.env.Ignores(report.NotLinearizable)
	if compares {
		if ok, err := j.explains(question{}); ok || err != nil {
			return verdict{}, err
		}
		excuse = j.beyondModel()
		compares = excuse == ""
	}
	if j.history.StalledMidway && j.history.SeveralInstants {
		return verdict{notJudged: "a stall fell within work that had set a timer, or went on to use the clock"}, nil
	}
	if j.heldSinkMayHaveShared() {
		return verdict{notJudged: "drains overlapped, so a callback that is held may or may not have had an item"}, nil
	}
	asked := question{}
	if !compares {
		// With the results set aside, does the model leave the same calls blocked?
		asked.uncompared = everyCall
		if j.pending == 0 {
			return verdict{notJudged: excuse}, nil
		}
		if ok, err := j.explains(asked); ok || err != nil {
			return verdict{notJudged: excuse}, err
		}
	}
	failure := report.NotLinearizable
	if j.pending != 0 {
		// It is a deadlock if the calls that did return make sense.
		ok, err := j.explains(question{uncompared: asked.uncompared, mayReturn: true})
		switch {
		case err != nil, !ok && !compares:
			return verdict{notJudged: excuse}, err
		case ok:
			failure = report.Deadlock
		default:
			asked.mayReturn = true
		}
	}
	if why := j.heldCallbackMayBlock(compares); failure == report.Deadlock && why != "" {
		return verdict{notJudged: why}, nil
	}
	if failure == report.Deadlock && j.queuesForLock() {
		queued := question{uncompared: asked.uncompared, mayReturn: true, someStuck: true}
		if ok, err := j.explains(queued); ok || err != nil {
			return verdict{notJudged: excuse}, err
		}
	}
	// The history is illegal, unless the model's own answers vary.
	if doubt, err := j.chance(asked); doubt != "" || err != nil {
		return verdict{notJudged: doubt}, err
	}
	return verdict{failure: failure}, nil
}

// holds reports whether the answer to a question is yes, under one reading. The search may be the first
// to see a call of the model park. Calls are laid out differently from then on, so a no is asked again.
// If it is the first to see the model use the clock, so is a yes.
func (j *judge) holds(q question, r reading) (bool, error) {
	for {
		parkedBefore, usedClockBefore := j.model.parks, j.model.usesClock
		j.layOut(q, r)
		result, err := j.checker.CheckOrder(context.Background(), j.ops, j.order)
		err = errors.Join(j.model.err, err)
		switch {
		case err != nil:
			return false, err
		case result.Verdict == linearize.Unknown:
			return false, errUndecided
		case usedClockBefore != j.model.usesClock:
		case result.Verdict == linearize.Ok || parkedBefore == j.model.parks:
			return result.Verdict == linearize.Ok, nil
		}
	}
}

var hashSeed = maphash.MakeSeed()

// fingerprint is the same for histories with the same results and real-time order.
func (j *judge) fingerprint() (sum uint64) {
	h := j.history
	for n := range h.Calls {
		c := &h.Calls[n]
		sum = sim.Mix(sum, uint64(c.Start)<<32|uint64(c.End))
		if c.Spawned {
			sum++
		}
		if c.OnMutex {
			sum += 2
		}
		if c.End != 0 && j.results[n].text != "" {
			sum += maphash.String(hashSeed, j.results[n].text)
		}
	}
	for _, move := range h.Moves {
		sum = sim.Mix(sum+uint64(move.To)+uint64(move.Woken)<<56, uint64(move.Stamp)<<32|uint64(move.Quiet))
		if move.Stalled {
			sum += maphash.Comparable(hashSeed, move.Leap)
		}
	}
	for i, pair := range j.identities {
		if pair.same {
			sum = sim.Mix(sum, uint64(i)<<16|uint64(pair.calls[0])<<8|uint64(pair.calls[1]))
		}
	}
	if h.StalledMidway {
		sum = sim.Mix(sum, maphash.Comparable(hashSeed, h.SeveralInstants))
	}
	return sum
}
