package value

import (
	"errors"
	"math"
	"reflect"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"
)

type (
	ring   struct{ Next *ring }
	locked struct {
		sync.Mutex
		N int
	}
	record struct {
		Name  string
		Tags  map[string][]int
		Inner *struct{ Raw []byte }
	}
)

func TestValuesThatMeanTheSameReadTheSame(t *testing.T) {
	loop := new(ring)
	loop.Next = loop
	noon := time.Date(2000, 1, 1, 12, 0, 0, 0, time.UTC)
	for _, test := range []struct {
		a, b any
		want string
	}{
		{math.NaN(), -math.NaN(), "NaN"},
		{0.0, math.Copysign(0, -1), "0"},
		{[]int(nil), []int{}, "[]"},
		{map[int]bool{1: true, 2: false}, map[int]bool{2: false, 1: true}, "{1: true, 2: false}"},
		{errors.New("gone"), errors.New("gone"), `error("gone")`},
		{noon, noon.In(time.FixedZone("east", 3600)), "2000-01-01T12:00:00Z"},
		{&locked{N: 1}, &locked{N: 2}, "<ptr>"},
		{loop, loop, "&{Next: <cycle>}"},
	} {
		if a, b := String(reflect.ValueOf(test.a)), String(reflect.ValueOf(test.b)); a != test.want || b != test.want {
			t.Errorf("got %s and %s, want %s", a, b, test.want)
		}
	}
}

func TestValuesThatDifferReadDifferently(t *testing.T) {
	lists := rapid.SliceOfN(rapid.SliceOfN(rapid.StringOfN(rapid.RuneFrom([]rune(`", []`)), 0, 3, -1), 1, 2), 1, 2)
	seen := map[string][][]string{}
	for seed := range 5000 {
		list := lists.Example(seed)
		text := String(reflect.ValueOf(list))
		if other, ok := seen[text]; ok && !reflect.DeepEqual(list, other) {
			t.Errorf("%q and %q both read %s", list, other, text)
		}
		seen[text] = list
	}
}

func TestNthValuesDiffer(t *testing.T) {
	for _, example := range []any{0, uint16(0), 0.0, "", []byte{}, []string{}, [2]int{}, map[string]int{}, time.Time{}, record{}, &record{}} {
		seen := map[string]bool{}
		for n := range int64(100) {
			v, ok := Nth(reflect.TypeOf(example), n+1)
			if !ok || seen[String(v)] {
				t.Fatalf("value %d of %T: %s, %t", n+1, example, String(v), ok)
			}
			seen[String(v)] = true
		}
	}
	for _, example := range []any{make(chan int), func() {}, &locked{}, struct{ hidden int }{}} {
		if _, ok := Nth(reflect.TypeOf(example), 1); ok {
			t.Errorf("%T has a default", example)
		}
	}
}
