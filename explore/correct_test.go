package explore_test

import (
	"container/list"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/unravel-go/unravel/explore"
)

// TestNoFalseAlarm runs correct code, as people write it, 30,000 times each.
func TestNoFalseAlarm(t *testing.T) {
	for _, test := range []struct {
		name    string
		subject explore.Subject
	}{
		{"sync.Map", explore.Methods(func() *sync.Map { return new(sync.Map) })},
		{"locked map", explore.Methods(newLockedMap)},
		{"buffered queue", explore.Methods(func() channelQueue { return make(channelQueue, 2) })},
		{"unbuffered queue", explore.Methods(func() channelQueue { return make(channelQueue) })},
		{"fair semaphore", explore.Methods(func() *semaphore.Weighted { return semaphore.NewWeighted(2) })},
		{"spin lock", explore.Methods(func() *spinCounter { return new(spinCounter) })},
		{"errgroup", explore.Func(useErrgroup)},
		{"expiring cache", explore.Methods(func() *expiringCache { return newExpiringCache(50*time.Millisecond, 20*time.Millisecond) })},
	} {
		t.Run(test.name, func(t *testing.T) { passesFor(t, 30_000, test.subject) })
	}
}

func TestNoFalseAlarmOnOtherHabits(t *testing.T) {
	for _, test := range []struct {
		name    string
		subject explore.Subject
	}{
		{"Mutex", explore.Methods(func() *sync.Mutex { return new(sync.Mutex) })},
		{"RWMutex", explore.Methods(func() *sync.RWMutex { return new(sync.RWMutex) })},
		{"atomic", explore.Methods(func() *atomic.Int64 { return new(atomic.Int64) })},
		{"condition queue", explore.Methods(newCondQueue)},
		{"queue with timeouts", explore.Methods(func() timedQueue { return make(timedQueue, 1) })},
		{"lock-free stack", explore.Methods(func() *treiberStack { return new(treiberStack) })},
		{"slow cache", explore.Methods(func() *expiringCache { return newExpiringCache(time.Minute, time.Second) })},
		{"LRU", explore.Methods(newLRU)},
		{"odd results", explore.Methods(func() *oddResults { return new(oddResults) })},
		{"worker pool", explore.Methods(newWorkerPool)},
		{"keyed mutex", explore.Methods(func() *keyedMutex { return new(keyedMutex) })},
		{"future", explore.Methods(func() *future { return &future{done: make(chan struct{})} })},
		{"event loop", explore.Methods(func() eventLoop { return make(eventLoop) })},
		{"debouncer", explore.Methods(func() *debouncer { return new(debouncer) })},
		{"timeouts and tickers", explore.Func(useTimers)},
	} {
		t.Run(test.name, func(t *testing.T) { passesFor(t, 8_000, test.subject) })
	}
	// Each call that spins for good takes many steps to tell from one that is slow.
	t.Run("bare spin lock", func(t *testing.T) { passes(t, explore.Methods(newOf[spinLock])) })
}

type lockedMap struct {
	mu sync.RWMutex
	m  map[string]int
}

func newLockedMap() *lockedMap { return &lockedMap{m: map[string]int{}} }

func (l *lockedMap) Put(key string, value int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.m[key] = value
}

func (l *lockedMap) Get(key string) (int, bool) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	value, ok := l.m[key]
	return value, ok
}

func (l *lockedMap) Delete(key string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, ok := l.m[key]; !ok {
		return fmt.Errorf("no key %q", key)
	}
	delete(l.m, key)
	return nil
}

func (l *lockedMap) Update(key string, f func(int) int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.m[key] = f(l.m[key])
}

func (l *lockedMap) Keys() []string {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return slices.Collect(maps.Keys(l.m))
}

func (l *lockedMap) All() iter.Seq2[string, int] {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return maps.All(maps.Clone(l.m))
}

type channelQueue chan int

func (q channelQueue) Put(v int) { q <- v }
func (q channelQueue) Take() int { return <-q }
func (q channelQueue) Len() int  { return len(q) }

func (q channelQueue) TryPut(v int) bool {
	select {
	case q <- v:
		return true
	default:
		return false
	}
}

func (q channelQueue) TakeContext(ctx context.Context) (int, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	select {
	case v := <-q:
		return v, nil
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

type timedQueue chan int

func (q timedQueue) Offer(v int) bool {
	select {
	case q <- v:
		return true
	case <-time.After(10 * time.Millisecond):
		return false
	}
}

func (q timedQueue) Poll() (int, bool) {
	select {
	case v := <-q:
		return v, true
	case <-time.After(30 * time.Millisecond):
		return 0, false
	}
}

type condQueue struct {
	mu      sync.Mutex
	changed sync.Cond
	items   []int
}

func newCondQueue() *condQueue {
	q := new(condQueue)
	q.changed.L = &q.mu
	return q
}

func (q *condQueue) Put(v int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.items) == 2 {
		q.changed.Wait()
	}
	q.items = append(q.items, v)
	q.changed.Broadcast()
}

func (q *condQueue) Take() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.items) == 0 {
		q.changed.Wait()
	}
	v := q.items[0]
	q.items = q.items[1:]
	q.changed.Broadcast()
	return v
}

// A spinLock never yields.
type spinLock struct{ held atomic.Bool }

func (l *spinLock) Lock() {
	for !l.held.CompareAndSwap(false, true) {
		continue
	}
}

func (l *spinLock) Unlock() { l.held.Store(false) }

type spinCounter struct {
	lock spinLock
	n    int
}

func (c *spinCounter) Add(n int) int {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.n += n
	return c.n
}

func (c *spinCounter) Reset() {
	for c.lock.held.Swap(true) {
		runtime.Gosched()
	}
	defer c.lock.Unlock()
	c.n = 0
}

type treiberStack struct{ top atomic.Pointer[stackNode] }

type stackNode struct {
	value int
	next  *stackNode
}

func (s *treiberStack) Push(v int) {
	for n := (&stackNode{value: v}); ; {
		if n.next = s.top.Load(); s.top.CompareAndSwap(n.next, n) {
			return
		}
	}
}

func (s *treiberStack) Pop() (int, bool) {
	for {
		top := s.top.Load()
		if top == nil {
			return 0, false
		}
		if s.top.CompareAndSwap(top, top.next) {
			return top.value, true
		}
	}
}

func useErrgroup(t *explore.T) {
	g, ctx := errgroup.WithContext(t.Context())
	g.SetLimit(2)
	failure := errors.New("failure")
	var started atomic.Int32
	for i := range 4 {
		g.Go(func() error {
			started.Add(1)
			if i == 1 {
				return failure
			}
			<-ctx.Done()
			return ctx.Err()
		})
	}
	if err := g.Wait(); !errors.Is(err, failure) || started.Load() != 4 {
		t.Errorf("Wait returned %v after %d started", err, started.Load())
	}
}

func useTimers(t *explore.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
	defer cancel()
	results, ticker := make(chan int), time.NewTicker(3*time.Millisecond)
	defer ticker.Stop()
	for i := range 2 {
		go func() {
			time.Sleep(time.Duration(i) * 10 * time.Millisecond)
			results <- i
		}()
	}
	for received := 0; received < 2; {
		select {
		case <-results:
			received++
		case <-ticker.C:
		case <-ctx.Done():
			t.Fatal("a generous timeout went off")
		}
	}
}

type expiringCache struct {
	mu      sync.Mutex
	entries map[string]cacheEntry
	ttl     time.Duration
	stop    chan struct{}
}

type cacheEntry struct {
	value   int
	expires time.Time
}

func newExpiringCache(ttl, sweep time.Duration) *expiringCache {
	c := &expiringCache{entries: map[string]cacheEntry{}, ttl: ttl, stop: make(chan struct{})}
	go func() {
		ticker := time.NewTicker(sweep)
		defer ticker.Stop()
		for {
			select {
			case now := <-ticker.C:
				c.mu.Lock()
				maps.DeleteFunc(c.entries, func(_ string, e cacheEntry) bool { return now.After(e.expires) })
				c.mu.Unlock()
			case <-c.stop:
				return
			}
		}
	}()
	return c
}

func (c *expiringCache) Set(key string, value int) {
	entry := cacheEntry{value, time.Now().Add(c.ttl)}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries[key] = entry
}

func (c *expiringCache) Get(key string) (int, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, ok := c.entries[key]
	if !ok || time.Now().After(e.expires) {
		return 0, false
	}
	return e.value, true
}

// Delete tells whether the janitor has been.
func (c *expiringCache) Delete(key string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, ok := c.entries[key]
	delete(c.entries, key)
	return ok
}

func (c *expiringCache) Len() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.entries)
}

func (c *expiringCache) Close() { close(c.stop) }

type lru struct {
	mu       sync.Mutex
	order    list.List
	elements map[int]*list.Element
}

func newLRU() (*lru, error) { return &lru{elements: map[int]*list.Element{}}, nil }

func (c *lru) Touch(key int) (*list.Element, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e, ok := c.elements[key]; ok {
		c.order.MoveToFront(e)
		return e, true
	}
	if c.elements[key] = c.order.PushFront(key); c.order.Len() > 2 {
		delete(c.elements, c.order.Remove(c.order.Back()).(int))
	}
	return nil, false
}

// oddResults returns what == would get wrong.
type oddResults struct {
	mu    sync.Mutex
	items []int
}

func (o *oddResults) Add(items ...int) *oddResults {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.items = append(o.items, items...)
	return o
}

func (o *oddResults) Mean() float64 {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.items) == 0 {
		return math.NaN()
	}
	return float64(o.items[0]) / float64(len(o.items))
}

func (o *oddResults) Watch() (<-chan int, func()) { return make(chan int), func() {} }
func (o *oddResults) Feed(<-chan int)             {}

// A workerPool answers through goroutines of its own.
type workerPool struct {
	requests chan chan int
	served   atomic.Int32
	workers  sync.WaitGroup
}

func newWorkerPool() *workerPool {
	p := &workerPool{requests: make(chan chan int)}
	for range 2 {
		p.workers.Go(func() {
			for reply := range p.requests {
				reply <- int(p.served.Add(1))
			}
		})
	}
	return p
}

func (p *workerPool) Next() int {
	reply := make(chan int)
	p.requests <- reply
	return <-reply
}

func (p *workerPool) Shutdown(context.Context) error {
	close(p.requests)
	p.workers.Wait()
	return nil
}

type keyedMutex struct{ locks [8]sync.Mutex }

func (k *keyedMutex) Lock(key int)   { k.locks[key].Lock() }
func (k *keyedMutex) Unlock(key int) { k.locks[key].Unlock() }

// A future selects on a context that it derives, and on another closed channel.
type future struct {
	once  sync.Once
	done  chan struct{}
	value int
}

func (f *future) Resolve(v int) {
	f.once.Do(func() {
		f.value = v
		close(f.done)
	})
}

func (f *future) Get(ctx context.Context) (int, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	select {
	case <-f.done:
		return f.value, nil
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

// An eventLoop may take events before it heeds a context that is cancelled already.
type eventLoop chan int

func (l eventLoop) Send(v int) { l <- v }

func (l eventLoop) Run(ctx context.Context) {
	for {
		select {
		case <-l:
		case <-ctx.Done():
			return
		}
	}
}

// A debouncer's timer may have gone off, and its function have yet to run.
type debouncer struct {
	mu    sync.Mutex
	timer *time.Timer
	fired int
}

func (d *debouncer) Trigger() (pending bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	pending = d.timer != nil && d.timer.Stop()
	d.timer = time.AfterFunc(time.Second, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.fired++
	})
	return pending
}

func (d *debouncer) Fired() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.fired
}
