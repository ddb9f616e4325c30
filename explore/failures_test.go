package explore_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/examples/bank"
	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/model"
)

func TestLostUpdateShrinksToTheSameReport(t *testing.T) {
	const want = `not linearizable: Balance() returned 1, but every order of these calls gives 2`
	for seed := range uint64(10) {
		f := fails(t, explore.Methods(bank.NewAccount), explore.NotLinearizable,
			says(want, "Lock, Unlock   bank.go:19", "-- preempted before bank.go:25 --", "Balance() = 1   <- expected 2"), explore.Seed(seed+1))
		atMost(t, f, 3, 1)
	}
}

// A teller has more methods than the bug needs.
type teller struct{ *bank.Account }

func (t teller) Withdraw(amount int) error {
	if t.Balance() < amount {
		return errors.New("too little")
	}
	t.Deposit(-amount)
	return nil
}

func TestShrinkingEscapesLocalMinima(t *testing.T) {
	for seed := range uint64(10) {
		subject := explore.Methods(func() teller { return teller{bank.NewAccount()} })
		atMost(t, fails(t, subject, explore.NotLinearizable, nil, explore.Seed(seed+1)), 3, 1)
	}
}

type bareMap struct{ m map[int]int }

func (b *bareMap) Put(key, value int) { b.m[key] = value }
func (b *bareMap) Get(key int) int    { return b.m[key] }

// here returns the file and the line, moved by an offset.
func here(offset int) string {
	_, _, line, _ := runtime.Caller(1)
	return fmt.Sprintf("failures_test.go:%d", line+offset)
}

var barePut, bareGet = here(-9), here(-8)

func TestDataRaces(t *testing.T) {
	t.Run("map", func(t *testing.T) {
		newMap := func() *bareMap { return &bareMap{map[int]int{}} }
		atMost(t, fails(t, explore.Methods(newMap, "Put"), explore.DataRace, says("the write at "+barePut+" and the write at "+barePut)), 2, 1)
		fails(t, explore.Func(func(*explore.T) {
			m := newMap()
			both(func() { m.Put(1, 1) }, func() { m.Get(2) })
		}), explore.DataRace, says("write at "+barePut, "read at "+bareGet))
	})
	for name, pair := range map[string]func() (a, b func()){
		"increment": func() (a, b func()) {
			n := 0
			return func() { n++ }, func() { n++ }
		},
		"copy": func() (a, b func()) {
			s := make([]int, 100)
			return func() { copy(s, make([]int, 100)) }, func() { sink = s[70] }
		},
		"append": func() (a, b func()) {
			s := make([]*int, 0, 4)
			return func() { _ = append(s, make([]*int, 2)...) }, func() { _ = append(s, nil) }
		},
		"bytes.Buffer": func() (a, b func()) {
			buf := new(bytes.Buffer)
			return func() { buf.WriteString("a") }, func() { sink = buf.Len() }
		},
		"range over a map": func() (a, b func()) {
			m := map[string]int{"a": 1}
			return func() { delete(m, "a") }, func() {
				for range m {
					continue
				}
			}
		},
		"atomic against plain": func() (a, b func()) {
			n := new(int32)
			return func() { atomic.CompareAndSwapInt32(n, 0, 1) }, func() { sink = int(*n) }
		},
	} {
		t.Run(name, func(t *testing.T) {
			fails(t, explore.Func(func(*explore.T) { both(pair()) }), explore.DataRace, says("failures_test.go:"))
		})
	}
	t.Run("a swap that fails only reads", func(t *testing.T) {
		passes(t, explore.Func(func(*explore.T) {
			n := new(int32)
			both(func() { atomic.CompareAndSwapInt32(n, 1, 2) }, func() { sink = int(*n) })
		}))
	})
}

var sink int

func both(a, b func()) {
	var wg sync.WaitGroup
	wg.Go(a)
	wg.Go(b)
	wg.Wait()
}

// A forgetfulQueue can miss a signal.
type forgetfulQueue struct {
	items  chan int
	signal chan struct{}
}

func newForgetfulQueue() *forgetfulQueue {
	return &forgetfulQueue{make(chan int, 16), make(chan struct{})}
}

func (q *forgetfulQueue) Put(v int) {
	q.items <- v
	select {
	case q.signal <- struct{}{}:
	default:
	}
}

func (q *forgetfulQueue) Take() int {
	for {
		select {
		case v := <-q.items:
			return v
		default:
			<-q.signal
		}
	}
}

type twoLocks struct{ a, b sync.Mutex }

func lockBoth(first, second sync.Locker) {
	first.Lock()
	defer first.Unlock()
	second.Lock()
	defer second.Unlock()
}

func (l *twoLocks) Forth() { lockBoth(&l.a, &l.b) }
func (l *twoLocks) Back()  { lockBoth(&l.b, &l.a) }

type keepsLock struct{ mu sync.Mutex }

func (k *keepsLock) Get(key int) bool {
	if k.mu.Lock(); key == 1 {
		return false
	}
	k.mu.Unlock()
	return true
}

func TestDeadlocks(t *testing.T) {
	t.Run("lost wake-up", func(t *testing.T) {
		atMost(t, fails(t, explore.Methods(newForgetfulQueue), explore.Deadlock, says("Take() never returned", "waits in chan receive")), 2, 1)
	})
	t.Run("lock order", func(t *testing.T) {
		atMost(t, fails(t, explore.Methods(func() *twoLocks { return new(twoLocks) }), explore.Deadlock, says("waits in sync.Mutex.Lock")), 2, 1)
	})
	t.Run("lock never released", func(t *testing.T) {
		atMost(t, fails(t, explore.Methods(func() *keepsLock { return new(keepsLock) }), explore.Deadlock, says("also happens sequentially")), 2, 0)
	})
	t.Run("beside a ticker", func(t *testing.T) {
		fails(t, explore.Func(func(t *explore.T) {
			go func() {
				for tick := time.Tick(time.Second); t.Context().Err() == nil; {
					<-tick
				}
			}()
			l := new(twoLocks)
			both(l.Forth, l.Back)
		}), explore.Deadlock, says("the function never returned", "other goroutines:\n      TestDeadlocks"))
	})
	t.Run("in the invariant", func(t *testing.T) {
		subject := explore.Methods(newLockedMap).Invariant(func(*lockedMap) error { select {} })
		fails(t, subject, explore.Deadlock, says("the invariant never returned"))
	})
}

// counter returns one on the heap. What stays on a stack is not shared, and takes no steps.
//
//go:noinline
func counter() *atomic.Int64 { return new(atomic.Int64) }

func TestLivelock(t *testing.T) {
	t.Run("spinning", func(t *testing.T) {
		fails(t, explore.Func(func(*explore.T) {
			var a, b spinLock
			both(func() { lockBoth(&a, &b) }, func() { lockBoth(&b, &a) })
		}), explore.Livelock, says("is still running"), explore.MaxSteps(5_000_000))
	})
	t.Run("writing, with a clean-up that locks", func(t *testing.T) {
		fails(t, explore.Func(func(t *explore.T) {
			var mu sync.Mutex
			t.Cleanup(func() { mu.Lock() })
			for n := counter(); ; {
				n.Add(1)
			}
		}), explore.Livelock, says("under a fair schedule"), explore.MaxSteps(5_000_000))
	})
	long := explore.Func(func(t *explore.T) {
		done := make(chan int64)
		go func() {
			n := counter()
			for range 2_000_000 {
				n.Add(n.Load()%2 + 1)
			}
			for range 5000 {
				n.Load()
			}
			done <- n.Load()
		}()
		select {
		case <-done:
		case <-time.After(time.Minute):
			t.Fatal("timed out")
		}
	})
	t.Run("a long loop passes", func(t *testing.T) { passes(t, long, explore.Scenarios(1)) })
	t.Run("the bound can be set", func(t *testing.T) {
		subject := explore.Func(func(*explore.T) {
			for n := counter(); n.Add(1) < 3_000_000; {
				continue
			}
		})
		passes(t, subject, explore.Scenarios(1))
		fails(t, subject, explore.Livelock, nil, explore.MaxSteps(1_000_000))
	})
}

type closer struct {
	closed atomic.Bool
	done   chan struct{}
}

func (c *closer) Finish() {
	if !c.closed.Load() {
		c.closed.Store(true)
		close(c.done)
	}
}

type stack struct{ items []int }

func (s *stack) Pop() int { return s.items[len(s.items)-1] }

func recurse(n int) int {
	if n < 0 {
		return 0
	}
	return recurse(n+1) + 1
}

type overflows struct{ closer }

func (o *overflows) Start() {
	if !o.closed.Load() && o.closed.Swap(true) {
		sink = recurse(0)
	}
}

func TestPanics(t *testing.T) {
	t.Run("in a call", func(t *testing.T) {
		f := fails(t, explore.Methods(func() *closer { return &closer{done: make(chan struct{})} }), explore.Panic, says("close of closed channel\n", "-- panics at failures_test.go:"))
		atMost(t, f, 2, 1)
	})
	t.Run("sequentially", func(t *testing.T) {
		atMost(t, fails(t, explore.Methods(newOf[stack]).Against(newOf[stack]), explore.Panic, says("index out of range", "also happens sequentially")), 1, 0)
	})
	t.Run("in a goroutine of the subject", func(t *testing.T) {
		fails(t, explore.Func(func(*explore.T) { go panic("lost") }), explore.Panic, says("panic: lost"))
	})
	t.Run("unlock of an unlocked mutex", func(t *testing.T) {
		fails(t, explore.Func(func(*explore.T) { new(sync.RWMutex).RUnlock() }), explore.Panic, says("fatal error: sync: RUnlock of unlocked RWMutex"))
	})
	t.Run("stack overflow", func(t *testing.T) {
		if testing.Short() {
			t.Skip("each try fills a whole stack")
		}
		fails(t, explore.Methods(func() *overflows { return new(overflows) }, "Start"), explore.Panic,
			says("fatal error: stack overflow", "explore_test.recurse", "Start()"), explore.Size(2, 1))
	})
}

// A notifier leaves its goroutine behind if two calls start one each.
type notifier struct {
	started atomic.Bool
	stop    chan struct{}
}

func (n *notifier) Notify() {
	if !n.started.Load() {
		n.started.Store(true)
		go func() { <-n.stop }()
	}
}

func (n *notifier) Close() { n.stop <- struct{}{} }

func TestLeaks(t *testing.T) {
	t.Run("after Close", func(t *testing.T) {
		f := fails(t, explore.Methods(func() *notifier { return &notifier{stop: make(chan struct{}, 1)} }), explore.Leak,
			says("1 goroutine left after Cleanup", "started at failures_test.go:"))
		atMost(t, f, 2, 1)
	})
	t.Run("after a timeout", func(t *testing.T) {
		fails(t, explore.Func(func(*explore.T) {
			answer := make(chan int)
			go func() { answer <- 1 }()
			select {
			case <-answer:
			case <-time.After(20 * time.Millisecond):
			}
		}), explore.Leak, says("20ms passes", "waits in chan send"))
	})
	t.Run("time runs on first", func(t *testing.T) {
		passes(t, explore.Func(func(*explore.T) {
			go func() {
				for range 5000 {
					time.Sleep(time.Hour)
				}
			}()
		}), explore.Scenarios(2))
	})
}

type pair struct{ a, b atomic.Int64 }

func (p *pair) Set(v int64) { p.a.Store(v); p.b.Store(v) }

func (p *pair) Check() error {
	if a, b := p.a.Load(), p.b.Load(); a != b {
		return fmt.Errorf("a is %d and b is %d", a, b)
	}
	return nil
}

func TestInvariant(t *testing.T) {
	f := fails(t, explore.Methods(func() *pair { return new(pair) }).Invariant((*pair).Check), explore.Invariant, says("invariant: a is "))
	atMost(t, f, 2, 1)
}

func TestAssertion(t *testing.T) {
	atMost(t, fails(t, explore.Func(func(t *explore.T) {
		account := bank.NewAccount()
		t.Log("depositing")
		both(func() { account.Deposit(2) }, func() { account.Deposit(3) })
		if got := account.Balance(); got != 5 {
			t.Fatalf("the balance is %d", got)
		}
	}), explore.Assertion, says("assertion: "+here(-2)+": the balance is ", "depositing", "preempted before bank.go:25")), 1, 1)

	fails(t, explore.Func(func(t *explore.T) {
		never := make(chan int)
		go t.Fatal("from another goroutine")
		<-never
	}), explore.Assertion, says("from another goroutine"))
}

// A cappedMap is wrong, with no concurrency, for values from 1000.
type cappedMap struct{ *lockedMap }

func (c cappedMap) Put(key string, value int) { c.lockedMap.Put(key, min(value, 999)) }

func TestAgainstAndArgs(t *testing.T) {
	subject := explore.Methods(func() cappedMap { return cappedMap{newLockedMap()} }, "Put", "Get").
		Args("Put", rapid.SampledFrom([]string{"x", "y"}), rapid.IntRange(5, 1_000_000)).
		Args("Get", rapid.SampledFrom([]string{"x", "y"}))
	passes(t, subject)
	for seed := range uint64(5) {
		f := fails(t, subject.Against(newLockedMap), explore.NotLinearizable, says(`Put("x", 1000)`, `Get("x") = 999, true   <- expected 1000, true`), explore.Seed(seed+1))
		atMost(t, f, 2, 0)
	}
}

var errMissing = errors.New("missing")

type wrapping struct{}

func (wrapping) Find(key error) error { return fmt.Errorf("finding %w: %w", key, errMissing) }

type unwrapped struct{}

func (unwrapped) Find(error) error { return errMissing }

func TestErrorsMatchByIs(t *testing.T) {
	passes(t, explore.Methods(func() wrapping { return wrapping{} }).Against(func() unwrapped { return unwrapped{} }).
		Args("Find", rapid.SampledFrom([]error{context.Canceled, nil})))
}

// A sweptCache's janitor looks and deletes under two locks.
type sweptCache struct {
	*expiringCache
}

func newSweptCache() sweptCache {
	c := &expiringCache{entries: map[string]cacheEntry{}, ttl: time.Second, stop: make(chan struct{})}
	go func() {
		for {
			select {
			case <-time.After(2 * time.Second):
				if _, fresh := c.Get("a"); !fresh {
					c.Delete("a")
				}
			case <-c.stop:
				return
			}
		}
	}()
	return sweptCache{c}
}

func TestJanitorRace(t *testing.T) {
	atMost(t, fails(t, explore.Methods(newSweptCache, "Set", "Get"), explore.NotLinearizable, says("sleep 2s", "2s passes", "newSweptCache.func1")), 3, 2)
}

func accountCalls[A interface {
	Deposit(int)
	Balance() int
}](newAccount func() A) explore.Subject {
	return explore.Calls[A, int, int, int]{
		New:    func() (A, error) { return newAccount(), nil },
		Inputs: rapid.IntRange(0, 3),
		Do: func(_ context.Context, a A, amount int) (int, error) {
			if amount == 0 {
				return a.Balance(), nil
			}
			a.Deposit(amount)
			return 0, nil
		},
		Model: model.Model[int, int, int]{
			Init: func() int { return 0 },
			Step: func(sum, amount, out int) (int, bool) { return sum + amount, amount > 0 || out == sum },
		},
	}
}

func TestCalls(t *testing.T) {
	atMost(t, fails(t, accountCalls(bank.NewAccount), explore.NotLinearizable, says("preempted before bank.go:25")), 3, 1)
	passes(t, accountCalls(bank.NewRepairedAccount))
}

// A call that timed out may or may not have taken effect, and both pass.
func TestUnknownResults(t *testing.T) {
	subject := func(effect func(sum, amount int) int) explore.Subject {
		return explore.Calls[*atomic.Int64, int, int, int]{
			New:    func() (*atomic.Int64, error) { return new(atomic.Int64), nil },
			Inputs: rapid.IntRange(0, 2),
			Do: func(_ context.Context, sum *atomic.Int64, amount int) (int, error) {
				if amount == 0 {
					return int(sum.Load()), nil
				}
				sum.Add(int64(amount % 2))
				return 0, explore.ErrUnknown
			},
			Model: model.Model[int, int, int]{
				Init:   func() int { return 0 },
				Step:   func(sum, _, out int) (int, bool) { return sum, out == sum },
				Effect: effect,
			},
		}
	}
	passes(t, subject(func(sum, amount int) int { return sum + amount }))
	fails(t, subject(func(sum, amount int) int { return sum - amount }), explore.NotLinearizable, says("result unknown"))
}

// A warning account gives errors that are no fault, beside the result that is.
type warning struct{ *bank.Account }

func (w warning) Deposit(amount int) error {
	w.Account.Deposit(amount)
	return errors.New("no receipt")
}

func TestOnlyTheImpossibleResultIsMarked(t *testing.T) {
	subject := explore.Methods(func() warning { return warning{bank.NewAccount()} })
	f := fails(t, subject, explore.NotLinearizable, says("Balance() = 1   <- expected 2", `Deposit(1) = error("no receipt")`))
	if marks := strings.Count(f.String(), "<-"); marks != 1 {
		t.Errorf("%d results are marked", marks)
	}
}

// A roller loses a roll only if its die shows 1, which it does one time in eight.
type roller struct{ *bank.RepairedAccount }

func (r roller) Deposit(amount int) {
	if rand.IntN(8) == 1 {
		r.Account.Deposit(amount)
	} else {
		r.RepairedAccount.Deposit(amount)
	}
}

// Were the calls to share a sequence of random numbers, dropping one would change the rest.
func TestDroppingACallChangesNoOther(t *testing.T) {
	for seed := range uint64(5) {
		subject := explore.Methods(func() roller { return roller{bank.NewRepairedAccount()} })
		atMost(t, fails(t, subject, explore.NotLinearizable, nil, explore.Size(3, 3), explore.Seed(seed+1)), 3, 1)
	}
}

func TestEachExecutionHasAFreshSubject(t *testing.T) {
	type once struct {
		*bank.RepairedAccount
		closed bool
	}
	passes(t, explore.Methods(func() *once { return &once{RepairedAccount: bank.NewRepairedAccount()} }).Cleanup(func(o *once) error {
		if o.closed {
			return errors.New("used twice")
		}
		o.closed = true
		return nil
	}))
}

// A table loses what is put into it while it grows, which takes 50 entries.
type table struct {
	mu      sync.Mutex
	entries map[int]int
}

func (t *table) Put(key, value int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.entries[key] = value; len(t.entries) == 50 {
		grown := maps.Collect(maps.All(t.entries))
		t.mu.Unlock()
		t.mu.Lock()
		t.entries = grown
	}
}

func (t *table) Get(key int) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.entries[key]
}

func TestFill(t *testing.T) {
	subject := explore.Methods(func() *table { return &table{entries: map[int]int{}} })
	atMost(t, fails(t, subject, explore.NotLinearizable, says("Put(1, 1), and so on to Put(49, 49)")), 4, 1)
}

// A flusher's goroutine sends on a channel that Close may have closed.
type flusher struct{ flushed chan int }

func (f flusher) Write() { go channelQueue(f.flushed).TryPut(1) }
func (f flusher) Close() { close(f.flushed) }

func TestCleanupMeetsUnfinishedWork(t *testing.T) {
	subject := explore.Methods(func() flusher { return flusher{make(chan int)} })
	atMost(t, fails(t, subject, explore.Panic, says("send on closed channel", "Cleanup\n")), 1, 0)
}

// A hastyQueue has the two usual mistakes with a condition variable.
type hastyQueue struct{ *condQueue }

// PutOnce signals only when the queue stops being empty.
func (q hastyQueue) PutOnce(v int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.items = append(q.items, v); len(q.items) == 1 {
		q.changed.Signal()
	}
}

// TakeIf waits only once.
func (q hastyQueue) TakeIf() (v int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.items) == 0 {
		q.changed.Wait()
	}
	if len(q.items) == 0 {
		return -1
	}
	v, q.items = q.items[0], q.items[1:]
	return v
}

// TakeFor is correct.
func (q hastyQueue) TakeFor() (v int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.items) == 0 {
		q.changed.Wait()
	}
	v, q.items = q.items[0], q.items[1:]
	return v
}

type sleepyCounter struct{ n atomic.Int64 }

func (c *sleepyCounter) Next() int64 {
	n := c.n.Load() + 1
	time.Sleep(time.Millisecond)
	c.n.Store(n)
	return n
}

// A call that parks in the model must not let the model have the same race.
func TestRacesAroundParkedCalls(t *testing.T) {
	newQueue := func() hastyQueue { return hastyQueue{newCondQueue()} }
	atMost(t, fails(t, explore.Methods(newQueue, "PutOnce", "TakeFor"), explore.Deadlock, says("TakeFor() never returned")), 4, 1)
	atMost(t, fails(t, explore.Methods(newQueue, "PutOnce", "TakeIf"), explore.NotLinearizable, says("TakeIf() returned -1"), explore.Ignore(explore.Deadlock)), 3, 1)
	atMost(t, fails(t, explore.Methods(func() *sleepyCounter { return new(sleepyCounter) }), explore.NotLinearizable, nil), 2, 0)
}

func TestChecksOfATableInAnyOrder(t *testing.T) {
	for kind, subject := range map[explore.Kind]explore.Subject{
		explore.NotLinearizable: explore.Methods(bank.NewAccount),
		explore.Deadlock:        explore.Methods(newForgetfulQueue),
		explore.Panic:           explore.Func(func(*explore.T) { panic("no") }),
		explore.Assertion:       explore.Func(func(t *explore.T) { t.Fail() }),
	} {
		if report := explore.Find(t, subject, seeded); !explore.InWorker() && (report.Failure == nil || report.Failure.Kind != kind) {
			t.Errorf("want a %s, got %s", kind, report)
		}
	}
}
