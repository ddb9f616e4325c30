package model

import "slices"

// A Nondeterministic model is one in which a call can lead to several states,
// and only later calls tell which: a cache that may evict any entry, say. A
// call that merely has several legal outputs needs no more than a [Model].
//
// Init and Step are required. Fields without a comment are as in [Model].
type Nondeterministic[S, I, O any] struct {
	// Init returns the possible states before any call.
	Init func() []S
	// Step returns the possible states after a call with this input and
	// output in state s, and none if the call is illegal there.
	Step func(s S, in I, out O) []S
	// Effect returns the possible states after a call whose output nobody
	// saw. That the call never happened need not be among them.
	Effect func(s S, in I) []S

	Allowed       func(s S, in I) []O
	Equal         func(a, b S) bool
	Hash          func(s S) uint64
	Describe      func(in I, out O) string
	DescribeInput func(in I) string
	Partition     func(in I) string
	Overwrites    func(in I) bool

	_ struct{}
}

// Model returns the model whose state is the set of states that n may be in.
// It has no read-only calls, since even a read narrows that set.
func (n Nondeterministic[S, I, O]) Model() Model[[]S, I, O] {
	one := Model[S, I, O]{Equal: n.Equal}
	has := func(set []S, s S) bool {
		return slices.ContainsFunc(set, func(t S) bool { return one.Same(s, t) })
	}
	union := func(set, more []S) []S {
		for _, s := range more {
			if !has(set, s) {
				set = append(set, s)
			}
		}
		return set
	}

	m := Model[[]S, I, O]{
		Equal: func(a, b []S) bool {
			return len(a) == len(b) && !slices.ContainsFunc(a, func(s S) bool { return !has(b, s) })
		},
		Describe:      n.Describe,
		DescribeInput: n.DescribeInput,
		Partition:     n.Partition,
		Overwrites:    n.Overwrites,
	}
	if n.Init != nil {
		m.Init = func() []S { return union(nil, n.Init()) }
	}
	if n.Step != nil {
		m.Step = func(set []S, in I, out O) (next []S, ok bool) {
			for _, s := range set {
				next = union(next, n.Step(s, in, out))
			}
			return next, len(next) > 0
		}
	}
	if n.Effect != nil {
		m.Effect = func(set []S, in I) (next []S) {
			for _, s := range set {
				next = union(next, n.Effect(s, in))
			}
			if len(next) == 0 {
				return set
			}
			return next
		}
	}
	if n.Allowed != nil {
		m.Allowed = func(set []S, in I) (outs []O) {
			for _, s := range set {
				outs = append(outs, n.Allowed(s, in)...)
			}
			return outs
		}
	}
	if n.Hash != nil {
		m.Hash = func(set []S) (sum uint64) {
			for _, s := range set {
				sum += n.Hash(s)
			}
			return sum
		}
	}
	return m
}
