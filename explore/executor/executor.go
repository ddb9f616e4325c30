package executor

import (
	"context"
	"encoding/json"
	"time"
)

// An Executor applies commands C to cases with state S. Its methods may be
// called concurrently.
type Executor[S, C any] interface {
	// Load returns a case's state and revision, as of one instant. A case that
	// does not exist has the zero state and revision 0.
	Load(ctx context.Context, account, caseID string) (S, Revision, error)

	// Execute applies a batch. The first rule that matches gives the answer:
	//
	//  1. The batch is empty, or is PerCase and names two cases:
	//     ErrScopeViolation.
	//  2. A key is in the journal with another command, or follows a key that
	//     is not in the journal: *IdempotencyMismatchError.
	//  3. Every key is in the journal: the original commit with Replay set,
	//     whatever the revision is now.
	//  4. No key is in the journal and the case is not at the expected
	//     revision, or some are and the case has left the revision that they
	//     reached: *RevisionConflictError.
	//  5. The workflow refuses one of the remaining commands: *RejectedError.
	//  6. The state, the revision and the journal commit together.
	//
	// Only the last rule writes anything.
	Execute(ctx context.Context, batch Batch[C]) (Commit[S], error)
}

// A Workflow is a domain as a pure function: it returns the state after a
// command and the events that it causes, or refuses with a [*RejectedError]. It
// must not change state, or anything that state points to.
type Workflow[S, C any] func(state S, command C) (S, []Event, error)

// A Revision counts the versions of a case. It grows with each committed
// batch, by any amount.
type Revision uint64

// A CaseRef names a case within an account, at the revision that a command was
// planned against.
type CaseRef struct {
	Workflow string
	ID       string
	Revision Revision
}

// An Actor is who issues a command.
type Actor struct {
	Account string
	User    string
}

// A Commit is the outcome of a batch.
type Commit[S any] struct {
	State    S        // after the batch
	Revision Revision // what the next batch must expect
	Events   []Event  // of the whole batch, journalled ones included
	Replay   bool     // whether the journal answered for any envelope
}

// An Event is something that a command caused. A workflow sets Type and
// Payload, which the checks compare. ID and Time are the executor's choice.
type Event struct {
	ID      string
	Type    string
	Time    time.Time
	Payload json.RawMessage
}

// Digest returns the [Digest] of the event's type and payload.
func (e Event) Digest() (string, error) {
	if len(e.Payload) == 0 { // a store may not tell empty from nil
		e.Payload = nil
	}
	return Digest([]any{e.Type, e.Payload})
}
