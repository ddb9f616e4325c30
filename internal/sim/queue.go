package sim

import "slices"

// A queue holds the runnable goroutines, next first. Those that lost the turn while
// runnable wait behind all that did not.
type queue struct {
	ids []ID
	// demoted is how many at the end lost the turn.
	demoted int
	// version changes whenever ids does.
	version int
	// buffer is the memory of ids, from its start.
	buffer []ID
}

func (q *queue) emptied() queue {
	if q.buffer == nil {
		q.buffer = make([]ID, 0, 256)
	}
	return queue{ids: q.buffer, buffer: q.buffer}
}

func (q *queue) add(id ID, demoted bool) {
	q.version++
	if len(q.ids) == 0 {
		q.ids = q.buffer
	}
	q.ids = append(q.ids, id)
	if demoted {
		q.demoted++
	} else if q.demoted > 0 {
		at := len(q.ids) - 1 - q.demoted
		copy(q.ids[at+1:], q.ids[at:])
		q.ids[at] = id
	}
}

// remove takes a goroutine out, if it is there.
func (q *queue) remove(id ID) {
	at := slices.Index(q.ids, id)
	if at < 0 {
		return
	}
	q.version++
	if at >= len(q.ids)-q.demoted {
		q.demoted--
	}
	// Moving those before it makes taking the head cost nothing.
	copy(q.ids[1:], q.ids[:at])
	q.ids = q.ids[1:]
}
