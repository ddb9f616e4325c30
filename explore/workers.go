package explore

// This file is a parent's side of its workers: it starts them, and tells them which check they are for.

import (
	"slices"
	"sync"

	"github.com/unravel-go/unravel/internal/check/worker"
	"github.com/unravel-go/unravel/internal/check/worker/likeness"
	"github.com/unravel-go/unravel/internal/instrument"
	"github.com/unravel-go/unravel/internal/report"
)

// A greeting is the first thing that a worker reads.
type greeting struct {
	Target checkKey
	// Ask has the worker send an offer at each row of the target's table, and read whether to serve there.
	Ask bool
	// Past gives the checks before the target the reports that they had in the parent,
	// so that the test takes the same course.
	Past []pastCheck
}

// arguments are those of a check, which are all that the rows of a table differ in.
type arguments struct {
	subject Subject
	opts    []Option
}

// A team is the workers of one check.
type team struct {
	id   checkID
	args *arguments
	past []pastCheck

	mu      sync.Mutex
	target  *checkKey // as workers have it; nil until the first has found it
	members []*worker.Process
}

func newTeam(id checkID, subject Subject, opts []Option) *team {
	t := &team{id: id, args: &arguments{subject, opts}, past: pastChecks(id.Test)}
	inLoop := func(p report.Place) bool { return likeness.MayBeInRangeLoop(p.File, p.Line) }
	if !slices.ContainsFunc(callers(), inLoop) {
		t.target = &id.checkKey
	}
	return t
}

// spawn starts a worker that will serve the check.
func (t *team) spawn() (*worker.Process, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.target == nil {
		if p, err := t.findRow(); p != nil || err != nil {
			return p, err
		}
	}
	return t.start(greeting{Target: *t.target, Past: t.past})
}

func (t *team) start(hello greeting) (*worker.Process, error) {
	binary, err := instrument.TestBinary(nil)
	if err != nil {
		return nil, err
	}
	p, err := worker.Start(binary, instrument.Dir, t.id.Test, hello.Ask)
	if err != nil {
		return nil, err
	}
	worker.Send(p, hello)
	t.members = append(t.members, p)
	return p, nil
}

// failure returns an error if the test failed in a worker after the check. All workers must have ended.
func (t *team) failure() error {
	for _, p := range t.members {
		if err := p.Failure(); err != nil {
			return err
		}
	}
	return nil
}
