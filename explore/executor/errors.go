package executor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/unravel-go/unravel/explore/executor/internal/redact"
)

// An executor may wrap any of the errors in this file.
var (
	// ErrScopeViolation refuses a batch that is empty, or is PerCase and names
	// two cases.
	ErrScopeViolation = errors.New("scope violation")
	// ErrTimeout says that time ran out. The batch may have committed.
	ErrTimeout = errors.New("timeout")
	// ErrOutcomeUnknown says that the batch may have committed.
	ErrOutcomeUnknown = errors.New("outcome unknown")
)

// A RevisionConflictError refuses a batch that was planned against a revision
// other than the current one.
type RevisionConflictError struct {
	Expected CaseRef
	Current  Revision
}

func (e *RevisionConflictError) Error() string {
	return fmt.Sprintf("revision conflict (expected %d, current %d)", e.Expected.Revision, e.Current)
}

// A RejectedError is a workflow's refusal of a command.
type RejectedError struct {
	Code       string
	MessageKey string
	Details    json.RawMessage // may hold case data, so Error leaves it out
}

func (e *RejectedError) Error() string { return "rejected: " + e.Code }

// An IdempotencyMismatchError refuses a known key that came with another
// command.
type IdempotencyMismatchError struct {
	CommandID string
}

func (e *IdempotencyMismatchError) Error() string {
	return "idempotency mismatch for command " + e.CommandID
}

// A StoreError is a failure of the executor's storage.
type StoreError struct {
	Kind StoreKind
	Err  error // the cause, if there is one
}

func (e *StoreError) Error() string {
	if e.Err == nil {
		return fmt.Sprintf("store error (%v)", e.Kind)
	}
	return fmt.Sprintf("store error (%v): %v", e.Kind, e.Err)
}

// Unwrap returns e.Err.
func (e *StoreError) Unwrap() error { return e.Err }

// A StoreKind is a kind of [StoreError].
type StoreKind int

// The kinds of store error.
const (
	StoreOther         StoreKind = iota
	StoreNotFound                // a record that must exist does not
	StoreConflict                // a concurrent transaction won; nothing was written
	StoreUnavailable             // the store cannot be reached; nothing was written
	StoreTimeout                 // the batch may have committed
	StoreSerialization           // a value or a transaction cannot be serialized; nothing was written
	StoreCorrupt                 // stored data breaks an invariant
)

func (k StoreKind) String() string {
	names := [...]string{"other", "not found", "conflict", "unavailable", "timeout", "serialization", "corrupt"}
	if k < 0 || int(k) >= len(names) {
		return fmt.Sprintf("StoreKind(%d)", int(k))
	}
	return names[k]
}

// An OtherError is a failure that fits no other kind.
type OtherError struct {
	Code string
}

func (e *OtherError) Error() string { return "executor error: " + e.Code }

// MayHaveCommitted reports whether a batch may have committed although Execute
// returned err. The caller must then retry the same batch: planning it again
// could apply it twice.
func MayHaveCommitted(err error) bool {
	if store, ok := errors.AsType[*StoreError](err); ok && store.Kind == StoreTimeout {
		return true
	}
	return errors.Is(err, ErrTimeout) || errors.Is(err, ErrOutcomeUnknown) ||
		errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled)
}

// Redact describes an executor's error with no case data: by its kind and
// revisions, or, if it is outside the contract, by its type and a digest.
func Redact(err error) string {
	if e, ok := errors.AsType[*RevisionConflictError](err); ok {
		return e.Error()
	}
	if _, ok := errors.AsType[*RejectedError](err); ok {
		return "a rejection"
	}
	if _, ok := errors.AsType[*IdempotencyMismatchError](err); ok {
		return "an idempotency mismatch"
	}
	if e, ok := errors.AsType[*StoreError](err); ok {
		return fmt.Sprintf("a store error (%v)", e.Kind)
	}
	sentinels := []error{ErrScopeViolation, ErrTimeout, ErrOutcomeUnknown, context.DeadlineExceeded, context.Canceled}
	for _, known := range sentinels {
		if errors.Is(err, known) {
			return known.Error()
		}
	}
	return "an error " + redact.Value(err)
}
