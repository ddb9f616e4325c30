package sim

import (
	"time"

	"github.com/unravel-go/unravel/internal/instrument/hook"
	"github.com/unravel-go/unravel/internal/sim/network"
)

// A Config says how to run one execution.
type Config struct {
	// Seed decides all chance: random numbers, hash seeds, the order of maps
	// and of timers that tie, and the case that a select takes by default.
	Seed     uint64
	Schedule Schedule
	// Faults has the kinds that the schedule may inject. With any, the execution lists its moments.
	Faults FaultKinds
	// Strategy and Observer may be nil.
	Strategy Strategy
	Observer Observer

	// Function says that the subject is a function or a test, which has no model. Its clock then goes on
	// from the last execution's, and it is a choice whether a sync.Pool drops an item or a timer's
	// function starts late. Otherwise the clock starts at [Epoch], so that a model can be run at the
	// same instants.
	Function bool
	// SyncOnly decides only at synchronization. Plain accesses are counted and not looked at,
	// which is several times faster and shows no data race.
	SyncOnly bool
	// IgnoreRaces looks for none.
	IgnoreRaces bool
	// Stall is the most time that may pass while a goroutine is runnable.
	Stall time.Duration
	// LongTurns lets a goroutine run far longer before others do, as when
	// they get no CPU.
	LongTurns bool
	// SteadyClock moves the clock of busy goroutines only as a real machine's would move.
	// Otherwise it soon jumps to the next timer. Patient implies it.
	SteadyClock bool
	// Patient waits far longer before it decides that nothing more will
	// happen. See [Run.Impatient].
	Patient bool
	// MaxSteps is how many steps a patient execution may take, with no call starting or returning,
	// before it is a livelock. It also sets the pace of a steady clock: see busyShares.
	MaxSteps int
	// PatientSteps raises that limit, if it is more, and leaves the pace of the clock as it is.
	PatientSteps int
	// OrdinarySteps raises the far lower limit of an execution that is not patient.
	OrdinarySteps int
	// TimeLimit, if set, is the most virtual time to wait for anything, apart from the time in
	// bubbles of synctest.
	TimeLimit time.Duration
	// ClockTick passes at each reading of the clock outside those bubbles, so that no two are equal.
	ClockTick time.Duration
	// Shuffle, if not zero, seeds the choice of who follows a goroutine that blocks in
	// serial work.
	Shuffle uint64
	// NewestFirst has the goroutine that was woken last follow it instead, so that the others lag behind.
	NewestFirst bool

	// Record is the most events to record: [DefaultRecord] if it is 0, and none if it is negative.
	Record int
	// Trace keeps a stack for each event. Of a long execution it keeps the events around each
	// choice and call, and the last.
	Trace bool
}

// A Run is an execution. There is one at a time, and what it holds is valid until
// the next [Begin].
type Run struct {
	// Events is what happened while there was a choice of what to run, and
	// Stacks is where, if the execution was traced.
	Events []Event
	Stacks []Stack
	// Truncated says that Events leaves something out.
	Truncated bool
	// Taken is the schedule that repeats this execution.
	Taken Schedule
	// Steps counts all steps, also those that are not in Events.
	Steps int
	// Watched counts the steps that the scheduler looked at, which are dearer.
	Watched int
	// Decisions counts the points at which there was a choice.
	Decisions int
	// Preemptions counts switches away from a goroutine that could go on.
	Preemptions int
	// Futile says that a choice gave the turn to a goroutine which did no more than spin.
	Futile bool
	// Forked says that the subject's own code has started a goroutine.
	Forked bool
	// Started counts the goroutines.
	Started int

	// Race is the first data race, if there was one.
	Race *Race
	// Panic and Livelock end the execution.
	Panic    *Panic
	Livelock bool
	// Mistake ends it too, and says what was wrong with the test's use of nodes.
	Mistake error
	// Abandoned says that it ended before a goroutine that the root had started did.
	Abandoned bool
	// Impatient says that the execution stopped waiting for something that
	// might yet have happened, or moved the clock to end a long busy stretch.
	// A failure then means nothing until a patient execution repeats it.
	Impatient bool

	Clock
	Faults
	config Config

	goroutines  []*goroutine // by ID; the capacity holds spare ones
	free        []ID         // those that have exited, if their numbers may be used again
	current     *goroutine
	running     hook.G // what current runs on, which a coroutine changes
	live        int    // goroutines that have not exited, the root aside
	liveStarted int    // those among them that are no residents
	ready       queue
	quiet       []*goroutine // in WaitQuiet
	holds       []hold
	coroutines  []hook.G
	claims      []claim
	plan        plan
	stamp       int64
	stopped     bool
	// No decision is made or event shown while either of these is set. See [Run.Serial] for the first.
	// The second says that the only live goroutine has so far woken no other, set no timer and met no choice.
	serial, alone bool

	cluster   cluster
	fairness  fairness
	recorder  recorder
	selection selection
	races     races
	outside   outside
	ranks     map[uintptr]int
}

var theRun Run

// Available reports whether this program has the scheduler built in.
func Available() bool { return link != nil }

// Begin starts an execution. Only the goroutine that has called [Drive] may call it.
func Begin(config Config) *Run {
	collect()
	start := Epoch
	if config.Function {
		const second = int64(time.Second)
		start = max(start, (*link.Now+second-1)/second*second)
	}
	r := begin(config, link.Self(), start)
	link.Executing, link.Bubbles, link.Children = true, 0, 0
	link.Execution++
	network.Begin()
	r.watchForFaults()
	return r
}

func begin(config Config, root hook.G, start int64) *Run {
	r := &theRun
	clear(r.Stacks)
	steadyTurns := config.Function && config.SteadyClock
	config.SteadyClock = config.SteadyClock || config.Patient
	*r = Run{
		Events: r.Events[:0], Stacks: r.Stacks[:0], Taken: r.Taken[:0], config: config, plan: r.plan,
		Clock:      Clock{Start: start, Moves: r.Moves[:0], Timers: r.Timers[:0], deadlines: r.deadlines[:0]},
		goroutines: r.goroutines[:0], ready: r.ready.emptied(), quiet: r.quiet[:0], claims: r.claims[:0],
		recorder:  newRecorder(&config, r.recorder.readySets),
		selection: selection{cases: r.selection.cases[:0]},
		races:     races{paused: r.races.paused[:0], collections: Collections()},
		Faults:    Faults{Moments: r.Moments[:0]},
	}
	r.fairness.steadyTurns = steadyTurns
	r.plan.reset(config.Schedule)
	r.current = r.newGoroutine(root, 1, config.Seed)
	r.running, link.Turn = root, root
	link.Rand, link.Skip = &r.current.rand, 0
	link.Epoch++
	link.Reset(start)
	return r
}

// Go starts f, muted, in a controlled goroutine. Only the root may call it.
func (r *Run) Go(f func()) ID {
	link.Go(f)
	g := r.goroutines[r.current.lastChild]
	g.ours = true
	r.alone = r.live == 1
	return g.id
}

// Together is for real threads. Here it does nothing: goroutines that the root starts do not run before it waits.
func (r *Run) Together(int) {}

// Exact is true: the scheduler knows when a goroutine is blocked for good.
func (r *Run) Exact() bool { return true }

// Over reports whether the execution was cut short, and can only be ended.
func (r *Run) Over() bool { return r.stopped }

// Stop cuts the execution short. It does not return.
func (r *Run) Stop() {
	r.running = link.Turn
	r.stopped = true
	r.leave(r.current, crashed)
	r.hand(r.goroutines[Root])
	link.Switch()
}

// Serial turns decisions and recording off or on, for work whose interleavings
// are of no interest. That work then runs several times faster, and a select in it
// heeds a cancelled context whenever it can.
func (r *Run) Serial(on bool) {
	r.serial = on
	r.endSkip()
}

func (r *Run) hidden() bool { return r.serial || r.alone }

// Stamp returns the next number of a counter that orders calls and clock moves.
func (r *Run) Stamp() int64 {
	r.stamp++
	return r.stamp
}

// Call marks the start of a call, where the goroutine may be preempted, and gives
// it random numbers that do not depend on the calls before it.
func (r *Run) Call(n int, seed uint64) {
	link.Kind, link.Addr, link.Arg, link.Site, link.Frame, link.Pinned = Start, 0, int64(n), 0, 0, false
	g := r.current
	r.progress()
	r.step()
	if r.current != g {
		link.Switch()
	}
	if r.config.Faults != 0 {
		r.atCall(seed)
	}
	g.rand, g.calling = mix(seed), true
	g.readClock, g.readClockAgain, g.setTimer, g.stalled, g.spawned = false, false, false, false, false
}

// Returned marks the return of a call.
func (r *Run) Returned(n int) {
	r.running = link.Turn
	r.current.calling = false
	r.progress()
	r.show(&Event{Kind: Return, G: r.current.id, Arg: int64(n)})
}

// A Panic is a panic that nothing recovered, or a fatal misuse of a lock.
type Panic struct {
	Value any
	G     ID
	Stack Stack
}

func (r *Run) panicked(value any) {
	r.running = link.Turn
	r.Panic = &Panic{Value: value, G: r.current.id, Stack: r.stack(r.current)}
	r.Stop()
}

// rank numbers keys, by their hashes, in the order that maps are given them.
func (r *Run) rank(hash uintptr) int {
	if r.ranks == nil {
		r.ranks = map[uintptr]int{}
	}
	rank, ok := r.ranks[hash]
	if !ok {
		rank = len(r.ranks)
		r.ranks[hash] = rank
	}
	return rank
}

// golden is 2⁶⁴ divided by the golden ratio, which spreads what it multiplies.
const golden = 0x9e3779b97f4a7c15

// mix is the finalizer of SplitMix64.
func mix(z uint64) uint64 {
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// Mix returns a well-spread number that depends on both a and b.
func Mix(a, b uint64) uint64 { return mix(a*golden + b + 1) }

// Seed returns the seed of the execution.
func (r *Run) Seed() uint64 { return r.config.Seed }
