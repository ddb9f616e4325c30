package model

// Lock returns the model of a lock for each Input.Key, which is free at first
// and has no owner. Output.OK is true if [Acquire] found it free and took it,
// or if [Release] found it held and freed it. An Acquire that waits for the
// lock always has OK true.
func Lock() Model[bool, Input[struct{}], Output[struct{}]] {
	m := deterministic(false, func(held bool, in Input[struct{}]) (bool, Output[struct{}]) {
		switch in.Op {
		case Acquire:
			return true, Output[struct{}]{OK: !held}
		case Release:
			return false, Output[struct{}]{OK: held}
		}
		panic(unknown("lock", in.Op))
	})
	m.Partition = func(in Input[struct{}]) string { return in.Key }
	return m
}
