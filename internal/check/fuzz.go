package check

import (
	"encoding/json"
	"errors"
	"hash/crc32"
	"time"

	"github.com/unravel-go/unravel/internal/check/feedback"
	"github.com/unravel-go/unravel/internal/check/serve"
	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/subject"
)

// A Fuzzer runs a check whose scenarios are drawn from a fuzzer's inputs, one at
// a time.
type Fuzzer struct {
	d       *driver
	session session
}

// NewFuzzer takes what [Run] does.
func NewFuzzer(s subject.Subject, config Config, spawn Spawner) *Fuzzer {
	d := newDriver(s, config, spawn)
	return &Fuzzer{d, d.venue.open(new(workerSet))}
}

// Close waits until all workers have ended.
func (f *Fuzzer) Close() {
	f.session.close()
	f.d.venue.wait()
}

// A Lead is a failure that is confirmed but not yet shrunk. It survives JSON.
type Lead struct {
	// Input is what its scenario was drawn from. If it is nil, that was scenario
	// Number of a search under Seed.
	Input  []byte
	Seed   uint64
	Number int
	Found  serve.Found
	Tally  Tally
}

// freshScenarios is how many scenarios of an ordinary search go with each input.
// Mutants stay close to a small corpus, and alone take several times as long as a check
// to come to a bug that no new step leads up to.
const freshScenarios = 4

// Try searches the scenario of an input, and a few fresh ones that its hash picks. It
// returns nil if they pass.
func (f *Fuzzer) Try(input []byte) (*Lead, error) {
	input = append([]byte{}, input[:min(len(input), bytesPerDraw*maxDraws)]...)
	before := f.d.tally.Scenarios
	lead, err := f.try(request{Request: serve.Request{Op: fuzzOp}, Input: input}, false)
	// An input that drew nothing new should cost nothing, and only scenarios that the
	// scheduler searches briefly are worth adding.
	if _, brief := f.d.budget.(scenarioBudget); !brief || lead != nil || err != nil || f.d.tally.Scenarios == before {
		return lead, err
	}
	seed := uint64(crc32.ChecksumIEEE(input))
	first := len(f.d.outline.First) + usualScenarios + int(seed%1024)
	req := request{Request: serve.Request{Op: exploreOp}, Seed: seed, First: first, End: first + freshScenarios}
	return f.try(req, false)
}

func (f *Fuzzer) try(req request, retried bool) (*Lead, error) {
	rep, err := f.session.serve(req)
	if err != nil {
		return nil, err
	}
	f.d.tally.add(rep.tally())
	if rep.Features != nil {
		rep.Features.Show()
	}
	if rep.Found.Kind == "" {
		return nil, nil
	}
	f.session.close() // the failure may have spoilt the process
	out, err := f.d.confirmFirst(rep.Found)
	if out.Kind == "" {
		f.d.settleDraft(Result{}, err)
	}
	switch {
	case err != nil:
		return nil, err
	case out.Kind != "":
		number := req.First + rep.Coverage.Scenarios - 1
		return &Lead{Input: req.Input, Seed: req.Seed, Number: number, Found: out, Tally: f.d.tally}, nil
	case rep.stale() && req.Op == fuzzOp && !retried:
		return f.try(req, true) // a fresh worker has nothing left over
	case rep.stale(), out.Unjudged:
		return nil, nil
	}
	return nil, divergence(rep.Found, out.Misfit)
}

// Shrink saves, shrinks and describes a failure that any Fuzzer of the check has found.
func (f *Fuzzer) Shrink(lead *Lead) (Result, error) {
	f.d.tally, f.d.input, f.d.config.Seed = lead.Tally, lead.Input, lead.Seed
	f.d.tally.Scenarios = lead.Number + 1 // by which conclude draws it again
	f.d.config.Draft.Keep(f.d.recordOf(lead.Found, lead.Found.Failure.Calls))
	result, err := f.d.conclude(lead.Found, time.Now())
	f.d.settleDraft(result, err)
	result.Scenarios = lead.Tally.Scenarios
	return result, err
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
	scheduler, repeatable := s.cases.Runner.(*run.Scheduler)
	if repeatable {
		scheduler.After = rep.Features.Observe
		defer func() { scheduler.After = nil }()
	}
	req.Effort.Deadline = time.Now().Add(2 * time.Second) // which bounds an exhaustive search too
	s.config.Parts = 0                                    // no other shard has this input
	d.LongTurns = d.Number%4 == 1
	if err := s.examine(d.Case, d.Number, req, rep); err != nil || rep.Found.Kind != "" || !repeatable {
		return err
	}
	if s.fuzzed == nil || len(s.fuzzed) == maxFuzzed {
		s.fuzzed = map[string]*feedback.Set{}
	}
	s.fuzzed[string(text)] = rep.Features
	return nil
}
