package methods

import (
	"reflect"
	"slices"
)

// This file pairs the methods that acquire something with those that release it, as far as
// signatures and names can. What is acquired is either an amount, as of a lock or a semaphore,
// or one of the results: a loan. The probes in pairs.go add to the pairs, and take some away.

// takesResult reports whether parameter i of m can only be given what another method has returned.
// A value that can be made up is such only between the likes of Acquire and Release, if Acquire
// was not given it.
func (p *Program) takesResult(m *method, i int) bool {
	t := m.params[i].typ
	if t == contextType || t == errorType || t.Kind() == reflect.Bool || p.subject.typ.AssignableTo(t) && opaque(t) {
		return false
	}
	if t.Kind() == reflect.Func && !returnName.MatchString(m.name) {
		return false
	}
	count := func(types []reflect.Type) int {
		return len(slices.DeleteFunc(types, func(other reflect.Type) bool { return other != t }))
	}
	own, _ := p.subject.typ.MethodByName(m.name)
	taken := count(parameters(p.subject.typ, own)[:i+1])
	for other := range p.subject.typ.Methods() {
		if other.Name == m.name || !other.IsExported() || count(slices.Collect(other.Type.Outs())) == 0 {
			continue
		}
		given := count(parameters(p.subject.typ, other))
		if undoes(m.name, other.Name) && taken > given {
			return true
		}
		// A stand-in will do for an interface, unless the method takes it back.
		standIn := t.Kind() == reflect.Interface && canMakeUp(t) && !returnName.MatchString(m.name)
		if given == 0 && opaque(t) && !standIn {
			return true
		}
	}
	return false
}

// suppliers returns the chosen methods whose results the borrowed parameter of m can be.
func (p *Program) suppliers(m *method) []*method {
	if m.source != nil {
		return []*method{m.source}
	}
	t := m.params[m.place(borrowed)].typ
	found := slices.DeleteFunc(slices.Clone(p.chosen), func(other *method) bool {
		return other == m || other.has(borrowed) || !slices.Contains(other.results, t)
	})
	named := slices.DeleteFunc(slices.Clone(found), func(other *method) bool { return !undoes(m.name, other.name) })
	if len(named) > 0 {
		return named
	}
	return found
}

// acquirersByName names the methods that m releases, going by names and types alone.
func (p *Program) acquirersByName(m *method) []string {
	var acquirers []*method
	switch {
	case m.observes():
	case m.source != nil, m.has(borrowed) && returnName.MatchString(m.name):
		acquirers = p.suppliers(m)
	default:
		unrelated := func(other *method) bool { return !undoes(m.name, other.name) }
		acquirers = slices.DeleteFunc(slices.Clone(p.chosen), unrelated)
	}
	return namesOf(acquirers)
}

func namesOf(methods []*method) []string {
	var names []string
	for _, m := range methods {
		names = append(names, m.name)
	}
	return names
}

// A loan says that result number output of a call is given back as parameter number param.
type loan struct{ output, param int }

// loanBetween returns how release takes back a result of acquire, or false if it releases an amount.
func loanBetween(acquire, release *method) (loan, bool) {
	if release.source != nil {
		return loan{output: release.output}, true
	}
	for i, p := range release.params {
		// A parameter that acquire has too is its key or its amount.
		takes := p.role == borrowed ||
			p.role == madeUp && !release.has(borrowed) && len(counterparts(acquire, release, i)) == 0
		if output := slices.Index(acquire.results, p.typ); output >= 0 && takes && p.typ.Kind() != reflect.Bool {
			return loan{output, i}, true
		}
	}
	return loan{}, false
}

// counterparts returns the parameters of acquire that may say the same as parameter i of release,
// as the keys of a Lock and an Unlock do. They go by their order within each type, so there are
// several if acquire has more of that type.
func counterparts(acquire, release *method, i int) []int {
	like := func(m *method) (indexes []int) {
		for at, p := range m.params {
			if p.typ == release.params[i].typ && p.isData() {
				indexes = append(indexes, at)
			}
		}
		return indexes
	}
	ours, theirs := like(release), like(acquire)
	place := slices.Index(ours, i)
	if place < 0 || place >= len(theirs) || release.source != nil {
		return nil
	}
	return theirs[place : place+1+max(len(theirs)-len(ours), 0)]
}
