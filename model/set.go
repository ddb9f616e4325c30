package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Set returns the model of a set, empty at first, whose calls each concern the
// one element in Input.Value. [Add] has no result. [Remove] and [Contains] say
// in Output.OK whether the element was there.
func Set[V cmp.Ordered]() Model[bool, Input[V], Output[V]] {
	m := deterministic(false, func(present bool, in Input[V]) (bool, Output[V]) {
		switch in.Op {
		case Add:
			return true, Output[V]{}
		case Remove:
			return false, Output[V]{OK: present}
		case Contains:
			return present, Output[V]{OK: present}
		}
		panic(unknown("set", in.Op))
	})
	m.Partition = func(in Input[V]) string {
		var zero V
		if in.Value == zero { // which prints in two ways if it is a float
			return ""
		}
		return fmt.Sprintf("%#v", in.Value)
	}
	m.Overwrites = func(in Input[V]) bool { return in.Op == Add }
	return m
}

// GrowingSet returns the model of a set, empty at first, from which nothing is
// removed. [Add] has no result. [Read] returns all the elements, in any order.
func GrowingSet[V cmp.Ordered]() Model[*Members[V], Input[V], []V] {
	effect := func(s *Members[V], in Input[V]) *Members[V] {
		switch in.Op {
		case Add:
			return s.with(in.Value, hashOf(in.Value))
		case Read:
			return s
		}
		panic(unknown("growing set", in.Op))
	}
	// within reports whether each element of s is in the list.
	within := func(s *Members[V], list []V) bool {
		return s.within(list) || !slices.IsSorted(list) && s.within(slices.Sorted(slices.Values(list)))
	}
	return Model[*Members[V], Input[V], []V]{
		Init: func() *Members[V] { return nil },
		Step: func(s *Members[V], in Input[V], out []V) (*Members[V], bool) {
			return effect(s, in), in.Op != Read || s.len() == len(out) && within(s, out)
		},
		Effect: effect,
		Allowed: func(s *Members[V], in Input[V]) [][]V {
			if in.Op != Read {
				return [][]V{nil}
			}
			return [][]V{s.appendTo(nil)}
		},
		Equal: (*Members[V]).equal,
		Hash:  (*Members[V]).hash,
		Describe: func(in Input[V], out []V) string {
			if in.Op != Read {
				return in.String()
			}
			texts := make([]string, len(out))
			for i, v := range out {
				texts[i] = literal(v)
			}
			return fmt.Sprintf("%v = {%s}", in, strings.Join(texts, ", "))
		},
		Query: func(in Input[V]) bool { return in.Op == Read },
		Leads: func(s *Members[V], in Input[V], out []V) bool {
			return in.Op != Read || s.len() <= len(out) && within(s, out)
		},
	}
}
