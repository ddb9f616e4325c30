package run_test

// This file tests that the addresses of objects, which differ between executions, have no say in them.

import (
	"math"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/run/function"
	"github.com/unravel-go/unravel/internal/sim/search"
	"github.com/unravel-go/unravel/internal/testutil/workertest"
)

const manyKeys = 300

type item struct{ number int }

func (i *item) Number() int { return i.number }

type numbered interface{ Number() int }

// labelled needs a function to compare it, as a pointer does not.
type labelled struct {
	label string
	*item
}

// orderOfMap fills a map with a key for each of many new items, and returns the order that it gives them in.
func orderOfMap[K interface {
	comparable
	numbered
}](key func(*item) K) (order []int) {
	m := map[K]bool{}
	for n := range manyKeys {
		m[key(&item{n})] = true
	}
	for k := range m {
		order = append(order, k.Number())
	}
	return order
}

func orderOfSyncMap(key func(*item) numbered) (order []int) {
	var m sync.Map
	for n := range manyKeys {
		m.Store(key(&item{n}), true)
	}
	for k := range m.Range {
		if _, found := m.Load(k); found {
			order = append(order, k.(numbered).Number())
		}
	}
	return order
}

func TestKeysThatHoldAddressesRepeatTheirOrderAndSteps(t *testing.T) {
	inStruct := func(i *item) labelled { return labelled{"label", i} }
	inInterface := func(i *item) numbered { return i }
	inBoth := func(i *item) numbered { return inStruct(i) }
	orders := map[string]func() []int{
		"pointers":               func() []int { return orderOfMap(func(i *item) *item { return i }) },
		"structs":                func() []int { return orderOfMap(inStruct) },
		"interfaces":             func() []int { return orderOfMap(inInterface) },
		"structs in interfaces":  func() []int { return orderOfMap(inBoth) },
		"pointers in a sync.Map": func() []int { return orderOfSyncMap(inInterface) },
		"structs in a sync.Map":  func() []int { return orderOfSyncMap(inBoth) },
	}
	workertest.Run(t, func() {
		for name, orderOfKeys := range orders {
			var order []int
			s, bind := schedulerFor(func(*function.State) { order = orderOfKeys() })
			execute := func() (cost int, _ []int) {
				*s.Counts = run.Counts{}
				if out, _, err := s.Sample(bind, run.Plan{}, search.Sample{Seed: 1}); out.Kind != "" || err != nil {
					t.Errorf("%s: %+v, %v", name, out, err)
				}
				return s.Counts.Cost, order
			}
			firstCost, first := execute()
			secondCost, second := execute()
			if firstCost != secondCost || !slices.Equal(first, second) {
				t.Errorf("%s: the costs are %d and %d, and the orders\n%v\n%v", name, firstCost, secondCost, first, second)
			}
			if distinct := slices.Compact(slices.Sorted(slices.Values(first))); len(distinct) != manyKeys {
				t.Errorf("%s: only %d keys came", name, len(distinct))
			}
		}
	})
}

func TestMapKeepsANaNAmongAddresses(t *testing.T) {
	workertest.Run(t, func() {
		count := 0
		s, bind := schedulerFor(func(*function.State) {
			m := map[any]bool{math.NaN(): true}
			for n := range manyKeys {
				m[&item{n}] = true
			}
			for range m {
				count++
			}
		})
		if _, _, err := s.Sample(bind, run.Plan{}, search.Sample{Seed: 1}); count != manyKeys+1 || err != nil {
			t.Errorf("%d keys came: %v", count, err)
		}
	})
}

func TestHeapStartsAtAFixedAddress(t *testing.T) {
	workertest.Run(t, func() {
		// The runtime's choices end in 0x40<<32 on arm64, and in 0xc0<<32 elsewhere.
		address := uint64(reflect.ValueOf(t).Pointer())
		if base := address >> 32 & 0xff; base != 0x40 && base != 0xc0 {
			t.Errorf("an object is at %#x", address)
		}
	})
}
