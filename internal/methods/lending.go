package methods

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/value"
)

// This file finds the methods that acquire something, and the ways to release it. What
// is acquired is either an amount, as of a lock or a semaphore, or one of the results:
// a loan.

// counted lists the methods that release an amount, and those that acquire it.
var counted = map[string][]string{
	"Unlock":  {"Lock", "TryLock"},
	"RUnlock": {"RLock", "TryRLock"},
	"Release": {"Acquire", "TryAcquire"},
}

// Loans go by names as well as by types, since a method may just as well return a part of
// the subject that is not the caller's to close.
var (
	lenderName = regexp.MustCompile(`^(Try|Must)?(Acquire|Add|After|Allow|Begin|Borrow|Check[Oo]ut|Create|Enter|Hold|Lease|Listen|R?Lock|New|Obtain|On|Open|Pin|Register|Reserve|Schedule|Start|Subscribe|Take|Track|Watch)([A-Z]|$)`)
	// returnName matches the subject's methods that take a loan back.
	returnName = regexp.MustCompile(`^(Cancel|Close|Commit|Delete|Deregister|Discard|Done|Free|Off|Put|Release|Remove|Return|Rollback|R?Unlock|Unpin|Unregister|Unsubscribe|Unwatch)([A-Z]|$)`)
	// enders are the methods of a loan that end it, the gentlest first.
	enders = []string{"Release", "Unlock", "Unsubscribe", "Done", "Close", "Cancel", "Stop", "Rollback", "Commit", "Abort", "Free", "Discard", "Destroy"}
)

// callsLoan is the method.onLoan of a loan that is a function.
const callsLoan = "func"

// lent returns the type of the loan that a method returns, or nil.
func (p *Program) lent(m reflect.Method) reflect.Type {
	if !lenderName.MatchString(m.Name) && m.Name != "Get" {
		return nil
	}
	for t := range m.Type.Outs() {
		if t != errorType && t.Kind() != reflect.Bool && !p.subject.typ.AssignableTo(t) {
			return t
		}
	}
	return nil
}

// takesBack reports whether a parameter of the named method is for a loan. Values that
// can be made up are taken for loans only between an Acquire and a Release.
func (p *Program) takesBack(name string, param reflect.Type) bool {
	if !returnName.MatchString(name) {
		return false
	}
	_, hasValues := value.Nth(param, 1)
	for lender := range p.subject.typ.Methods() {
		named := slices.Contains(counted[name], lender.Name) && !slices.Contains(parameters(p.subject.typ, lender), param)
		if p.lent(lender) == param && (named || !hasValues) {
			return true
		}
	}
	return false
}

// loanMethods returns the ways to end the loan of a method that the loan itself has.
func (p *Program) loanMethods(lender reflect.Method) (found []*method) {
	t := p.lent(lender)
	add := func(name, onLoan string, in, out []reflect.Type) {
		m := &method{name: name, onLoan: onLoan, results: out, params: []param{{typ: t, role: borrowed}}}
		for _, typ := range in {
			m.params = append(m.params, param{typ: typ})
			if param := &m.params[len(m.params)-1]; !param.setRole(false) || param.role != nth && param.role != cancelled {
				return
			}
		}
		found = append(found, m)
	}
	switch {
	case t == nil || lender.Name == "Get":
	case t.Kind() == reflect.Func && !iterates(t) && !t.IsVariadic():
		if t.NumOut() == 0 || t.NumOut() == 1 && (t.Out(0) == errorType || t.Out(0).Kind() == reflect.Bool) {
			add(lender.Name+"."+callsLoan, callsLoan, slices.Collect(t.Ins()), slices.Collect(t.Outs()))
		}
	default:
		each := t
		if t.Kind() == reflect.Slice {
			each = t.Elem()
		}
		for _, m := range endersOf(each) {
			add(lender.Name+"."+m.Name, m.Name, parameters(each, m), slices.Collect(m.Type.Outs()))
		}
	}
	return found
}

func endersOf(t reflect.Type) (found []reflect.Method) {
	for _, name := range enders {
		// The Done of a context or a future only tells.
		if m, ok := t.MethodByName(name); ok && onlyContext(parameters(t, m)) && (name != "Done" || m.Type.NumOut() == 0) {
			found = append(found, m)
		}
	}
	return found
}

// pairReleases tells each chosen method that acquires which of the others release.
func (p *Program) pairReleases() {
	for _, release := range p.chosen {
		at := slices.IndexFunc(release.params, func(p param) bool { return p.role == borrowed })
		for _, acquire := range p.chosen {
			switch {
			case at < 0 && slices.Contains(counted[release.name], acquire.name):
			case at < 0 || acquire.lends != release.params[at].typ:
				continue
			case release.onLoan != "" && !strings.HasPrefix(release.name, acquire.name+"."):
				continue
			default:
				acquire.loan = 1 + slices.Index(acquire.results, acquire.lends)
			}
			release.acquirers, acquire.releasers = append(release.acquirers, acquire), append(acquire.releasers, release)
		}
	}
}

// releases reports whether m may be called only for a call that acquired something.
func (m *method) releases() bool { return len(m.acquirers) > 0 || m.has(borrowed) }
