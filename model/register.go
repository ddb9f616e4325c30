package model

import "strings"

// Register returns the model of one value. [Write] sets it to Input.Value, and
// [Read] returns it in Output.Value.
func Register[V comparable](initial V) Model[V, Input[V], Output[V]] {
	m := register("register", initial, false, false)
	m.Leads = func(s V, in Input[V], out Output[V]) bool { return in.Op != Read || s == out.Value }
	return m
}

// CASRegister returns a [Register] that also has [CAS], which sets the value to
// Input.Value if it is Input.Old, and says in Output.OK whether it did.
func CASRegister[V comparable](initial V) Model[V, Input[V], Output[V]] {
	return register("CAS register", initial, true, false)
}

// KeyValue returns the model of a map, with a [CASRegister] for each Input.Key.
// A key has the value absent until it is written, and again after [Delete].
func KeyValue[V comparable](absent V) Model[V, Input[V], Output[V]] {
	m := register("key-value store", absent, true, true)
	m.Partition = func(in Input[V]) string { return in.Key }
	return m
}

func register[V comparable](name string, initial V, hasCAS, hasDelete bool) Model[V, Input[V], Output[V]] {
	m := deterministic(initial, func(s V, in Input[V]) (V, Output[V]) {
		switch {
		case in.Op == Read:
			return s, Output[V]{Value: s}
		case in.Op == Write:
			return in.Value, Output[V]{}
		case in.Op == CAS && hasCAS:
			if s != in.Old {
				return s, Output[V]{}
			}
			return in.Value, Output[V]{OK: true}
		case in.Op == Delete && hasDelete:
			return initial, Output[V]{}
		}
		panic(unknown(name, in.Op))
	})
	m.Hash = hashOf[V]
	m.Enables = func(in, later Input[V], out Output[V]) bool {
		left := in.Value
		if in.Op == Delete {
			left = initial
		}
		switch later.Op {
		case Read:
			return left == out.Value
		case CAS:
			return (left == later.Old) == out.OK
		}
		return false
	}
	m.Overwrites = func(in Input[V]) bool { return in.Op == Write || in.Op == Delete }
	return m
}

// Strings returns the model of a map with a string for each Input.Key, which
// is empty at first. It has [Read], [Write], [Delete] and [Append].
func Strings() Model[string, Input[string], Output[string]] {
	m := deterministic("", func(s string, in Input[string]) (string, Output[string]) {
		switch in.Op {
		case Read:
			return s, Output[string]{Value: s}
		case Write:
			return in.Value, Output[string]{}
		case Delete:
			return "", Output[string]{}
		case Append:
			return s + in.Value, Output[string]{}
		}
		panic(unknown("store of strings", in.Op))
	})
	m.Hash = hashOf[string]
	m.Partition = func(in Input[string]) string { return in.Key }
	m.Overwrites = func(in Input[string]) bool { return in.Op == Write || in.Op == Delete }
	m.Leads = func(s string, in Input[string], out Output[string]) bool {
		return in.Op != Read || strings.HasPrefix(out.Value, s)
	}
	return m
}
