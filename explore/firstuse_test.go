package explore_test

import (
	"container/list"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/unravel-go/unravel/explore"
)

// These are set up once in a process, so only its first execution can get that wrong.
var lazy struct {
	mu               sync.Mutex
	plain, viaHelper map[int]*int
	registry         sync.Map
	list             list.List
	value            atomic.Value
	once             sync.Once
	made             *int
}

func locked[T any](f func() T) T {
	lazy.mu.Lock()
	defer lazy.mu.Unlock()
	return f()
}

// getOrMake lets go of the lock between its check and its write.
func getOrMake(table *map[int]*int) *int {
	if p := locked(func() *int { return (*table)[1] }); p != nil {
		return p
	}
	return locked(func() *int {
		*table = map[int]*int{1: new(int)}
		return (*table)[1]
	})
}

func makesOnlyOne(get func() *int) explore.Subject {
	return explore.Func(func(t *explore.T) {
		var a, b *int
		both(func() { a = get() }, func() { b = get() })
		if a != b {
			t.Error("made twice")
		}
	})
}

func TestCheckThenActAtFirstUse(t *testing.T) {
	for _, c := range []struct {
		name string
		get  func() *int
	}{
		{"under a lock", func() *int { return getOrMake(&lazy.plain) }},
		{"in code that each execution also runs", func() *int {
			getOrMake(new(map[int]*int))
			return getOrMake(&lazy.viaHelper)
		}},
		{"in a sync.Map", func() *int {
			if p, ok := lazy.registry.Load(1); ok {
				return p.(*int)
			}
			p := new(int)
			lazy.registry.Store(1, p)
			return p
		}},
		{"in a list", func() *int {
			first := locked(lazy.list.Front)
			if first == nil {
				first = locked(func() *list.Element { return lazy.list.PushBack(new(int)) })
			}
			return first.Value.(*int)
		}},
		{"in an atomic.Value", func() *int {
			if p := lazy.value.Load(); p != nil {
				return p.(*int)
			}
			p := new(int)
			lazy.value.Store(p)
			return p
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel() // so that no worker runs another row first
			fails(t, makesOnlyOne(c.get), explore.Assertion, says("made twice"), explore.Scenarios(1))
		})
	}
}

func TestOnceAtFirstUse(t *testing.T) {
	passes(t, makesOnlyOne(func() *int {
		lazy.once.Do(func() { lazy.made = new(int) })
		return lazy.made
	}), explore.Scenarios(1))
}
