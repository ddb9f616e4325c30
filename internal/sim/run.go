package sim

import (
	"time"
	"unsafe"

	"github.com/unravel-go/unravel/internal/instrument/hook"
	"github.com/unravel-go/unravel/internal/sim/network"
)

// A Config says how to run one execution.
type Config struct {
	// Seed decides all chance: random numbers, hash seeds, the order of maps
	// and of timers that tie, and the case that a select takes by default.
	Seed     uint64
	Schedule Schedule
	// Strategy decides once the schedule is used up. Nil means the default.
	Strategy Strategy
	// Stall is the most time that may pass while a goroutine is runnable.
	Stall time.Duration
	// LongTurns lets a goroutine run far longer before others do, as when
	// they get no CPU.
	LongTurns bool
	// Patient waits far longer before it decides that nothing more will
	// happen. See [Run.Impatient].
	Patient bool
	// MaxSteps is how many steps without progress a patient execution takes
	// to be a livelock.
	MaxSteps int
	// Shuffle, if not zero, seeds the choice of who follows a goroutine that blocks in
	// serial work.
	Shuffle uint64
	// Trace keeps a stack for each event.
	Trace bool
}

// A Run is an execution. There is one at a time, and what it holds is valid until
// the next [Begin].
type Run struct {
	// Events is what happened while there was a choice of what to run, and
	// Stacks is where, if the execution was traced.
	Events []Event
	Stacks []Stack
	// Truncated says that Events or Ready leave something out.
	Truncated bool
	// Taken is the schedule that repeats this execution.
	Taken Schedule
	// Steps counts all steps, also those that are not in Events.
	Steps int
	// Watched counts the steps that the scheduler looked at, which are dearer.
	Watched int
	// Preemptions counts switches away from a goroutine that could go on.
	Preemptions int

	// Race is the first data race, if there was one.
	Race *Race
	// Panic and Livelock end the execution.
	Panic    *Panic
	Livelock bool
	// Impatient says that the execution stopped waiting for something that
	// might yet have happened, or moved the clock to end a long busy stretch.
	// A failure then means nothing until a patient execution repeats it.
	Impatient bool
	// Outsider is the entry point of a goroutine that took part but is not
	// controlled, 1 if it is not known which, or 0 if there was none.
	Outsider uintptr

	clock
	config Config

	goroutines []*goroutine // by ID; the capacity holds spare ones
	current    *goroutine
	running    hook.G // what current runs on, which a coroutine changes
	live       int    // goroutines that have not exited, the root aside
	ready      []ID   // runnable goroutines, next first
	paused     []*goroutine
	claims     []claim
	plan       Schedule // the switches still to come
	stamp      int64
	stopped    bool

	readySets    []ID
	lastSet      int32
	readyChanged bool

	// No decision is made or event recorded while any of these is set.
	serial, alone, overflowed bool

	fairness
	selection
	// contexts has the channels of contexts that serial work has seen.
	contexts []uintptr
	ranks    map[unsafe.Pointer]int
}

var theRun Run

// Available reports whether this program has the scheduler built in.
func Available() bool { return link != nil }

// Begin starts an execution, with the caller as its root.
func Begin(config Config) *Run {
	r := &theRun
	if link.Step == nil {
		link.Step, link.Ready, link.Blocked = r.step, r.wake, r.block
		link.Panic, link.Rank = r.panicked, r.rank
	}
	collect()
	clear(r.Stacks)
	*r = Run{
		Events: r.Events[:0], Stacks: r.Stacks[:0], Taken: r.Taken[:0],
		clock:  clock{Moves: r.Moves[:0], Timers: r.Timers[:0], deadlines: r.deadlines[:0]},
		config: config, plan: config.Schedule,
		goroutines: r.goroutines[:0], ready: r.ready[:0], paused: r.paused[:0], claims: r.claims[:0],
		readySets: append(r.readySets[:0], 0),
		selection: selection{cases: r.cases[:0]},
	}
	r.current = r.newGoroutine(link.Self(), config.Seed)
	r.running, link.Turn = r.current.handle, r.current.handle
	link.Rand, link.Skip, link.Outsider = &r.current.rand, 0, 0
	link.Epoch++
	*link.Now = Epoch
	link.Reset()
	network.Begin()
	return r
}

// Go starts f, muted, in a controlled goroutine. Only the root may call it.
func (r *Run) Go(f func()) ID {
	link.Go(f)
	g := r.goroutines[len(r.goroutines)-1]
	g.ours = true
	r.alone = r.live == 1
	return g.id
}

// Over reports whether the execution was cut short, and can only be ended.
func (r *Run) Over() bool { return r.stopped }

// Stop cuts the execution short. It does not return.
func (r *Run) Stop() {
	r.running = link.Turn
	r.stopped = true
	r.leave(r.current, held)
	r.hand(r.goroutines[Root])
	link.Switch()
}

// Fitted reports whether every switch of the schedule was made, and if not
// returns the first that was not.
func (r *Run) Fitted() (Switch, bool) {
	if len(r.plan) > 0 {
		return r.plan[0], false
	}
	return Switch{}, true
}

// Serial turns decisions and recording off or on, for work whose interleavings
// are of no interest. That work then runs several times faster, and a select in it
// heeds a cancelled context whenever it can.
func (r *Run) Serial(on bool) {
	r.serial = on
	r.endSkip()
}

func (r *Run) hidden() bool { return r.serial || r.alone || r.overflowed }

// Stamp returns the next number of a counter that orders calls and clock moves.
func (r *Run) Stamp() int64 {
	r.stamp++
	return r.stamp
}

// Call marks the start of a call, where the goroutine may be preempted, and gives
// it random numbers that do not depend on the calls before it.
func (r *Run) Call(n int, seed uint64) {
	link.Kind, link.Addr, link.Arg, link.Site = Start, 0, int64(n), 0
	g := r.current
	r.progress()
	if r.step(); r.current != g {
		link.Switch()
	}
	g.rand, g.calling, g.readClock, g.spawned = mix(seed), true, false, false
	g.stalled = false
}

// Returned marks the return of a call.
func (r *Run) Returned(n int) {
	r.running = link.Turn
	r.current.calling = false
	r.progress()
	if !r.hidden() {
		r.record(&Event{Kind: Return, G: r.current.id, Arg: int64(n)})
	}
}

// WaitQuiet holds the calling goroutine until no other can run.
func (r *Run) WaitQuiet() {
	if len(r.ready) > 0 || r.hurried && r.live > 1 {
		r.running = link.Turn
		r.leave(r.current, quiet)
		r.choose()
		link.Switch()
	}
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

func (r *Run) rank(key unsafe.Pointer) int {
	if r.ranks == nil {
		r.ranks = map[unsafe.Pointer]int{}
	}
	rank, ok := r.ranks[key]
	if !ok {
		rank = len(r.ranks)
		r.ranks[key] = rank
	}
	return rank
}

// mix is the finalizer of SplitMix64.
func mix(z uint64) uint64 {
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// Mix returns a well-spread number that depends on both a and b.
func Mix(a, b uint64) uint64 { return mix(a*0x9e3779b97f4a7c15 + b + 1) }
