package explore_test

import (
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/unravel-go/unravel/explore"
)

type (
	mode   interface{ broken() bool }
	sound  struct{}
	faulty struct{}
)

func (sound) broken() bool  { return false }
func (faulty) broken() bool { return true }

// litter keeps objects on the heap for a moment.
var litter [][]any

// dirtyHeap leaves freed blocks of many sizes that are full of pointers, as earlier tests do. They
// point to other freed blocks, where the rows' own objects will soon be.
func dirtyHeap() {
	const blocks, longest = 2000, 8
	var kept [][]any
	for i := range blocks {
		block := make([]any, 1+i%longest)
		for j := range block {
			if len(litter) > longest {
				block[j] = &litter[len(litter)-1-j][0]
			}
		}
		litter = append(litter, block)
		if i%(4*longest+1) == 0 {
			kept = append(kept, make([]any, len(block))) // so that the pages stay with their size
		}
	}
	litter = kept
	runtime.GC()
}

// inMapOrder checks a table whose rows differ only in a captured value. Each is there three times.
func inMapOrder[T any](t *testing.T, good, bad func() T, broken func(T) bool) {
	dirtyHeap()
	for name, newRow := range map[string]func() T{"a": good, "b": bad, "c": good, "d": bad, "e": bad, "f": good} {
		row := newRow()
		hasVerdict(t, name, failsIf(func() bool { return broken(row) }), broken(row))
	}
}

func always[T any](value T) func() T { return func() T { return value } }

// neighbour is a small variable that shares a block with the next one.
var neighbour *int32

// afterNeighbour returns pointers to a value, each in a block with a variable that differs every time.
func afterNeighbour[T any](value T) func() *T {
	return func() *T {
		neighbour = new(int32(time.Now().Nanosecond()))
		return new(value)
	}
}

func TestRowsOfAMapKeepTheirVerdicts(t *testing.T) {
	type config struct {
		name  string
		limit int
	}
	t.Run("bool", func(t *testing.T) {
		inMapOrder(t, always(false), always(true), func(b bool) bool { return b })
	})
	t.Run("string", func(t *testing.T) {
		inMapOrder(t, always("yes"), always("not"), func(s string) bool { return s == "not" })
	})
	t.Run("type", func(t *testing.T) {
		inMapOrder(t, always[mode](sound{}), always[mode](faulty{}), mode.broken)
	})
	t.Run("type whose method table the runtime makes", func(t *testing.T) {
		type checker interface{ broken() bool }
		asserted := func(value any) func() checker { return func() checker { return value.(checker) } }
		inMapOrder(t, asserted(&sound{}), asserted(&faulty{}), checker.broken)
	})
	t.Run("pointer", func(t *testing.T) {
		good, bad := &config{t.TempDir(), 256}, &config{t.TempDir(), 512}
		inMapOrder(t, always(good), always(bad), func(c *config) bool { return c.limit > 256 })
	})
	t.Run("small variable", func(t *testing.T) {
		inMapOrder(t, afterNeighbour[int32](256), afterNeighbour[int32](512), func(n *int32) bool { return *n > 256 })
	})
	t.Run("small variable that is zero", func(t *testing.T) {
		inMapOrder(t, afterNeighbour[int16](0), afterNeighbour[int16](512), func(n *int16) bool { return *n > 0 })
	})
	t.Run("constant in an interface", func(t *testing.T) {
		inMapOrder(t, always[any](256), always[any](512), func(n any) bool { return n == 512 })
	})
	t.Run("flag between fields", func(t *testing.T) {
		type row struct {
			name, owner string
			on, broken  bool
			limits      [3]int
		}
		named := func(broken bool) func() row {
			return func() row { return row{strings.ToUpper("a"), "b", true, broken, [3]int{1, 2, 3}} }
		}
		inMapOrder(t, named(false), named(true), func(r row) bool { return r.broken })
	})
	t.Run("length", func(t *testing.T) {
		ofLength := func(n int) func() []*int { return func() []*int { return make([]*int, n) } }
		inMapOrder(t, ofLength(5), ofLength(6), func(s []*int) bool { return len(s) > 5 })
	})
	t.Run("nil or what differs in each process", func(t *testing.T) {
		type stamped struct {
			dirs  [3]string
			times [3]time.Time
		}
		now := time.Now()
		bad := &stamped{[3]string{t.TempDir(), t.TempDir(), t.TempDir()}, [3]time.Time{now, now, now}}
		inMapOrder(t, always[*stamped](nil), always(bad), func(s *stamped) bool { return s != nil })
	})
	t.Run("function", func(t *testing.T) {
		good := func() bool { return false }
		bad := func() bool { return true }
		inMapOrder(t, always(good), always(bad), func(f func() bool) bool { return f() })
	})
}

// A time lies in one row's closure where another's has a pointer, and differs in each process.
func TestRowsOfASliceMayDifferInShape(t *testing.T) {
	started, limit := time.Now().UnixNano(), new(1)
	for i, broken := range []func() bool{
		func() bool { return started == 0 },
		func() bool { return *limit == 1 },
		func() bool { return started != 0 },
	} {
		dirtyHeap()
		hasVerdict(t, i, explore.Func(func(t *explore.T) {
			if broken() {
				t.Error("broken")
			}
		}), broken())
	}
}
