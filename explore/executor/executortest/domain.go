package executortest

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/unravel-go/unravel/explore/executor"
	"github.com/unravel-go/unravel/explore/executor/internal/redact"
)

// A domain holds the user's states and commands, and lets the model reach them
// by digest and by name.
type domain[S, C any] struct {
	workflow   executor.Workflow[S, C]
	commands   map[string]C
	digests    *digests
	seed       S
	seedDigest string

	mu          sync.Mutex
	paths       map[string][]string // the commands that lead from the seed to a state
	transitions map[[2]string]transition
}

func newDomain[S, C any](
	workflow executor.Workflow[S, C], seed S, commands map[string]C, digests *digests,
) (*domain[S, C], error) {
	seedDigest, err := digests.of(seed)
	if err != nil {
		return nil, err
	}
	d := &domain[S, C]{
		workflow:    workflow,
		commands:    commands,
		digests:     digests,
		seed:        seed,
		seedDigest:  seedDigest,
		paths:       map[string][]string{seedDigest: nil},
		transitions: map[[2]string]transition{},
	}
	return d, d.validate()
}

// validate checks what executor.Seeded promises of the three commands. Without
// that, a lost or doubled command could go unseen.
func (d *domain[S, C]) validate() error {
	var err error
	try := func(state, command string) (t transition) {
		if err == nil {
			t, err = d.transition(state, command)
		}
		return t
	}
	once := try(d.seedDigest, first)
	if err == nil && once.rejection != "" {
		return errors.New("the workflow rejects the factory's First in the seeded state")
	}
	twice, both := try(once.state, first), try(once.state, second)
	refusedEarly, refusedLate := try(d.seedDigest, refused), try(once.state, refused)
	switch {
	case err != nil:
		return err
	case twice.state == once.state:
		return errors.New("applying the factory's First twice must give other JSON than applying it once")
	case both.rejection != "" || both.state == once.state:
		return errors.New("the factory's Second must apply after First, and change the state's JSON")
	case refusedEarly.rejection == "" || refusedLate.rejection == "":
		return errors.New("the workflow must reject the factory's Refused, in the seeded state and after First")
	}
	return nil
}

// apply serves the model, which can report a faulty workflow only by a panic.
func (d *domain[S, C]) apply(state, command string) transition {
	t, err := d.transition(state, command)
	if err != nil {
		panic(err)
	}
	return t
}

func (d *domain[S, C]) transition(state, command string) (t transition, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	key := [2]string{state, command}
	if t, ok := d.transitions[key]; ok {
		return t, nil
	}
	path := append(slices.Clip(d.paths[state]), command)
	if panicked := redact.Catch(func() { t, err = d.walk(path) }); panicked != "" {
		err = errors.New("it ended in " + panicked)
	}
	if err != nil {
		return t, fmt.Errorf("the workflow, on [%s] from the seeded state: %w", join(path...), err)
	}
	if _, ok := d.paths[t.state]; !ok && t.rejection == "" {
		d.paths[t.state] = path
	}
	d.transitions[key] = t
	return t, nil
}

// walk applies the commands to the seed and returns the last transition. It
// keeps no state between walks, where a workflow that appends to a slice could
// write over one branch with another.
func (d *domain[S, C]) walk(path []string) (t transition, err error) {
	state := d.seed
	var events []executor.Event
	for _, name := range path {
		if state, events, err = d.workflow(state, d.commands[name]); err != nil {
			break
		}
	}
	if now, _ := d.digests.of(d.seed); now != d.seedDigest {
		return t, errors.New("it changed the state that it was given; it must return a changed copy")
	}
	if rejection, ok := errors.AsType[*executor.RejectedError](err); ok {
		t.rejection, err = d.digests.of(rejection.Code)
		return t, err
	}
	if err != nil {
		return t, fmt.Errorf("it gave %s, but may fail only with a *executor.RejectedError", executor.Redact(err))
	}
	t.state, t.events, err = d.digests.ofOutcome(state, events)
	return t, err
}
