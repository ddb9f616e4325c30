package linearize

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
)

// A workerPool checks partitions on one goroutine per core. A partition that turns
// out to be hard waits while another goroutine takes over the queue, and the
// hard ones then take turns, so that none can hide an easier violation.
type workerPool[S, I, O any] struct {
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

func (c *Checker[S, I, O]) decideInParallel(
	h History[I, O], parts [][]int32, upTo moment,
) (*search[S, I, O], error) {
	w := &workerPool[S, I, O]{checker: c, history: h, parts: parts, upTo: upTo, drained: make(chan struct{})}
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

func (w *workerPool[S, I, O]) work() {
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

// settle stops the workerPool for err or, if that is nil, for the violation that s found.
func (w *workerPool[S, I, O]) settle(s *search[S, I, O], err error) {
	w.settled.Store(true)
	w.mu.Lock()
	defer w.mu.Unlock()
	if err == nil {
		w.failed = s
	} else if w.err == nil {
		w.err = err
	}
}
