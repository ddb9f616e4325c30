package historytest

import (
	"math"

	"github.com/anishathalye/porcupine"

	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/model"
)

// noOutput is the output of a call that timed out.
type noOutput struct{}

// Plain returns m and h as a careful user of porcupine would write them: with
// Hash and Partition, and with timed-out calls returning at the end of time.
func Plain[S, I, O any](m model.Model[S, I, O], h linearize.History[I, O]) (porcupine.Model, []porcupine.Operation) {
	plain := porcupine.Model{
		Init: func() any { return m.Init() },
		Step: func(s, in, out any) (bool, any) {
			if _, timedOut := out.(noOutput); timedOut {
				return true, m.Effect(s.(S), in.(I))
			}
			next, ok := m.Step(s.(S), in.(I), out.(O))
			if !ok {
				return false, nil
			}
			return true, next
		},
	}
	if m.Equal != nil {
		plain.Equal = func(a, b any) bool { return m.Equal(a.(S), b.(S)) }
	}
	if m.Hash != nil {
		plain.Hash = func(s any) uint64 { return m.Hash(s.(S)) }
	}
	if m.Partition != nil {
		plain.Partition = func(ops []porcupine.Operation) (parts [][]porcupine.Operation) {
			numbers := make(map[string]int)
			for _, op := range ops {
				key := m.Partition(op.Input.(I))
				if _, ok := numbers[key]; !ok {
					numbers[key], parts = len(parts), append(parts, nil)
				}
				parts[numbers[key]] = append(parts[numbers[key]], op)
			}
			return parts
		}
	}

	ops := make([]porcupine.Operation, len(h))
	for i, c := range h {
		ops[i] = porcupine.Operation{ClientId: c.Client, Input: c.Input, Output: c.Output, Call: c.Start, Return: c.End}
		if c.TimedOut {
			ops[i].Output, ops[i].Return = noOutput{}, math.MaxInt64
		}
	}
	return plain, ops
}

// PlainVerdict returns plain porcupine's verdict on h.
func PlainVerdict[S, I, O any](m model.Model[S, I, O], h linearize.History[I, O]) linearize.Verdict {
	if porcupine.CheckOperations(Plain(m, h)) {
		return linearize.Ok
	}
	return linearize.Illegal
}

// Unhinted returns m with no hint but Partition.
func Unhinted[S, I, O any](m model.Model[S, I, O]) model.Model[S, I, O] {
	m.Query, m.ReadOnly, m.Overwrites, m.Leads, m.Enables = nil, nil, nil, nil, nil
	return m
}
