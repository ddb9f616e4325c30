// Package model says which histories are legal.
//
// A [Model] is a sequential specification: a state, and a function that says
// whether a call may give a result in that state. Write your own, or take a
// ready one such as [Register], [KeyValue] or [Queue]. Where one call can lead
// to several states, write a [Nondeterministic] model.
package model

import (
	"errors"
	"fmt"
	"reflect"
)

// ErrCannotJudge is for a model that can say neither yes nor no, as when it would
// have too many states to follow. Step or Effect panics with an error that wraps
// it, and the check ends without a verdict, with that error as its cause.
var ErrCannotJudge = errors.New("the model cannot judge the history")

// A Model is a sequential specification with states S, inputs I and outputs O.
// Init and Step are required. No function may change its arguments, and each
// must give the same answer whenever it is asked the same question.
//
// The last six fields are hints. They make long histories much faster to
// check, and a wrong one gives wrong verdicts: test them with package
// [github.com/unravel-go/unravel/model/modeltest].
type Model[S, I, O any] struct {
	// Init returns the state before any call.
	Init func() S
	// Step reports whether a call with this input may give this output in
	// state s, and returns the state after it. It must not change s.
	Step func(s S, in I, out O) (next S, ok bool)
	// Effect returns the state after a call whose output nobody saw, such as
	// one that timed out. It returns s if the call changes nothing or cannot
	// happen in s. If that state depends on the output, write a
	// Nondeterministic model. Nil means that histories with such calls are
	// refused.
	Effect func(s S, in I) S
	// Allowed lists the outputs that Step accepts for this input in state s.
	// It serves only to explain a failure. Nil means that none are listed.
	Allowed func(s S, in I) []O

	// Equal reports whether two states are the same. Nil means ==.
	Equal func(a, b S) bool
	// Hash returns the same number for equal states. Set it if you set Equal:
	// without it, states are compared one by one.
	Hash func(s S) uint64
	// Describe writes a call for reports. Nil means the default formats of
	// package fmt.
	Describe func(in I, out O) string
	// DescribeInput writes a call that has no output. Nil means the default
	// format of package fmt.
	DescribeInput func(in I) string

	// Partition names the independent object that a call works on, such as
	// the key in a map. Each object has a state of its own, which starts at
	// Init. Objects may be checked on several goroutines at once.
	Partition func(in I) string
	// Query reports that a call with this input never changes the state,
	// whatever it returns.
	Query func(in I) bool
	// ReadOnly reports that a call with this input and output changes no
	// state in which it is legal. That holds for a compare-and-swap that
	// failed, but not for a write of the current value. It is not asked about
	// queries.
	ReadOnly func(in I, out O) bool
	// Overwrites reports that nothing about a call with this input depends on
	// the state before it: neither which outputs are legal, nor the state after
	// it, in Step and in Effect. That holds for a write, but not for a swap.
	Overwrites func(in I) bool
	// Leads looks ahead to a query or read-only call. It may return false
	// only if that call is illegal in s, and stays illegal after any calls
	// that do not overwrite. A string that only grows leads to the reads that
	// it is a prefix of.
	Leads func(s S, in I, out O) bool
	// Enables looks ahead to a later call. It may return false only if no call
	// with the first input ever leads from a state in which the later call is
	// illegal to one in which it is legal. A write enables the reads of its value.
	Enables func(in, later I, out O) bool

	_ struct{}
}

// Validate reports what keeps m from being used.
func (m *Model[S, I, O]) Validate() error {
	switch {
	case m.Init == nil:
		return errors.New("the model has no Init")
	case m.Step == nil:
		return errors.New("the model has no Step")
	case m.Equal == nil && !reflect.TypeFor[S]().Comparable():
		return fmt.Errorf("the model needs Equal, because == cannot compare states of type %v", reflect.TypeFor[S]())
	}
	return nil
}

// Same reports whether two states are the same, by Equal or else by ==.
func (m *Model[S, I, O]) Same(a, b S) bool {
	if m.Equal != nil {
		return m.Equal(a, b)
	}
	return any(a) == any(b)
}

// Observes reports whether Query or ReadOnly says that a call changes nothing.
func (m *Model[S, I, O]) Observes(in I, out O) bool {
	return m.Query != nil && m.Query(in) || m.ReadOnly != nil && m.ReadOnly(in, out)
}

// Format writes a call, by Describe or else in the default format.
func (m *Model[S, I, O]) Format(in I, out O) string {
	if m.Describe != nil {
		return m.Describe(in, out)
	}
	return fmt.Sprintf("%s = %v", m.FormatInput(in), out)
}

// FormatInput writes a call without its output, by DescribeInput or else in
// the default format.
func (m *Model[S, I, O]) FormatInput(in I) string {
	if m.DescribeInput != nil {
		return m.DescribeInput(in)
	}
	return fmt.Sprint(in)
}
