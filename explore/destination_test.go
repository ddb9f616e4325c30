package explore_test

import (
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/unravel-go/unravel/explore"
)

type pageViews struct{ Count int }

// A viewCounter answers through a pointer.
type viewCounter struct {
	mu    guardedMutex
	views map[int]int
}

func (c *viewCounter) View(page int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before := c.views[page]
	c.mu.slip()
	c.views[page] = before + 1
}

func (c *viewCounter) Load(page int, into *pageViews) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	into.Count = c.views[page]
	return nil
}

func TestAnswerThroughAPointer(t *testing.T) {
	findsOnlyTheBug(t, func(buggy bool) *viewCounter {
		return &viewCounter{mu: guardedMutex{buggy: buggy}, views: map[int]int{}}
	}, "filled")
}

type printJob struct{ Pages int }

// A printQueue takes a job out through a pointer. With its bug, two printers get one job and another is lost.
type printQueue struct {
	mu   guardedMutex
	jobs []printJob
}

func (q *printQueue) Push(job printJob) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.jobs = append(q.jobs, job)
}

func (q *printQueue) Next(into *printJob) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.jobs) == 0 {
		return false
	}
	*into = q.jobs[0]
	q.mu.slip()
	if len(q.jobs) == 0 {
		return false
	}
	q.jobs = q.jobs[1:]
	return true
}

func TestTakingThroughAPointer(t *testing.T) {
	newQueue := func(buggy bool) *printQueue { return &printQueue{mu: guardedMutex{buggy: buggy}} }
	findsOnlyTheBug(t, newQueue, "true, filled")
}

// An optimisticQueue fills the pointer before it knows that the job is its to take.
type optimisticQueue struct{ jobs atomic.Pointer[[]printJob] }

func (q *optimisticQueue) Push(job printJob) {
	for {
		before, after := q.jobs.Load(), []printJob{job}
		if before != nil {
			after = slices.Concat(*before, after)
		}
		if q.jobs.CompareAndSwap(before, &after) {
			return
		}
	}
}

func (q *optimisticQueue) Next(into *printJob) bool {
	for {
		before := q.jobs.Load()
		if before == nil || len(*before) == 0 {
			return false
		}
		*into = (*before)[0]
		after := (*before)[1:]
		if q.jobs.CompareAndSwap(before, &after) {
			return true
		}
	}
}

// A jobRegistry keeps the pointers that it is given, and goes on changing what they point to.
type jobRegistry struct {
	mu    sync.Mutex
	jobs  []*printJob
	added atomic.Int64
}

func (r *jobRegistry) Add(job *printJob) int {
	defer r.added.Add(1)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.jobs = append(r.jobs, job)
	for _, each := range r.jobs {
		each.Pages++
	}
	return len(r.jobs)
}

// A trafficMeter sums up counters that it reads one at a time.
type trafficMeter struct{ reads, writes atomic.Int64 }

type traffic struct{ Reads, Writes int64 }

func (m *trafficMeter) NoteRead()  { m.reads.Add(1) }
func (m *trafficMeter) NoteWrite() { m.writes.Add(1) }

func (m *trafficMeter) Sum(into *traffic) error {
	*into = traffic{m.reads.Load(), m.writes.Load()}
	return nil
}

func TestPointersThatAreNoEvidence(t *testing.T) {
	t.Run("filled in vain", func(t *testing.T) {
		passes(t, explore.Methods(newOf[optimisticQueue]), explore.Scenarios(16))
	})
	t.Run("kept", func(t *testing.T) { passes(t, explore.Methods(newOf[jobRegistry]), explore.Scenarios(16)) })
	t.Run("a summary", func(t *testing.T) {
		report := passes(t, explore.Methods(newOf[trafficMeter]), explore.Scenarios(16))
		contains(t, report.String(), "not held to be one atomic step: Sum")
	})
}

// An encodedTotals decodes into whatever its caller has.
type encodedTotals struct {
	mu      guardedMutex
	encoded map[string][]byte
}

func (e *encodedTotals) Add(name string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	before := e.encoded[name]
	e.mu.slip()
	e.encoded[name] = append(slices.Clone(before), '1')
}

func (e *encodedTotals) Get(name string, into any) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.encoded[name] == nil {
		return errors.New("no such total")
	}
	return json.Unmarshal(e.encoded[name], into)
}

func TestAnswerThroughAnAny(t *testing.T) {
	findsOnlyTheBug(t, func(buggy bool) *encodedTotals {
		return &encodedTotals{mu: guardedMutex{buggy: buggy}, encoded: map[string][]byte{}}
	}, `, pointer) returned nil, filled`)
}

type numberedOrder struct {
	ID   int
	Item string
}

// An orderTable tells its caller the ID of a new order through the order itself.
type orderTable struct {
	mu     guardedMutex
	orders []numberedOrder
}

func (o *orderTable) Create(order *numberedOrder) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	order.ID = len(o.orders) + 1
	o.mu.slip()
	o.orders = append(o.orders, *order)
	return nil
}

func TestFieldThatACallSets(t *testing.T) {
	newTable := func(buggy bool) *orderTable { return &orderTable{mu: guardedMutex{buggy: buggy}} }
	findsOnlyTheBug(t, newTable, "filled &{ID: ")
}

type stampedOrder struct {
	Item             string
	ID               int64
	Created, Updated time.Time
}

var lastOrderID atomic.Int64

// A stampingTable reads the clock twice in a row, and takes its IDs from a package-level counter.
type stampingTable struct{ items sync.Map }

func (s *stampingTable) Create(order *stampedOrder) error {
	if _, taken := s.items.LoadOrStore(order.Item, true); taken {
		return errors.New("it has been ordered")
	}
	order.ID = lastOrderID.Add(1)
	order.Created, order.Updated = time.Now(), time.Now()
	return nil
}

func TestFieldsThatVaryByDesign(t *testing.T) {
	report := passes(t, explore.Methods(newOf[stampingTable]), explore.Scenarios(40))
	contains(t, report.String(), "equal: Create", "or went on to use the clock")
}
