package executor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/unravel-go/unravel/explore/executor/internal/redact"
)

// A probe drives one seeded executor in a trial. It turns every answer into
// digests at once, so the checks hold no state that they could print.
type probe[S, C any] struct {
	*trial
	Seeded[S, C]
	factory Factory[S, C]
}

// check runs steps on a newly seeded executor.
func check[S, C any](ctx context.Context, f Factory[S, C], name string, steps func(*probe[S, C])) Outcome {
	root := probe[S, C]{trial: &trial{ctx: ctx, name: name, doing: "the check"}, factory: f}
	return root.run(func() { steps(root.seed()) })
}

// seed returns a probe of another executor, in the same trial.
func (p *probe[S, C]) seed() *probe[S, C] {
	p.begin("the factory's Seed")
	seeded, cleanup, err := p.factory.Seed(p.ctx)
	if err != nil {
		p.fail(err, "the factory's Seed failed: %s", redact.Factory(err, Redact))
	}
	if cleanup != nil {
		p.later(cleanup)
	}
	p.require(seeded.Executor != nil, "the factory's Seed returned no executor")
	return &probe[S, C]{p.trial, seeded, p.factory}
}

// A snapshot is a case at one instant.
type snapshot struct {
	revision Revision
	state    string // digest
}

func (s snapshot) String() string {
	return fmt.Sprintf("revision %d, state %s", s.revision, redact.Short(s.state))
}

// A receipt is a commit.
type receipt struct {
	snapshot
	eventCount int
	events     string // digest
	replay     bool
}

func (r receipt) String() string {
	return fmt.Sprintf("%v, %d events %s", r.snapshot, r.eventCount, redact.Short(r.events))
}

func (p *probe[S, C]) digest(v any) string {
	digest, err := Digest(v)
	p.require(err == nil, "%v", err)
	return digest
}

func (p *probe[S, C]) batch(label string, expected Revision, commands ...C) Batch[C] {
	ref := p.Case
	ref.Revision = expected
	batch, err := NewBatch("conformance-"+label, "conformance", p.Actor, ref, commands...)
	p.require(err == nil, "a command of the factory cannot be written as JSON")
	return batch
}

func (p *probe[S, C]) snapshot() snapshot {
	p.begin("Load")
	state, revision, err := p.Executor.Load(p.ctx, p.Actor.Account, p.Case.ID)
	if err != nil {
		p.fail(err, "Load gave %s", Redact(err))
	}
	return snapshot{revision, p.digest(state)}
}

func (p *probe[S, C]) execute(step string, batch Batch[C]) (Commit[S], error) {
	p.begin(step)
	batch.Envelopes = slices.Clone(batch.Envelopes) // the executor may keep them
	return p.Executor.Execute(p.ctx, batch)
}

func (p *probe[S, C]) interrupt(batch Batch[C], n int) {
	p.begin("the factory's InterruptAfter")
	batch.Envelopes = slices.Clone(batch.Envelopes)
	if err := p.factory.InterruptAfter(p.ctx, p.Seeded, batch, n); err != nil {
		p.fail(err, "the factory's InterruptAfter gave %s", Redact(err))
	}
}

// commits demands that the batch commits.
func (p *probe[S, C]) commits(step string, batch Batch[C]) receipt {
	commit, err := p.execute(step, batch)
	if err != nil {
		p.fail(err, "%s gave %s, want a commit", step, Redact(err))
	}
	events := make([]string, len(commit.Events))
	for i, e := range commit.Events {
		events[i], err = e.Digest()
		p.require(err == nil, "%s gave an event whose payload is not JSON", step)
	}
	return receipt{snapshot{commit.Revision, p.digest(commit.State)}, len(events), p.digest(events), commit.Replay}
}

// replays demands that the batch commits as a replay of want.
func (p *probe[S, C]) replays(step string, batch Batch[C], want receipt) {
	got := p.commits(step, batch)
	p.require(got.replay, "%s is not marked as a replay", step)
	want.replay = true
	p.require(got == want, "%s gave %v, want %v", step, got, want)
}

// unchangedBy demands that f leaves the case as it was.
func (p *probe[S, C]) unchangedBy(step string, f func()) {
	before := p.snapshot()
	f()
	after := p.snapshot()
	p.require(after == before, "%s changed the case from %v to %v", step, before, after)
}

// refuses demands that the batch fails with an error that matches, described by
// want, and leaves the case as it was.
func (p *probe[S, C]) refuses(step string, batch Batch[C], want string, matches func(error) bool) {
	p.unchangedBy(step, func() {
		commit, err := p.execute(step, batch)
		p.require(err != nil, "%s committed at revision %d, want %s", step, commit.Revision, want)
		if !matches(err) {
			p.fail(err, "%s gave %s, want %s", step, Redact(err), want)
		}
	})
}

// as matches an error of type E, and stores it in target.
func as[E error](target *E) func(error) bool {
	return func(err error) bool { return errors.As(err, target) }
}

func isScopeViolation(err error) bool { return errors.Is(err, ErrScopeViolation) }
