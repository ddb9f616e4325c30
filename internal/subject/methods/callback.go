package methods

import (
	"errors"
	"reflect"
	"slices"

	"github.com/unravel-go/unravel/internal/sim"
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
	// shown, if not nil, is told what each call is given.
	shown *recorder
}

// constantResults is the form of an argument that is a constant callback.
const constantResults = "constant"

var errCallback = errors.New("the callback failed")

func (f madeUpFunc) make(t reflect.Type) reflect.Value {
	return reflect.MakeFunc(t, func(args []reflect.Value) []reflect.Value {
		if f.runs != nil {
			f.runs.ran()
		}
		if f.shown != nil {
			f.shown.show(args)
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
