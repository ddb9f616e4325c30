package search

// This file follows the happens-before order of an execution while it runs, in memory that does
// not grow with its length. It only steers the search, so it may err: too much order hides a
// suspect from one execution, and too little costs an execution to clear one.

import (
	"github.com/unravel-go/unravel/internal/instrument/hook"
	"github.com/unravel-go/unravel/internal/sim"
)

// A vector has, for each slot, the latest epoch of it that is known to have happened before.
type vector []uint32

func (v *vector) join(other vector) {
	if len(other) > len(*v) {
		*v = append(*v, make(vector, len(other)-len(*v))...)
	}
	mine := (*v)[:len(other)]
	for i, epoch := range other {
		mine[i] = max(mine[i], epoch)
	}
}

// A moment is a stretch of one goroutine between two of its releases. Epoch 0 is no moment.
type moment struct {
	epoch uint32
	slot  uint8
}

// maxSlots is the most entries in a vector. Further goroutines share theirs.
const maxSlots = 256

// A thread is a goroutine, as the order knows it.
type thread struct {
	now   moment
	knows vector
	// serial tells it from the other threads of the execution, also from those that have had its ID.
	serial uint32
}

// follows reports whether a moment happens before what the thread does next.
func (t *thread) follows(m moment) bool {
	return m.epoch == 0 || int(m.slot) < len(t.knows) && t.knows[m.slot] >= m.epoch
}

// objectBits sizes the table of what goroutines synchronize on. Addresses that hash alike share an entry.
const objectBits = 14

// An order is the happens-before order of the execution in hand.
type order struct {
	threads []thread // by ID
	epochs  []uint32 // the latest of each slot
	// vacant has the last moments of the goroutines that have exited.
	vacant   []moment
	nextSlot int
	serials  uint32 // counts the threads that have started
	objects  []object
	// generation tells this execution's objects from those that earlier ones left.
	generation uint32
	salt       uint64
}

type object struct {
	generation uint32
	// knownTo is the serial of a thread that knows all that is released, or 0. Mostly one goroutine uses
	// an object many times in a row, and then need not join their vectors.
	knownTo  uint32
	released vector
}

func (o *object) isKnownTo(t *thread) bool {
	return len(o.released) == 0 || o.knownTo == t.serial && t.serial != 0
}

func (o *order) reset(seed uint64) {
	if o.objects == nil {
		o.objects = make([]object, 1<<objectBits)
	}
	o.generation++
	o.serials = 0
	o.threads, o.epochs, o.vacant, o.nextSlot, o.salt = o.threads[:0], o.epochs[:0], o.vacant[:0], 0, seed
}

// thread returns a goroutine's. One that ran alone until now has shown no start.
func (o *order) thread(id sim.ID) *thread {
	for len(o.threads) <= int(id) {
		o.threads = append(o.threads, thread{})
	}
	t := &o.threads[id]
	if t.now.epoch == 0 {
		o.start(t)
	}
	return t
}

// start gives a slot to a thread that knows what its parent did.
func (o *order) start(t *thread) {
	const looks = 8
	slot := -1
	for i := len(o.vacant) - 1; i >= max(len(o.vacant)-looks, 0) && slot < 0; i-- {
		// A slot whose last owner is in the past is as good as a new one. That owner's very last
		// moment has only its exit.
		if last := o.vacant[i]; t.follows(moment{last.epoch - 1, last.slot}) && last.epoch > 1 {
			slot = int(last.slot)
			o.vacant = append(o.vacant[:i], o.vacant[i+1:]...)
		}
	}
	switch {
	case slot >= 0:
	case len(o.epochs) < maxSlots:
		slot, o.epochs = len(o.epochs), append(o.epochs, 0)
	case len(o.vacant) > 0:
		slot, o.vacant = int(o.vacant[0].slot), o.vacant[1:]
	default:
		slot, o.nextSlot = o.nextSlot, (o.nextSlot+1)%maxSlots
	}
	o.serials++
	t.now.slot, t.serial = uint8(slot), o.serials
	if slot >= len(t.knows) {
		t.knows = append(t.knows, make(vector, slot+1-len(t.knows))...)
	}
	o.tick(t)
}

func (o *order) tick(t *thread) {
	o.epochs[t.now.slot]++
	t.now.epoch = o.epochs[t.now.slot]
	t.knows[t.now.slot] = t.now.epoch
}

func (o *order) object(addr uintptr) *object {
	entry := &o.objects[(uint64(addr)^o.salt)*0x9e3779b97f4a7c15>>(64-objectBits)]
	if entry.generation != o.generation {
		*entry = object{generation: o.generation, released: entry.released[:0]}
	}
	return entry
}

func (o *order) acquire(t *thread, addr uintptr) {
	if entry := o.object(addr); !entry.isKnownTo(t) {
		t.knows.join(entry.released)
		entry.knownTo = t.serial
	}
}

func (o *order) release(t *thread, addr uintptr) {
	if entry := o.object(addr); entry.isKnownTo(t) {
		entry.released = append(entry.released[:0], t.knows...)
		entry.knownTo = t.serial
	} else {
		entry.released.join(t.knows)
		entry.knownTo = 0
	}
	o.tick(t)
}

// A lock and a channel each have two objects, so that readers are not ordered among themselves,
// nor senders, nor receivers. This is the offset of the second, for readers and for receivers.
const second = 1

// follow adds an event of t that is not a plain access.
func (o *order) follow(r *sim.Run, t *thread, e *sim.Event) {
	switch e.Kind {
	case hook.Load, hook.Swap, hook.RLock, hook.TryLock, hook.Observe:
		o.acquire(t, e.Addr)
	case hook.Lock, hook.Acquired:
		o.acquire(t, e.Addr)
		o.acquire(t, e.Addr+second)
	case hook.Unlock, hook.Close, hook.Publish:
		o.release(t, e.Addr)
	case hook.RUnlock:
		o.release(t, e.Addr+second)
	case hook.Store, hook.IO:
		o.acquire(t, e.Addr)
		o.release(t, e.Addr)
	case hook.Send, hook.Recv:
		o.useChannel(t, e.Addr, e.Kind == hook.Send, true)
	case hook.Case:
		o.useChannel(t, e.Addr, e.Arg&hook.CaseSends != 0, e.Arg&hook.CaseReady != 0)
	case hook.Timer:
		if e.Arg != 0 {
			o.release(t, uintptr(r.TimerName(e)))
		}
	case sim.Rested:
		o.learnAll(t)
	case sim.Wake:
		o.wake(e)
	case sim.Block:
		if r.Exited(e.G) {
			if len(o.vacant) < 4*maxSlots {
				o.vacant = append(o.vacant, t.now)
			}
			t.now = moment{}
		}
	}
}

// changed adds that the step of t wrote. Only for a compare-and-swap is that news.
func (o *order) changed(t *thread, step hook.Kind, addr uintptr) {
	switch step {
	case hook.Swap:
		o.release(t, addr)
	case hook.TryLock:
		o.acquire(t, addr+second)
	}
}

func (o *order) useChannel(t *thread, addr uintptr, sends, ready bool) {
	mine, theirs := addr+second, addr
	if sends {
		mine, theirs = theirs, mine
	}
	if ready {
		o.acquire(t, theirs)
	}
	o.release(t, mine)
}

func (o *order) learnAll(t *thread) {
	t.knows.join(o.epochs)
	for i := range o.threads {
		if other := &o.threads[i]; other.now.epoch != 0 {
			o.tick(other)
		}
	}
}

func (o *order) wake(e *sim.Event) {
	id := sim.ID(e.Arg)
	for len(o.threads) <= int(id) {
		o.threads = append(o.threads, thread{})
	}
	waker, woken := &o.threads[e.G], &o.threads[id]
	if e.Wrote {
		*woken = thread{knows: woken.knows[:0]}
	}
	switch {
	case e.Addr != 0:
		o.acquire(woken, e.Addr)
	case e.G == sim.Root: // it starts goroutines when all is quiet
		o.learnAll(woken)
	default:
		woken.knows.join(waker.knows)
		o.tick(waker)
	}
	if woken.now.epoch == 0 {
		o.start(woken)
	}
}
