package executortest

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/unravel-go/unravel/explore/executor"
	"github.com/unravel-go/unravel/explore/executor/internal/redact"
	"github.com/unravel-go/unravel/internal/sim"
)

// A harness is what the executions of a subject share.
type harness[S, C any] struct {
	factory  executor.Factory[S, C]
	actor    executor.Actor
	ref      executor.CaseRef
	commands map[string]C // by name
	digests  digests

	batchesMu sync.Mutex
	batches   map[plan]executor.Batch[C] // hashing keys would dominate a short execution
}

type plan struct {
	batch    batch
	forged   bool
	expected executor.Revision
}

// learn seeds an executor, and returns the contract for its case. The names are
// those of the factory's commands, and then of more.
func (h *harness[S, C]) learn(workflow executor.Workflow[S, C], names []string, more []C) (_ contract, err error) {
	if h.factory == nil || workflow == nil {
		return contract{}, errors.New("executortest.Subject needs a factory and a workflow")
	}
	s, err := h.seed()
	if err != nil {
		return contract{}, err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	h.actor, h.ref, h.commands = s.seeded.Actor, s.seeded.Case, map[string]C{}
	named := map[string]string{}
	for i, command := range append([]C{s.seeded.First, s.seeded.Second, s.seeded.Refused}, more...) {
		h.commands[names[i]] = command
		d, err := h.digests.of(command)
		if err != nil {
			return contract{}, fmt.Errorf("command %s: %w", names[i], err)
		}
		// A forged call relies on its other name being another command.
		if other, ok := named[d]; ok {
			return contract{}, fmt.Errorf("commands %s and %s have the same JSON", other, names[i])
		}
		named[d] = names[i]
	}
	state, _, err := s.seeded.Executor.Load(context.Background(), h.actor.Account, h.ref.ID)
	if err != nil {
		return contract{}, fmt.Errorf("loading the seeded case gave %s", executor.Redact(err))
	}
	d, err := newDomain(workflow, state, h.commands, &h.digests)
	if err != nil {
		return contract{}, err
	}
	start := world{state: d.seedDigest, revision: h.ref.Revision, bases: []executor.Revision{h.ref.Revision}}
	return contract{start, d.apply}, nil
}

func (h *harness[S, C]) seed() (*system[S, C], error) {
	seeded, cleanup, err := h.factory.Seed(context.Background())
	if err != nil {
		return nil, factoryError("Seed", err)
	}
	s := &system[S, C]{harness: h, seeded: seeded, cleanup: cleanup, bases: []executor.Revision{seeded.Case.Revision}}
	if seeded.Executor == nil {
		return nil, errors.Join(errors.New("the factory's Seed returned no executor"), s.close())
	}
	return s, nil
}

// open seeds an executor for an execution.
func (h *harness[S, C]) open(want world) (*system[S, C], error) {
	if err := h.checkSeed(want); err != nil {
		return nil, err
	}
	return h.seed()
}

// checkSeed compares a seed with the model's. One that differs, such as one with
// a timestamp in it, would later look like a fault of the executor. It uses up
// an executor: a Load would warm its caches, and hide the races of a first call.
func (h *harness[S, C]) checkSeed(want world) error {
	sim.Mute()
	s, err := h.seed()
	if err == nil {
		var got result
		got, err = s.load(context.Background())
		same := s.seeded.Actor.Account == h.actor.Account && s.seeded.Case == h.ref
		seed := result{Kind: loaded, Revision: want.revision, State: want.state}
		if err == nil && (got != seed || !same) {
			err = fmt.Errorf("every seed of the factory must have the same account and case, "+
				"at %v, but Load gave %v", seed, got)
		}
		err = errors.Join(err, s.close())
	}
	sim.Unmute()
	return err
}

func factoryError(step string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the factory's %s failed: %s", step, redact.Factory(err, executor.Redact))
}

// build returns the batch that a call sends. The caller must not change it.
func (h *harness[S, C]) build(c call, expected executor.Revision) (executor.Batch[C], error) {
	h.batchesMu.Lock()
	defer h.batchesMu.Unlock()
	p := plan{c.batch, c.Forged, expected}
	if b, ok := h.batches[p]; ok {
		return b, nil
	}
	var commands []C
	for _, name := range (call{batch: c.batch}).commands() {
		command, ok := h.commands[name]
		if !ok {
			return executor.Batch[C]{}, fmt.Errorf("the subject has no command %s; "+
				"delete the saved failure that names it", name)
		}
		commands = append(commands, command)
	}
	ref := h.ref
	ref.Revision = expected
	id := fmt.Sprintf("%s/%d/%s", c.Turn, c.Base, c.Commands)
	b, err := executor.NewBatch(id, "conformance", h.actor, ref, commands...)
	if err != nil {
		return b, err
	}
	b.Envelopes[0].Command = h.commands[c.commands()[0]]
	h.batches[p] = b
	return b, nil
}
