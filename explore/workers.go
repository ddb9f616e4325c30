package explore

// This file is a parent's side of its workers: it starts them, and tells them which check they are for.

import (
	"errors"
	"slices"
	"sync"
	"time"
	"unsafe"

	"github.com/unravel-go/unravel/internal/check/worker"
	"github.com/unravel-go/unravel/internal/check/worker/likeness"
	"github.com/unravel-go/unravel/internal/instrument"
	"github.com/unravel-go/unravel/internal/report"
)

// A greeting is the first thing that a worker reads.
type greeting struct {
	Target checkKey
	// Ask has the worker send an offer at each row of the target's table, and read whether to serve there.
	Ask bool
	// Past gives the checks before the target the reports that they had in the parent,
	// so that the test takes the same course.
	Past []pastCheck
}

// An offer describes a row of a table, as a worker has it.
type offer struct {
	Row   int
	Facts []likeness.Fact
}

// A match is a worker's row, and how much it differs from a check of the parent.
type match struct {
	row      int
	distance likeness.Distance
}

func (m match) exact() bool { return m.distance == likeness.Distance{} }

// arguments are those of a check, which are all that the rows of a table differ in.
type arguments struct {
	subject Subject
	opts    []Option
}

// A team is the workers of one check.
type team struct {
	id   checkID
	args *arguments
	past []pastCheck

	mu      sync.Mutex
	target  *checkKey // as workers have it; nil until the first has found it
	members []*worker.Process
}

func newTeam(id checkID, subject Subject, opts []Option) *team {
	t := &team{id: id, args: &arguments{subject, opts}, past: pastChecks(id.Test)}
	inLoop := func(p report.Place) bool { return likeness.MayBeInRangeLoop(p.File, p.Line) }
	if !slices.ContainsFunc(callers(), inLoop) {
		t.target = &id.checkKey
	}
	return t
}

// spawn starts a worker that will serve the check.
func (t *team) spawn() (*worker.Process, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.target == nil {
		if p, err := t.findRow(); p != nil || err != nil {
			return p, err
		}
	}
	return t.start(greeting{Target: *t.target, Past: t.past})
}

func (t *team) start(hello greeting) (*worker.Process, error) {
	binary, err := instrument.TestBinary(nil)
	if err != nil {
		return nil, err
	}
	p, err := worker.Start(binary, instrument.Dir, t.id.Test)
	if err != nil {
		return nil, err
	}
	worker.Send(p, hello)
	t.members = append(t.members, p)
	return p, nil
}

// failure returns an error if the test failed in a worker after the check. All workers must have ended.
func (t *team) failure() error {
	for _, p := range t.members {
		if err := p.Failure(); err != nil {
			return err
		}
	}
	return nil
}

var errRowsConfused = errors.New("workers come to the rows of this table in another order, " +
	"and cannot tell them apart: give each row a subtest with t.Run, or keep the rows in a slice")

const (
	maxLaterRows     = 1000
	maxTimeToNextRow = 30 * time.Second
)

// findRow sets the target. A table in a map has one order in all workers, but another in the parent, so a
// worker offers each row that it comes to. If that is plainly the check, the worker stays to serve, and
// is returned. Otherwise it runs to its end, and the row that differs least is taken.
func (t *team) findRow() (*worker.Process, error) {
	p, err := t.start(greeting{Target: t.id.checkKey, Ask: true, Past: t.past})
	if err != nil {
		return nil, err
	}
	taken := t.takenRows()
	var candidates []match
	confused := false
	// Past the rows that it declines, the worker has empty reports, with which a test might never end.
	overdue := time.AfterFunc(time.Hour, p.Kill)
	defer overdue.Stop()
	for range t.id.Row + maxLaterRows {
		offered, err := worker.Read[offer](p)
		if err != nil {
			break
		}
		overdue.Reset(maxTimeToNextRow)
		m := match{offered.Row, likeness.DistanceOf(unsafe.Pointer(t.args), offered.Facts)}
		earlier, isTaken := taken[m.row]
		plain := m == match{row: t.id.Row} && !isTaken
		worker.Send(p, plain)
		switch {
		case plain:
			t.settle(m)
			return p, nil
		case isTaken:
			confused = confused || m.exact() && !earlier.exact()
		default:
			candidates = append(candidates, m)
		}
	}
	p.Close()
	if len(candidates) == 0 && !confused {
		// No row is left, so the next worker will not arrive either, and its output says why.
		t.target = &checkKey{Test: t.id.Test}
		return nil, nil
	}
	best, sure := nearest(candidates, t.id.Row)
	if !sure || confused && !best.exact() {
		return nil, errRowsConfused
	}
	t.settle(best)
	return nil, nil
}

// nearest returns the match that differs least, and of equals the one for the given row. It is not sure if
// another differs as little but in other places, since only one of the two differences can be chance.
func nearest(matches []match, row int) (best match, sure bool) {
	if len(matches) == 0 {
		return match{}, false
	}
	best = slices.MinFunc(matches, func(a, b match) int { return a.distance.Compare(b.distance) })
	for _, m := range matches {
		switch {
		case m.distance.Compare(best.distance) > 0:
		case m.distance != best.distance:
			return match{}, false
		case m.row == row:
			best = m
		}
	}
	return best, true
}

// takenRows returns the rows of the check's table that earlier checks have been matched with.
func (t *team) takenRows() map[int]match {
	tests.Lock()
	defer tests.Unlock()
	taken := map[int]match{}
	for key, m := range tests.records[t.id.Test].matches {
		if key.table() == t.id.table() {
			taken[m.row] = m
		}
	}
	return taken
}

func (t *team) settle(m match) {
	target := t.id.checkKey
	target.Row = m.row
	t.target = &target
	tests.Lock()
	defer tests.Unlock()
	tests.records[t.id.Test].matches[t.id.checkKey] = m
}
