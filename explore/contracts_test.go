package explore_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/explore"
)

// A gapLock is a lock that the faulty version of a type lets go of in the middle of a call.
type gapLock struct {
	sync.Mutex
	faulty bool
}

func (l *gapLock) hold() (release func()) {
	l.Lock()
	return l.Unlock
}

func (l *gapLock) gap() {
	if l.faulty {
		l.Unlock()
		l.Lock()
	}
}

// versions checks that the faulty version of a type fails in some way, and returns the pass of the other.
func versions[T any](t *testing.T, create func(faulty bool) T, kind explore.Kind, texts ...string) string {
	t.Helper()
	fails(t, explore.Methods(func() T { return create(true) }), kind, texts)
	return passes(t, explore.Methods(func() T { return create(false) }), explore.Scenarios(150)).String()
}

// coupons can each be spent once.
type (
	coupons struct {
		mu    gapLock
		valid map[string]bool
	}
	coupon struct {
		Code  string
		Cents int
	}
)

func (c *coupons) Print() *coupon {
	defer c.mu.hold()()
	printed := &coupon{rand.Text(), 50}
	c.valid[printed.Code] = true
	return printed
}

func (c *coupons) Spend(code string) bool {
	defer c.mu.hold()()
	valid := c.valid[code]
	c.mu.gap()
	delete(c.valid, code)
	return valid
}

func TestResultsBecomeArguments(t *testing.T) {
	create := func(faulty bool) *coupons { return &coupons{gapLock{faulty: faulty}, map[string]bool{}} }
	pass := versions(t, create, explore.NotLinearizable, "Spend(r1.Code) returned true")
	contains(t, pass, "Fresh, so compared only by which values are equal: Print")
}

// A punchCard gives each caller a dozen visits.
type punchCard struct {
	mu     gapLock
	visits map[string]int
}

func (p *punchCard) Visit(who string) bool {
	defer p.mu.hold()()
	if p.visits[who] >= 12 {
		return false
	}
	p.mu.gap()
	p.visits[who]++
	return true
}

func TestCallsRepeatUpToAThreshold(t *testing.T) {
	create := func(faulty bool) *punchCard { return &punchCard{gapLock{faulty: faulty}, map[string]int{}} }
	versions(t, create, explore.NotLinearizable, `Visit("a"), 11 times`)
}

// A pantry sells only what it was stocked with.
type pantry struct {
	mu    gapLock
	stock map[string]int
}

func (p *pantry) Sell(item string, n int) error {
	defer p.mu.hold()()
	if n < 1 || p.stock[item] < n {
		return errors.New("sold out")
	}
	p.mu.gap()
	p.stock[item] -= n
	return nil
}

// A zeroSlot keeps key 0 apart from the rest.
type zeroSlot struct {
	mu    gapLock
	taken map[int]bool
}

func (z *zeroSlot) Take(key int) bool {
	defer z.mu.hold()()
	taken := z.taken[key]
	if key == 0 {
		z.mu.gap()
	}
	z.taken[key] = true
	return !taken
}

func TestKeysIncludeZeroAndWhatWasStored(t *testing.T) {
	stocked := func(faulty bool) *pantry { return &pantry{gapLock{faulty: faulty}, map[string]int{"rice": 5000}} }
	versions(t, stocked, explore.NotLinearizable, `Sell("rice", `)
	empty := func(faulty bool) *zeroSlot { return &zeroSlot{gapLock{faulty: faulty}, map[int]bool{}} }
	versions(t, empty, explore.NotLinearizable, "Take(0)")
}

// routes accepts only some arguments.
type routes struct {
	mu    gapLock
	names map[string]string
}

func (r *routes) Mount(path string, name fmt.Stringer) bool {
	if !strings.HasPrefix(path, "/") {
		panic("no path")
	}
	defer r.mu.hold()()
	_, taken := r.names[path]
	r.mu.gap()
	if !taken {
		r.names[path] = name.String()
	}
	return !taken
}

func (r *routes) Serve(w io.Writer, u *url.URL) (int, error) {
	defer r.mu.hold()()
	return io.WriteString(w, r.names[u.Path])
}

func TestArgumentsAreSuchAsTheMethodAccepts(t *testing.T) {
	create := func(faulty bool) *routes { return &routes{gapLock{faulty: faulty}, map[string]string{}} }
	pass := versions(t, create, explore.NotLinearizable, `Mount("/a", `)
	contains(t, pass, "called: Mount, Serve")
	if strings.Contains(pass, "never seen") {
		t.Error("Serve did not find what Mount had added")
	}
}

// rooms are booked all together or not at all, and freed one after another.
type rooms struct {
	mu     gapLock
	booked map[int]bool
}

func (r *rooms) Book(numbers ...int) bool {
	defer r.mu.hold()()
	if slices.ContainsFunc(numbers, func(n int) bool { return r.booked[n] }) {
		return false
	}
	for _, n := range numbers {
		r.booked[n] = true
		r.mu.gap()
	}
	return true
}

func (r *rooms) Vacate(numbers []int) {
	for _, n := range numbers {
		r.mu.Lock()
		delete(r.booked, n)
		r.mu.Unlock()
	}
}

func TestOnlyABatchThatIsAllOrNothingIsAtomic(t *testing.T) {
	create := func(faulty bool) *rooms { return &rooms{gapLock{faulty: faulty}, map[int]bool{}} }
	contains(t, versions(t, create, explore.NotLinearizable, "Book("), "not held to be one atomic step: Vacate")
	strict := explore.Methods(func() *rooms { return create(false) }).Contract("Vacate")
	fails(t, strict, explore.NotLinearizable, says("Vacate("))
}

// A feed tells its channels and its listeners.
type feed struct {
	mu        gapLock
	channels  []chan int
	listeners []func(int)
}

func (f *feed) Follow() <-chan int {
	defer f.mu.hold()()
	c := make(chan int, 20)
	channels := append(slices.Clone(f.channels), c)
	f.mu.gap()
	f.channels = channels
	return c
}

func (f *feed) Listen(listener func(int)) {
	defer f.mu.hold()()
	listeners := append(slices.Clone(f.listeners), listener)
	f.mu.gap()
	f.listeners = listeners
}

// Post tells them outside the lock, so that two may hear of two posts in different orders.
func (f *feed) Post(n int) {
	f.mu.Lock()
	channels, listeners := f.channels, f.listeners
	f.mu.Unlock()
	for _, c := range channels {
		channelQueue(c).TryPut(n)
	}
	for _, listener := range listeners {
		listener(n)
	}
}

func TestWhatIsDeliveredAndHeardIsCompared(t *testing.T) {
	faulty := explore.Methods(func() *feed { return &feed{mu: gapLock{faulty: true}} })
	fails(t, faulty.Except("Listen"), explore.NotLinearizable, says("what was received from r1 is []"))
	fails(t, faulty.Except("Follow"), explore.NotLinearizable,
		says("what was heard by the function of Listen(visit) is []"))
	passes(t, faulty.Except("Follow.receive", "Listen.heard"))
	passesFor(t, 30_000, explore.Methods(newOf[feed]))
}

type (
	heads  struct{}
	tails  struct{}
	tosser struct {
		mu     gapLock
		tossed bool
	}
)

func (c *tosser) Toss() any {
	defer c.mu.hold()()
	tossed := c.tossed
	c.mu.gap()
	c.tossed = true
	if tossed {
		return tails{}
	}
	return heads{}
}

func TestDynamicTypesAreCompared(t *testing.T) {
	create := func(faulty bool) *tosser { return &tosser{mu: gapLock{faulty: faulty}} }
	versions(t, create, explore.NotLinearizable, "returned explore_test.heads{}")
}

// A chute refuses what comes after Close, which may be called again.
type chute struct {
	mu     gapLock
	items  chan int
	closed bool
}

func (c *chute) Drop(n int) bool {
	defer c.mu.hold()()
	if c.closed {
		return false
	}
	c.mu.gap()
	return channelQueue(c.items).TryPut(n)
}

func (c *chute) Close() {
	defer c.mu.hold()()
	if !c.closed {
		c.closed = true
		close(c.items)
	}
}

// A bareChute makes no provision for anything after Close.
type bareChute struct{ items channelQueue }

func (c bareChute) Drop(n int) bool { return c.items.TryPut(n) }
func (c bareChute) Close()          { close(c.items) }

func TestCloseIsRacedWhereTheTypeCopes(t *testing.T) {
	create := func(faulty bool) *chute { return &chute{mu: gapLock{faulty: faulty}, items: make(chan int, 1)} }
	versions(t, create, explore.Panic, "send on closed channel")
	passes(t, explore.Methods(func() *chute { return create(true) }).Except("Close"))
	bare := passes(t, explore.Methods(func() bareChute { return bareChute{make(channelQueue, 1)} }))
	contains(t, bare.String(), "called only as the clean-up, unless named: Close")
}

// A courier starts its goroutine on first use. Closing it again would end one that was started too late.
type courier struct {
	mu     gapLock
	closed bool
	quit   chan struct{}
}

func (c *courier) Send() bool {
	defer c.mu.hold()()
	if c.closed {
		return false
	}
	c.mu.gap()
	if c.quit == nil {
		quit := make(chan struct{})
		c.quit = quit
		go func() { <-quit }()
	}
	return true
}

func (c *courier) Close() {
	defer c.mu.hold()()
	c.closed = true
	if c.quit != nil {
		close(c.quit)
		c.quit = nil
	}
}

// A returningCourier may be used again, and must then be closed again.
type returningCourier struct{ courier }

func (c *returningCourier) Reopen() {
	defer c.mu.hold()()
	c.closed = false
}

func TestOneCloseMustEndWhatACallStartsBesideIt(t *testing.T) {
	versions(t, func(faulty bool) *courier { return &courier{mu: gapLock{faulty: faulty}} }, explore.Leak, "Close()")
	passes(t, explore.Methods(newOf[returningCourier]), explore.Scenarios(400))
}

// A heartbeat has no method with the name of a clean-up.
type heartbeat struct {
	mu   gapLock
	quit chan struct{}
}

func (h *heartbeat) Begin() {
	defer h.mu.hold()()
	if h.quit == nil {
		h.mu.gap()
		quit := make(chan struct{})
		h.quit = quit
		go func() { <-quit }()
	}
}

func (h *heartbeat) Cease() {
	defer h.mu.hold()()
	if h.quit != nil {
		close(h.quit)
		h.quit = nil
	}
}

func TestCleanupIsFoundByWhatItDoes(t *testing.T) {
	create := func(faulty bool) *heartbeat { return &heartbeat{mu: gapLock{faulty: faulty}} }
	contains(t, versions(t, create, explore.Leak, "Cleanup is Cease, since it ends"), "goroutines: Cease")
}

// A pile panics if it is empty. The faulty one may also do so when it is not.
type pile struct {
	mu    gapLock
	items []int
}

func (p *pile) Put(n int) {
	defer p.mu.hold()()
	p.items = append(p.items, n)
}

func (p *pile) Take() int {
	defer p.mu.hold()()
	if len(p.items) == 0 {
		panic("empty")
	}
	last := len(p.items) - 1
	p.mu.gap()
	n := p.items[last]
	p.items = p.items[:last]
	return n
}

func TestSequentialPanicIsAResult(t *testing.T) {
	contains(t, passes(t, explore.Methods(newOf[pile]), explore.Scenarios(150)).String(), "count as results: Take")
	faulty := explore.Methods(func() *pile { return &pile{mu: gapLock{faulty: true}} })
	fails(t, faulty, explore.Panic, says("index out of range"), explore.Ignore(explore.NotLinearizable))
	fails(t, explore.Methods(newOf[pile]).Against(newOf[pile]), explore.Panic,
		says("empty", "also happens sequentially"))
	refused(t, explore.Methods(newOf[pile], "Take"), says("Take panics whenever it is called", "empty"))
	given := explore.Methods(newOf[routes], "Mount").Args("Mount", rapid.Just("no slash"), nil)
	fails(t, given, explore.Panic, says("no path"))
}

// A doorway is a lock under names that say nothing, and its holder may do as it likes.
type doorway struct {
	mu     sync.Mutex
	passed int
}

func (d *doorway) GoIn() { d.mu.Lock() }

func (d *doorway) GoOut() {
	d.passed++
	d.mu.Unlock()
}

// lockers hands out the numbers of three. Their users may do as they like with them.
type lockers struct {
	free chan int
	uses [3]int
}

func newLockers() *lockers {
	l := &lockers{free: make(chan int, 3)}
	for n := range 3 {
		l.free <- n
	}
	return l
}

func (l *lockers) Rent() int { return <-l.free }

func (l *lockers) HandIn(n int) {
	l.uses[n]++
	l.free <- n
}

func TestPairsAreFoundByWhatTheyDo(t *testing.T) {
	contains(t, passes(t, explore.Methods(newOf[doorway]), explore.Scenarios(100)).String(), "GoOut (GoIn)")
	contains(t, passes(t, explore.Methods(newLockers), explore.Scenarios(100)).String(), "HandIn (Rent)")
	fails(t, explore.Methods(newLockers).Contract("HandIn"), explore.DataRace, says("HandIn("))
	passes(t, explore.Methods(newLockers).Contract("HandIn", explore.After("Rent")))
}

// A flagged value says that it is there before it is, if it is faulty.
type flagged struct {
	faulty bool
	there  atomic.Bool
	value  atomic.Int64
}

func (f *flagged) There() bool { return f.there.Load() }
func (f *flagged) Read() int64 { return f.value.Load() }

func (f *flagged) Publish() {
	if f.faulty {
		f.there.Store(true)
	}
	f.value.Store(7)
	if !f.faulty {
		f.there.Store(true)
	}
}

// A census counts its shards under another name than Len.
type census struct{ set shards }

func (c *census) Add(key int)      { c.set.Add(key) }
func (c *census) Has(key int) bool { return c.set.Has(key) }
func (c *census) Drop(key int)     { c.set.with(key, func(set map[int]bool) { delete(set, key) }) }
func (c *census) Heads() int       { return c.set.Len() }
func (c *census) Forget()          { c.set.Clear() }

// A gauge goes through a value that no call gives it.
type gauge struct{ n atomic.Int64 }

func (g *gauge) Count() int64 { return g.n.Load() }

func (g *gauge) Raise() {
	g.n.Add(-1)
	g.n.Add(2)
}

func TestGradualIsFoundByWhatAMethodDoes(t *testing.T) {
	pass := passes(t, explore.Methods(newOf[census]), explore.Scenarios(300))
	contains(t, pass.String(), "atomic step: Forget, Heads")
	fails(t, explore.Methods(newOf[census]).Include("Heads").Except("Forget", "Has"), explore.NotLinearizable, says("Heads()"))
	fails(t, explore.Methods(newOf[gauge]), explore.NotLinearizable, says("Count() returned -1"))
	fails(t, explore.Methods(func() *flagged { return &flagged{faulty: true} }), explore.NotLinearizable,
		says("Read()"))
}

// A roster lists its names as they came, or in the order of a map.
type roster struct {
	mu    sync.Mutex
	names []string
	set   map[string]bool
}

func (r *roster) Join(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.names, r.set[name] = append(r.names, name), true
}

func (r *roster) Keys() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.names)
}

func (r *roster) Everyone() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Keys(r.set))
}

func TestOrderCountsUnlessChanceDecidesIt(t *testing.T) {
	pass := passes(t, explore.Methods(func() *roster { return &roster{set: map[string]bool{}} }))
	contains(t, pass.String(), "compared in any order: Everyone\n")
}

// A fuse blows a second after it was last reset. The faulty one does even if it was reset just in time.
type fuse struct {
	mu     sync.Mutex
	faulty bool
	timer  *time.Timer
	blown  bool
}

func (f *fuse) Reset() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.timer != nil {
		f.timer.Stop()
	}
	var timer *time.Timer
	timer = time.AfterFunc(time.Second, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.blown = f.blown || f.faulty || f.timer == timer
	})
	f.timer = timer
	return f.blown
}

func TestWorkOfATimerIsHeldToTheModel(t *testing.T) {
	versions(t, func(faulty bool) *fuse { return &fuse{faulty: faulty} }, explore.NotLinearizable,
		"Reset() returned true")
}

func TestStallsAreJudged(t *testing.T) {
	subject := explore.Methods(func() *expiringCache {
		return newExpiringCache(50*time.Millisecond, 10*time.Millisecond)
	})
	report := passes(t, subject, explore.Scenarios(200))
	if report.Unjudged*10 > report.Executions {
		t.Errorf("%d of %d executions were not judged", report.Unjudged, report.Executions)
	}
}

// A readyGate is always open, but may see that its context has ended before it sees that.
type readyGate struct{}

func (readyGate) Pass(ctx context.Context) error {
	ready := make(chan struct{})
	go close(ready)
	select {
	case <-ready:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func TestCancelledCallMayFailAlthoughItIsReady(t *testing.T) {
	passes(t, explore.Methods(newOf[readyGate]), explore.Scenarios(200))
}

// A forgetfulStore keeps its lock when it has nothing to return.
type forgetfulStore struct {
	mu    sync.Mutex
	saved bool
}

func (s *forgetfulStore) Save() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.saved = true
}

func (s *forgetfulStore) Load() io.Reader {
	s.mu.Lock()
	if s.saved {
		s.mu.Unlock()
	}
	return strings.NewReader("")
}

// A viewed type is locked for as long as a view of it is open.
type (
	viewed struct{ mu sync.Mutex }
	view   struct{ of *viewed }
)

func (v *viewed) View() view {
	v.mu.Lock()
	return view{v}
}

func (v *view) Dismiss() { v.of.mu.Unlock() }

func TestWaitForAMutexNeedsSomethingThatEndsIt(t *testing.T) {
	fails(t, explore.Methods(newOf[forgetfulStore]), explore.Deadlock, says("no method lets it"))
	passes(t, explore.Methods(newOf[viewed]))
}

// A shyQueue gives up whenever its lock is taken.
type shyQueue struct {
	mu    sync.Mutex
	items []int
}

func (q *shyQueue) Offer(n int) bool {
	if !q.mu.TryLock() {
		return false
	}
	defer q.mu.Unlock()
	q.items = append(q.items, n)
	return true
}

func (q *shyQueue) Poll() (n int, ok bool) {
	if !q.mu.TryLock() {
		return 0, false
	}
	defer q.mu.Unlock()
	if len(q.items) > 0 {
		n, ok, q.items = q.items[0], true, q.items[1:]
	}
	return n, ok
}

// A splitCounter loses increments, which its own results show first.
type splitCounter struct {
	mu gapLock
	n  int
}

func (c *splitCounter) Next() int {
	defer c.mu.hold()()
	n := c.n + 1
	c.mu.gap()
	c.n = n
	return n
}

func TestAdviceWorksAndHidesNothingThatLasts(t *testing.T) {
	shy := explore.Methods(newOf[shyQueue])
	fails(t, shy, explore.NotLinearizable, says("add .Loose(", `"Offer"`, `"Poll"`))
	passes(t, shy.Loose("Offer", "Poll"), explore.Scenarios(200))
	passes(t, shy.Contract("Offer", explore.MayRefuse).Contract("Poll", explore.MayRefuse), explore.Scenarios(200))

	lossy := explore.Methods(func() *splitCounter { return &splitCounter{mu: gapLock{faulty: true}} })
	if f := fails(t, lossy, explore.NotLinearizable, says("lasts after")); strings.Contains(f.Text, "Loose") {
		t.Error("the advice would hide a lost update")
	}
}

// claims can grant one claim twice, and is left as if it had not.
type claims struct {
	mu    gapLock
	taken map[int]bool
}

func newClaims() *claims { return &claims{gapLock{faulty: true}, map[int]bool{}} }

func (c *claims) Claim(key int) bool { return !c.Seen(key) }

func (c *claims) Seen(key int) bool {
	defer c.mu.hold()()
	seen := c.taken[key]
	c.mu.gap()
	c.taken[key] = true
	return seen
}

// A singleton makes its value on first use, so sequential calls never see it change anything.
type singleton struct {
	mu    gapLock
	value *sync.Mutex
}

func (s *singleton) Get() *sync.Mutex {
	defer s.mu.hold()()
	if s.value == nil {
		s.mu.gap()
		s.value = new(sync.Mutex)
	}
	return s.value
}

func TestAdviceHidesNoGrantAndNoPanic(t *testing.T) {
	newSingleton := func() *singleton { return &singleton{mu: gapLock{faulty: true}} }
	newChute := func() *chute { return &chute{mu: gapLock{faulty: true}, items: make(chan int, 1)} }
	for _, f := range []*explore.Failure{
		fails(t, explore.Methods(newClaims).Except("Seen"), explore.NotLinearizable, says("lasts after")),
		fails(t, explore.Methods(newClaims).Except("Claim"), explore.NotLinearizable, says("lasts after")),
		fails(t, explore.Methods(newSingleton), explore.NotLinearizable, says("lasts after")),
		fails(t, explore.Methods(newChute), explore.Panic, nil),
	} {
		if strings.Contains(f.Text, "to Methods(...)") {
			t.Errorf("the advice would hide a %s", f.Kind)
		}
	}
}

// A memo may work a value out twice, which only its counts show.
type (
	memo struct {
		mu     gapLock
		known  bool
		counts memoCounts
	}
	memoCounts struct{ Calls, Misses int }
)

func (m *memo) Get() int {
	defer m.mu.hold()()
	m.counts.Calls++
	if !m.known {
		m.mu.gap()
		m.known = true
		m.counts.Misses++
	}
	return 7
}

func (m *memo) Effort() memoCounts {
	defer m.mu.hold()()
	return m.counts
}

func (m *memo) Stats() int { return m.Effort().Misses }

func TestStatisticsAreKnownByTheirShape(t *testing.T) {
	subject := explore.Methods(func() *memo { return &memo{mu: gapLock{faulty: true}} })
	fails(t, subject.Except("Stats"), explore.NotLinearizable, says(`add .Loose("Effort")`))
	fails(t, subject.Except("Effort"), explore.NotLinearizable, says("lasts after"))
}

// A hatch hands an item to a taker that waits, or else shelves it. A taker may come in between.
type hatch struct{ direct, shelf chan int }

func (h hatch) Give(n int) {
	select {
	case h.direct <- n:
	default:
		h.shelf <- n
	}
}

func (h hatch) Take() int {
	select {
	case n := <-h.shelf:
		return n
	default:
		return <-h.direct
	}
}

func TestLostWakeUpShrinksToItsDeadlock(t *testing.T) {
	subject := explore.Methods(func() hatch { return hatch{make(chan int), make(chan int, 100)} })
	for seed := range uint64(4) {
		atMost(t, fails(t, subject, explore.Deadlock, says("Take() never returned"), explore.Seed(1+seed)), 2, 1)
	}
}

func TestWrongContracts(t *testing.T) {
	subject := explore.Methods(newLockers)
	refused(t, subject.Contract("Return"), says("no exported method Return"))
	refused(t, subject.Contract("HandIn", "Sloppy"), says(`"Sloppy" is no term`))
	refused(t, subject.Contract("HandIn", explore.After("Hire")), says("After names Hire"))
	refused(t, subject.Except("Rent").Contract("Rent"), says("Contract is for Rent"))
}

// A nameSet has a method that sorts first and only undoes, and an observer that also writes.
type nameSet struct{ names sync.Map }

func (s *nameSet) Clear() { s.names.Clear() }

func (s *nameSet) Intern(name string) (known bool) {
	_, known = s.names.LoadOrStore(name, true)
	return known
}

func (s *nameSet) List() (names []string) {
	for name := range s.names.Range {
		names = append(names, name.(string))
	}
	return names
}

func TestProbesFillAnInstanceWithWhatAdds(t *testing.T) {
	report := passes(t, explore.Methods(newOf[nameSet]), explore.Scenarios(5))
	contains(t, report.String(), "AnyOrder, so compared in any order: List")
}
