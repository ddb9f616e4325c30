// Package hook declares what the instrumented runtime and the scheduler share.
//
// The build wrapper also compiles this file into each package that it patches,
// with "unravel" put before every top-level name, so it imports only unsafe.
package hook

import "unsafe"

// A Kind says what a goroutine is about to do, or has just done.
type Kind uint8

// The kinds up to Swap may be skipped; see [Link.Skip].
const (
	Read    Kind = iota // a plain read
	Write               // a plain write
	Load                // an atomic load
	Store               // an atomic operation that always writes
	Swap                // an atomic operation that writes only if Changed follows
	Lock                // of a Mutex or RWMutex
	Unlock              // of a Mutex or RWMutex
	RLock               // of an RWMutex
	RUnlock             // of an RWMutex
	TryLock             // or TryRLock; Changed follows if it succeeds
	Send                // on a channel; Changed follows unless it is refused
	Recv                // from a channel; Changed follows unless it is refused or closed
	Close               // of a channel
	Len                 // of a channel
	Select              // followed by a Case for each channel, then by Choose
	Cond                // Wait, Signal or Broadcast
	Pool                // Get or Put of a sync.Pool
	IO                  // an operation on a socket, or on a file if Arg is OnFile
	Yield               // runtime.Gosched
	Clock               // a reading of the clock
	Timer               // a timer is set to go off at Arg, or stopped if Arg is 0

	// The kinds from here on add to the step before them, and never switch.

	Changed  // the step wrote
	Acquired // the Lock or RLock returned
	Done     // the channel at Addr is that of a context
	Publish  // what the goroutine has done happens before a later Observe of Addr
	Observe  // see Publish
	Freedom  // the runtime may act in either of two ways; the scheduler is to set Arg to 0 or 1
	Case     // the select waits on the channel at Addr; Arg has the bits CaseReady and CaseSends
	Choose   // the scheduler is to set Arg to the index of the Case to take, or -1
)

// The bits of the Arg of a Case.
const (
	CaseReady = 1
	CaseSends = 2
)

// OnFile is the Arg of an IO that is on a file.
const OnFile = 1

// A G is a goroutine of the runtime.
type G uintptr

// A State is the part of a goroutine that belongs to the scheduler. It has no
// pointers, since the runtime changes it where write barriers are not allowed.
type State struct {
	// ID and Name are the scheduler's. Name is 0 until it has seen the goroutine.
	ID   int32
	Name uint32
	// Muted counts the calls of [Link.Mute], and Armed is set by [Link.Arm].
	Muted int32
	Armed bool
	// Lasting says that the goroutine belongs to the process and to no execution:
	// it was started between executions, or by a timer that lasts.
	Lasting bool
	// Execution is the last that it took part in.
	Execution uint32
	Lineage   Lineage
}

// A Lineage is what a goroutine inherits from the one that started it, or that
// set the timer which did.
type Lineage struct {
	// Bubble numbers the call of synctest.Test that it runs in, or is 0.
	Bubble int32
	// Node stands for the node that it runs on, from one start until the next crash, or is 0. No
	// two such lives in a process have the same number.
	Node uint32
	// ClockOffset is added to the wall time that it reads.
	ClockOffset int64
}

// A Link joins the runtime to the scheduler. Only the goroutine whose turn it
// is may use it.
type Link struct {
	// The step in hand. Site tells apart the places that steps are taken from,
	// and Frame is the frame pointer from which it was worked out.
	Kind  Kind
	Addr  uintptr
	Arg   int64 // the size of a plain access or of a lock, or as Kind says
	Site  uintptr
	Frame uintptr
	// Pinned says that the goroutine cannot give up the turn at this step.
	Pinned bool

	// Turn is the only controlled goroutine that may run. The scheduler
	// passes the turn on by setting it in Step or Blocked.
	Turn G
	// Skip counts down steps that the scheduler does not want to see: those of the
	// kinds up to SkipUpTo. SkippedWrite is set when one is a plain write.
	Skip         int32
	SkipUpTo     Kind
	SkippedWrite bool
	// WasMuted is set when a controlled goroutine is muted or unmuted, for the scheduler to clear.
	WasMuted bool
	// Rand is the random state of the goroutine whose turn it is.
	Rand *uint64
	// Now is the virtual clock, in nanoseconds since 1970.
	Now *int64
	// Executing says that an execution is under way. At other times chance is real,
	// and a panic ends the process.
	Executing bool
	// Execution numbers it.
	Execution uint32
	// Epoch changes with each execution and each runtime.GC. A sync.Pool forgets
	// what it was given in another.
	Epoch uint64
	// TimerName is given to the timer that is being set, and Firing is the name of
	// the one that is going off, during a call of Ready.
	TimerName, Firing uint32
	// Bubbles counts the calls of synctest.Test that are under way, and Children
	// the processes that have been started and not waited for.
	Bubbles, Children int32

	// The scheduler's side. The first four run on the system stack, where
	// they must neither block nor panic.

	Step      func()
	Ready     func(g G, state *State) // g became runnable
	Blocked   func(reason string)     // the reason is "" for an exit
	Coroutine func(g G, alive bool)   // a coroutine of iter.Pull was made, or has ended
	Panic     func(value any)         // nothing recovered value; does not return
	Rank      func(hash uintptr) int  // numbers the keys of maps that hold an address
	Quiet     func()                  // returns when no other goroutine can run
	Hostname  func() string           // of the caller's node

	// These are set by package reflect. See sim.Prepare for the type of the
	// first. The second is the dynamic type of a reflect.Type.
	Prepare  any
	TypeType unsafe.Pointer

	// The runtime's side.

	Self      func() G
	State     func(g G) *State
	Point     func(kind Kind, addr uintptr, arg int64) // takes a step, unless the caller is muted
	Go        func(f func())                           // starts a controlled goroutine
	Switch    func()                                   // runs Turn, holding the caller until its next turn
	Mute      func(delta int32)                        // steps are taken only while the sum is zero
	Arm       func()                                   // unmutes for the length of the next reflect call
	Control   func(on bool) (was bool)                 // says whether the caller, and those it starts, are controlled
	Fire      func()                                   // runs the timers that are due
	Next      func() int64                             // when the next timer is due, or 0
	Reset     func(now int64)                          // sets the clock; lasting timers move with it, the rest go
	Poll      func()                                   // lets goroutines run whose real I/O is ready
	Strays    func()                                   // hands to Ready those that were woken out of turn
	Stray     func(g G)                                // adds g, which is runnable, to those
	Dispose   func(g G)                                // ends g where it stands, without its deferred calls
	Collect   func()                                   // collects garbage, and ends goroutines that nothing can wake
	FindLeaks func()                                   // collects garbage, and marks those goroutines
	Leaked    func(g G) bool                           // reports whether g has that mark
	Cycles    *uint32                                  // counts the collections that have ended
	Callers   func(g G, pcs []uintptr) int
	Origin    func(g G) uintptr                             // the go statement that started g
	Locate    func(pc uintptr) (name string, entry uintptr) // the function that a return address is in
	Heap      func() uint64                                 // bytes in use
	Waiting   func() string                                 // what the goroutine that has the turn waits for

	// StopTimers stops those that a [Lineage.Node] has set.
	StopTimers func(node uint32)
	// Files has the Lineage.Node that opened each descriptor, on Linux. All from FilesEnd on are 0.
	Files    *[1 << 16]uint32
	FilesEnd int
}

// Outside is the reason with which a goroutine blocks while it waits for real I/O
// or for another process. It comes back through [Link.Strays].
const Outside = "real I/O"
