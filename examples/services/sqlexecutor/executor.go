// Package sqlexecutor is an executor of orders on database/sql, for PostgreSQL
// and SQLite. Its tests show the contract checked on both, and a race caught in
// a version that passes all seven checks.
package sqlexecutor

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/unravel-go/unravel/explore/executor"
)

// Schema creates the executor's tables.
const Schema = `
CREATE TABLE orders (
	account  TEXT NOT NULL,
	id       TEXT NOT NULL,
	revision BIGINT NOT NULL,
	state    TEXT NOT NULL,
	PRIMARY KEY (account, id)
);
CREATE TABLE journal (
	account TEXT NOT NULL,
	key     TEXT NOT NULL,
	command TEXT NOT NULL, -- its digest
	outcome TEXT NOT NULL, -- the batch's commit, up to this command
	PRIMARY KEY (account, key)
)`

const (
	readOrder = `SELECT revision, state FROM orders WHERE account = $1 AND id = $2`

	// lockOrder reads an order and keeps other writers out until the transaction
	// ends. Unlike SELECT FOR UPDATE, it also works for an order that does not
	// exist yet, and on SQLite.
	lockOrder = `
		INSERT INTO orders VALUES ($1, $2, 0, '{}')
		ON CONFLICT (account, id) DO UPDATE SET revision = orders.revision
		RETURNING revision, state`
)

type (
	// A Batch is changes to one order.
	Batch = executor.Batch[Change]
	// A Commit is the outcome of a Batch.
	Commit = executor.Commit[Order]
)

// An Executor commits each batch in one transaction.
type Executor struct {
	db    *sql.DB
	fetch string // how Execute reads the order
}

// New returns an executor on db, which must hold [Schema].
func New(db *sql.DB) *Executor { return &Executor{db, lockOrder} }

// NewNaive returns the executor that one writes first. It checks the revision
// inside a transaction, which looks safe, but takes no lock. At PostgreSQL's
// default isolation, two batches can both pass that check.
func NewNaive(db *sql.DB) *Executor { return &Executor{db, readOrder} }

// Load implements executor.Executor.
func (e *Executor) Load(ctx context.Context, account, id string) (Order, executor.Revision, error) {
	return scanOrder(e.db.QueryRowContext(ctx, readOrder, account, id))
}

// Execute implements executor.Executor.
func (e *Executor) Execute(ctx context.Context, b Batch) (Commit, error) {
	if err := b.CheckScope(); err != nil {
		return Commit{}, err
	}
	if b.Scope.Kind != executor.PerCase {
		return Commit{}, &executor.OtherError{Code: "unsupported_scope"}
	}
	tx, err := e.db.BeginTx(ctx, nil)
	if err != nil {
		return Commit{}, &executor.StoreError{Kind: executor.StoreUnavailable, Err: err}
	}
	defer tx.Rollback() //nolint:errcheck // it fails only after Commit, or with the connection

	// The lock comes before the journal: a twin of this batch may be committing.
	account, ref := b.Envelopes[0].Actor.Account, b.Envelopes[0].Case
	order, revision, err := scanOrder(tx.QueryRowContext(ctx, e.fetch, account, ref.ID))
	if err != nil {
		return Commit{}, err
	}
	if original, err := replay(ctx, tx, b); err != nil || original.Replay {
		return original, err
	}
	if revision != ref.Revision {
		return Commit{}, &executor.RevisionConflictError{Expected: ref, Current: revision}
	}

	c := Commit{State: order, Revision: revision + 1}
	for _, envelope := range b.Envelopes {
		if c, err = apply(ctx, tx, c, envelope); err != nil {
			return Commit{}, err
		}
	}
	state, err := json.Marshal(c.State)
	if err != nil {
		return Commit{}, &executor.StoreError{Kind: executor.StoreSerialization, Err: err}
	}
	const update = `UPDATE orders SET revision = $3, state = $4 WHERE account = $1 AND id = $2`
	if _, err := tx.ExecContext(ctx, update, account, ref.ID, c.Revision, string(state)); err != nil {
		return Commit{}, &executor.StoreError{Err: err}
	}
	if err := tx.Commit(); err != nil {
		return Commit{}, fmt.Errorf("%w: %w", executor.ErrOutcomeUnknown, err)
	}
	return c, nil
}

func scanOrder(row *sql.Row) (order Order, revision executor.Revision, err error) {
	var state []byte
	if err := row.Scan(&revision, &state); errors.Is(err, sql.ErrNoRows) {
		return Order{}, 0, nil
	} else if err != nil {
		return Order{}, 0, &executor.StoreError{Err: err}
	}
	if err := json.Unmarshal(state, &order); err != nil {
		return Order{}, 0, &executor.StoreError{Kind: executor.StoreCorrupt, Err: err}
	}
	return order, revision, nil
}

// replay returns the journalled commit of b, or the zero commit if b is new.
// Batches commit whole, so a known key beside a new one is a mismatch too.
func replay(ctx context.Context, tx *sql.Tx, b Batch) (Commit, error) {
	var outcome []byte
	for i, envelope := range b.Envelopes {
		digest, err := executor.Digest(envelope.Command)
		if err != nil {
			return Commit{}, &executor.StoreError{Kind: executor.StoreSerialization, Err: err}
		}
		replaying := outcome != nil
		var command string
		const query = `SELECT command, outcome FROM journal WHERE account = $1 AND key = $2`
		err = tx.QueryRowContext(ctx, query, envelope.Actor.Account, envelope.Key).Scan(&command, &outcome)
		known := err == nil
		if !known && !errors.Is(err, sql.ErrNoRows) {
			return Commit{}, &executor.StoreError{Err: err}
		}
		if known && command != digest || i > 0 && known != replaying {
			return Commit{}, &executor.IdempotencyMismatchError{CommandID: envelope.CommandID}
		}
	}
	if outcome == nil {
		return Commit{}, nil
	}
	var original Commit
	if err := json.Unmarshal(outcome, &original); err != nil {
		return Commit{}, &executor.StoreError{Kind: executor.StoreCorrupt, Err: err}
	}
	original.Replay = true
	return original, nil
}

// apply extends c by one command, and journals the outcome.
func apply(ctx context.Context, tx *sql.Tx, c Commit, envelope executor.Envelope[Change]) (Commit, error) {
	order, events, err := Apply(c.State, envelope.Command)
	if err != nil {
		return Commit{}, err
	}
	c.State = order
	for i, event := range events {
		event.ID, event.Time = fmt.Sprint(envelope.CommandID, "/", i), time.Now()
		c.Events = append(c.Events, event)
	}

	digest, digestErr := executor.Digest(envelope.Command)
	outcome, err := json.Marshal(c)
	if err := errors.Join(digestErr, err); err != nil {
		return Commit{}, &executor.StoreError{Kind: executor.StoreSerialization, Err: err}
	}
	const insert = `INSERT INTO journal VALUES ($1, $2, $3, $4)`
	if _, err := tx.ExecContext(ctx, insert, envelope.Actor.Account, envelope.Key, digest, string(outcome)); err != nil {
		return Commit{}, &executor.StoreError{Err: err}
	}
	return c, nil
}
