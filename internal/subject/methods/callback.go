package methods

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/value"
)

// A madeUpFunc is a callback. It returns its number added to the integers that it is given, so
// that an update that is lost shows, and one in three returns an error. A condition says
// whether that sum is odd.
type madeUpFunc struct {
	number int64
	// constant says that it adds nothing to its number.
	constant bool
	// opened, if not nil, is what it first waits for.
	opened <-chan struct{}
	// runs, if not nil, is told of each call.
	runs *recorder
}

// constantResults is the form of an argument that is a constant callback.
const constantResults = "constant"

var errCallback = errors.New("the callback failed")

func (f madeUpFunc) make(t reflect.Type) reflect.Value {
	return reflect.MakeFunc(t, func(args []reflect.Value) []reflect.Value {
		if f.runs != nil {
			f.runs.ran()
		}
		if f.opened != nil {
			<-f.opened
		}
		sim.Mute()
		defer sim.Unmute()
		return f.results(t, args)
	})
}

func (f madeUpFunc) results(t reflect.Type, args []reflect.Value) []reflect.Value {
	condition := returnsOnlyBool(t)
	sum := f.number
	for _, arg := range args {
		if arg.Kind() == reflect.Interface {
			arg = arg.Elem()
		}
		if arg.CanInt() && arg.Int() > 0 && !f.constant {
			sum += arg.Int() % 1000
		}
		if condition && arg.Kind() == reflect.String && arg.Len() > 0 {
			sum += int64(arg.String()[arg.Len()-1])
		}
	}
	out := make([]reflect.Value, t.NumOut())
	for i := range out {
		switch {
		case t.Out(i) == errorType && f.fails():
			out[i] = reflect.ValueOf(&errCallback).Elem()
		case t.Out(i) == errorType:
			out[i] = reflect.Zero(errorType)
		case t.Out(i).Kind() == reflect.Bool && !condition:
			out[i], _ = value.Nth(t.Out(i), f.number+1)
		default:
			out[i], _ = value.Nth(t.Out(i), sum)
		}
	}
	return out
}

func (f madeUpFunc) fails() bool { return f.number%3 == 0 }

// numbersWithSameFlags returns the least numbers of the functions of type t that return the errors and bools of f.
func (f madeUpFunc) numbersWithSameFlags(t reflect.Type, count int) (found []int64) {
	for other := (madeUpFunc{}); len(found) < count; other.number++ {
		differs := func(out reflect.Type) bool {
			return out == errorType && other.fails() != f.fails() ||
				out.Kind() == reflect.Bool && other.number%2 != f.number%2
		}
		if !slices.ContainsFunc(slices.Collect(t.Outs()), differs) {
			found = append(found, other.number)
		}
	}
	return found
}

// A recorder notes what the functions that one call was given are shown. What comes as a part of the
// call is visited, and belongs to its result. The rest is heard, as by a listener that the subject keeps.
type recorder struct {
	mu             sync.Mutex
	visited, heard []string
	// runs counts the calls of a function that is shown nothing.
	runs int
	// ended says that the call has returned.
	ended bool
	// If world is set, only the caller visits. Other goroutines may reach a listener
	// before the call that added it has returned.
	world  subject.World
	caller sim.ID
}

func newRecorder(w subject.World, c *contract) *recorder {
	if c.Visits {
		return new(recorder)
	}
	return &recorder{world: w, caller: w.Self()}
}

// maxVisits ends an iteration that would go on for ever.
const maxVisits = 10_000

func (r *recorder) visitor(t reflect.Type) reflect.Value {
	return reflect.MakeFunc(t, func(args []reflect.Value) []reflect.Value {
		sim.Mute()
		defer sim.Unmute()
		var item value.Writer
		for i, arg := range args {
			if i > 0 {
				item.Add(": ")
			}
			item.Write(arg)
		}
		more := r.add(string(item.Text))
		if t.NumOut() == 0 {
			return nil
		}
		return []reflect.Value{reflect.ValueOf(more).Convert(t.Out(0))}
	})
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

// end marks the return of the call, and returns what was visited.
func (r *recorder) end() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ended = true
	return list(r.visited)
}

// heardText is in sorted order, since most types call their listeners after they have let go of their lock.
func (r *recorder) heardText() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.runs > 0 {
		return fmt.Sprintf("called %d times", r.runs)
	}
	return list(slices.Sorted(slices.Values(r.heard)))
}

func list(items []string) string { return "[" + strings.Join(items, ", ") + "]" }
