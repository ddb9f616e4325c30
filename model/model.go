// Package model says which histories are legal.
package model

// A Model is a sequential specification with states S, inputs I and outputs O.
// Init and Step are required.
type Model[S, I, O any] struct {
	// Init returns the state before any call.
	Init func() S
	// Step reports whether a call with this input may give this output in
	// state s, and returns the state after it. It must not change s.
	Step func(s S, in I, out O) (next S, ok bool)
	// Equal reports whether two states are the same. Nil means ==.
	Equal func(a, b S) bool
	// Describe writes a call for reports. Nil means the default formats of
	// package fmt.
	Describe func(in I, out O) string

	_ struct{}
}
