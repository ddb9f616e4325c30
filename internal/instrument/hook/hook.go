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
	IO                  // an operation on a file or a socket
	Yield               // runtime.Gosched
	Clock               // a reading of the clock
	Timer               // a timer is set to go off at Arg, or stopped if Arg is 0

	// The kinds from here on add to the step before them, and never switch.

	Changed  // the step wrote
	Acquired // the Lock or RLock returned
	Done     // the channel at Addr is that of a context
	Case     // the select waits on the channel at Addr; Arg is 1 if that is ready
	Choose   // the scheduler is to set Arg to the index of the Case to take, or -1
)

// A G is a goroutine of the runtime.
type G uintptr

// A Link joins the runtime to the scheduler. Only the goroutine whose turn it
// is may use it.
type Link struct {
	// The step in hand. Site tells apart the places that steps are taken from.
	Kind Kind
	Addr uintptr
	Arg  int64 // the size of a plain access or of a lock, or as Kind says
	Site uintptr

	// Turn is the only controlled goroutine that may run. The scheduler
	// passes the turn on by setting it in Step or Blocked.
	Turn G
	// Skip counts down steps that the scheduler does not want to see.
	Skip int32
	// Rand is the random state of the goroutine whose turn it is.
	Rand *uint64
	// Now is the virtual clock, in nanoseconds since 1970.
	Now *int64
	// Epoch numbers the execution. A sync.Pool forgets earlier ones.
	Epoch uint64
	// Outsider is set to the entry point of a goroutine that is not
	// controlled, when it wakes one that is or is woken by one.
	Outsider uintptr

	// The scheduler's side. The first three run on the system stack, where
	// they must neither block nor panic.

	Step    func()
	Ready   func(g G, id int32) int32 // g became runnable; returns its new id
	Blocked func(reason string)       // the reason is "" for an exit
	Panic   func(value any)           // nothing recovered value; does not return
	Rank    func(key unsafe.Pointer) int

	// These are set by package reflect. See sim.Prepare for the type of the
	// first. The second is the dynamic type of a reflect.Type.
	Prepare  any
	TypeType unsafe.Pointer

	// The runtime's side.

	Self    func() G
	Point   func(kind Kind, addr uintptr, arg int64) // takes a step, unless the caller is muted
	Go      func(f func())                           // starts a controlled goroutine
	Switch  func()                                   // runs Turn, holding the caller until its next turn
	Mute    func(delta int32)                        // steps are taken only while the sum is zero
	Arm     func()                                   // unmutes for the length of the next reflect call
	Fire    func()                                   // runs the timers that are due
	Next    func() int64                             // when the next timer is due, or 0
	Reset   func()                                   // drops all timers
	Strays  func()                                   // hands to Ready those woken by outsiders
	Dispose func(g G)                                // ends g where it stands, without its deferred calls
	Collect func()                                   // collects garbage, and disposes of goroutines that nothing can wake
	Callers func(g G, pcs []uintptr) int
	Origin  func(g G) uintptr // the go statement that started g
	Heap    func() uint64     // bytes in use
	Waiting func() string     // what the goroutine that has the turn waits for
}
