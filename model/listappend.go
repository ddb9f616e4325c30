package model

import (
	"maps"
	"slices"
	"strings"
)

// ListAppend returns the model of named lists under transactions, each list empty at
// first. An input is a list of [Append] and [Read] steps, each on its Input.Key, which
// happen as one. The output holds the list that each read saw, in order.
//
// A history of transactions that is linearizable is also called strictly serializable.
func ListAppend[V comparable]() Model[*Lists[V], []Input[V], [][]V] {
	// run calls read with the list that each read sees.
	run := func(s *Lists[V], steps []Input[V], read func(Sequence[V])) *Lists[V] {
		for _, step := range steps {
			switch step.Op {
			case Read:
				read(s.get(step.Key))
			case Append:
				s = s.with(step.Key, hashOf(step.Key), s.get(step.Key).add(step.Value))
			default:
				panic(unknown("store of lists", step.Op))
			}
		}
		return s
	}
	return Model[*Lists[V], []Input[V], [][]V]{
		Init: func() *Lists[V] { return nil },
		Step: func(s *Lists[V], steps []Input[V], out [][]V) (*Lists[V], bool) {
			reads, legal := 0, true
			next := run(s, steps, func(list Sequence[V]) {
				legal = legal && reads < len(out) && list.length == len(out[reads]) && list.begins(out[reads])
				reads++
			})
			return next, legal && reads == len(out)
		},
		Effect: func(s *Lists[V], steps []Input[V]) *Lists[V] { return run(s, steps, func(Sequence[V]) {}) },
		Allowed: func(s *Lists[V], steps []Input[V]) [][][]V {
			var out [][]V
			run(s, steps, func(list Sequence[V]) { out = append(out, list.values()) })
			return [][][]V{out}
		},
		Equal:         func(a, b *Lists[V]) bool { return a.hash() == b.hash() && a.within(b) && b.within(a) },
		Hash:          (*Lists[V]).hash,
		Describe:      describeListSteps[V],
		DescribeInput: func(steps []Input[V]) string { return describeListSteps(steps, nil) },
		Query:         onlyReads[V],
		Leads: func(s *Lists[V], steps []Input[V], out [][]V) bool {
			if !onlyReads(steps) || len(out) != len(steps) {
				return true
			}
			for i, step := range steps {
				if !s.get(step.Key).begins(out[i]) {
					return false
				}
			}
			return true
		},
	}
}

func describeListSteps[V any](steps []Input[V], read [][]V) string {
	texts := make([]string, len(steps))
	for i, step := range steps {
		texts[i] = step.String()
		if step.Op == Read && len(read) > 0 {
			texts[i] += " = [" + literals(read[0]) + "]"
			read = read[1:]
		}
	}
	return "[" + strings.Join(texts, ", ") + "]"
}

// Lists is the state of [ListAppend]. Nil means that every list is empty.
//
// It is an immutable search tree that branches on the bits of each key's hash, so that
// an append copies one short path however many keys there are.
type Lists[V comparable] struct {
	key      string
	list     Sequence[V]
	children [2]*Lists[V]
	sum      uint64 // hashes all the lists in the tree
}

func (l *Lists[V]) hash() uint64 {
	if l == nil {
		return 0
	}
	return l.sum
}

func (l *Lists[V]) get(key string) Sequence[V] {
	for path := hashOf(key); l != nil; l, path = l.children[path&1], path>>1 {
		if l.key == key {
			return l.list
		}
	}
	return Sequence[V]{}
}

// with returns a tree in which the key has that list. The path is what is left of the key's hash.
func (l *Lists[V]) with(key string, path uint64, list Sequence[V]) *Lists[V] {
	next := Lists[V]{key: key}
	if l != nil {
		next = *l
	}
	if next.key == key {
		next.list = list
	} else {
		next.children[path&1] = next.children[path&1].with(key, path>>1, list)
	}
	next.sum = hashPair(next.key, next.list.hash) + next.children[0].hash() + next.children[1].hash()
	return &next
}

// within reports whether other has each list of l.
func (l *Lists[V]) within(other *Lists[V]) bool {
	// counterpart is the node of other in the same place, which mostly is the same node.
	var visit func(node, counterpart *Lists[V]) bool
	visit = func(node, counterpart *Lists[V]) bool {
		if node == nil || node == counterpart {
			return true
		}
		var below [2]*Lists[V]
		if counterpart != nil {
			below = counterpart.children
		}
		return node.list.equal(other.get(node.key)) &&
			visit(node.children[0], below[0]) && visit(node.children[1], below[1])
	}
	return visit(l, other)
}

// String writes the lists in the order of their keys.
func (l *Lists[V]) String() string {
	lists := make(map[string]Sequence[V])
	for nodes := []*Lists[V]{l}; len(nodes) > 0; nodes = nodes[1:] {
		if node := nodes[0]; node != nil {
			lists[node.key] = node.list
			nodes = append(nodes, node.children[:]...)
		}
	}
	var texts []string
	for _, key := range slices.Sorted(maps.Keys(lists)) {
		texts = append(texts, literal(key)+": "+lists[key].String())
	}
	return "{" + strings.Join(texts, ", ") + "}"
}
