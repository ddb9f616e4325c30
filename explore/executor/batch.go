package executor

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"

	"github.com/unravel-go/unravel/internal/sim"
)

// A Batch is commands in the order of their execution. The revision that its
// first envelope expects is the batch's.
type Batch[C any] struct {
	ID        string
	Scope     Scope
	Envelopes []Envelope[C]
}

// An Envelope is a command with all that makes it safe to retry.
type Envelope[C any] struct {
	CommandID string
	TurnID    string // the request that planned the command
	Actor     Actor
	Case      CaseRef
	Key       string // the idempotency key: the same in a retry, new in a new plan
	Origin    string // who authorised the command; opaque to the contract
	Command   C
}

// A Scope says how much of a batch commits together. The zero Scope is
// [PerCase], the only one that the checks use.
type Scope struct {
	Kind ScopeKind
	Name string // of an ExplicitGroup or an ExternalSaga
}

// A ScopeKind is a kind of [Scope].
type ScopeKind int

// The kinds of scope.
const (
	PerCase       ScopeKind = iota // one case, all or nothing
	PerCommand                     // each command by itself
	ExplicitGroup                  // a named group of commands
	ExternalSaga                   // a step of a named saga
)

// NewBatch plans commands against ref as a [PerCase] batch. Every ID and key
// follows from the arguments: the same ones make a retry, and another turn ID
// makes a new batch.
func NewBatch[C any](turnID, origin string, actor Actor, ref CaseRef, commands ...C) (Batch[C], error) {
	batch := Batch[C]{ID: turnID + "/batch"}
	for i, command := range commands {
		// The position keeps equal commands of one batch apart.
		key, err := Digest([]any{"unravel/executor/key/1", actor.Account, turnID, ref, origin, i, command})
		if err != nil {
			return Batch[C]{}, err
		}
		batch.Envelopes = append(batch.Envelopes, Envelope[C]{
			CommandID: fmt.Sprintf("%s/command/%d", turnID, i),
			TurnID:    turnID,
			Actor:     actor,
			Case:      ref,
			Key:       key,
			Origin:    origin,
			Command:   command,
		})
	}
	return batch, nil
}

// CheckScope returns [ErrScopeViolation] if b is empty, or is [PerCase] and
// names two cases.
func (b Batch[C]) CheckScope() error {
	if len(b.Envelopes) == 0 || b.Scope.Kind == PerCase && !b.oneCase() {
		return ErrScopeViolation
	}
	return nil
}

func (b Batch[C]) oneCase() bool {
	first := b.Envelopes[0]
	for _, e := range b.Envelopes[1:] {
		if e.Actor.Account != first.Actor.Account ||
			e.Case.Workflow != first.Case.Workflow || e.Case.ID != first.Case.ID {
			return false
		}
	}
	return true
}

// Digest returns the SHA-256, in hex, of v's canonical JSON: what
// encoding/json writes, with the keys of every object sorted and no space. Its
// error names v's type alone, since encoding/json may quote the value.
func Digest(v any) (string, error) {
	text, err := json.Marshal(v)
	// The rest touches nothing shared, so the scheduler need not explore it.
	sim.Mute()
	defer sim.Unmute()
	if err == nil {
		text, err = canonical(text)
	}
	if err != nil {
		return "", fmt.Errorf("a value of type %T cannot be written as JSON (%T)", v, err)
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:]), nil
}

func canonical(text []byte) ([]byte, error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var tree any
	if err := decoder.Decode(&tree); err != nil {
		return nil, err
	}
	return json.Marshal(tree)
}
