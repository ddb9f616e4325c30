// Package postgres is a bank account in PostgreSQL. Its tests show that a read
// and a write in one transaction lose an update at READ COMMITTED, the default
// level of isolation, and that FOR UPDATE mends it.
package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Schema creates the table of accounts.
const Schema = `CREATE TABLE accounts (id bigserial PRIMARY KEY, balance bigint NOT NULL DEFAULT 0)`

// The two ways for a deposit to read the balance.
const (
	// Plain lets another deposit read the same balance.
	Plain = `SELECT balance FROM accounts WHERE id = $1`
	// ForUpdate makes it wait.
	ForUpdate = Plain + ` FOR UPDATE`
)

// An Account is one row.
type Account struct {
	pool  *pgxpool.Pool
	id    int64
	query string
}

// Open makes an empty account, whose deposits read with the given query.
func Open(ctx context.Context, pool *pgxpool.Pool, query string) (*Account, error) {
	a := &Account{pool: pool, query: query}
	return a, pool.QueryRow(ctx, `INSERT INTO accounts DEFAULT VALUES RETURNING id`).Scan(&a.id)
}

// Balance returns the sum of the deposits.
func (a *Account) Balance(ctx context.Context) (balance int64, err error) {
	err = a.pool.QueryRow(ctx, Plain, a.id).Scan(&balance)
	return balance, err
}

// Deposit adds to the balance.
func (a *Account) Deposit(ctx context.Context, amount int64) error {
	return pgx.BeginTxFunc(ctx, a.pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		var balance int64
		if err := tx.QueryRow(ctx, a.query, a.id).Scan(&balance); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `UPDATE accounts SET balance = $2 WHERE id = $1`, a.id, balance+amount)
		return err
	})
}
