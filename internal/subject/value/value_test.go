package value

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"
	"unsafe"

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
		{time.Local, time.FixedZone("Local", 0), "Local"},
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
	for _, example := range []any{
		0, uint16(0), 0.0, "", []byte{}, []string{}, [2]int{}, map[string]int{}, time.Time{}, record{}, &record{},
	} {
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

type (
	left  struct{}
	right struct{}
)

func TestDynamicTypesReadDifferently(t *testing.T) {
	values := []any{left{}, right{}, &left{}, 1, int64(1), 1.0, "1", []int{1}, []any{1}, []int64{1}}
	seen := map[string]bool{}
	for i := range values {
		text := String(reflect.ValueOf(values).Index(i))
		if seen[text] {
			t.Errorf("two values read %s", text)
		}
		seen[text] = true
	}
}

func TestSortListsForgetsOnlyTheOrder(t *testing.T) {
	lists := rapid.SliceOfN(rapid.SliceOfN(rapid.StringOfN(rapid.RuneFrom([]rune(`a", [](}\`)), 0, 3, -1), 0, 3), 0, 3)
	seen := map[string][][]string{}
	for seed := range 3000 {
		list := lists.Example(seed)
		text := SortLists(String(reflect.ValueOf(list)))
		for _, inner := range list {
			slices.Sort(inner)
		}
		slices.SortFunc(list, slices.Compare)
		if sorted := SortLists(String(reflect.ValueOf(list))); sorted != text {
			t.Fatalf("one list reads %s and %s", text, sorted)
		}
		if other, ok := seen[text]; ok && !slices.EqualFunc(list, other, slices.Equal) {
			t.Fatalf("%q and %q both read %s", list, other, text)
		}
		seen[text] = list
	}
	if SortWords(`"a: 10, b: 2"`) != SortWords(`"b: 2, a: 10"`) || SortWords(`"12"`) == SortWords(`"21"`) {
		t.Error("words must move as wholes")
	}
}

func TestLeaves(t *testing.T) {
	const text = `&{ID: "a, {b}", Inner: {N: 1, Tags: [{X: 2}]}}, error("no: x"), 3`
	var got []string
	for _, leaf := range Leaves(text) {
		got = append(got, leaf.Name+"="+text[leaf.From:leaf.To])
	}
	want := []string{`0.ID="a, {b}"`, "0.Inner.N=1", "0.Inner.Tags=[{X: 2}]", `1=error("no: x")`, "2=3"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestForms(t *testing.T) {
	for _, test := range []struct {
		form    Form
		example any
		n       int64
		more    []int64
		want    string
	}{
		{Word, "", 0, nil, `""`},
		{Word, []int{}, 1, []int64{3}, "[1, 3]"},
		{Path, map[string]int{}, 1, []int64{2}, `{"/a": 1, "/b": 2}`},
		{Sparse, struct{ A, B, C int }{}, 2, nil, "{A: 2, B: 2, C: 0}"},
		{URL, "", 1, nil, `"http://127.0.0.1:0/a"`},
	} {
		if v, _ := test.form.Nth(reflect.TypeOf(test.example), test.n, test.more...); String(v) != test.want {
			t.Errorf("got %s, want %s", String(v), test.want)
		}
	}
}

func TestStoredIn(t *testing.T) {
	held := struct {
		prices map[string]int
		byID   sync.Map
		dir    string
		limit  int
		huge   int
	}{prices: map[string]int{"tea": 30}, dir: "/data", limit: 100, huge: math.MaxInt32}
	held.byID.Store(7, true)
	want := Stored{Strings: []string{"tea"}, Numbers: []int64{7}, Amounts: []int64{30, 100}}
	if got := StoredIn(reflect.ValueOf(&held)); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestMayHold(t *testing.T) {
	kept := new(int)
	queue := make(chan *int, 1)
	queue <- kept
	for name, test := range map[string]struct {
		instance any
		holds    bool
	}{
		"a copy":           {[]*int{new(int)}, false},
		"an empty channel": {make(chan *int, 1), false},
		"an element":       {[]*int{kept}, true},
		"a key":            {map[*int]bool{kept: true}, true},
		"a channel":        {queue, true},
	} {
		if got := MayHold(reflect.ValueOf(test.instance), unsafe.Pointer(kept)); got != test.holds {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
