package order

import (
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestFields(t *testing.T) {
	type node struct {
		key  string
		next atomic.Pointer[node]
	}
	var s struct {
		mu     sync.Mutex
		hook   func()
		unused int
		count  atomic.Int32
		open   atomic.Bool
		index  sync.Map
		ages   map[int]time.Duration
		head   *node
		any    any
	}
	s.mu.Lock()
	s.hook, s.unused, s.ages, s.head, s.any = func() {}, 0, map[int]time.Duration{2: 0, 1: time.Second}, &node{key: "a"}, []float64{0.5}
	s.count.Store(3)
	s.open.Store(true)
	s.index.Store("k", 1)
	s.head.next.Store(&node{key: "b"})
	s.head.next.Load().next.Store(s.head)
	const want = `{count: 3, open: true, index: {"k": 1}, ages: {1: 1s, 2: 0s}, head: {key: "a", next: {key: "b"}}, any: [0.5]}`
	if got := Fields(reflect.ValueOf(&s)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}

	endless := map[int]any{}
	endless[0] = endless
	if got := Fields(reflect.ValueOf(endless)); !strings.Contains(got, "...") || len(got) > 2*stateRunes {
		t.Errorf("got %s", got)
	}
}
