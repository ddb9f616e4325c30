package methods

import (
	"reflect"
	"slices"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// This file holds all that contracts allow beyond plain linearizability.
//
// A gradual reader is a call such as Len that may go through the state piece by piece. An observer is
// a call that looks at what an earlier one has led to, as by receiving from a channel that it returned.

// compares reports whether the results of a call are ever held to the model.
func (s *script) compares(c *call) bool {
	return !s.env.Ignores(report.NotLinearizable) && (c.method == nil || !c.contract.loose)
}

// explains reports whether the model explains the history. If not, it sets j.refuted.
func (j *judge) explains(q question) (bool, error) {
	ok, err := j.explainsEachResult(q)
	if ok || err != nil {
		return ok, err
	}
	drains := j.interruptedDrains() &^ q.uncompared
	if drains == 0 {
		return false, nil
	}
	refuted := j.refuted // which has a call to blame
	q.uncompared |= drains
	q.pooled = drains &^ j.script.callsWhere(hasFailingSink)
	ok, err = j.explainsEachResult(q)
	j.refuted = refuted
	return ok, err
}

// explainsEachResult reports whether the model explains the results that q compares.
//
// A gradual reader may see any subset of the calls that overlap it, and each subscriber may hear
// of overlapping calls in an order of its own. So if no one order explains everything, the rest of
// the history must have one, and each of those results must have an explanation by itself.
func (j *judge) explainsEachResult(q question) (bool, error) {
	exempt, readers, observers := j.classify()
	q.uncompared |= exempt
	readers, observers = readers&^q.uncompared, observers&^q.uncompared
	j.refuted = q
	if ok, err := j.holdsSomehow(q); ok || err != nil || readers == 0 && observers.size() < 2 {
		return ok, err
	}
	without := q
	without.uncompared |= readers | observers
	const noObserver = maxCalls // no call has this number, so the last round compares none of them
	for observer := range (observers | only(noObserver)).all {
		j.refuted = without
		j.refuted.uncompared &^= only(observer)
		if ok, err := j.holdsSomehow(j.refuted); !ok || err != nil {
			return false, err
		}
	}
	for reader := range readers.all {
		j.refuted = without
		j.refuted.uncompared &^= only(reader)
		alone := question{
			uncompared: everyCall &^ only(reader), mayReturn: true,
			alone: only(reader), optional: overlapping(j.history, reader),
		}
		if ok, err := j.holdsSomehow(alone); !ok || err != nil {
			return false, err
		}
	}
	return true, nil
}

// classify returns the calls whose results are not compared in this history, the gradual readers
// that overlap a call which may change the state, and the observers.
func (j *judge) classify() (exempt, readers, observers callSet) {
	h, s := j.history, j.script
	for n := range s.calls {
		c, record := &s.calls[n], &h.Calls[n]
		if c.method == nil || record.End == 0 {
			continue
		}
		switch {
		case c.contract.loose, s.program.lasting != nil && !j.lasts(n):
			exempt |= only(n)
		case c.method.observes():
			observers |= only(n)
		case c.sequential && c.method.valued != 0 && overlapping(h, n) != 0:
			exempt |= only(n) // its Value is read after the call, by when another may have changed it
		case !c.readsGradually():
		case !c.sequential && s.contracts.delegates(), meetsTimerWork(h, record):
			exempt |= only(n) // it may see half of what a goroutine of the subject's does
		case overlapping(h, n)&s.callsWhere(takesCallback) != 0:
			exempt |= only(n) // a type may show that a callback is running
		case overlapping(h, n)&s.callsWhere(mayChange) != 0:
			readers |= only(n)
		}
	}
	return exempt, readers, observers
}

func (s *script) callsWhere(wanted func(*call) bool) (calls callSet) {
	for n := range s.calls {
		if wanted(&s.calls[n]) {
			calls |= only(n)
		}
	}
	return calls
}

func takesCallback(c *call) bool { return c.method != nil && c.method.has(callback) }

func (c *call) readsGradually() bool {
	return c.contract.Gradual && c.contract.ReadOnly && (c.isBatch() || !c.method.takesBatch())
}

// mayChange does not go by ReadOnly alone, since a method may write only in a state that no probe reached.
func mayChange(c *call) bool { return c.isSignal() || c.method != nil && !c.readsGradually() }

// A reading settles what a history leaves open. The zero reading is the plain one.
type reading struct {
	// dropped has calls that failed, and are taken to have done nothing.
	dropped callSet
	// stale has calls that read the clock before a stall or a wait, and acted on that reading after it.
	stale callSet
	// slow has a call that failed after a cancellation stay parked until then, even if it is woken sooner.
	slow bool
	// lateSignals lets a signal that overlapped a call come after that call has returned, since the subject
	// may have kept its context or callback.
	lateSignals bool
}

// holdsSomehow reports whether the answer to a question is yes under any reading.
func (j *judge) holdsSomehow(q question) (bool, error) {
	if ok, err := j.holds(q, reading{}); ok || err != nil {
		return ok, err
	}
	for _, r := range j.otherReadings() {
		if ok, err := j.holds(q, r); ok || err != nil {
			return ok, err
		}
	}
	return false, nil
}

// otherReadings returns the readings, other than the plain one, that make a difference to the history.
func (j *judge) otherReadings() []reading {
	h, s := j.history, j.script
	var gaveUp, refused, stalled callSet
	signalled := false
	for n := range s.calls {
		c, record := &s.calls[n], &h.Calls[n]
		signalled = signalled || c.isSignal() && record.Start != 0
		if c.method == nil {
			continue
		}
		if _, ok := earlierClock(h, record); ok {
			stalled |= only(n)
		}
		switch {
		case record.End == 0 || j.results[n].succeeded:
		case j.gaveUp(n):
			gaveUp |= only(n)
		case c.contract.MayRefuse && overlapping(h, n) != 0:
			refused |= only(n)
		}
	}
	var readings []reading
	for _, r := range []reading{{}, {slow: true}, {lateSignals: true}, {slow: true, lateSignals: true}} {
		for dropped := range (gaveUp | refused).subsets {
			for stale := range stalled.subsets {
				r.dropped, r.stale = dropped, stale
				pointless := r.slow && gaveUp&^dropped == 0 || r.lateSignals && !signalled
				if !pointless && r != (reading{}) {
					readings = append(readings, r)
				}
			}
		}
	}
	return readings
}

// gaveUp reports whether a call failed, and its context was cancelled before it returned.
func (j *judge) gaveUp(call int) bool {
	h, calls := j.history, j.script.calls
	for n := range calls {
		cancelled := calls[n].Method == cancelStep && h.Calls[n].Start != 0 && h.Calls[n].Start < h.Calls[call].End
		if cancelled && calls[call].hears(&calls[n]) {
			return j.results[call].refused()
		}
	}
	return false
}

// looseOverlap returns why no result is to be compared, if a loose call that changes things overlaps another.
func (j *judge) looseOverlap() string {
	for n := range j.script.calls {
		c := &j.script.calls[n]
		changes := c.method != nil && !c.contract.ReadOnly && !c.method.observes()
		if changes && c.contract.loose && overlapping(j.history, n) != 0 {
			return c.Method + " is loose, and overlapped another call"
		}
	}
	return ""
}

// beyondModel returns why a history may be right although the model does not explain it, or "".
func (j *judge) beyondModel() string {
	for n := range j.script.calls {
		c, record := &j.script.calls[n], &j.history.Calls[n]
		if c.method == nil || record.Start == 0 {
			continue
		}
		if c.contract.Gradual && !c.contract.ReadOnly && j.seenHalfDone(c) {
			return c.Method + " is gradual, and other calls may have seen it half done"
		}
		if isDrain(c) && hasFailingSink(c) && overlapping(j.history, n)&j.script.callsWhere(isDrain) != 0 {
			return c.Method + " may have put back what its callback refused, after another call had looked for it"
		}
		if j.script.program.lasting != nil && j.turnedAway(n) && overlapping(j.history, n) != 0 {
			return "the state may be right for the results that the calls had"
		}
		// In the model that work is over before a cancellation can come. What an acquisition
		// has got by then, it must give back.
		handedOver := record.Spawned || c.contract.Delegates && len(c.contract.releasers) == 0
		if handedOver && j.gaveUp(n) {
			return c.Method + " was cancelled after it had handed its work to a goroutine"
		}
	}
	return ""
}

// seenHalfDone reports whether other calls can tell that a gradual change went one key at a time.
// If it goes over all keys, as Clear does, they cannot tell when they all have the same key: it is then as
// if the whole change had happened at that key's turn.
func (j *judge) seenHalfDone(change *call) bool {
	calls, others := j.script.calls, overlapping(j.history, change.number)
	if change.method.takesBatch() || change.method.endsEach() {
		return others != 0 && (change.isBatch() || change.method.endsEach())
	}
	for other := range others.all {
		if c := &calls[other]; c.method != nil && c.contract.ReadOnly && (c.contract.Gradual || !c.method.keyed()) {
			others = everyCall // it reads the keys of them all
		}
	}
	var keys []*scenario.Arg
	for n := range calls {
		key := calls[n].key()
		if key == nil || !others.has(n) && n != change.number {
			continue
		}
		differs := func(other *scenario.Arg) bool { return !reflect.DeepEqual(key, other) }
		if calls[n].Times > 1 || calls[n].isBatch() || slices.ContainsFunc(keys, differs) {
			return true
		}
		keys = append(keys, key)
	}
	return false
}
