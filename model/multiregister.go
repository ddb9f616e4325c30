package model

import (
	"maps"
	"slices"
	"strings"
)

// MultiRegister returns the model of named registers under transactions. An
// input is a list of [Read] and [Write] steps, each on its Input.Key, which
// happen as one. The output holds the value of each read, in order.
//
// A register starts at its value in initial, or else at others.
func MultiRegister[V comparable](initial map[string]V, others V) Model[map[string]V, []Input[V], []V] {
	// A state holds only the registers that differ from others, so that equal
	// states are equal maps.
	start := maps.Collect(maps.All(initial))
	maps.DeleteFunc(start, func(_ string, v V) bool { return v == others })
	run := func(s map[string]V, steps []Input[V]) (next map[string]V, read []V) {
		next = s
		shared := true
		for _, step := range steps {
			value, ok := next[step.Key]
			if !ok {
				value = others
			}
			switch {
			case step.Op == Read:
				read = append(read, value)
			case step.Op != Write:
				panic(unknown("multi-register", step.Op))
			case step.Value != value:
				if shared {
					next, shared = maps.Clone(s), false
				}
				next[step.Key] = step.Value
				if step.Value == others {
					delete(next, step.Key)
				}
			}
		}
		return next, read
	}

	return Model[map[string]V, []Input[V], []V]{
		Init: func() map[string]V { return start },
		Step: func(s map[string]V, steps []Input[V], out []V) (map[string]V, bool) {
			next, want := run(s, steps)
			return next, slices.Equal(out, want)
		},
		Effect: func(s map[string]V, steps []Input[V]) map[string]V {
			next, _ := run(s, steps)
			return next
		},
		Allowed: func(s map[string]V, steps []Input[V]) [][]V {
			_, out := run(s, steps)
			return [][]V{out}
		},
		Equal: maps.Equal[map[string]V, map[string]V],
		Hash: func(s map[string]V) (sum uint64) {
			for key, value := range s {
				sum += hashPair(key, value)
			}
			return sum
		},
		Describe:      describeSteps[V],
		DescribeInput: func(steps []Input[V]) string { return describeSteps(steps, nil) },
		Query:         onlyReads[V],
	}
}

func onlyReads[V any](steps []Input[V]) bool {
	return !slices.ContainsFunc(steps, func(step Input[V]) bool { return step.Op != Read })
}

func describeSteps[V any](steps []Input[V], read []V) string {
	texts := make([]string, len(steps))
	for i, step := range steps {
		texts[i] = step.String()
		if step.Op == Read && len(read) > 0 {
			texts[i], read = describe(step, Output[V]{Value: read[0]}), read[1:]
		}
	}
	return "[" + strings.Join(texts, ", ") + "]"
}
