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
// as it does there, and may panic if it does there. All that a caller can see is
// compared: results with their dynamic types, which pointers are the same, what a
// returned channel delivers and what a listener hears.
//
// Arguments come from small domains, so that calls collide, and from the results of
// earlier calls. Contexts and callbacks are generated too, and a scenario may cancel
// one or hold one back.
//
// A few sequential runs give each method a contract: see [Term]. Close, Stop or Shutdown
// is the default [MethodSet.Cleanup], and is raced with the methods that can follow it.
// A pass lists each contract that is not the default, and each method that it could
// not call. Wrap a method that needs more in a small adapter type.
func Methods(constructor any, names ...string) MethodSet {
	return MethodSet{methods.Setup{Constructor: constructor, Names: slices.Clone(names)}}
}

// Include names methods as [Methods] does, but leaves none of the others out. It races
// Close with all other calls, say, or holds Len to be atomic.
func (m MethodSet) Include(names ...string) MethodSet {
	m.setup.Include = slices.Concat(m.setup.Include, names)
	return m
}

// Except leaves methods out. One that is the clean-up stays that, and is no longer raced.
func (m MethodSet) Except(names ...string) MethodSet {
	m.setup.Except = slices.Concat(m.setup.Except, names)
	return m
}

// Loose names methods that are not meant to be atomic, or whose results vary by design.
// They are called like any other, so their data races, panics and deadlocks are found.
// But their results are not compared, nor any of an execution in which one of them
// that changes the instance overlaps another call.
func (m MethodSet) Loose(names ...string) MethodSet {
	m.setup.Loose = slices.Concat(m.setup.Loose, names)
	return m
}

// A Term is one way in which the contract of a method is looser than the default. By
// default a method is atomic, may be called at any time, and has exact results.
type Term string

// The terms.
const (
	// Gradual is for a method that goes through the instance one part at a time. One that
	// only reads, such as Len, may see any subset of the calls that overlap it. One that
	// changes, such as Clear or a batch of writes, need be atomic only for each key.
	Gradual = Term(methods.Gradual)
	// AnyOrder says that the order within its results means nothing.
	AnyOrder = Term(methods.AnyOrder)
	// Fresh says that its results are new each time, as tokens are. They compare only by
	// which of them are equal.
	Fresh = Term(methods.Fresh)
	// MayRefuse lets it fail, with no effect, whenever another call is under way.
	MayRefuse = Term(methods.MayRefuse)
	// Drained says that the channel it returns is an iterator, to be read until it is closed.
	Drained = Term(methods.Drained)
	// Lasting says that what it starts may go on until its context ends.
	Lasting = Term(methods.Lasting)
)

// After is the term of a method that releases what another acquires. It is called at most once for
// each call of that which succeeded, with the same key, and is given its result if it takes one.
func After(acquire string) Term { return Term(methods.After) + Term(acquire) }

// Contract replaces what was inferred about a method. With no terms, it is the default.
func (m MethodSet) Contract(name string, terms ...Term) MethodSet {
	contracts := map[string][]methods.Term{}
	maps.Copy(contracts, m.setup.Contracts)
	contracts[name] = make([]methods.Term, len(terms))
	for i, term := range terms {
		contracts[name][i] = methods.Term(term)
	}
	m.setup.Contracts = contracts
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
