package methods

import (
	"fmt"
	"slices"

	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// An inference is all that probes have shown about a subject. They have fixed seeds,
// so every worker comes to the same by itself.
type inference struct {
	program *Program
	env     *subject.Env

	// contracts bear on verdicts, and the profile only steers the choice of scenarios.
	contracts *contracts
	profile   profile
	// err says that the set-up is at fault.
	err error

	// evidence is by the number of the method.
	evidence []evidence
	// salts counts the calls that have been made up for probes.
	salts int
	// remarks are what a pass says of all this. They grow once the openings are known.
	remarks             subject.Remarks
	remarksHaveOpenings bool
}

// evidence is what all the probes so far have shown of one method.
type evidence struct {
	// returned says that a call has returned or blocked, and panic is the text of a panic that one had.
	returned bool
	panic    string
	// panicKinds has the kind of each panic in the probes that infer contracts, which all workers run alike.
	panicKinds []string
	// changes says that it has changed a later result, and reveals that an earlier call has changed its own.
	changes, reveals bool
	// active says that it has shown some other sign of doing something, which only the report of a pass needs.
	active bool
	// feeder is a method that changes its result.
	feeder *method
	// notCalled says why scenarios leave it out, if a pass is to tell.
	notCalled string
}

// infer probes the subject, the first time that it is called.
func (p *Program) infer(env *subject.Env) *inference {
	if p.inferred != nil {
		p.inferred.env = env
		return p.inferred
	}
	in := &inference{program: p, env: env, contracts: p.guessContracts(), evidence: make([]evidence, len(p.callable))}
	defer in.uncharged()()
	for _, stage := range []func(){
		in.inferArguments, in.inferIterators, in.inferLasting, in.inferPairs, in.inferFlows, in.inferSleeps,
		in.supposeDestinations, in.inferOnce, in.inferEffects, in.inferFlows, in.inferSharing, in.inferVariation,
		in.inferGradual, in.inferListeners, in.inferCleanup, in.inferClosing, in.inferDeltas, in.inferDrains,
		in.inferWholeViews, in.inferBusyWaiters, in.inferRefusedResults, in.refuseWhatOnlyPanics,
	} {
		stage()
		p.complete(in.contracts)
	}
	for _, m := range p.callable {
		in.of(m).Panics = in.evidence[m.number].panic != ""
	}
	in.contracts.guessed = false
	in.contracts.encode()
	p.inferred = in
	return in
}

// uncharged returns a function that takes back the cost of the work since. Which scenario
// that work falls on is chance.
func (in *inference) uncharged() func() {
	cost := in.env.Cost
	return func() { in.env.Cost = cost }
}

func (in *inference) of(m *method) *contract { return in.contracts.of(m) }

// scheduled reports whether probes run under the scheduler. On real threads a misuse could end
// the test's process, and goroutines cannot be counted.
func (in *inference) scheduled() bool { return !in.env.Stress }

// try probes the model, which says what the methods mean.
func (in *inference) try(calls ...[]scenario.Call) findings {
	return in.run(probe{calls: slices.Concat(calls...), maker: in.program.model})
}

// trySubject probes the subject, for what only it can show. On real threads it may be a real
// service, so there the model has to do.
func (in *inference) trySubject(calls ...[]scenario.Call) findings {
	return in.run(probe{calls: slices.Concat(calls...), maker: in.subject()})
}

// tryForLeaks is trySubject, and counts the goroutines that remain.
func (in *inference) tryForLeaks(calls ...[]scenario.Call) findings {
	return in.run(probe{calls: slices.Concat(calls...), maker: in.subject(), countLeft: true})
}

// tryAside runs a probe with unusual arguments. It adds no evidence, since a call that then panics or
// blocks says nothing of the usual ones.
func (in *inference) tryAside(m *maker, calls ...[]scenario.Call) findings {
	return probe{calls: slices.Concat(calls...), maker: m}.run(in.program, in.contracts, in.env)
}

func (in *inference) subject() *maker {
	if in.scheduled() {
		return in.program.subject
	}
	return in.program.model
}

// run runs a probe, and adds to the evidence.
func (in *inference) run(pr probe) findings {
	found := pr.run(in.program, in.contracts, in.env)
	for n := 0; n < len(pr.calls) && n <= len(found.outcomes); n++ {
		m := in.program.byName[pr.calls[n].Method]
		if m == nil {
			continue
		}
		switch e := &in.evidence[m.number]; {
		case n < len(found.outcomes):
			e.returned = e.returned || !found.outcomes[n].skipped
			if in.contracts.guessed && found.outcomes[n].delegated && !m.closes {
				in.of(m).Delegates = true
			}
			if o := &found.outcomes[n]; o.waited && o.result.refused() { // it has timed out
				in.noteWaiter(m)
			}
		case found.panic != "":
			e.panic = found.panic
			if in.contracts.guessed {
				e.panicKinds = distinct(append(e.panicKinds, panicKind(found.panic)))
			}
		default:
			e.returned = true
			in.contracts.Blocks = in.contracts.Blocks || in.contracts.guessed && !m.closes
			in.noteWaiter(m)
		}
	}
	return found
}

// noteWaiter heeds only the probes that infer contracts, which all workers run alike.
func (in *inference) noteWaiter(m *method) {
	if in.contracts.guessed && !m.closes && !slices.Contains(in.profile.waiters, m) {
		in.profile.waiters = append(in.profile.waiters, m)
	}
}

// ordinary returns the methods that scenarios call freely: not those that close, release or observe.
func (in *inference) ordinary() []*method {
	return in.where(func(m *method) bool { return !m.closes && !m.observes() && len(in.of(m).After) == 0 })
}

// where returns the methods that scenarios can call, and that pass a test.
func (in *inference) where(wanted func(*method) bool) []*method {
	return slices.DeleteFunc(slices.Clone(in.program.chosen), func(m *method) bool {
		return in.of(m).Unused || m.has(borrowed) && len(in.suppliers(m)) == 0 || !wanted(m)
	})
}

// suppliers returns the methods that must have been called before m can be.
func (in *inference) suppliers(m *method) []*method {
	switch c := in.of(m); {
	case len(c.After) > 0:
		return c.acquirers
	case m.has(borrowed):
		return in.program.suppliers(m)
	}
	return nil
}

// call returns a call of m whose first argument is value number key, and whose others are number rest.
func (in *inference) call(m *method, key, rest int64) scenario.Call {
	c := m.plainCall()
	in.salts++
	c.Salt = in.salts
	n := key
	for i := range m.params {
		switch p := &m.params[i]; p.role {
		case madeUp:
			c.Args[i], n = in.profile.argument(p, in.profile.formOf(m, i), n), rest
		case generated:
			c.Args[i].N, n = max(n-1, 0), rest
		case callback:
			c.Args[i].N = 3*rest - 2 // none of these fails
		}
	}
	return c
}

// sample returns such a call, after the calls that it takes results from or releases.
func (in *inference) sample(m *method, key, rest int64) []scenario.Call {
	if suppliers := in.suppliers(m); len(suppliers) > 0 {
		return in.sampleAfter(suppliers[0], m, key, rest)
	}
	c := in.call(m, key, rest)
	if flows := in.profile.flows[m]; len(flows) > 0 {
		from := in.call(flows[0].from, key, rest)
		c.Args[flows[0].param] = resultOf(from, flows[0].part)
		return []scenario.Call{from, c}
	}
	return []scenario.Call{c}
}

// sampleAfter returns a call of supplier, and one of m that takes its result if it can.
func (in *inference) sampleAfter(supplier, m *method, key, rest int64) []scenario.Call {
	from, c := in.call(supplier, key, rest), in.call(m, key, rest)
	if l, lends := loanBetween(supplier, m); lends {
		c.Args[l.param] = resultOf(from, part{output: l.output})
	}
	return []scenario.Call{from, c}
}

// one is a sample with the first values.
func (in *inference) one(m *method) []scenario.Call { return in.sample(m, 1, 1) }

// again returns the last of some calls once more, with random numbers of its own.
func (in *inference) again(calls []scenario.Call) []scenario.Call {
	c := calls[len(calls)-1]
	in.salts++
	c.Salt = in.salts
	return []scenario.Call{c}
}

// refuseWhatOnlyPanics makes a set-up error of a method that does nothing but panic, since nothing of
// it would be checked. One that was given stand-ins is only left out.
func (in *inference) refuseWhatOnlyPanics() {
	onlyPanics := func(m *method) bool {
		e := &in.evidence[m.number]
		return e.panic != "" && !e.returned && !m.has(generated) && !m.closes && in.program.ownModel()
	}
	if len(in.where(onlyPanics)) > 0 {
		in.openings() // it may need several calls before it
	}
	for _, m := range in.where(onlyPanics) {
		e := &in.evidence[m.number]
		guessed := func(p param) bool { return p.role == borrowed || p.role == madeUp && hasOpaque(p.typ) }
		if !m.named && slices.ContainsFunc(m.params, guessed) {
			in.of(m).Unused, e.notCalled = true, "it panics with all that could be found for it"
		} else if in.err == nil {
			in.err = fmt.Errorf("%s panics whenever it is called, also sequentially: %s\n"+
				"Give it arguments that it accepts with Args, or leave it out with Except(%[1]q)", m.name, e.panic)
		}
	}
}
