package methods

import (
	"maps"
	"slices"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// This file tries advice before a report gives it, by running small checks of its own.

const (
	// searchCost is what one search may cost, about a sixth of a check, and trialsCost all for one report.
	searchCost = 20_000_000
	trialsCost = 100_000_000
	// maxEdits is the most methods that advice names.
	maxEdits = 5
)

// trials are the checks that are run for one report.
type trials struct {
	program *Program
	// env is their own, so that the check counts none of their work.
	env *subject.Env
}

// edited returns the program after some edits, or nil if they leave no valid set-up.
func (t *trials) edited(edits []edit) *Program {
	s := t.program.setup
	s.Loose, s.Except = slices.Clone(s.Loose), slices.Clone(s.Except)
	s.Contracts = map[string][]Term{}
	maps.Copy(s.Contracts, t.program.setup.Contracts)
	for _, e := range edits {
		switch name := e.method.name; e.kind {
		case anyOrder:
			s.Contracts[name] = append(t.inference().of(e.method).terms(), AnyOrder)
		case statistics, loose:
			s.Loose = append(s.Loose, name)
		case except:
			s.Except = append(s.Except, name)
		}
	}
	p, err := New(s)
	if err != nil {
		return nil
	}
	return p
}

func (t *trials) inference() *inference { return t.program.infer(t.env) }

// A trialOutcome is how a case failed. An error counts as a failure of no kind.
type trialOutcome struct {
	failed bool
	kind   report.Kind
	c      scenario.Case
}

// explore searches one case.
func (t *trials) explore(p *Program, c scenario.Case, executions, bound int) trialOutcome {
	tested, _ := subject.OfProgram(p, nil)
	effort := run.Effort{Executions: executions, Cost: searchCost / 20, Bound: bound, Shallow: bound == 1}
	out, err := t.env.Runner().Search(tested.Binder(c, t.env), c.Plan, effort)
	c.Plan = out.Plan
	return trialOutcome{failed: out.Kind != "" || err != nil, kind: out.Kind, c: c}
}

// search draws scenarios until one fails, or they have had some cost.
func (t *trials) search(p *Program, cost int) trialOutcome {
	const drawCost = 1000
	sizes := []int{0, 1, 0, 2, 1, subject.MaxSize, 0, 1, 3, 1}
	for i, limit := 0, t.env.Cost+cost; t.env.Cost < limit; i++ {
		executions, bound := 60, 1
		if i%4 == 3 {
			executions, bound = 120, 2
		}
		t.env.Cost += drawCost
		cases := rapid.Custom(func(source *rapid.T) scenario.Case { return p.Draw(source, t.env, sizes[i%len(sizes)]) })
		if out := t.explore(p, cases.Example(i+1), executions, bound); out.failed {
			return out
		}
	}
	return trialOutcome{}
}

// An attempt is some edits, and what a search with them came to after some cost.
type attempt struct {
	edits []edit
	trialOutcome
	cost int
}

// findEdits looks for edits under which neither a case nor a search fails. The first is one of the
// candidates. If no one edit is enough, it keeps the one that lasted longest and makes another method
// loose. If that comes to nothing, it returns the one edit that lasted longest, or else none.
func (t *trials) findEdits(c scenario.Case, candidates []edit) attempt {
	var first attempt
	var kept []edit
	for len(kept) < maxEdits {
		attempts := t.attempts(c, kept, candidates)
		if len(attempts) == 0 {
			break
		}
		if !attempts[0].failed {
			return attempts[0]
		}
		if kept == nil {
			first = attempts[0]
		}
		at := slices.IndexFunc(attempts, t.mayBeByDesign)
		if at < 0 {
			break
		}
		kept, c = attempts[at].edits, attempts[at].c
		candidates = editsOf(loose, t.program.methodsOf(c.Scenario))
	}
	return first
}

// attempts adds each candidate to the edits that are kept, and searches with those that let a case pass. It
// returns the first attempt that passes, or else all of them, the longest lasting first.
func (t *trials) attempts(c scenario.Case, kept, candidates []edit) (attempts []attempt) {
	for _, candidate := range candidates {
		edits := append(slices.Clone(kept), candidate)
		p := t.edited(edits)
		if p == nil || slices.Contains(kept, candidate) || t.env.Cost > trialsCost {
			continue
		}
		if candidate.kind != except && t.explore(p, c, 300, 2).failed {
			continue
		}
		before := t.env.Cost
		out := t.search(p, searchCost)
		if !out.failed {
			return []attempt{{edits: edits}}
		}
		attempts = append(attempts, attempt{edits, out, t.env.Cost - before})
	}
	slices.SortStableFunc(attempts, func(a, b attempt) int { return b.cost - a.cost })
	return attempts
}

// mayBeByDesign reports whether a failure that remains after some edits is one to look for another edit for.
func (t *trials) mayBeByDesign(a attempt) bool {
	return a.kind == report.NotLinearizable && !t.lasts(a.c, a.edits)
}

// lasts reports whether the calls of a case can leave a state that no order of them leads to. It
// adds observers to the suffix, and compares only what lasts.
func (t *trials) lasts(c scenario.Case, edits []edit) bool {
	// A loose call that changes things would keep the state from being judged.
	edits = slices.DeleteFunc(slices.Clone(edits), func(e edit) bool { return e.kind == loose })
	p, in := t.edited(edits), t.inference()
	p.lasting = newLasting(in)
	observers := slices.DeleteFunc(slices.Clone(in.profile.observers), func(m *method) bool { return m.has(borrowed) })
	var readers, others []scenario.Call
	for _, look := range in.looksOf(observers, 1, 2, 3) {
		look = withSaltsFrom(look, maxSalt)
		if in.of(t.program.byName[look.Method]).ReadOnly {
			readers = append(readers, look)
		} else {
			others = append(others, look)
		}
	}
	looks := slices.Concat(readers, others)
	c.Scenario.Suffix = slices.Concat(c.Scenario.Suffix, looks[:min(len(looks), maxCalls-len(c.Scenario.Calls()))])
	return t.explore(p, c, 300, 2).kind == report.NotLinearizable
}

// mayLast reports whether other scenarios in which the goroutines call only some methods leave such a state.
func (t *trials) mayLast(methods []*method) bool {
	p := t.edited(nil)
	p.lasting, p.raced = newLasting(t.inference()), namesOf(methods)
	return t.search(p, searchCost/2).kind == report.NotLinearizable
}
