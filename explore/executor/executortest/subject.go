// Package executortest checks the executor contract under concurrent calls.
//
// The seven checks of package executor make one call at a time, though the
// contract is about optimistic concurrency. [Subject] takes the same factory and
// runs rival batches, twin retries, interrupted batches resumed together, and
// readers beside them:
//
//	explore.Check(t, executortest.Subject(factory, workflow))
//
// That explores the interleavings of an executor that lives in the process. For
// one that talks to a database, add explore.Stress().
//
// A report writes a batch as Execute(a: [first, second] at seed). That is the batch
// named a, with the factory's First and Second, planned against the seeded
// revision; "at commit n" is the revision that the nth commit reached. Future
// revisions and batches over two cases are left to the seven checks, so run both.
package executortest

import (
	"context"
	"errors"
	"fmt"

	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/explore/executor"
	"github.com/unravel-go/unravel/explore/executor/internal/redact"
)

// Subject returns a subject whose histories must be linearizable by the rules
// of [executor.Executor], with workflow as the domain. It seeds one executor at
// once, to learn the seeded state, and two for each execution: the first shows
// that the seed has not changed, and the second meets the calls untouched.
//
// Batches are made of the factory's three commands and any more that are given
// here, which the workflow may accept or reject. Reports call them first,
// second, refused, more[0], more[1] and so on. States, events, rejections,
// errors and panics appear only as digests.
//
// A batch is retried, for up to four seconds, after an error that may have
// committed, and after a store error of kind conflict, serialization or
// unavailable. Any other error that the rules do not give is a failure.
func Subject[S, C any](factory executor.Factory[S, C], workflow executor.Workflow[S, C], more ...C) explore.Subject {
	h := &harness[S, C]{factory: factory, batches: map[plan]executor.Batch[C]{}}
	names := []string{first, second, refused}
	for i := range more {
		names = append(names, fmt.Sprintf("more[%d]", i))
	}
	var rules contract
	var err error
	if panicked := redact.Catch(func() { rules, err = h.learn(workflow, names, more) }); panicked != "" {
		err = errors.New("seeding ended in " + panicked)
	}
	return explore.Calls[*system[S, C], world, call, result]{
		New: func() (*system[S, C], error) {
			if err != nil {
				return nil, err
			}
			return h.open(rules.seed)
		},
		Scenarios:     scenarios(names),
		Do:            func(ctx context.Context, s *system[S, C], c call) (result, error) { return s.do(ctx, c) },
		Model:         rules.model(),
		Cleanup:       (*system[S, C]).close,
		DescribePanic: redact.Value,
	}
}
