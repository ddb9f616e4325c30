package sim

// This file keeps what a report needs beyond the events, which leave out what a goroutine does
// alone and the middle of a long execution. None of it runs unless the execution is traced.

import (
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/instrument/hook"
)

// A Use is a step that a goroutine took.
type Use struct {
	G     ID
	Kind  hook.Kind
	Stack Stack
	// Position is as [Run.Position] gave it.
	Position int

	site uintptr
}

// A Wait is a lock, a channel or a sync.Cond on which a goroutine is blocked.
type Wait struct {
	Addr uintptr
	// Kind is Lock, RLock, Send, Recv or Cond.
	Kind hook.Kind
	// Case is its index in a select, as in [Took].
	Case int
	// Uses has how each holder of a lock took it. Of anything else it has the last use from
	// each of a few places, the latest first.
	Uses []Use
	// Timer says that it is the channel of a timer, and Unknown that its uses were not kept.
	Timer, Unknown bool
	// Since is the position of the step that began the wait.
	Since int
}

// A Trail is what a traced execution remembers beside its events.
type Trail struct {
	// Starts has the go statement of each goroutine, or the call that set the timer which started it.
	Starts map[ID]Use
	// Failure is where an assertion first failed, if [NoteFailure] was told.
	Failure *Use

	latest map[ID]*latestWait
	uses   map[uintptr][]Use
	// locks has the last two times that a goroutine went for a lock, the latest first.
	locks map[lockUser][2]Use
	// due has when the timer of a channel was set to go off, and setters who set each timer.
	due     map[uintptr]int64
	setters map[Name]Use
}

type lockUser struct {
	lock uintptr
	g    ID
}

// A latestWait is the last step of a goroutine that could have blocked it.
type latestWait struct {
	step  Use
	waits []Wait
	// took is the outcome of a select, as far as it is known, if pending is set.
	took    Event
	pending bool
}

// maxRemembered bounds each map of a trail, and maxUses the uses of one channel.
const (
	maxRemembered = 1 << 17
	maxUses       = 8
)

func remember[K comparable, V any](m map[K]V, key K, value V) {
	if _, known := m[key]; known || len(m) < maxRemembered {
		m[key] = value
	}
}

// Trail returns the trail of a traced execution. The next execution has another.
func (r *Run) Trail() *Trail {
	if r.recorder.trail == nil {
		r.recorder.trail = &Trail{
			Starts: map[ID]Use{}, latest: map[ID]*latestWait{}, uses: map[uintptr][]Use{},
			locks: map[lockUser][2]Use{}, due: map[uintptr]int64{}, setters: map[Name]Use{},
		}
	}
	return r.recorder.trail
}

// NoteFailure says that an assertion fails in the calling goroutine, which must be muted. It does
// nothing outside a traced execution.
func NoteFailure() {
	r := &theRun
	if link == nil || !link.Executing || !r.config.Trace || r.Trail().Failure != nil {
		return
	}
	r.running = link.Turn
	r.Trail().Failure = &Use{G: r.current.id, Stack: r.stack(r.current), Position: r.Position()}
}

// addToTrail takes in an event before it is recorded, also one that is hidden.
func (r *Run) addToTrail(e *Event) {
	t := r.Trail()
	latest := t.latest[e.G]
	if latest != nil && latest.pending && e.Kind != hook.Case && e.Kind != hook.Choose {
		r.recordOutcome(latest)
	}
	switch e.Kind {
	case hook.Lock, hook.RLock, hook.TryLock:
		user := lockUser{e.Addr, e.G}
		remember(t.locks, user, [2]Use{r.mayBlock(e).step, t.locks[user][0]})
	case hook.Send, hook.Recv, hook.Cond, hook.Close:
		t.addUse(e.Addr, r.mayBlock(e).step)
	case hook.Select:
		latest = r.mayBlock(e)
		latest.waits, latest.took, latest.pending = latest.waits[:0], Event{Kind: Took, G: e.G, Arg: -1}, true
	case hook.Case:
		t.addCase(latest, e, int(r.selection.listed)-1)
	case hook.Choose:
		if latest != nil && latest.pending {
			latest.take(func(w Wait) bool { return w.Case == int(e.Arg) })
			latest.took.Decided, latest.took.Chosen = true, e.Chosen
		}
	case hook.Timer:
		remember(t.due, e.Addr, e.Arg)
		remember(t.setters, r.TimerName(e), r.useOf(e))
	case Wake:
		r.addWake(e)
	}
}

func (r *Run) useOf(e *Event) Use {
	return Use{G: e.G, Kind: e.Kind, Stack: r.stackOfEvent(e), Position: r.Position(), site: e.Site}
}

func (r *Run) mayBlock(e *Event) *latestWait {
	t := r.Trail()
	latest := t.latest[e.G]
	if latest == nil {
		latest = new(latestWait)
		t.latest[e.G] = latest
	}
	latest.step, latest.waits = r.useOf(e), append(latest.waits[:0], Wait{Addr: e.Addr, Kind: e.Kind})
	return latest
}

func (t *Trail) addUse(addr uintptr, use Use) {
	uses := slices.DeleteFunc(t.uses[addr], func(u Use) bool { return u.site == use.site && u.Kind == use.Kind })
	remember(t.uses, addr, slices.Insert(uses[:min(len(uses), maxUses-1)], 0, use))
}

func (t *Trail) addCase(latest *latestWait, e *Event, index int) {
	use := latest.step
	use.Kind = hook.Recv
	if e.Arg&hook.CaseSends != 0 {
		use.Kind = hook.Send
	}
	t.addUse(e.Addr, use)
	latest.waits = append(latest.waits, Wait{Addr: e.Addr, Kind: use.Kind, Case: index})
	if e.Arg&hook.CaseReady != 0 {
		latest.take(func(w Wait) bool { return w.Case == index })
	}
}

// take makes the first case that matches the outcome of a select, and reports whether there is one.
func (l *latestWait) take(matches func(Wait) bool) bool {
	at := slices.IndexFunc(l.waits, matches)
	if at >= 0 {
		w := l.waits[at]
		l.took.Addr, l.took.Arg, l.took.Wrote = w.Addr, int64(w.Case), w.Kind == hook.Send
	}
	return at >= 0
}

// recordOutcome records the case that a select took, as its goroutine goes on.
func (r *Run) recordOutcome(latest *latestWait) {
	latest.pending = false
	if r.goroutines[latest.took.G].state == blocked && latest.took.Arg < 0 || r.hidden() {
		return
	}
	r.record(&latest.took)
	r.Stacks[len(r.Stacks)-1] = latest.step.Stack
}

func (r *Run) addWake(e *Event) {
	t, woken := r.Trail(), r.goroutines[e.Arg]
	switch {
	case e.Wrote && woken.resident:
	case e.Wrote && e.Addr != 0:
		remember(t.Starts, woken.id, t.setters[Name(e.Addr)])
	case e.Wrote:
		remember(t.Starts, woken.id, r.useOf(e))
	case woken.next.Kind == hook.Select && t.latest[woken.id] != nil:
		latest := t.latest[woken.id]
		latest.pending = latest.take(r.wakingCase(e, latest.waits))
	}
}

// wakingCase returns the test for the case by which a select has been woken.
func (r *Run) wakingCase(wake *Event, cases []Wait) func(Wait) bool {
	t := r.Trail()
	var channel uintptr
	switch waker := t.latest[wake.G]; {
	case wake.Addr != 0: // A ticker's time is its first, so the latest that is due is the best guess.
		for _, c := range cases {
			if due := t.due[c.Addr]; due != 0 && due <= r.Now() && (channel == 0 || due > t.due[channel]) {
				channel = c.Addr
			}
		}
	case waker != nil && waker.step.Kind == hook.Select:
		channel = waker.took.Addr
	case waker != nil:
		channel = waker.waits[0].Addr
	}
	return func(w Wait) bool { return w.Addr == channel }
}

// waitsOf returns what a goroutine is blocked on, as far as the trail knows.
func (r *Run) waitsOf(id ID) []Wait {
	t := r.Trail()
	if t.latest[id] == nil || r.goroutines[id].state != blocked {
		return nil
	}
	g, latest := r.goroutines[id], t.latest[id]
	inCond := latest.step.Kind == hook.Cond && strings.Contains(g.reason, "Cond") // it has unlocked since
	if !inCond && g.next.Site != latest.step.site {
		return nil
	}
	waits := slices.Clone(latest.waits)
	for i := range waits {
		w := &waits[i]
		w.Since = latest.step.Position
		if w.Kind == hook.Lock || w.Kind == hook.RLock {
			w.Uses = r.holders(w.Addr)
			continue
		}
		w.Uses = slices.Clone(t.uses[w.Addr])
		_, w.Timer = t.due[w.Addr]
		w.Unknown = len(w.Uses) == 0 || len(w.Uses) == maxUses
	}
	return waits
}

// holders returns how each goroutine that holds a lock took it.
func (r *Run) holders(lock uintptr) (uses []Use) {
	later := map[ID]int{}
	for _, c := range slices.Backward(r.claims) {
		if uintptr(c.lock) != lock {
			continue
		}
		g, n := r.goroutines[c.g], later[c.g]
		later[c.g]++
		if n == 0 && g.state == blocked && g.next.Addr == lock && strings.Contains(g.reason, "Mutex") {
			continue // this claim is its wait
		}
		use := r.Trail().locks[lockUser{lock, c.g}][min(n, 1)]
		use.G = c.g
		uses = append(uses, use)
	}
	return uses
}

// keepLastSteps marks, for [Run.thin], the last steps of the oldest goroutines, which say how one that
// is stuck came to be. It also marks the move of the clock before each event that is kept.
func (r *Run) keepLastSteps(keep []bool) {
	const goroutines, each = 64, 48
	left, chosen := make([]int, len(r.goroutines)), 0
	for id := 1; id < len(left) && chosen < goroutines; id++ {
		if r.goroutines[id].state != exited {
			left[id] = each
			chosen++
		}
	}
	for i := len(r.Events) - 1; i >= 0; i-- {
		if e := &r.Events[i]; left[e.G] > 0 && !e.Plain() {
			keep[i] = true
			left[e.G]--
		}
	}
	needsTime := false
	for i := len(r.Events) - 1; i >= 0; i-- {
		if r.Events[i].Kind == Advance {
			keep[i], needsTime = keep[i] || needsTime, false
		} else if keep[i] {
			needsTime = true
		}
	}
}
