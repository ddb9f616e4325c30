package explore_test

import (
	"context"
	"errors"
	"expvar"
	"fmt"
	"os"
	"slices"
	"sort"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/unravel-go/unravel/explore"
)

// shards is a correct map with a lock for each shard. Its other types each break one method.
type shards [2]struct {
	sync.Mutex
	set map[int]bool
}

func (s *shards) with(key int, f func(set map[int]bool)) {
	shard := &s[key%len(s)]
	shard.Lock()
	defer shard.Unlock()
	if shard.set == nil {
		shard.set = map[int]bool{}
	}
	f(shard.set)
}

func (s *shards) each(f func(set map[int]bool)) {
	for i := range s {
		s.with(i, f)
	}
}

func (s *shards) Add(key int) { s.with(key, func(set map[int]bool) { set[key] = true }) }
func (s *shards) Clear()      { s.each(func(set map[int]bool) { clear(set) }) }

func (s *shards) Has(key int) (has bool) {
	s.with(key, func(set map[int]bool) { has = set[key] })
	return has
}

func (s *shards) Len() (n int) {
	s.each(func(set map[int]bool) { n += len(set) })
	return n
}

// String is in the order of the maps.
func (s *shards) String() (text string) {
	s.each(func(set map[int]bool) {
		for key := range set {
			text += fmt.Sprint(key, " ")
		}
	})
	return text
}

// Iter holds the locks until it is drained.
func (s *shards) Iter() <-chan int {
	keys := make(chan int)
	go func() {
		defer close(keys)
		s.each(func(set map[int]bool) {
			for key := range set {
				keys <- key
			}
		})
	}()
	return keys
}

type unlockedLen struct{ shards }

func (s *unlockedLen) Len() int { return len(s.shards[0].set) + len(s.shards[1].set) }

// tallied keeps a count beside the shards, which Clear gets wrong even for one key.
type tallied struct {
	mu    sync.Mutex
	set   shards
	count int
}

func (c *tallied) Add(key int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.set.Has(key) {
		c.set.Add(key)
		c.count++
	}
}

func (c *tallied) Clear() {
	c.set.Clear()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.count = 0
}

func (c *tallied) Len() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.count
}

func newOf[T any]() *T { return new(T) }

func TestSummariesAreGradualUnlessNamed(t *testing.T) {
	passesFor(t, 100_000, explore.Methods(newOf[shards]))
	fails(t, explore.Methods(newOf[unlockedLen]), explore.DataRace, says("Len()"))
	fails(t, explore.Methods(newOf[shards]).Include("String").Except("Clear", "Iter"), explore.NotLinearizable, says("String() returned"))
}

func TestClearIsAtomicForEachKey(t *testing.T) {
	fails(t, explore.Methods(newOf[tallied]), explore.NotLinearizable, says("Clear()"))
	fails(t, explore.Methods(newOf[shards], "Add", "Has", "Clear"), explore.NotLinearizable, says("Clear()"))
}

// A breaker counts failures, and lets other calls in while its callback runs.
type breaker struct {
	mu, other sync.Mutex
	failures  int
}

func (b *breaker) Execute(f func() error) error {
	b.mu.Lock()
	open := b.failures > 0
	b.mu.Unlock()
	if open {
		return errors.New("open")
	}
	err := f()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.failures++
	return err
}

func (b *breaker) Forth() { nested(&b.mu, &b.other) }
func (b *breaker) Back()  { nested(&b.other, &b.mu) }

func nested(outer, inner *sync.Mutex) {
	outer.Lock()
	defer outer.Unlock()
	inner.Lock()
	defer inner.Unlock()
}

func TestLoose(t *testing.T) {
	fails(t, explore.Methods(newOf[breaker], "Execute"), explore.NotLinearizable, says(`add .Loose("Execute")`))
	contains(t, passes(t, explore.Methods(newOf[breaker], "Execute").Loose("Execute"), explore.Scenarios(400)).String(), "not held to the model: Execute")
	fails(t, explore.Methods(newOf[breaker], "Forth", "Back").Loose("Forth", "Back"), explore.Deadlock, nil)

	random := explore.Methods(func() *varying { return &varying{set: map[int]bool{}} }, "Random", "Add")
	passes(t, random.Loose("Random"))
	passes(t, random, explore.Ignore(explore.NotLinearizable))
}

// An emitter tells its listeners of each event, in the goroutine that made it.
type emitter struct {
	mu        sync.Mutex
	listeners []func(int)
}

func (e *emitter) OnEvent(f func(int)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.listeners = append(e.listeners, f)
}

func (e *emitter) Emit(n int) {
	e.mu.Lock()
	listeners := slices.Clone(e.listeners)
	e.mu.Unlock()
	for _, f := range listeners {
		f(n)
	}
}

func TestListenersAreNotVisitors(t *testing.T) {
	passesFor(t, 40_000, explore.Methods(newOf[emitter]))
	passes(t, explore.Methods(newOf[emitter]), explore.Stress())
}

// A slot tests its value under the lock, and clears it under the lock again.
type slot struct {
	mu    sync.Mutex
	value int
}

func (s *slot) Swap(_, value int) (old int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	old, s.value = s.value, value
	return old
}

func (s *slot) ClearIf(_ int, test func(value int) bool) {
	s.mu.Lock()
	value := s.value
	s.mu.Unlock()
	if test(value) {
		s.Swap(0, 0)
	}
}

func TestConditionsDependOnWhatTheySee(t *testing.T) {
	fails(t, explore.Methods(newOf[slot]), explore.NotLinearizable, says("ClearIf("))
}

// A shelf hands out its one item, which Add changes in place.
type (
	shelf struct {
		mu    sync.Mutex
		item  shelfItem
		split bool
	}
	shelfItem struct {
		mu    sync.Mutex
		value int
	}
)

func (s *shelf) Get() *shelfItem { return &s.item }

func (s *shelf) Add(n int) {
	if !s.split {
		s.mu.Lock()
		defer s.mu.Unlock()
	}
	sum := s.item.Value() + n
	s.item.mu.Lock()
	defer s.item.mu.Unlock()
	s.item.value = sum
}

func (i *shelfItem) Value() int {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.value
}

func TestHandlesCompareByValue(t *testing.T) {
	passesFor(t, 20_000, explore.Methods(newOf[shelf]))
	fails(t, explore.Methods(func() *shelf { return &shelf{split: true} }), explore.NotLinearizable, says("Get() returned <Value: "))
}

type picky struct{}

func (picky) Ping()                           {}
func (picky) Subscribe(handler any) error     { return fmt.Errorf("%T is no function", handler) }
func (picky) Put(...sort.Interface)           {}
func (picky) Configure(...func(*picky) error) {}

func TestPassNamesWhatNeverWorked(t *testing.T) {
	contains(t, passes(t, explore.Methods(newOf[picky]), explore.Scenarios(200)).String(),
		"called: Configure, Ping\n", "or returned an error, which other Args may mend: Subscribe", "not called: Put (no default for a []sort.Interface)")
}

// nearMisses has methods whose names only look like those with a convention.
type (
	nearMisses struct {
		shards
		jobs chan int
		part ownedPart
	}
	cursor struct{ sync.Mutex }
)

func newNearMisses() *nearMisses {
	return &nearMisses{jobs: make(chan int, 1), part: ownedPart{make(chan struct{})}}
}

func (n *nearMisses) Submit() bool {
	select {
	case n.jobs <- 1:
		return true
	default:
		return false
	}
}

func (n *nearMisses) Items() <-chan int    { return n.jobs }
func (n *nearMisses) Metrics() *ownedPart  { return &n.part }
func (n *nearMisses) SubscriberCount() int { return len(n.String()) }
func (n *nearMisses) Close()               { n.part.Close() }
func (*nearMisses) Cursor() *cursor        { return new(cursor) }
func (*nearMisses) Fatalf(string)          { os.Exit(1) }
func (*nearMisses) MustGet(int) int        { panic("missing") }
func (*cursor) Next() bool                 { return false }
func (*cursor) Value() int                 { panic("Next comes first") }

func (n *nearMisses) Walk(visit func(int)) {
	for key := range map[int]bool{1: true, 2: true, 3: true} {
		visit(key)
	}
}

func TestNamesThatOnlyLookConventional(t *testing.T) {
	report := passes(t, explore.Methods(newNearMisses), explore.Scenarios(1000))
	contains(t, report.String(), "Fatalf (it may exit or panic by design), MustGet", "SubscriberCount")
}

// A meter reads and resets in two steps, and shows its own map.
type meter struct {
	mu    sync.Mutex
	count atomic.Int64
	seen  map[int]bool
}

func (m *meter) Mark(key int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.seen[key] = true
	m.count.Add(1)
}

func (m *meter) GetAndResetCount() int64 {
	defer m.count.Store(0)
	return m.count.Load()
}

func (m *meter) Snapshot() map[int]bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.seen
}

func TestNamesExcuseNoBug(t *testing.T) {
	subject := explore.Methods(func() *meter { return &meter{seen: map[int]bool{}} })
	fails(t, subject.Except("Snapshot"), explore.NotLinearizable, says("GetAndResetCount() returned"))
	fails(t, subject.Except("GetAndResetCount"), explore.DataRace, says("caller's read of a result"))
}

// A service can be started again, and has watchers that last as long as their contexts.
type service struct {
	mu   sync.Mutex
	stop context.CancelFunc
}

func (*service) Watch(ctx context.Context) { go func() { <-ctx.Done() }() }

func (s *service) Start() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stop == nil {
		var ctx context.Context
		ctx, s.stop = context.WithCancel(context.Background())
		s.Watch(ctx)
	}
}

func (s *service) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stop != nil {
		s.stop()
		s.stop = nil
	}
}

func TestWhatIsMeantToOutlastStop(t *testing.T) {
	passes(t, explore.Methods(newOf[service]).Include("Stop"), explore.Scenarios(500))
}

func TestStepsOfAStandardType(t *testing.T) {
	f := fails(t, explore.Methods(newOf[expvar.Map], "Add", "String"), explore.NotLinearizable, says("expvar.go:"))
	if strings.Contains(f.Text, "mutex.go") {
		t.Error("the report has the steps within a lock")
	}
}
