package executor

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"time"
)

// Memory is the reference [Executor]: the rules of Execute under one mutex. A
// batch moves its case from revision R to R+1, whatever its length and whether
// or not it was resumed. A batch of any scope is all or nothing, and must name
// one case.
//
// States are shared with callers and not copied, so treat them as immutable.
type Memory[S, C any] struct {
	workflow Workflow[S, C]

	mu    sync.Mutex
	cases map[caseKey]record[S]
}

type caseKey struct{ account, id string }

type record[S any] struct {
	state    S
	revision Revision
	journal  map[string]entry[S] // by idempotency key
}

// An entry is the outcome of one envelope. A journal of whole batches could
// not tell how far an interrupted one got.
type entry[S any] struct {
	command  string // digest
	revision Revision
	state    S
	events   []Event
}

// NewMemory returns an executor of workflow with no cases.
func NewMemory[S, C any](workflow Workflow[S, C]) *Memory[S, C] {
	return &Memory[S, C]{workflow: workflow, cases: map[caseKey]record[S]{}}
}

// Put sets a case to state at ref's revision, with an empty journal.
func (m *Memory[S, C]) Put(account string, ref CaseRef, state S) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.cases[caseKey{account, ref.ID}] = record[S]{state: state, revision: ref.Revision}
}

// Load implements [Executor].
func (m *Memory[S, C]) Load(_ context.Context, account, caseID string) (S, Revision, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	r := m.cases[caseKey{account, caseID}]
	return r.state, r.revision, nil
}

// Execute implements [Executor].
func (m *Memory[S, C]) Execute(_ context.Context, batch Batch[C]) (Commit[S], error) {
	if err := batch.CheckScope(); err != nil {
		return Commit[S]{}, err
	}
	if !batch.oneCase() {
		return Commit[S]{}, &OtherError{Code: "batch_spans_cases"}
	}
	entries := make([]entry[S], len(batch.Envelopes))
	for i, e := range batch.Envelopes {
		digest, err := Digest(e.Command)
		if err != nil {
			return Commit[S]{}, &StoreError{Kind: StoreSerialization, Err: err}
		}
		entries[i].command = digest
	}
	head := batch.Envelopes[0]
	key := caseKey{head.Actor.Account, head.Case.ID}

	m.mu.Lock()
	defer m.mu.Unlock()
	r := m.cases[key]
	known, err := recall(r.journal, batch.Envelopes, entries)
	if err != nil {
		return Commit[S]{}, err
	}
	if known == len(entries) {
		return commitOf(entries, true), nil
	}
	expected, next := head.Case.Revision, head.Case.Revision+1
	if known > 0 {
		expected, next = entries[known-1].revision, entries[known-1].revision
	}
	if r.revision != expected {
		return Commit[S]{}, &RevisionConflictError{Expected: head.Case, Current: r.revision}
	}

	for i := known; i < len(entries); i++ {
		e := batch.Envelopes[i]
		state, events, err := m.workflow(r.state, e.Command)
		if err != nil {
			return Commit[S]{}, err
		}
		r.state, r.revision = state, next
		entries[i].state, entries[i].revision, entries[i].events = state, next, stamp(events, e.CommandID)
	}
	if r.journal == nil {
		r.journal = map[string]entry[S]{}
	}
	for i := known; i < len(entries); i++ {
		r.journal[batch.Envelopes[i].Key] = entries[i]
	}
	m.cases[key] = r
	return commitOf(entries, known > 0), nil
}

// recall fills in the entries of the leading envelopes that the journal knows,
// and returns their number. The entries come with their command digests.
func recall[S, C any](journal map[string]entry[S], envelopes []Envelope[C], entries []entry[S]) (known int, err error) {
	for i, e := range envelopes {
		if old, ok := journal[e.Key]; ok && old.command != entries[i].command {
			return 0, &IdempotencyMismatchError{CommandID: e.CommandID}
		}
	}
	seen := make(map[string]bool, len(envelopes))
	for i, e := range envelopes {
		old, ok := journal[e.Key]
		if seen[e.Key] || ok && i > known {
			return 0, &IdempotencyMismatchError{CommandID: e.CommandID}
		}
		seen[e.Key] = true
		if ok {
			entries[i] = old
			known++
		}
	}
	return known, nil
}

func stamp(events []Event, commandID string) []Event {
	events = slices.Clone(events)
	for i := range events {
		events[i].ID, events[i].Time = commandID+"/event/"+strconv.Itoa(i), time.Now()
	}
	return events
}

func commitOf[S any](entries []entry[S], replay bool) Commit[S] {
	last := entries[len(entries)-1]
	commit := Commit[S]{State: last.state, Revision: last.revision, Replay: replay}
	for _, e := range entries {
		commit.Events = append(commit.Events, e.events...)
	}
	return commit
}
