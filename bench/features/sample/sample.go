// Package sample has the systems that command features tests. No other test or
// benchmark uses them.
package sample

import (
	"context"
	"sync"
	"time"
)

// A Tally counts by key. It is not safe for concurrent use.
type Tally map[int]int

// Add adds n to a count, and returns the sum.
func (t Tally) Add(key, n int) int {
	t[key] += n
	return t[key]
}

// Get returns a count.
func (t Tally) Get(key int) int { return t[key] }

// Take returns a count, and clears it.
func (t Tally) Take(key int) int {
	defer delete(t, key)
	return t[key]
}

// A Striped is a [Tally] with a lock for each part of its keys.
type Striped [2]stripe

type stripe struct {
	sync.RWMutex
	Tally
}

// NewStriped returns one with no counts.
func NewStriped() *Striped { return &Striped{{Tally: Tally{}}, {Tally: Tally{}}} }

// Add is [Tally.Add].
func (s *Striped) Add(key, n int) int {
	part := &s[key&1]
	part.Lock()
	defer part.Unlock()
	return part.Add(key, n)
}

// Get is [Tally.Get].
func (s *Striped) Get(key int) int {
	part := &s[key&1]
	part.RLock()
	defer part.RUnlock()
	return part.Get(key)
}

// Take is [Tally.Take].
func (s *Striped) Take(key int) int {
	part := &s[key&1]
	part.Lock()
	defer part.Unlock()
	return part.Take(key)
}

// A Lossy is a [Striped] with a bug.
type Lossy struct{ *Striped }

// NewLossy returns one with no counts.
func NewLossy() Lossy { return Lossy{NewStriped()} }

// Take loses what is added between its two steps.
func (l Lossy) Take(key int) int {
	n := l.Get(key)
	l.Striped.Take(key)
	return n
}

// A Mailbox holds two letters, and blocks when it is full or empty.
type Mailbox struct{ letters chan int }

// NewMailbox returns an empty one.
func NewMailbox() Mailbox { return Mailbox{make(chan int, 2)} }

// Post waits for room.
func (m Mailbox) Post(letter int) { m.letters <- letter }

// Collect waits for a letter.
func (m Mailbox) Collect(ctx context.Context) (int, error) {
	select {
	case letter := <-m.letters:
		return letter, nil
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

// Leases lends keys for a time. The zero value has lent none.
type Leases struct {
	mu   sync.Mutex
	lent map[int]bool
}

// Borrow takes a key for a second, if it is free.
func (l *Leases) Borrow(key int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.lent[key] {
		return false
	}
	if l.lent == nil {
		l.lent = map[int]bool{}
	}
	l.lent[key] = true
	time.AfterFunc(time.Second, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.lent, key)
	})
	return true
}

// Lent reports whether a key is taken.
func (l *Leases) Lent(key int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.lent[key]
}
