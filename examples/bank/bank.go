// Package bank has an account with a bug that the race detector cannot see, and the
// same account repaired.
package bank

import "sync"

// An Account holds money. Every access to it is under its lock, and yet it can lose
// a deposit.
type Account struct {
	mu      sync.Mutex
	balance int
}

// NewAccount returns an empty account.
func NewAccount() *Account { return new(Account) }

// Deposit reads the balance under one lock, and writes it under another.
func (a *Account) Deposit(amount int) {
	a.mu.Lock()
	balance := a.balance
	a.mu.Unlock()

	balance += amount

	a.mu.Lock()
	a.balance = balance
	a.mu.Unlock()
}

// Balance returns the sum of the deposits.
func (a *Account) Balance() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.balance
}

// A RepairedAccount is an Account that loses nothing.
type RepairedAccount struct{ Account }

// NewRepairedAccount returns an empty account.
func NewRepairedAccount() *RepairedAccount { return new(RepairedAccount) }

// Deposit reads and writes the balance under one lock.
func (a *RepairedAccount) Deposit(amount int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.balance += amount
}
