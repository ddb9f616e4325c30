package model

// Queue returns the model of a first-in, first-out queue, empty at first.
// [Enqueue] adds Input.Value. [Dequeue] returns the oldest element in
// Output.Value with OK true, or OK false if there is none.
func Queue[V comparable]() Model[Sequence[V], Input[V], Output[V]] {
	return container("queue", Enqueue, Dequeue, Sequence[V].takeFirst)
}

// Stack returns the model of a stack, empty at first. [Push] adds Input.Value.
// [Pop] returns the newest element in Output.Value with OK true, or OK false
// if there is none.
func Stack[V comparable]() Model[Sequence[V], Input[V], Output[V]] {
	return container("stack", Push, Pop, Sequence[V].takeLast)
}

func container[V comparable](
	name string, put, get Op, take func(Sequence[V]) (Sequence[V], V),
) Model[Sequence[V], Input[V], Output[V]] {
	m := deterministic(Sequence[V]{}, func(s Sequence[V], in Input[V]) (Sequence[V], Output[V]) {
		switch {
		case in.Op == put:
			return s.add(in.Value), Output[V]{}
		case in.Op != get:
			panic(unknown(name, in.Op))
		case s.last == nil:
			return s, Output[V]{}
		}
		s, v := take(s)
		return s, Output[V]{Value: v, OK: true}
	})
	m.Equal = Sequence[V].equal
	m.Hash = func(s Sequence[V]) uint64 { return s.hash }
	return m
}
