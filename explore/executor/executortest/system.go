package executortest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/unravel-go/unravel/explore/executor"
	"github.com/unravel-go/unravel/internal/sim"
)

// maxAttempts is how often a batch is sent before its outcome counts as
// unknown. The pauses between the attempts add up to about four seconds. After a
// fault there is no limit, since it may last longer, and the executor must recover.
const maxAttempts = 13

// A system is one seeded executor, driven by calls.
//
// A call runs muted, so that its bookkeeping adds no scheduling points.
// Only what goes through [enter] is explored.
type system[S, C any] struct {
	*harness[S, C]
	seeded  executor.Seeded[S, C]
	cleanup func() error

	mu           sync.Mutex
	bases        []executor.Revision // those that callers have seen, by batch.Base
	called       bool
	interrupting chan struct{} // closed when the interruption is over; nil if there is none
}

// enter runs the user's code.
func enter(f func()) {
	sim.Unmute()
	f()
	sim.Mute()
}

func (s *system[S, C]) close() error {
	if s.cleanup == nil {
		return nil
	}
	return factoryError("clean-up", s.cleanup())
}

func (s *system[S, C]) do(ctx context.Context, c call) (result, error) {
	sim.Mute()
	defer sim.Unmute()
	expected, ok := s.admit(c)
	if !ok {
		return result{Kind: skipped}, nil
	}
	if c.Op == opInterrupt {
		defer s.endInterruption()
	}
	if c.Op == opLoad {
		return s.load(ctx)
	}
	b, err := s.build(c, expected)
	if err != nil {
		return result{}, err
	}
	send := s.execute
	if c.Op == opInterrupt {
		send = s.interrupt
	}
	r, err := send(ctx, b)
	if r.Kind == committed || r.Kind == loaded {
		s.reached(c.Base+1, r.Revision)
	}
	return r, err
}

// admit returns the revision of a call's base, or false if the call is skipped.
// It keeps an interruption apart from all other calls, wherever shrinking puts it.
func (s *system[S, C]) admit(c call) (executor.Revision, bool) {
	s.mu.Lock()
	if over := s.interrupting; over != nil {
		s.mu.Unlock()
		<-over
		s.mu.Lock()
	}
	defer s.mu.Unlock()
	if c.Base < 0 || c.Base >= len(s.bases) || c.Op == opInterrupt && s.called {
		return 0, false
	}
	s.called = true
	if c.Op == opInterrupt {
		s.interrupting = make(chan struct{})
	}
	return s.bases[c.Base], true
}

func (s *system[S, C]) endInterruption() {
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.interrupting)
	s.interrupting = nil
}

func (s *system[S, C]) reached(base int, revision executor.Revision) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.bases) == base {
		s.bases = append(s.bases, revision)
	}
}

func (s *system[S, C]) load(ctx context.Context) (result, error) {
	var state S
	var revision executor.Revision
	_, err := persist(ctx, func() (err error) {
		state, revision, err = s.seeded.Executor.Load(ctx, s.seeded.Actor.Account, s.seeded.Case.ID)
		return err
	})
	if err != nil {
		return failed(err)
	}
	d, err := s.digests.of(state)
	if err != nil {
		return result{Kind: illegal, Detail: err.Error()}, nil
	}
	return result{Kind: loaded, Revision: revision, State: d}, nil
}

func (s *system[S, C]) interrupt(ctx context.Context, b executor.Batch[C]) (result, error) {
	var err error
	enter(func() { err = s.factory.InterruptAfter(ctx, s.seeded, clone(b), 1) })
	if err != nil {
		return failed(err)
	}
	return s.load(ctx)
}

func (s *system[S, C]) execute(ctx context.Context, b executor.Batch[C]) (result, error) {
	var commit executor.Commit[S]
	retried, err := persist(ctx, func() (err error) {
		commit, err = s.seeded.Executor.Execute(ctx, clone(b))
		return err
	})
	if err != nil {
		return s.refusal(b, err)
	}
	r := result{Kind: committed, Revision: commit.Revision, Replay: commit.Replay, Retried: retried}
	if r.State, r.Events, err = s.digests.ofOutcome(commit.State, commit.Events); err != nil {
		return result{Kind: illegal, Detail: err.Error()}, nil
	}
	return r, nil
}

// clone returns a batch that the executor may keep or change.
func clone[C any](b executor.Batch[C]) executor.Batch[C] {
	sim.Mute()
	defer sim.Unmute()
	b.Envelopes = slices.Clone(b.Envelopes)
	return b
}

// persist calls attempt until its answer is definite, as a caller must. It
// reports whether an attempt before the last may have committed.
func persist(ctx context.Context, attempt func() error) (retried bool, err error) {
	for n := 1; ; n++ {
		enter(func() { err = attempt() })
		if !transient(err) || n >= maxAttempts && !sim.Harmed() || ctx.Err() != nil {
			return retried, err
		}
		retried = retried || executor.MayHaveCommitted(err)
		enter(func() { time.Sleep(time.Millisecond << (min(n, maxAttempts) - 1)) })
	}
}

func transient(err error) bool {
	if store, ok := errors.AsType[*executor.StoreError](err); ok {
		switch store.Kind {
		case executor.StoreConflict, executor.StoreSerialization, executor.StoreUnavailable:
			return true
		}
	}
	return executor.MayHaveCommitted(err)
}

// refusal returns the result of a batch that gave err.
func (s *system[S, C]) refusal(b executor.Batch[C], err error) (result, error) {
	if e, ok := errors.AsType[*executor.RevisionConflictError](err); ok {
		return result{Kind: conflicted, Expected: e.Expected.Revision, Revision: e.Current}, nil
	}
	if e, ok := errors.AsType[*executor.RejectedError](err); ok {
		code, err := s.digests.of(e.Code)
		return result{Kind: rejected, Detail: code}, err
	}
	// Only a batch's first command is ever forged.
	if e, ok := errors.AsType[*executor.IdempotencyMismatchError](err); ok && e.CommandID == b.Envelopes[0].CommandID {
		return result{Kind: mismatched}, nil
	}
	return failed(err)
}

// failed returns the result of a call with an error that no rule gives. One
// that outlasted every retry leaves nothing to check, and ends the run.
func failed(err error) (result, error) {
	if transient(err) {
		return result{}, fmt.Errorf("the run is inconclusive: the executor kept giving %s", executor.Redact(err))
	}
	return result{Kind: illegal, Detail: executor.Redact(err)}, nil
}
