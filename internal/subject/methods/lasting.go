package methods

// This file tells the results that last from those that only show a moment, for the trials of advice.
// A queue may be built to turn a caller away while another is at work, and a reader to see work that
// is half done. But two callers who were both granted one claim both still hold it afterwards.

// lasting has what a trial needs in order to compare only the results that last.
type lasting struct {
	// actsOnFalse has the methods that return false when they take effect, as LoadOrStore does.
	actsOnFalse map[string]bool
}

// newLasting probes for the methods that return false at first, and true once they have been called.
func newLasting(in *inference) *lasting {
	l := &lasting{actsOnFalse: map[string]bool{}}
	for _, m := range in.ordinary() {
		calls := in.one(m)
		first, second := in.try(calls), in.try(calls, in.again(calls))
		l.actsOnFalse[m.name] = first.refused() && len(first.last().result.errs) == 0 && second.succeeded()
	}
	return l
}

// lasts reports whether the result of a call was seen outside the goroutines, or is what a change
// granted to its caller. A method that runs a callback may let other calls in meanwhile.
func (j *judge) lasts(n int) bool {
	c := &j.script.calls[n]
	if c.sequential {
		return true
	}
	others := overlapping(j.history, n)
	besideCallback := (others|only(n))&j.script.callsWhere(takesCallback) != 0
	// Readers that disturb each other are no readers, though no probe saw it: they create or grant on first use.
	besideChange := others&j.script.callsWhere(seenToChange) != 0 || meetsTimerWork(j.history, &j.history.Calls[n])
	glimpse := c.contract.ReadOnly && besideChange
	return !glimpse && !besideCallback && !j.turnedAway(n)
}

func seenToChange(c *call) bool { return c.isSignal() || c.method != nil && !c.contract.ReadOnly }

// turnedAway reports whether a call has returned, and told its caller that it did nothing.
func (j *judge) turnedAway(n int) bool {
	r := &j.results[n]
	switch {
	case j.history.Calls[n].End == 0:
		return false
	case len(r.errs) > 0:
		return true
	case j.script.program.lasting.actsOnFalse[j.script.calls[n].Method]:
		return r.succeeded
	}
	return r.refused()
}
