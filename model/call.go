package model

import (
	"fmt"
	"strings"
)

// An Op names an operation of the ready models.
type Op string

// The operations of the ready models. Each model says which it has, and
// panics on any other.
const (
	Read     Op = "read"
	Write    Op = "write"
	CAS      Op = "cas"
	Delete   Op = "delete"
	Append   Op = "append"
	Add      Op = "add"
	Remove   Op = "remove"
	Contains Op = "contains"
	Enqueue  Op = "enqueue"
	Dequeue  Op = "dequeue"
	Push     Op = "push"
	Pop      Op = "pop"
	Acquire  Op = "acquire"
	Release  Op = "release"
)

// An Input is a call to a ready model whose values have type V. A model
// ignores the fields that it has no use for.
type Input[V any] struct {
	Op    Op     `json:"op"`
	Key   string `json:"key,omitempty"`
	Value V      `json:"value"`
	Old   V      `json:"old"` // what a CAS expects to find
}

// String writes the call as, for example, write("x", 3).
func (in Input[V]) String() string {
	var args []string
	if in.Key != "" {
		args = append(args, literal(in.Key))
	}
	switch in.Op {
	case CAS:
		args = append(args, literal(in.Old), literal(in.Value))
	case Write, Append, Add, Remove, Contains, Enqueue, Push:
		args = append(args, literal(in.Value))
	}
	return fmt.Sprintf("%s(%s)", in.Op, strings.Join(args, ", "))
}

// An Output is the result of a call to a ready model. A model ignores the
// fields that it has no use for.
type Output[V any] struct {
	Value V    `json:"value"`
	OK    bool `json:"ok"`
}

// describe writes a call with the part of its output that counts.
func describe[V any](in Input[V], out Output[V]) string {
	switch in.Op {
	case Read:
		return fmt.Sprintf("%v = %s", in, literal(out.Value))
	case Dequeue, Pop:
		if !out.OK {
			return fmt.Sprintf("%v = empty", in)
		}
		return fmt.Sprintf("%v = %s", in, literal(out.Value))
	case CAS, Remove, Contains, Acquire, Release:
		return fmt.Sprintf("%v = %t", in, out.OK)
	}
	return in.String()
}

func literal(v any) string {
	if s, ok := v.(string); ok {
		return fmt.Sprintf("%q", s)
	}
	return fmt.Sprint(v)
}

// unknown is what a model panics with when it is given another's operation.
// To call that illegal would blame the system for a mistake in the test.
func unknown(model string, op Op) error {
	return fmt.Errorf("a %s has no operation %q", model, op)
}

// deterministic makes a model from a function that runs a call, and that
// leaves zero the fields of the output which the call does not set.
func deterministic[S any, V comparable](initial S, run func(S, Input[V]) (S, Output[V])) Model[S, Input[V], Output[V]] {
	return Model[S, Input[V], Output[V]]{
		Init: func() S { return initial },
		Step: func(s S, in Input[V], out Output[V]) (S, bool) {
			next, want := run(s, in)
			switch in.Op {
			case Read:
				return next, out.Value == want.Value
			case Dequeue, Pop:
				return next, out.OK == want.OK && (!out.OK || out.Value == want.Value)
			case CAS, Remove, Contains, Acquire, Release:
				return next, out.OK == want.OK
			}
			return next, true
		},
		Effect: func(s S, in Input[V]) S {
			next, _ := run(s, in)
			return next
		},
		Allowed: func(s S, in Input[V]) []Output[V] {
			_, out := run(s, in)
			return []Output[V]{out}
		},
		Describe: describe[V],
		Query:    func(in Input[V]) bool { return in.Op == Read || in.Op == Contains },
		ReadOnly: func(in Input[V], out Output[V]) bool {
			switch in.Op {
			case CAS:
				return !out.OK || in.Old == in.Value
			case Dequeue, Pop, Remove, Acquire, Release:
				return !out.OK
			}
			return false
		},
	}
}
