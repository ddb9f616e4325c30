package executor_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/unravel-go/unravel/explore/executor"
	"github.com/unravel-go/unravel/internal/testutil/subjects/ledger"
)

func plan(t *testing.T, turn string, expected executor.Revision, amounts ...int) ledger.Batch {
	t.Helper()
	var commands []ledger.Transfer
	for _, amount := range amounts {
		commands = append(commands, ledger.Transfer{Amount: amount})
	}
	batch, err := executor.NewBatch(turn, "test", executor.Actor{Account: "a"}, executor.CaseRef{ID: "c", Revision: expected}, commands...)
	if err != nil {
		t.Fatal(err)
	}
	return batch
}

// These are the rules that no check reaches.
func TestMemory(t *testing.T) {
	of := func(envelopes ...executor.Envelope[ledger.Transfer]) ledger.Batch {
		return ledger.Batch{Envelopes: envelopes}
	}
	a, b := plan(t, "a", 0, 1, 1, 1).Envelopes, plan(t, "b", 1, 10).Envelopes
	otherAccount := a[1]
	otherAccount.Actor.Account = "other"
	saga := of(a[0], otherAccount)
	saga.Scope = executor.Scope{Kind: executor.ExternalSaga, Name: "s"}

	m := executor.NewMemory(ledger.Apply)
	for _, step := range []struct {
		name  string
		batch ledger.Batch
		want  string
	}{
		{"empty", of(), "scope violation"},
		{"two accounts", of(a[0], otherAccount), "scope violation"},
		{"saga over two cases", saga, "executor error: batch_spans_cases"},
		{"one key twice", of(a[0], a[0]), "idempotency mismatch for command a/command/0"},
		{"creates the case", of(a[0]), "balance 1 at 1, 1 events, replay false"},
		{"equal commands have their own keys", of(a[:2]...), "balance 2 at 1, 2 events, replay true"},
		{"known key after a new one", of(b[0], a[0]), "idempotency mismatch for command a/command/0"},
		{"another batch", of(b...), "balance 12 at 2, 1 events, replay false"},
		{"resume after another batch", of(a...), "revision conflict (expected 0, current 2)"},
	} {
		commit, err := m.Execute(t.Context(), step.batch)
		got := fmt.Sprintf("balance %d at %d, %d events, replay %t", commit.State.Balance, commit.Revision, len(commit.Events), commit.Replay)
		if err != nil {
			got = err.Error()
		}
		if got != step.want {
			t.Errorf("%s: got %s, want %s", step.name, got, step.want)
		}
	}
	if state, revision, err := m.Load(t.Context(), "other", "c"); state != (ledger.Ledger{}) || revision != 0 || err != nil {
		t.Errorf("another account's case: got %v at %d and %v", state, revision, err)
	}
}

func TestKeys(t *testing.T) {
	key := func(b ledger.Batch) string { return b.Envelopes[0].Key }
	original := key(plan(t, "a", 1, 5))
	if key(plan(t, "a", 1, 5)) != original {
		t.Error("a retry has a new key")
	}
	for _, replanned := range []ledger.Batch{plan(t, "b", 1, 5), plan(t, "a", 2, 5), plan(t, "a", 1, 6)} {
		if key(replanned) == original {
			t.Errorf("%v has the key of another plan", replanned)
		}
	}
}

type unwritable struct{}

func (unwritable) MarshalJSON() ([]byte, error) { return nil, errors.New(ledger.Marker) }

func TestDigest(t *testing.T) {
	digest := func(text string) string {
		d, err := executor.Digest(json.RawMessage(text))
		if err != nil {
			t.Fatal(err)
		}
		return d
	}
	if digest(`{"a":[{"x":1,"y":"\u0041"}],"b":2}`) != digest(`{ "b": 2, "a": [{"y": "A", "x": 1}] }`) {
		t.Error("space, escapes or the order of keys change the digest")
	}
	if digest(`9007199254740992`) == digest(`9007199254740993`) {
		t.Error("large integers share a digest")
	}
	if _, err := executor.Digest(unwritable{}); err == nil || strings.Contains(err.Error(), ledger.Marker) {
		t.Errorf("got %v, want an error with no data", err)
	}
}
