package explore_test

import (
	"context"
	"maps"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/unravel-go/unravel/explore"
)

// A waitingRoom lets out all who are in it.
type waitingRoom struct {
	mu      sync.Mutex
	waiting []chan struct{}
}

func (r *waitingRoom) Wait() {
	out := make(chan struct{})
	r.mu.Lock()
	r.waiting = append(r.waiting, out)
	r.mu.Unlock()
	<-out
}

func (r *waitingRoom) LetOut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, out := range r.waiting {
		close(out)
	}
	r.waiting = nil
}

func TestCallThatIsFreedByOneThatSpansIt(t *testing.T) {
	passesFor(t, 40_000, explore.Methods(newOf[waitingRoom]))
}

// A spinningBox waits by yielding.
type spinningBox struct{ items atomic.Int32 }

func (b *spinningBox) Give() { b.items.Add(1) }

func (b *spinningBox) Take() {
	for n := b.items.Load(); n == 0 || !b.items.CompareAndSwap(n, n-1); n = b.items.Load() {
		runtime.Gosched()
	}
}

func TestCallThatWaitsByYielding(t *testing.T) { passes(t, explore.Methods(newOf[spinningBox])) }

// A builder has a goroutine do its work, which goes on if the caller gives up.
type builder struct{ built atomic.Int32 }

func (b *builder) Build(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	done := make(chan struct{})
	go func() {
		b.built.Add(1)
		close(done)
	}()
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (b *builder) Count() int32 { return b.built.Load() }

func TestWorkOutlivesACancelledCall(t *testing.T) {
	passesFor(t, 40_000, explore.Methods(newOf[builder]))
}

// A pairOfLocks reads under both of its locks, in either order.
type pairOfLocks struct{ a, b sync.RWMutex }

func (p *pairOfLocks) ReadAB() { locking(p.a.RLocker(), p.b.RLocker()) }
func (p *pairOfLocks) ReadBA() { locking(p.b.RLocker(), p.a.RLocker()) }
func (p *pairOfLocks) WriteA() { locking(&p.a) }
func (p *pairOfLocks) WriteB() { locking(&p.b) }

func locking(locks ...sync.Locker) {
	for _, l := range locks {
		l.Lock()
		defer l.Unlock()
	}
}

func TestDeadlockOfFourGoroutines(t *testing.T) {
	atMost(t, fails(t, explore.Methods(newOf[pairOfLocks]), explore.Deadlock, says("goroutine 4")), 4, 2)
}

// A janitor does not stop if it has not yet started.
type janitor struct {
	running atomic.Bool
	stop    chan struct{}
}

func newLateJanitor() *janitor {
	j := &janitor{stop: make(chan struct{})}
	go func() {
		j.running.Store(true)
		<-j.stop
	}()
	return j
}

func (*janitor) Ping() {}

func (j *janitor) Stop() {
	if j.running.Load() {
		close(j.stop)
	}
}

func TestCleanupRacesTheConstructorsGoroutines(t *testing.T) {
	fails(t, explore.Methods(newLateJanitor), explore.Leak, nil)
}

// A forgetful type leaves goroutines that wait together, for what nothing can reach.
type forgetful struct{ never sync.WaitGroup }

func (f *forgetful) Leave() {
	f.never.Add(1)
	go f.never.Wait()
}

func TestGoroutinesLeftOnOneSemaphore(t *testing.T) {
	passesFor(t, 40_000, explore.Methods(newOf[forgetful]), explore.IgnoreRaces()) // it adds while others wait
}

// A seat is taken until the context of its taker ends.
type seat struct{ taken chan struct{} }

func (s seat) Occupy(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.taken <- struct{}{}
	context.AfterFunc(ctx, func() { <-s.taken })
	return nil
}

func TestCallKeepsAContextThatWasCancelledMeanwhile(t *testing.T) {
	passesFor(t, 40_000, explore.Methods(func() seat { return seat{make(chan struct{}, 1)} }))
}

// A guard runs its callback under its lock.
type guard struct{ mu sync.Mutex }

func (g *guard) With(f func() error) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return f()
}

func TestHeldCallbacksOnRealThreads(t *testing.T) {
	// If a held callback were waited for, the test would time out.
	passes(t, explore.Methods(newOf[guard]), explore.Stress(), explore.Repeats(5), explore.Timeout(time.Hour), explore.Scenarios(30))
}

// leases last a second. Each has a timer, or if sweeping is set, one timer ends them all,
// one after another.
type leases struct {
	held     sync.Map
	sweeping bool
}

func (l *leases) Borrow(key int) bool {
	_, held := l.held.LoadOrStore(key, true)
	if !held && !l.sweeping {
		time.AfterFunc(time.Second, func() { l.held.Delete(key) })
	}
	return !held
}

func newSweptLeases() *leases {
	l := &leases{sweeping: true}
	time.AfterFunc(time.Second, func() {
		for key := range 4 {
			l.held.Delete(key)
		}
	})
	return l
}

func TestCallsComeMidwayThroughAnInstant(t *testing.T) {
	passesFor(t, 60_000, explore.Methods(newOf[leases]))
	passesFor(t, 60_000, explore.Methods(newSweptLeases))
	passesFor(t, 60_000, explore.Methods(newTokenBucket))
}

// A tokenBucket is filled each second, a token at a time.
type tokenBucket struct{ tokens chan struct{} }

func newTokenBucket() tokenBucket {
	b := tokenBucket{make(chan struct{}, 2)}
	time.AfterFunc(time.Second, func() {
		for range cap(b.tokens) {
			b.tokens <- struct{}{}
		}
	})
	return b
}

func (b tokenBucket) Allow() bool {
	select {
	case <-b.tokens:
		return true
	default:
		return false
	}
}

// compacting drops its expired keys by swapping in a copy, and so loses one that is added
// meanwhile. That takes two keys, and another timer is due at the same instant.
type compacting struct {
	mu    sync.Mutex
	added map[int]time.Time
}

func newCompacting() *compacting {
	c := &compacting{added: map[int]time.Time{}}
	time.AfterFunc(time.Second, func() {})
	time.AfterFunc(time.Second, func() {
		c.mu.Lock()
		fresh := maps.Clone(c.added)
		maps.DeleteFunc(fresh, func(_ int, at time.Time) bool { return time.Since(at) >= time.Second })
		stale := len(fresh) < len(c.added)
		if c.mu.Unlock(); stale {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.added = fresh
		}
	})
	return c
}

func (c *compacting) Add(key int) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, had := c.added[key]
	if !had {
		c.added[key] = time.Now()
	}
	return !had
}

func TestAnInstantExcusesNoLostEffect(t *testing.T) {
	fails(t, explore.Methods(newCompacting), explore.NotLinearizable, says("Add("))
}

// alarms counts those that have gone off.
type alarms struct{ rung atomic.Int32 }

func (a *alarms) Arm()        { time.AfterFunc(time.Second, func() { a.rung.Add(1) }) }
func (a *alarms) Rung() int32 { return a.rung.Load() }

func TestCallComesBetweenTimersOfOneInstant(t *testing.T) {
	passesFor(t, 60_000, explore.Methods(newOf[alarms]))
}
