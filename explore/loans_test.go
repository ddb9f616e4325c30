package explore_test

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/unravel-go/unravel/explore"
)

// A lender has two things to lend, and closes once both are back. If it is careless, it
// takes them back without its lock.
type lender struct {
	mu       sync.Mutex
	out      map[int]bool
	back     sync.WaitGroup
	careless bool
}

func (l *lender) lend() (id int, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for id = 101; l.out[id]; id++ {
		continue
	}
	if id > 102 {
		return 0, errors.New("none left")
	}
	l.out[id] = true
	l.back.Add(1)
	return id, nil
}

func (l *lender) takeBack(id int) {
	if !l.careless {
		l.mu.Lock()
		defer l.mu.Unlock()
	}
	if !l.out[id] {
		panic("that was not lent")
	}
	delete(l.out, id)
	l.back.Done()
}

func (l *lender) Close() { l.back.Wait() }

// These give the lender each of the usual shapes.
type (
	byFunc   struct{ *lender }
	byMethod struct{ *lender }
	byPut    struct{ *lender }
	byID     struct{ *lender }
	byBatch  struct{ *lender }

	lease struct {
		from *lender
		id   int
	}
	token struct{ from *lease }
)

func (l *lease) Release() { l.from.takeBack(l.id) }

func (l *lender) lease() (*lease, error) {
	id, err := l.lend()
	if err != nil {
		return nil, err
	}
	return &lease{l, id}, nil
}

func (l byFunc) Allow() (func(ok bool), error) {
	id, err := l.lend()
	return func(bool) { l.takeBack(id) }, err
}

func (l byMethod) Acquire() (*lease, error) { return l.lease() }

func (l byPut) Get() *token {
	if lease, err := l.lease(); err == nil {
		return &token{lease}
	}
	return nil
}

func (byPut) Put(t *token) { t.from.Release() }

func (l byID) Acquire() (int, error) { return l.lend() }
func (l byID) Release(id int)        { l.takeBack(id) }

func (l byBatch) AcquireSome() []*lease {
	if one, err := l.lease(); err == nil {
		return []*lease{one}
	}
	return nil
}

func lending[T ~struct{ *lender }](careless bool) explore.MethodSet {
	return explore.Methods(func() T { return T{&lender{out: map[int]bool{}, careless: careless}} })
}

func TestLoansAreGivenBackOnce(t *testing.T) {
	for call, subject := range map[string]func(careless bool) explore.MethodSet{
		"r1(true)": lending[byFunc], "r1.Release()": lending[byMethod], "Put(r1)": lending[byPut], "Release(r1)": lending[byID],
	} {
		t.Run(call, func(t *testing.T) {
			passesFor(t, 5_000, subject(false))
			passes(t, subject(false), explore.Stress())
			atMost(t, fails(t, subject(true), explore.DataRace, says(call, ", as r1")), 3, 1)
		})
	}
	t.Run("batch", func(t *testing.T) {
		passesFor(t, 5_000, lending[byBatch](false))
		fails(t, lending[byBatch](true), explore.DataRace, says("r1.Release()"))
	})
}

// A turnstile counts who is in, and closes once they have all left.
type turnstile struct{ in sync.WaitGroup }

func (s *turnstile) Acquire(n int) { s.in.Add(n) }
func (s *turnstile) Release(n int) { s.in.Add(-n) }
func (s *turnstile) Close()        { s.in.Wait() }

func TestAmountsAreReleasedBeforeTheCleanup(t *testing.T) {
	passes(t, explore.Methods(newOf[turnstile]))
	keeps := explore.Methods(newOf[turnstile]).Except("Release")
	fails(t, keeps, explore.Deadlock, says("Cleanup never returned", "Cleanup is Close, by its name"))
	passes(t, keeps.Cleanup(nil))
}

// An owner shows a part of itself that is not the caller's to close.
type (
	owner     struct{ part ownedPart }
	ownedPart struct{ done chan struct{} }
)

func (o *owner) Part() *ownedPart { return &o.part }
func (o *owner) Get() *ownedPart  { return &o.part }
func (o *owner) Open() *owner     { return o }
func (o *owner) Close()           { o.part.Close() }
func (p *ownedPart) Close()       { close(p.done) }

func TestPartsOfTheSubjectAreNoLoans(t *testing.T) {
	passes(t, explore.Methods(func() *owner { return &owner{ownedPart{make(chan struct{})}} }))
}

// A topics type closes a channel that it is given back, which must be one of that topic's.
type topics struct {
	mu       sync.Mutex
	open     map[chan int]string
	careless bool
}

func newTopics() *topics { return &topics{open: map[chan int]string{}} }

func (b *topics) Subscribe(topic string) chan int {
	b.mu.Lock()
	defer b.mu.Unlock()
	c := make(chan int)
	b.open[c] = topic
	return c
}

func (b *topics) Unsubscribe(topic string, c chan int) {
	if !b.careless {
		b.mu.Lock()
		defer b.mu.Unlock()
	}
	if b.open[c] != topic {
		panic("not of that topic")
	}
	delete(b.open, c)
}

// Publish blocks, with the lock, until a subscriber receives.
func (b *topics) Publish(topic string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for c, wanted := range b.open {
		if wanted == topic {
			c <- 1
		}
	}
}

func (b *topics) Watch() (<-chan int, func()) {
	c := b.Subscribe("all")
	return c, func() { b.Unsubscribe("all", c) }
}

func TestLoansKeepTheirKeys(t *testing.T) {
	passesFor(t, 5_000, explore.Methods(newTopics))
	careless := func() *topics { return &topics{open: map[chan int]string{}, careless: true} }
	fails(t, explore.Methods(careless, "Watch"), explore.DataRace, says("r1()"))
}

// keyLocks has one lock, under all the usual spellings. It panics if it is misused.
type keyLocks struct {
	mu   sync.Mutex
	held map[string]string
}

func (l *keyLocks) TryLockKey(key, owner string) (bool, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held[key] != "" {
		return false, nil
	}
	l.held[key] = owner
	return true, nil
}

func (l *keyLocks) UnlockKey(ctx context.Context, key string) error {
	if ctx.Err() != nil {
		panic("an unlock that was cancelled")
	}
	l.Release(key, "")
	return nil
}

func (l *keyLocks) AcquireContext(_ context.Context, key string) (ok bool, token string) {
	ok, _ = l.TryLockKey(key, "token")
	return ok, "token"
}

func (l *keyLocks) Release(key, token string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held[key] == "" || token != "" && l.held[key] != token {
		panic("not held")
	}
	delete(l.held, key)
}

func TestReleasesMatchByNameAndPosition(t *testing.T) {
	report := passes(t, explore.Methods(func() *keyLocks { return &keyLocks{held: map[string]string{}} }), explore.Scenarios(500))
	contains(t, report.String(), "called: AcquireContext, Release, TryLockKey, UnlockKey\n")
}

// A connPool has one connection. If it is split, it checks and takes under two locks.
type (
	connPool struct {
		mu    sync.Mutex
		conn  conn
		split bool
	}
	conn struct{ busy atomic.Bool }
)

func (p *connPool) Acquire() *conn {
	if !p.split {
		p.mu.Lock()
		defer p.mu.Unlock()
	}
	if p.conn.busy.Load() {
		return &conn{}
	}
	p.conn.busy.Store(true)
	return &p.conn
}

func (*connPool) Release(c *conn) { c.busy.Store(false) }

// A sharedConn lends its connection to everyone.
type sharedConn struct{ conn conn }

func (s *sharedConn) Acquire() *conn { return &s.conn }
func (*sharedConn) Release(*conn)    {}

// A registry makes a counter for each name, or if it is split, perhaps two.
type registry struct {
	counters sync.Map
	split    bool
}

func (r *registry) Counter(name string) *atomic.Int64 {
	if _, ok := r.counters.Load(name); !ok && r.split {
		made := new(atomic.Int64)
		r.counters.Store(name, made)
		return made
	}
	counter, _ := r.counters.LoadOrStore(name, new(atomic.Int64))
	return counter.(*atomic.Int64)
}

func TestHandlesCompareByIdentity(t *testing.T) {
	passesFor(t, 5_000, explore.Methods(newOf[connPool]))
	passesFor(t, 5_000, explore.Methods(newOf[sharedConn]))
	passesFor(t, 5_000, explore.Methods(newOf[registry]))
	fails(t, explore.Methods(func() *connPool { return &connPool{split: true} }), explore.NotLinearizable, says("held it at once", "<- lent twice"))
	fails(t, explore.Methods(func() *registry { return &registry{split: true} }), explore.NotLinearizable, says("returned two different things"))
}

// A berthPool may hand out one berth twice. Unlike connections, its berths differ.
type (
	berthPool struct {
		taken  atomic.Int32
		berths [2]berth
	}
	berth struct{ Number int }
)

func (p *berthPool) Take() *berth {
	berth := &p.berths[p.taken.Load()%2]
	p.taken.Add(1)
	return berth
}

func TestAWrongPointerIsToldByItsValue(t *testing.T) {
	newPool := func() *berthPool { return &berthPool{berths: [2]berth{{1}, {2}}} }
	fails(t, explore.Methods(newPool), explore.NotLinearizable, says("<- expected &{Number: "))
}

// These lend closers of different makes.
type (
	lockedCloser struct{ sync.Mutex }
	opensLocked  struct{}
	opensPlain   struct{}
)

func (*lockedCloser) Close() error  { return nil }
func (opensLocked) Open() io.Closer { return new(lockedCloser) }
func (opensPlain) Open() io.Closer  { return io.NopCloser(nil) }

func TestLoansOfAnotherModel(t *testing.T) {
	passes(t, explore.Methods(newOf[opensLocked]).Against(newOf[opensPlain]))
}

func TestLoansOnRealThreads(t *testing.T) {
	passes(t, explore.Methods(newSlotPool), explore.Stress(), explore.Repeats(5), explore.Scenarios(15))
}

// A slotPool blocks until its one slot is free, or the context ends.
type slotPool struct{ free chan *conn }

func newSlotPool() slotPool {
	p := slotPool{make(chan *conn, 1)}
	p.free <- new(conn)
	return p
}

func (p slotPool) Acquire(ctx context.Context) (*conn, error) {
	select {
	case c := <-p.free:
		return c, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (p slotPool) Release(c *conn) { p.free <- c }
func (slotPool) Close()            {}

// weights has acquirers with and without an amount, and a lock whose key comes second.
type weights struct {
	held  sync.WaitGroup
	locks keyLocks
}

func (w *weights) Acquire(n int)     { w.held.Add(n) }
func (w *weights) TryAcquire() bool  { w.held.Add(1); return true }
func (w *weights) Release(n int)     { w.held.Add(-n) }
func (w *weights) Unlock(key string) { w.locks.Release(key, "") }

func (w *weights) TryLock(owner, key string) (bool, error) { return w.locks.TryLockKey(key, owner) }

// A hub keeps the topic that it adds, and closes it.
type hub struct{ topic ownedPart }

func (h *hub) AddTopic() *ownedPart { return &h.topic }
func (h *hub) Close()               { h.topic.Close() }

// freshConns is a model of sharedConn that has no handle to share.
type freshConns struct{}

func (freshConns) Acquire() *conn { return new(conn) }
func (freshConns) Release(*conn)  {}

func TestNoReleaseIsGuessed(t *testing.T) {
	report := passes(t, explore.Methods(func() *weights { return &weights{locks: keyLocks{held: map[string]string{}}} }), explore.Scenarios(1000))
	contains(t, report.String(), "called: Acquire, Release, TryAcquire, TryLock, Unlock\n")
	passes(t, explore.Methods(func() *hub { return &hub{ownedPart{make(chan struct{})}} }))
	passes(t, explore.Methods(newOf[sharedConn]).Against(newOf[freshConns]))
}
