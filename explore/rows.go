package explore

// This file finds which row of a table in a worker is the one that the parent has come to.

import (
	"errors"
	"slices"
	"time"
	"unsafe"

	"github.com/unravel-go/unravel/internal/check/worker"
	"github.com/unravel-go/unravel/internal/check/worker/likeness"
)

// An offer describes a row of a table, as a worker has it.
type offer struct {
	Row   int
	Facts []likeness.Fact
}

var errRowsConfused = errors.New("workers cannot tell the rows of this table apart, since these " +
	"differ from one process to the next: give each row a subtest with t.Run")

const (
	maxLaterRows     = 1000
	maxTimeToNextRow = 30 * time.Second
)

// findRow sets the target. A table in a map has one order in all workers, but another in the parent, so a
// worker offers each row that it comes to. If that is plainly the check, the worker stays to serve, and
// is returned. Otherwise it runs to its end, and the row that is most like the check is taken.
func (t *team) findRow() (*worker.Process, error) {
	p, err := t.start(greeting{Target: t.id.checkKey, Ask: true, Past: t.past})
	if err != nil {
		return nil, err
	}
	taken := t.takenRows()
	var (
		rows       []int
		agreements []likeness.Agreement
	)
	// Past the rows that it declines, the worker has empty reports, with which a test might never end.
	overdue := time.AfterFunc(time.Hour, p.Kill)
	defer overdue.Stop()
	for range t.id.Row + maxLaterRows {
		offered, err := worker.Read[offer](p)
		if err != nil {
			break
		}
		overdue.Reset(maxTimeToNextRow)
		agreement := likeness.Compare(unsafe.Pointer(t.args), offered.Facts)
		plain := offered.Row == t.id.Row && agreement.Exact() && !taken[offered.Row]
		worker.Send(p, plain)
		if plain {
			t.settle(offered.Row)
			return p, nil
		}
		rows = append(rows, offered.Row)
		agreements = append(agreements, agreement)
	}
	p.Close()
	if !slices.ContainsFunc(rows, func(row int) bool { return !taken[row] }) {
		// No row is left, so the next worker will not arrive either, and its output says why.
		t.target = &checkKey{Test: t.id.Test}
		return nil, nil
	}
	var candidates []int
	for _, i := range likeness.Nearest(agreements) {
		if !taken[rows[i]] {
			candidates = append(candidates, rows[i])
		}
	}
	switch {
	case len(candidates) == 0:
		return nil, errRowsConfused
	case slices.Contains(candidates, t.id.Row):
		t.settle(t.id.Row)
	default:
		t.settle(candidates[0])
	}
	return nil, nil
}

// takenRows returns the rows of the check's table that earlier checks have been matched with.
func (t *team) takenRows() map[int]bool {
	tests.Lock()
	defer tests.Unlock()
	taken := map[int]bool{}
	for key, row := range tests.records[t.id.Test].matches {
		if key.table() == t.id.table() {
			taken[row] = true
		}
	}
	return taken
}

// settle makes a worker's row the target.
func (t *team) settle(row int) {
	target := t.id.checkKey
	target.Row = row
	t.target = &target
	tests.Lock()
	defer tests.Unlock()
	tests.records[t.id.Test].matches[t.id.checkKey] = row
}
