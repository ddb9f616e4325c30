package methods

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// A contract is what one method promises, and how it may be used. The zero contract is the
// strictest: the method is atomic, may be called at any time, and its results are exact.
//
// Contracts are saved with a failure, so the names in JSON are a format.
type contract struct {
	// Gradual says that it reads or changes one part of the instance at a time: see readings.go.
	Gradual bool `json:"gradual,omitempty"`
	// AnyOrder says that the order within its results means nothing.
	AnyOrder bool `json:"anyOrder,omitempty"`
	// Fresh names the parts of its results, as value.Leaves does, that are new each time. They
	// compare only by which others they are equal to.
	Fresh []string `json:"fresh,omitempty"`
	// MayRefuse says that it may fail, with no effect, whenever another call is under way.
	MayRefuse bool `json:"mayRefuse,omitempty"`
	// Drained says that the channel it returns is an iterator, which the caller reads to its end.
	Drained bool `json:"drained,omitempty"`
	// Lasting says that what it starts may go on until its context ends.
	Lasting bool `json:"lasting,omitempty"`
	// After names the methods whose success it undoes. It is called at most once for each such call.
	After []string `json:"after,omitempty"`

	// The rest is observed, and is no promise that a user could choose.

	// ReadOnly says that it was never seen to change a later result.
	ReadOnly bool `json:"readOnly,omitempty"`
	// Delegates says that it leaves work to goroutines of the subject's.
	Delegates bool `json:"delegates,omitempty"`
	// Visits says that it calls its visitor only before it returns, perhaps from other goroutines.
	Visits bool `json:"visits,omitempty"`
	// ShowsOne says that its visitor or its sink is given one thing to edit. It may be again, after a conflict.
	ShowsOne bool `json:"showsOne,omitempty"`
	// Empties says that it takes out what it shows its visitor, its writer or its sink: see drains.go.
	Empties bool `json:"empties,omitempty"`
	// Fills says that it answers through the pointer that is its last made-up argument: see destinations.go.
	Fills bool `json:"fills,omitempty"`
	// RunsOnce says that it runs its callback only if no earlier call has: see once.go.
	RunsOnce bool `json:"runsOnce,omitempty"`
	// Shares says that it returns a pointer to hidden fields which the subject goes on changing.
	// They cannot be read without its lock, so only the pointer is compared.
	Shares bool `json:"shares,omitempty"`
	// Exclusive says that no other call may use the result that it is given while it does.
	Exclusive bool `json:"exclusive,omitempty"`
	// Avoids names, for a method that closes, those that cannot follow it. That may include itself.
	Avoids []string `json:"avoids,omitempty"`
	// Final says, for a method that closes, that one call ends the subject's goroutines, whatever call
	// comes before or after it.
	Final bool `json:"final,omitempty"`
	// Panics says that a sequential call has been seen to panic.
	Panics bool `json:"panics,omitempty"`
	// Unused says that scenarios do not call it.
	Unused bool `json:"unused,omitempty"`

	// loose says that neither its results nor the calls that it overlaps are held to the model.
	loose bool
	// acquirers are the methods in After, and releasers those that have this one there.
	acquirers, releasers []*method
}

// contracts has the contract of each method.
type contracts struct {
	// Cleanup is the method that ends the subject's goroutines, if no name or option gave one.
	Cleanup string               `json:"cleanup,omitempty"`
	Methods map[string]*contract `json:"methods,omitempty"`
	// Blocks says that a call has been seen to block sequentially.
	Blocks bool `json:"blocks,omitempty"`

	byNumber []*contract
	// guessed says that they come from names alone, since no probe has run.
	guessed bool
	// encoded is what a case carries.
	encoded json.RawMessage
}

func (all *contracts) of(m *method) *contract { return all.byNumber[m.number] }

// delegates reports whether any method leaves work to goroutines of the subject's.
func (all *contracts) delegates() bool {
	return slices.ContainsFunc(all.byNumber, func(c *contract) bool { return c.Delegates })
}

// guessContracts returns the contracts that hold until the subject has been probed.
func (p *Program) guessContracts() *contracts {
	all := &contracts{Methods: map[string]*contract{}, guessed: true}
	for _, m := range p.callable {
		c := &contract{MayRefuse: slices.Contains(tryLocks, m.name), After: p.acquirersByName(m)}
		c.Lasting = m.has(cancelled) && slices.ContainsFunc(m.results, streams)
		c.Gradual = m.endsEach()
		if m.closes {
			c.Avoids = []string{m.name}
		}
		all.Methods[m.name] = c
	}
	p.complete(all)
	return all
}

// contractsOf returns the contracts that a case carries, or if it has none the best that are known.
func (p *Program) contractsOf(encoded json.RawMessage) (*contracts, error) {
	switch {
	case p.inferred != nil && (encoded == nil || slices.Equal(encoded, p.inferred.contracts.encoded)):
		return p.inferred.contracts, p.inferred.err
	case encoded == nil:
		return p.guessContracts(), nil
	case p.carried != nil && slices.Equal(encoded, p.carried.encoded):
		return p.carried, nil
	}
	all := &contracts{encoded: encoded}
	if err := json.Unmarshal(encoded, all); err != nil {
		return nil, fmt.Errorf("the contracts cannot be read: %w", err)
	}
	p.complete(all)
	p.carried = all
	return all, nil
}

// encode fills in all.encoded, leaving out the contracts that are the default.
func (all *contracts) encode() {
	saved := contracts{Cleanup: all.Cleanup, Blocks: all.Blocks, Methods: maps.Clone(all.Methods)}
	maps.DeleteFunc(saved.Methods, func(_ string, c *contract) bool {
		text, _ := json.Marshal(c) // it has only strings and bools
		return string(text) == "{}"
	})
	all.encoded, _ = json.Marshal(saved)
}

// complete applies what the set-up says, which overrides all else, and links the methods that are pairs.
func (p *Program) complete(all *contracts) {
	all.byNumber = all.byNumber[:0]
	for _, m := range p.callable {
		c := all.Methods[m.name]
		if c == nil {
			c = new(contract)
		}
		if terms, given := p.setup.Contracts[m.name]; given {
			c.set(m, terms)
		} else if m.named && !m.takesBatch() {
			c.Gradual = false
		}
		c.loose = slices.Contains(p.setup.Loose, m.name) ||
			m.observes() && slices.Contains(p.setup.Loose, m.source.name)
		c.acquirers, c.releasers = nil, nil
		all.byNumber = append(all.byNumber, c)
	}
	for _, release := range p.chosen {
		c := all.of(release)
		for _, acquire := range p.chosen {
			if slices.Contains(c.After, acquire.name) && !c.Unused {
				c.acquirers = append(c.acquirers, acquire)
				all.of(acquire).releasers = append(all.of(acquire).releasers, release)
			}
		}
	}
}

// A Term is one part of a contract, as a user writes it. See explore.Term.
type Term string

// The terms.
const (
	Gradual   Term = "Gradual"
	AnyOrder  Term = "AnyOrder"
	Fresh     Term = "Fresh"
	MayRefuse Term = "MayRefuse"
	Drained   Term = "Drained"
	Lasting   Term = "Lasting"
	// After is followed by the name of a method.
	After Term = "After "
)

// switches returns the terms that are either on or off.
func (c *contract) switches() map[Term]*bool {
	return map[Term]*bool{
		Gradual: &c.Gradual, AnyOrder: &c.AnyOrder, MayRefuse: &c.MayRefuse, Drained: &c.Drained, Lasting: &c.Lasting,
	}
}

// set replaces all that a user can choose.
func (c *contract) set(m *method, terms []Term) {
	for term, on := range c.switches() {
		*on = slices.Contains(terms, term)
	}
	c.Fresh, c.After = nil, nil
	for i, t := range m.results {
		if slices.Contains(terms, Fresh) && t != errorType && t.Kind() != reflect.Bool {
			c.Fresh = append(c.Fresh, strconv.Itoa(i))
		}
	}
	for _, term := range terms {
		if acquire, ok := strings.CutPrefix(string(term), string(After)); ok {
			c.After = append(c.After, acquire)
		}
	}
}

// terms undoes set.
func (c *contract) terms() []Term {
	var terms []Term
	for term, on := range c.switches() {
		if *on {
			terms = append(terms, term)
		}
	}
	if len(c.Fresh) > 0 {
		terms = append(terms, Fresh)
	}
	for _, acquire := range c.After {
		terms = append(terms, After+Term(acquire))
	}
	slices.Sort(terms)
	return terms
}

// checkTerms refuses a term of the set-up that means nothing.
func (p *Program) checkTerms() error {
	known := new(contract).switches()
	for _, name := range slices.Sorted(maps.Keys(p.setup.Contracts)) {
		if !slices.Contains(p.chosen, p.byName[name]) {
			return fmt.Errorf("Contract is for %s, which is not among the methods to call", name)
		}
		for _, term := range p.setup.Contracts[name] {
			acquire, pairs := strings.CutPrefix(string(term), string(After))
			switch {
			case pairs && (acquire == name || !slices.Contains(p.chosen, p.byName[acquire])):
				return fmt.Errorf("Contract for %s: After names %s, which is not among the other methods to call",
					name, acquire)
			case !pairs && term != Fresh && known[term] == nil:
				return fmt.Errorf("Contract for %s: %q is no term", name, term)
			}
		}
	}
	return nil
}
