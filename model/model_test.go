package model_test

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/model"
	"github.com/unravel-go/unravel/model/modeltest"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func inputs[V any](values []V, ops ...model.Op) *rapid.Generator[model.Input[V]] {
	return rapid.Custom(func(t *rapid.T) model.Input[V] {
		return model.Input[V]{
			Op:    rapid.SampledFrom(ops).Draw(t, "op"),
			Key:   rapid.SampledFrom([]string{"x", "y"}).Draw(t, "key"),
			Value: rapid.SampledFrom(values).Draw(t, "value"),
			Old:   rapid.SampledFrom(values).Draw(t, "old"),
		}
	})
}

func TestReadyModelsKeepTheirPromises(t *testing.T) {
	ints := []int{0, 1, 2}
	modeltest.Check(t, model.Register(0), inputs(ints, model.Read, model.Write), nil)
	modeltest.Check(t, model.CASRegister(0), inputs(ints, model.Read, model.Write, model.CAS), nil)
	modeltest.Check(t, model.KeyValue(0), inputs(ints, model.Read, model.Write, model.CAS, model.Delete), nil)
	modeltest.Check(t, model.Strings(),
		inputs([]string{"", "a", "b"}, model.Read, model.Append, model.Write, model.Delete), nil)
	modeltest.Check(t, model.MultiRegister(map[string]int{"x": 1}, 0),
		rapid.SliceOfN(inputs(ints, model.Read, model.Write), 0, 3), nil)
	modeltest.Check(t, model.ListAppend[int](), rapid.SliceOfN(inputs(ints, model.Read, model.Append), 0, 3), nil)
	modeltest.Check(t, model.Set[int](), inputs(ints, model.Add, model.Remove, model.Contains), nil)
	modeltest.Check(t, model.GrowingSet[int](), inputs(ints, model.Add, model.Read), nil)
	modeltest.Check(t, model.Counter(0), inputs([]int64{-1, 1, 2}, model.Add, model.Read), nil)
	modeltest.Check(t, model.Queue[int](), inputs(ints, model.Enqueue, model.Dequeue), nil)
	modeltest.Check(t, model.Stack[int](), inputs(ints, model.Push, model.Pop), nil)
	modeltest.Check(t, model.Lock(), inputs([]struct{}{{}}, model.Acquire, model.Release), nil)
}

// transcript runs calls in order, and writes each with its one allowed output.
func transcript[S, I, O any](m model.Model[S, I, O], calls ...I) string {
	var lines []string
	s := m.Init()
	for _, in := range calls {
		lines = append(lines, m.Format(in, m.Allowed(s, in)[0]))
		s = m.Effect(s, in)
	}
	return strings.Join(lines, "; ")
}

func TestReadyModelsGiveTheDocumentedResults(t *testing.T) {
	type (
		in   = model.Input[int]
		text = model.Input[string]
		lock = model.Input[struct{}]
	)
	read, cas := in{Op: model.Read}, in{Op: model.CAS, Old: 1, Value: 2}
	add, remove := in{Op: model.Add, Value: 2}, in{Op: model.Remove, Value: 2}
	acquire, release := lock{Op: model.Acquire}, lock{Op: model.Release}
	x, y := in{Op: model.Read, Key: "x"}, in{Op: model.Read, Key: "y"}
	for _, tc := range [][2]string{
		{transcript(model.Register(7), read, in{Op: model.Write, Value: 1}, read), "read() = 7; write(1); read() = 1"},
		{transcript(model.CASRegister(1), cas, cas, read), "cas(1, 2) = true; cas(1, 2) = false; read() = 2"},
		{transcript(model.KeyValue(1), cas, in{Op: model.Delete}, read), "cas(1, 2) = true; delete(); read() = 1"},
		{
			transcript(model.Strings(), text{Op: model.Write, Value: "a"}, text{Op: model.Append, Value: "b"},
				text{Op: model.Read}),
			`write("a"); append("b"); read() = "ab"`,
		},
		{
			transcript(model.MultiRegister(map[string]int{"x": 5}, 0),
				[]in{x, {Op: model.Write, Key: "x"}, x}, []in{y}),
			`[read("x") = 5, write("x", 0), read("x") = 0]; [read("y") = 0]`,
		},
		{
			transcript(model.Set[int](), add, in{Op: model.Contains, Value: 2}, remove, remove),
			"add(2); contains(2) = true; remove(2) = true; remove(2) = false",
		},
		{transcript(model.GrowingSet[int](), add, in{Op: model.Add}, add, read),
			"add(2); add(0); add(2); read() = {0, 2}"},
		{
			transcript(model.Counter(1), model.Input[int64]{Op: model.Add, Value: -3},
				model.Input[int64]{Op: model.Read}),
			"add(-3); read() = -2",
		},
		{
			transcript(model.Lock(), release, acquire, acquire, release),
			"release() = false; acquire() = true; acquire() = false; release() = true",
		},
	} {
		if tc[0] != tc[1] {
			t.Errorf("got  %s\nwant %s", tc[0], tc[1])
		}
	}
}

func TestQueueAndStackBehaveLikeSlices(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, put, get := model.Queue[int](), model.Enqueue, model.Dequeue
		if rapid.Bool().Draw(t, "stack") {
			m, put, get = model.Stack[int](), model.Push, model.Pop
		}
		s, want := m.Init(), []int{}
		for _, v := range rapid.SliceOfN(rapid.IntRange(-2, 9), 100, 200).Draw(t, "values") {
			in, out := model.Input[int]{Op: get}, model.Output[int]{OK: len(want) > 0}
			switch {
			case v > 0:
				in, want = model.Input[int]{Op: put, Value: v}, append(want, v)
			case out.OK && get == model.Pop:
				out.Value, want = want[len(want)-1], want[:len(want)-1]
			case out.OK:
				out.Value, want = want[0], want[1:]
			}
			var ok bool
			s, ok = m.Step(s, in, out)
			if !ok {
				t.Fatalf("%s was refused", m.Format(in, out))
			}
		}
		fresh := m.Init()
		for _, v := range want {
			fresh = m.Effect(fresh, model.Input[int]{Op: put, Value: v})
		}
		if !m.Same(s, fresh) || m.Hash(s) != m.Hash(fresh) {
			t.Fatalf("two ways to reach %v give different states", want)
		}
	})
}

func TestGrowingSetIgnoresOrder(t *testing.T) {
	m := model.GrowingSet[int]()
	build := func(values []int) (s *model.Members[int]) {
		for _, v := range values {
			s = m.Effect(s, model.Input[int]{Op: model.Add, Value: v})
		}
		return s
	}
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfNDistinct(rapid.Int(), 2, 100, rapid.ID).Draw(t, "values")
		s := build(rapid.Permutation(values).Draw(t, "order"))
		if !m.Same(s, build(values)) || m.Same(s, build(values[1:])) {
			t.Fatal("Equal is wrong")
		}
		read := model.Input[int]{Op: model.Read}
		_, all := m.Step(s, read, values)
		_, twice := m.Step(s, read, slices.Concat(values[1:], values[1:2]))
		if !all || twice {
			t.Fatalf("legal to read all: %t; to read one twice in place of another: %t", all, twice)
		}
	})
}

func TestNondeterministicModelRemembersEveryPossibleState(t *testing.T) {
	// A positive input is a write that may be lost, and zero is a read.
	maybe := func(s, in int) []int {
		if in == 0 {
			return []int{s}
		}
		return []int{s, in}
	}
	m := model.Nondeterministic[int, int, int]{
		Init:   func() []int { return []int{0} },
		Effect: maybe,
		Step: func(s, in, out int) []int {
			if in == 0 && out != s {
				return nil
			}
			return maybe(s, in)
		},
		Hash: func(s int) uint64 { return uint64(s) },
	}.Model()
	modeltest.Check(t, m, rapid.IntRange(0, 2), rapid.IntRange(0, 2))

	written, _ := m.Step(m.Init(), 1, 0)
	for _, first := range []int{0, 1} {
		s, ok := m.Step(written, 0, first)
		if _, changed := m.Step(s, 0, 1-first); !ok || changed {
			t.Errorf("legal to read %d: %t; then to read the other value: %t", first, ok, changed)
		}
	}
}

func TestAGrowingSetReadsEachMemberOnceInAnyOrder(t *testing.T) {
	m, read := model.GrowingSet[int](), model.Input[int]{Op: model.Read}
	rapid.Check(t, func(t *rapid.T) {
		members := rapid.SliceOfNDistinct(rapid.IntRange(0, 5), 0, 5, rapid.ID).Draw(t, "members")
		list := rapid.OneOf(rapid.Permutation(members), rapid.SliceOfN(rapid.IntRange(0, 5), 0, 6)).Draw(t, "list")
		s := m.Init()
		for _, v := range members {
			s = m.Effect(s, model.Input[int]{Op: model.Add, Value: v})
		}
		within := !slices.ContainsFunc(members, func(v int) bool { return !slices.Contains(list, v) })
		_, legal := m.Step(s, read, list)
		if leads := m.Leads(s, read, list); leads != within || legal != (within && len(list) == len(members)) {
			t.Fatalf("Step says %t, and Leads %t", legal, leads)
		}
	})
}
