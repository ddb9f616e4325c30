package sim

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestQueueKeepsTheDemotedBehind(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	q := new(queue).emptied()
	var front, back []ID
	for range 20_000 {
		id := ID(random.IntN(400))
		same := func(other ID) bool { return other == id }
		switch {
		case slices.Contains(q.ids, id):
			q.remove(id)
			front, back = slices.DeleteFunc(front, same), slices.DeleteFunc(back, same)
		case random.IntN(2) == 0:
			q.add(id, false)
			front = append(front, id)
		default:
			q.add(id, true)
			back = append(back, id)
		}
		if !slices.Equal(q.ids, slices.Concat(front, back)) {
			t.Fatalf("it has %v, want %v and then %v", q.ids, front, back)
		}
	}
}

func TestVisitsCountAsAMapDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var v visits
	for _, places := range []int{3000, 2, 50} {
		v = v.emptied()
		want := map[Place]int32{}
		for range 10_000 {
			place := Place(random.IntN(places) << 4) // so that many collide
			want[place]++
			if got := v.add(place); got != want[place] {
				t.Fatalf("visit %d of place %d was counted as %d", want[place], place, got)
			}
		}
	}
}

func TestOwnerOf(t *testing.T) {
	mainPackages = []string{"shop", "example.com/shop"}
	defer func() { mainPackages = nil }()
	addMainPackage("example.com/till.go")
	for function, want := range map[string]Owner{
		"runtime.chansend":                           Machinery,
		"sync.(*Mutex).Lock":                         Machinery,
		"sync.(*Map).Load":                           Standard,
		"net/http.(*conn).serve":                     Standard,
		"shop_test.TestCart.func1":                   MainModule,
		"example.com/shop/cart.Map[other.org/a.B].F": MainModule,
		"example.com/till%2ego.Open":                 MainModule,
		"example.com/till.go/drawer.Open":            MainModule,
		"example.com/shopping.New":                   Dependency,
		"gopkg.in/yaml%2ev3.Marshal":                 Dependency,
	} {
		if got := ownerOf(function); got != want {
			t.Errorf("the owner of %s is %d, want %d", function, got, want)
		}
	}
}
