package explore

import (
	"maps"
	"slices"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/methods"
)

// A MethodSet is a subject made of the methods of a Go type. Its own methods return
// a changed copy.
type MethodSet struct{ setup methods.Setup }

// Methods returns a subject that calls the named methods of what constructor returns,
// or all the exported ones if none is named. The constructor is a func() T or a
// func() (T, error), which no one Go type can express.
//
// The type, run sequentially, is its own model: a history is legal if some order of
// its calls gives the same results on a fresh instance. A call may block for as long
// as it does there. Results are copied when a call returns and compared by value.
// Errors match by errors.Is or by text, an iterator is drained, and functions,
// channels and pointers to locked state compare only by being nil or not.
//
// Arguments come from small domains, so that calls collide. Contexts and callbacks
// are generated too, and a scenario may cancel one or hold one back. Some names are
// taken to mean what they usually do:
//
//   - Close, Stop or Shutdown is the default [MethodSet.Cleanup].
//   - Len, Size, Range, All, Keys, Stats and the like promise no snapshot, so their
//     results are compared only before and after the goroutines, unless they are
//     named, and in any order.
//   - Clear, Reset, Purge and the like need be atomic only for each key, unless named.
//   - Unlock, RUnlock and Release are called only for a Lock, RLock or Acquire that
//     has succeeded.
//   - What Acquire, Subscribe, Begin and the like return is given back once: by calling
//     it, by its own Release or Close, or through a method such as Put. All that is
//     still held is released before the clean-up.
//
// A pass lists these, and the methods that it could not call. Wrap a method that
// needs more in a small adapter type.
func Methods(constructor any, names ...string) MethodSet {
	return MethodSet{methods.Setup{Constructor: constructor, Names: slices.Clone(names)}}
}

// Include names methods as [Methods] does, but leaves none of the others out. It races
// Close with other calls, say, or holds Len to the model at all times.
func (m MethodSet) Include(names ...string) MethodSet {
	m.setup.Include = slices.Concat(m.setup.Include, names)
	return m
}

// Except leaves methods out.
func (m MethodSet) Except(names ...string) MethodSet {
	m.setup.Except = slices.Concat(m.setup.Except, names)
	return m
}

// Loose names methods that are not meant to be atomic, or whose results vary by design.
// They are called like any other, so their data races, panics and deadlocks are found.
// But their results are not compared, nor any of an execution in which one of them
// overlaps another call.
func (m MethodSet) Loose(names ...string) MethodSet {
	m.setup.Loose = slices.Concat(m.setup.Loose, names)
	return m
}

// A Generator is any [rapid.Generator].
type Generator interface {
	AsAny() *rapid.Generator[any]
}

// Args draws the arguments of a method from generators: one for each parameter, or
// one for each that is neither a context nor a function. A nil one keeps the default.
func (m MethodSet) Args(name string, generators ...Generator) MethodSet {
	args := map[string][]methods.Generator{}
	maps.Copy(args, m.setup.Args)
	args[name] = make([]methods.Generator, len(generators))
	for i, g := range generators {
		args[name][i] = g
	}
	m.setup.Args = args
	return m
}

// Against takes the model from another type with the same methods, which need not be
// safe for concurrent use. That also finds bugs that need no concurrency. The
// constructor is as for [Methods].
func (m MethodSet) Against(constructor any) MethodSet {
	m.setup.Model = &constructor
	return m
}

// Invariant has check, a func(T) error, called when the goroutines have finished and
// again at the end of each execution, if no call is then in flight.
func (m MethodSet) Invariant(check any) MethodSet {
	m.setup.Invariant = &check
	return m
}

// Cleanup has f called at the end of each execution in which no call is left blocked.
// It takes a T and perhaps a context, and may return an error. After it, every
// goroutine that the subject started must exit. Nil means no clean-up, and no check
// for leaks.
func (m MethodSet) Cleanup(f any) MethodSet {
	m.setup.Cleanup = &f
	return m
}

func (m MethodSet) subject() (subject.Subject, error) { return subject.OfProgram(methods.New(m.setup)) }
