package methods

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/value"
)

// newCallback returns function number n of type t. It returns n added to the integers
// that it is given, so that an update that is lost shows, and one in three returns an
// error. A condition says whether that sum is odd. If opened is not nil, it first waits for that.
func newCallback(t reflect.Type, n int64, opened <-chan struct{}) reflect.Value {
	condition := t.NumOut() == 1 && t.Out(0).Kind() == reflect.Bool
	return reflect.MakeFunc(t, func(args []reflect.Value) []reflect.Value {
		if opened != nil {
			<-opened
		}
		sim.Mute()
		defer sim.Unmute()
		sum := n
		for _, arg := range args {
			if arg.Kind() == reflect.Interface {
				arg = arg.Elem()
			}
			if arg.CanInt() && arg.Int() > 0 {
				sum += arg.Int() % 1000
			}
			if condition && arg.Kind() == reflect.String && arg.Len() > 0 {
				sum += int64(arg.String()[arg.Len()-1])
			}
		}
		out := make([]reflect.Value, t.NumOut())
		for i := range out {
			switch {
			case t.Out(i) == errorType && n%3 == 0:
				out[i] = reflect.ValueOf(&errCallback).Elem()
			case t.Out(i) == errorType:
				out[i] = reflect.Zero(errorType)
			case t.Out(i).Kind() == reflect.Bool && !condition:
				out[i], _ = value.Nth(t.Out(i), n+1)
			default:
				out[i], _ = value.Nth(t.Out(i), sum)
			}
		}
		return out
	})
}

var errCallback = errors.New("the callback failed")

// visits is what the visitors of a call were shown. A subject may keep a visitor
// and call it from any goroutine.
type visits struct {
	mu    sync.Mutex
	items []string
	// If w is set, only visits by the caller count. Those of other goroutines are
	// to a listener, which hears of calls that come before its own has returned.
	w      subject.World
	caller sim.ID
}

// reset prepares for a call of m by the calling goroutine.
func (v *visits) reset(w subject.World, m *method) {
	if v.items = v.items[:0]; !m.lists {
		v.w, v.caller = w, w.Self()
	}
}

// maxVisits ends an iteration that would go on for ever.
const maxVisits = 10_000

func (v *visits) visitor(t reflect.Type) reflect.Value {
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
		v.mu.Lock()
		defer v.mu.Unlock()
		more := len(v.items) < maxVisits
		if more && (v.w == nil || v.w.Self() == v.caller) {
			v.items = append(v.items, string(item.Text))
		}
		if t.NumOut() == 0 {
			return nil
		}
		return []reflect.Value{reflect.ValueOf(more).Convert(t.Out(0))}
	})
}

func (v *visits) text(unordered bool) string {
	v.mu.Lock()
	defer v.mu.Unlock()
	if unordered {
		slices.Sort(v.items)
	}
	return "[" + strings.Join(v.items, ", ") + "]"
}
