package model

// Counter returns the model of a sum. [Add] adds Input.Value, which may be
// negative, and has no result. [Read] returns the sum in Output.Value.
func Counter(initial int64) Model[int64, Input[int64], Output[int64]] {
	m := deterministic(initial, func(s int64, in Input[int64]) (int64, Output[int64]) {
		switch in.Op {
		case Read:
			return s, Output[int64]{Value: s}
		case Add:
			return s + in.Value, Output[int64]{}
		}
		panic(unknown("counter", in.Op))
	})
	m.Hash = func(s int64) uint64 { return uint64(s) }
	return m
}
