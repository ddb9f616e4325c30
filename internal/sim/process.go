package sim

// This file runs a worker between its executions.

import (
	"math"
	"runtime"
	"time"
	_ "unsafe" // for linkname

	"github.com/unravel-go/unravel/internal/instrument/hook"
)

// start is what the runtime of a worker calls before any package's init, this one's included.
//
//go:linkname start runtime.unravelStart
var start = runProcess

// processRoot is the root between executions.
var processRoot hook.G

// runProcess lets the program run as it would without the scheduler, but for the order of its
// goroutines. Each wait takes real time, since it may be for a server that TestMain starts.
func runProcess(l *hook.Link) {
	link, hook.Runtime = l, l
	r := &theRun
	link.Step, link.Ready, link.Blocked, link.Coroutine = r.step, r.wake, r.block, r.coroutine
	link.Panic, link.Rank, link.Quiet = r.panicked, r.rank, r.waitQuietMuted
	link.Hostname = r.hostname
	// The next midnight is the same in each worker, and certificates made until now are valid then.
	const day = int64(24 * time.Hour)
	Epoch = (time.Now().UnixNano()/day + 1) * day
	processRoot = link.Self()
	postponeCollection() // most workers are short-lived, and need none
	beginBetween(Epoch)
	for {
		r.progress()
		r.Settle()
		next := r.nextInstant(false)
		wait := time.Hour
		if next != 0 {
			wait = time.Duration(next - r.Now())
		}
		if r.busy() {
			wait = min(wait, time.Millisecond)
		}
		if link.Bubbles == 0 || next == 0 { // the time of synctest is never real
			wait = r.awaitStray(wait)
		}
		r.move(r.Now()+int64(wait), false)
	}
}

// waitQuietMuted is for the subject's own goroutines, on which the scheduler's work would take steps.
func (r *Run) waitQuietMuted() {
	Mute()
	defer Unmute()
	r.WaitQuiet()
}

func beginBetween(now int64) *Run {
	const busySteps = 1 << 20
	config := Config{SteadyClock: true, MaxSteps: busySteps * busyShares, OrdinarySteps: math.MaxInt, Record: -1}
	r := begin(config, processRoot, now)
	r.serial = true
	return r
}

// Drive makes the caller the root while it runs f, which may call [Begin]. The other goroutines
// of the process first come to rest, and then run only within executions.
func Drive(f func()) {
	r := &theRun
	r.WaitQuiet()
	self := link.Self()
	for _, g := range r.goroutines[1:] {
		if g != r.current && g.state != blocked && g.state != exited {
			link.Stray(g.handle)
		}
	}
	link.Control(false)
	learnMainPackages()
	bubbles := link.Bubbles
	// Executions start on a whole second, however long the process took to get here.
	Epoch = max(Epoch, (*link.Now/1e9+1)*1e9)
	begin(Config{}, self, Epoch)
	defer func() {
		link.Executing, link.Bubbles, link.Firing = false, bubbles, 0
		beginBetween(*link.Now).wake(self, link.State(self))
		link.Control(true)
		link.Switch()
	}()
	f()
}

// Controlled reports whether the caller runs under the scheduler, and so on its clock.
func Controlled() bool {
	return link != nil && link.Turn == link.Self() && theRun.current.id != Root
}

// Uncontrolled starts f in a goroutine that runs beside the scheduler, on the real clock.
func Uncontrolled(f func()) {
	if Controlled() {
		defer link.Control(link.Control(false))
	}
	go f()
}

// outside is what an execution knows of the world outside its process.
type outside struct {
	// waiting counts the goroutines that wait for it.
	waiting int
	// waited is the real time that has gone on that, with no other process at work.
	waited time.Duration
	// fileUsed says that a file has been used while they wait. It may be the other end of a pipe.
	fileUsed bool
	// waitedForPipes is the real time that [Run.awaitPipes] has spent in vain.
	waitedForPipes time.Duration
}

// The most real time that an execution gives to another process, and a patient one to other real I/O.
const (
	childWait = time.Minute
	ioWait    = 2 * time.Second
)

// awaitPipes gives the kernel's news of a pipe the time to arrive, which it does on another thread.
// Otherwise chance would decide whether its reader goes on before a hold ends or the clock moves.
func (r *Run) awaitPipes() {
	const each, inAll = 20 * time.Millisecond, 200 * time.Millisecond
	o := &r.outside
	o.fileUsed = false
	before := len(r.ready.ids)
	if o.waiting > 0 && o.waitedForPipes < inAll {
		if waited := r.awaitStray(each); len(r.ready.ids) == before {
			o.waitedForPipes += waited
		}
	}
}

// awaitOutside gives goroutines that wait for the world outside their chance, before the clock
// moves to next or, if that is 0, the execution gives up. It reports whether one came back.
func (r *Run) awaitOutside(next int64) bool {
	if r.outside.waiting == 0 {
		return false
	}
	var wait time.Duration
	switch {
	case link.Children > 0:
		wait = childWait - r.outside.waited
	case r.config.Patient && next == 0: // it is the last chance
		wait = ioWait
	case r.config.Patient:
		wait = ioWait - r.outside.waited
	default:
		r.Impatient = true
	}
	if next != 0 {
		wait = min(wait, time.Duration(next-r.Now()))
	}
	before := len(r.ready.ids)
	if waited := r.awaitStray(max(wait, 0)); len(r.ready.ids) == before {
		r.outside.waited += waited
		return false
	}
	return true
}

// awaitStray waits in real time, for at most limit, until a stray has been admitted.
// It returns how long that took.
func (r *Run) awaitStray(limit time.Duration) (waited time.Duration) {
	before := len(r.ready.ids)
	link.Poll()
	link.Strays()
	for pause := 50 * time.Microsecond; waited < limit && len(r.ready.ids) == before; {
		began := time.Now()
		time.Sleep(min(pause, limit-waited))
		runtime.Gosched()
		link.Strays()
		waited, pause = waited+time.Since(began), min(2*pause, 2*time.Millisecond)
	}
	return min(waited, limit)
}

// A Pulse is a glimpse of the scheduler from outside.
type Pulse struct {
	epoch uint64
	steps int
	skip  int32
	// Inside says that a goroutine of an execution has the turn.
	Inside bool
	// Waiting is what it waits for, if it is not running.
	Waiting string
}

// TakePulse may be called from any goroutine. If two pulses are equal, no step
// was taken between them.
func TakePulse() Pulse {
	r := &theRun
	if !link.Executing || r.current.id == Root {
		return Pulse{epoch: link.Epoch}
	}
	return Pulse{epoch: link.Epoch, steps: r.Steps, skip: link.Skip, Inside: true, Waiting: link.Waiting()}
}

// Stuck returns the stack of the goroutine that has the turn. The caller is
// another, so that one is not running.
func Stuck() Stack { return stackOf(link.Turn) }
