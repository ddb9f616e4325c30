package methods

// A held callback does not return until the scenario lets it, and the scenario may never do so. The
// model then blocks too, but only at the places where a call that runs alone can.

// neverLetGo returns the calls that may have run a callback which no step has let return.
func (j *judge) neverLetGo() (holders callSet) {
	calls, records := j.script.calls, j.history.Calls
	for n := range calls {
		// A call that has returned is not within its callback, but may have left that to a goroutine.
		c, record := &calls[n], &records[n]
		if len(c.held()) > 0 && (record.Pending() || record.Spawned || record.End != 0 && c.contract.Delegates) {
			holders |= only(n)
		}
	}
	for n := range calls {
		for holder := range holders.all {
			if calls[n].Method == finishStep && records[n].Start != 0 && calls[holder].hears(&calls[n]) {
				holders &^= only(holder)
			}
		}
	}
	return holders
}

// heldCallbackMayBlock returns why the calls that never returned may be waiting only for such a callback, or "".
// If results were not compared, the model may be in another state, in which it does not call the callback.
func (j *judge) heldCallbackMayBlock(compared bool) string {
	var onMutex callSet
	for n := range j.pending.all {
		if j.history.Calls[n].OnMutex {
			onMutex |= only(n)
		}
	}
	holders := j.neverLetGo() &^ onMutex
	switch {
	case !compared && holders&j.pending != 0:
		return "a call that is not held to the model may have led to a callback that is held"
	case holders != 0 && onMutex != 0 && j.pending&^holders == onMutex && j.script.program.ownModel():
		// A call that has missed a fast path waits for the mutex, where the model takes the fast path.
		return "a call waited for a mutex, which a callback that is held may have kept locked"
	}
	return ""
}
