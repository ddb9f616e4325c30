package linearize

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
)

// Histories shorter than this are checked on the caller's goroutine alone.
const parallelCalls = 128

// undivided is the partitions of a history whose model has no Partition.
var undivided = [][]int32{nil}

// decide looks for an order that explains the calls of h up to the cut. If a
// partition has none, it returns the search that showed it.
func (c *Checker[S, I, O]) decide(h History[I, O], upTo moment) (failed *search[S, I, O], err error) {
	parts := undivided
	if c.model.Partition != nil {
		if parts, err = c.partition(h); err != nil {
			return nil, err
		}
	}
	if len(parts) > 1 && len(h) >= parallelCalls {
		return c.decideInParallel(h, parts, upTo)
	}
	for _, part := range parts {
		if ok, err := c.search.run(h, part, upTo); err != nil {
			return nil, err
		} else if !ok {
			return &c.search, nil
		}
	}
	return nil, nil
}

// partition groups the indexes of h by object. A history is linearizable if
// the history of each object is (Herlihy and Wing, 1990).
func (c *Checker[S, I, O]) partition(h History[I, O]) (parts [][]int32, err error) {
	defer rescue(&err)
	numbers := make(map[string]int32)
	partOf := make([]int32, len(h))
	var sizes []int
	for i := range h {
		key := c.model.Partition(h[i].Input)
		n, ok := numbers[key]
		if !ok {
			n = int32(len(sizes))
			numbers[key] = n
			sizes = append(sizes, 0)
		}
		partOf[i] = n
		sizes[n]++
	}
	parts = make([][]int32, len(sizes))
	space := make([]int32, len(h))
	for n, size := range sizes {
		parts[n], space = space[:0:size], space[size:]
	}
	for i, n := range partOf {
		parts[n] = append(parts[n], int32(i))
	}
	return parts, nil
}

// A crew checks partitions on one goroutine per core. A partition that turns
// out to be hard waits while another goroutine takes over the queue, and the
// hard ones then take turns, so that none can hide an easier violation.
type crew[S, I, O any] struct {
	checker *Checker[S, I, O]
	history History[I, O]
	parts   [][]int32
	upTo    moment

	workers sync.WaitGroup
	next    atomic.Int64 // the first partition that nobody has begun
	settled atomic.Bool
	drained chan struct{} // closed when no more will be begun
	drain   func()

	mu     sync.Mutex
	failed *search[S, I, O]
	err    error
}

func (c *Checker[S, I, O]) decideInParallel(h History[I, O], parts [][]int32, upTo moment) (*search[S, I, O], error) {
	w := &crew[S, I, O]{checker: c, history: h, parts: parts, upTo: upTo, drained: make(chan struct{})}
	w.drain = sync.OnceFunc(func() { close(w.drained) })
	for range min(runtime.GOMAXPROCS(0), len(parts)) - 1 {
		w.workers.Go(w.work)
	}
	func() {
		defer w.workers.Wait() // even if the model ends this goroutine
		w.work()
	}()
	if w.failed != nil {
		return w.failed, nil
	}
	return nil, w.err
}

func (w *crew[S, I, O]) work() {
	const easyStepsPerCall, easySteps = 32, 4096
	s := &search[S, I, O]{model: &w.checker.model, budget: &w.checker.budget}
	hard := false
	s.onPoll = func() error {
		if !hard && s.steps > easySteps+easyStepsPerCall*len(s.calls) {
			hard = true
			w.workers.Go(w.work)
			<-w.drained
		}
		if hard {
			runtime.Gosched()
		}
		if w.settled.Load() {
			return errSettled
		}
		return nil
	}
	running := false
	defer func() {
		if running { // so its partition has no verdict
			w.settle(nil, errorOf(errGoexit))
		}
		s.onPoll = nil
		w.drain()
	}()

	for !hard && !w.settled.Load() {
		n := int(w.next.Add(1)) - 1
		if n >= len(w.parts) {
			return
		}
		running = true
		ok, err := s.run(w.history, w.parts[n], w.upTo)
		running = false
		if !errors.Is(err, errSettled) && (err != nil || !ok) {
			w.settle(s, err)
		}
	}
}

// settle stops the crew for err or, if that is nil, for the violation that s found.
func (w *crew[S, I, O]) settle(s *search[S, I, O], err error) {
	w.settled.Store(true)
	w.mu.Lock()
	defer w.mu.Unlock()
	if err == nil {
		w.failed = s
	} else if w.err == nil {
		w.err = err
	}
}
