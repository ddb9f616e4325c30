package explore_test

import (
	"crypto/rand"
	"fmt"
	"sync"
	"testing"

	"github.com/unravel-go/unravel/explore"
)

// A guardedMutex can have a bug planted in what it guards.
type guardedMutex struct {
	sync.Mutex
	buggy bool
}

// slip lets other goroutines into the critical section, if the bug is planted.
func (m *guardedMutex) slip() {
	if m.buggy {
		m.Unlock()
		defer m.Lock()
	}
}

// findsOnlyTheBug checks a type briefly with its planted bug, and without it.
func findsOnlyTheBug[T any](t *testing.T, newType func(buggy bool) T, text string, opts ...explore.Option) {
	t.Helper()
	buggy := explore.Methods(func() T { return newType(true) })
	fails(t, buggy, explore.NotLinearizable, says(text), opts...)
	correct := explore.Methods(func() T { return newType(false) })
	passes(t, correct, append(opts, explore.Scenarios(16))...)
}

// A tokenRing has random tokens, which its errors repeat.
type tokenRing struct {
	mu     guardedMutex
	tokens map[string]bool
}

func (r *tokenRing) Issue() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	token := rand.Text()
	r.tokens[token] = true
	return token
}

func (r *tokenRing) Redeem(token string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.tokens[token] {
		return fmt.Errorf("there is no token %s", token)
	}
	r.mu.slip()
	delete(r.tokens, token)
	return nil
}

func TestRandomTokenThatOtherResultsRepeat(t *testing.T) {
	findsOnlyTheBug(t, func(buggy bool) *tokenRing {
		return &tokenRing{mu: guardedMutex{buggy: buggy}, tokens: map[string]bool{}}
	}, "Redeem(r1) returned nil")
}
