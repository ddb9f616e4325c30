package driver

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/unravel-go/unravel/internal/engine"
	"github.com/unravel-go/unravel/internal/feedback"
	"github.com/unravel-go/unravel/internal/worker"
)

// A Fuzzer runs a check whose scenarios are drawn from a fuzzer's inputs, one at
// a time.
type Fuzzer struct {
	d    *driver
	seat seat
}

// NewFuzzer takes what [Run] does.
func NewFuzzer(program engine.Program, config Config, spawn func() (*worker.Process, error)) *Fuzzer {
	d := newDriver(program, config, spawn)
	return &Fuzzer{d, seat{driver: d, crew: new(crew)}}
}

// Close waits until all workers have ended.
func (f *Fuzzer) Close() {
	f.seat.leave()
	f.d.retiring.Wait()
}

// A Lead is a failure that is confirmed but not yet shrunk. It survives JSON.
type Lead struct {
	Input []byte
	Found engine.Outcome
	Tally Tally
}

// Try searches the scenario of an input, and returns nil if it passes.
func (f *Fuzzer) Try(input []byte) (*Lead, error) {
	input = append([]byte{}, input[:min(len(input), bytesPerDraw*maxDraws)]...)
	rep, err := f.seat.serve(request{Op: fuzzOp, Input: input})
	if err != nil {
		return nil, err
	}
	f.d.tally.add(rep.Tally)
	if rep.Features != nil {
		rep.Features.Show()
	}
	if rep.Found.Kind == "" {
		return nil, nil
	}
	f.seat.leave() // the failure may have spoilt the process
	out, err := f.d.confirm(rep.Found, "")
	switch {
	case err != nil:
		return nil, err
	case out.Kind != "":
		return &Lead{Input: input, Found: out, Tally: f.d.tally}, nil
	case rep.stale():
		return f.Try(input) // a fresh worker has nothing left over
	}
	return nil, divergence(rep.Found, out.Misfit)
}

// Shrink shrinks and describes a failure that any Fuzzer of the check has found.
func (f *Fuzzer) Shrink(lead *Lead) (Result, error) {
	f.d.tally, f.d.input = lead.Tally, lead.Input
	return f.d.conclude(lead.Found, time.Now())
}

// maxFuzzed is how many cases a worker remembers.
const maxFuzzed = 1 << 12

func (s *server) fuzz(req request, rep *reply) error {
	d, err := s.fromInput(req.Input)
	if errors.Is(err, errNoScenario) {
		// One input may be at fault, but generators that never yield must not pass.
		_, err = s.draw(1, d.Number)
		return err
	} else if err != nil {
		return err
	}
	// Many mutations change nothing that is drawn.
	text, _ := json.Marshal(d) // it could be sent to the parent
	if rep.Features = s.fuzzed[string(text)]; rep.Features != nil {
		return nil
	}
	rep.Features = new(feedback.Set)
	s.After = rep.Features.Observe
	defer func() { s.After = nil }()
	req.Effort.Deadline = time.Now().Add(2 * time.Second) // which bounds an exhaustive search too
	d.LongTurns = d.Number%4 == 1
	if err := s.examine(d.Case, d.Number, req, rep); err != nil || rep.Found.Kind != "" || s.Stress {
		return err
	}
	if s.fuzzed == nil || len(s.fuzzed) == maxFuzzed {
		s.fuzzed = map[string]*feedback.Set{}
	}
	s.fuzzed[string(text)] = rep.Features
	return nil
}
