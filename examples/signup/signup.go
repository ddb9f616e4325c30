// Package signup has a registry that can give one address to two users, and the
// same registry repaired. Its tests take their users from the workload spec in
// .rngo, which `unravel eval` also sends to a SQLite database.
package signup

import (
	"errors"
	"sync"
)

// A User is what the effect user.register generates.
type User struct {
	Email string `json:"email"`
	Name  string `json:"name"`
	Plan  string `json:"plan"`
}

// ErrTaken is returned for an address that is already registered.
var ErrTaken = errors.New("the address is taken")

// A Registry holds users by address.
type Registry struct {
	mu    sync.Mutex
	users map[string]User
}

// NewRegistry returns an empty registry.
func NewRegistry() *Registry { return &Registry{users: map[string]User{}} }

// Lookup returns the user with an address.
func (r *Registry) Lookup(email string) (User, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	u, ok := r.users[email]
	return u, ok
}

// Register checks the address under one lock, and claims it under another.
func (r *Registry) Register(u User) error {
	if _, taken := r.Lookup(u.Email); taken {
		return ErrTaken
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.users[u.Email] = u
	return nil
}

// A RepairedRegistry is a Registry that gives an address out once.
type RepairedRegistry struct{ *Registry }

// NewRepairedRegistry returns an empty registry.
func NewRepairedRegistry() *RepairedRegistry { return &RepairedRegistry{NewRegistry()} }

// Register checks and claims the address under one lock.
func (r *RepairedRegistry) Register(u User) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, taken := r.users[u.Email]; taken {
		return ErrTaken
	}
	r.users[u.Email] = u
	return nil
}
