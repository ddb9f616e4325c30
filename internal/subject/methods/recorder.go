package methods

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/value"
)

// A recorder notes what the functions, channels and writers of one call are shown. What comes as a part
// of the call is visited, and belongs to its result. The rest is heard, as by a listener that is kept.
type recorder struct {
	mu             sync.Mutex
	visited, heard []string
	// runs counts the calls of a task or of an action.
	runs int
	// ended says that the call has returned.
	ended bool
	// If world is set, only the caller visits. Other goroutines may reach a listener
	// before the call that added it has returned.
	world  subject.World
	caller sim.ID
	// onlyLast says that each visit takes the place of the one before.
	onlyLast bool

	// channels are those that the call was given. There is no telling who has sent on them, so what they
	// hold at its return is visited only if sentIsVisited says that no other call can have been the sender.
	channels      []reflect.Value
	sentIsVisited bool
}

func (inst *instance) newRecorder(c *contract) *recorder {
	r := &recorder{onlyLast: c.ShowsOne, sentIsVisited: c.Visits || inst.script.probing}
	if !c.Visits {
		r.world, r.caller = inst.world, inst.world.Self()
	}
	return r
}

// maxVisits ends an iteration that would go on for ever.
const maxVisits = 10_000

// argument returns a function, a channel or a writer of type t that leads to r.
func (r *recorder) argument(t reflect.Type) reflect.Value {
	switch t.Kind() {
	case reflect.Func:
		return r.visitor(t)
	case reflect.Chan:
		channel := reflect.MakeChan(reflect.ChanOf(reflect.BothDir, t.Elem()), maxReceived)
		r.channels = append(r.channels, channel)
		return channel.Convert(t)
	}
	return reflect.ValueOf(&recordingWriter{r}).Convert(t)
}

type recordingWriter struct{ to *recorder }

func (w *recordingWriter) Write(p []byte) (int, error) {
	sim.Mute()
	defer sim.Unmute()
	w.to.add(strconv.Quote(string(p)))
	return len(p), nil
}

func (r *recorder) visitor(t reflect.Type) reflect.Value {
	return reflect.MakeFunc(t, func(args []reflect.Value) []reflect.Value {
		more := r.show(args)
		if t.NumOut() == 0 {
			return nil
		}
		sim.Mute()
		defer sim.Unmute()
		return []reflect.Value{reflect.ValueOf(more).Convert(t.Out(0))}
	})
}

// show notes the arguments of one call of a function, and reports whether there is room for more.
func (r *recorder) show(args []reflect.Value) bool {
	sim.Mute()
	defer sim.Unmute()
	var item value.Writer
	for _, arg := range args {
		if arg.Type() == contextType {
			continue
		}
		if len(item.Text) > 0 {
			item.Add(": ")
		}
		item.Write(arg)
	}
	return r.add(string(item.Text))
}

// takeSent empties the channels, and returns what they held.
func (r *recorder) takeSent() (items []string) {
	for _, channel := range r.channels {
		for range channel.Len() {
			v, _ := channel.TryRecv()
			items = append(items, text(v))
		}
	}
	return items
}

// add reports whether there is room for more.
func (r *recorder) add(item string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	items := &r.heard
	if !r.ended && (r.world == nil || r.world.Self() == r.caller) {
		items = &r.visited
	}
	if len(*items) == maxVisits {
		return false
	}
	*items = append(*items, item)
	return true
}

func (r *recorder) ran() {
	sim.Mute()
	defer sim.Unmute()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.runs++
}

// hasRun reports whether a task or an action has been called.
func (r *recorder) hasRun() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.runs > 0
}

// end marks the return of the call, and returns what was visited.
func (r *recorder) end() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ended = true
	if r.sentIsVisited {
		r.visited = append(r.visited, r.takeSent()...)
	}
	if r.onlyLast && len(r.visited) > 1 {
		return list(r.visited[len(r.visited)-1:])
	}
	return list(r.visited)
}

// heardText is in sorted order, since most types call their listeners after they have let go of their lock.
func (r *recorder) heardText() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.runs > 0 {
		return fmt.Sprintf("called %d times", r.runs)
	}
	r.heard = append(r.heard, r.takeSent()...)
	return list(slices.Sorted(slices.Values(r.heard)))
}

func list(items []string) string { return "[" + strings.Join(items, ", ") + "]" }
