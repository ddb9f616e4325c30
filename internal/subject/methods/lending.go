package methods

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/subject/value"
)

// This file finds the methods that acquire something, and the ways to release it. What
// is acquired is either an amount, as of a lock or a semaphore, or one of the results:
// a loan.

var (
	acquireName = regexp.MustCompile(`^(?:Try)?(R?Lock|Acquire)(.*?)(?:(?:With)?(?:Context|Ctx|Timeout))?$`)
	releaseVerb = map[string]string{"Lock": "Unlock", "RLock": "RUnlock", "Acquire": "Release"}
)

// undoes reports whether two methods are a pair by their names, as UnlockKey and
// TryLockKey are.
func undoes(release, acquire string) bool {
	parts := acquireName.FindStringSubmatch(acquire)
	return parts != nil && release == releaseVerb[parts[1]]+parts[2]
}

// Loans go by names as well as by types, since a method may just as well return a part of
// the subject that is not the caller's to close.
var (
	lenderName = regexp.MustCompile(`^(Try|Must)?(Acquire|Add|After|Allow|Begin|Borrow|Check[Oo]ut|Connect|Create|Dial|Enter|Hold|Lease|Listen|R?Lock|New|Obtain|On|Open|Pin|Register|Reserve|Schedule|Start|Subscribe|Take|Track|Txn|Watch)([A-Z]|$)`)
	// ownerName matches those whose result the subject usually keeps, and closes itself.
	ownerName = regexp.MustCompile(`^(Must)?(Add|Create|Register)`)
	// returnName matches the subject's methods that take a loan back.
	returnName     = regexp.MustCompile(`^(Cancel|Close|Commit|Delete|Deregister|Discard|Done|Free|Off|Put|Release|Remove|Return|Rollback|R?Unlock|Unpin|Unregister|Unsubscribe|Unwatch)([A-Z]|$)`)
	poolReturnName = regexp.MustCompile(`^(Put|Release|Return|Free|Discard)$`)
	// enders are the methods of a loan that end it, the gentlest first.
	enders = []string{"Release", "Unlock", "Unsubscribe", "Done", "End", "Finish", "Close", "Cancel", "Stop", "Rollback", "Commit", "Abort", "Free", "Discard", "Destroy"}
)

// callsLoan is the method.onLoan of a loan that is a function.
const callsLoan = "func"

// lent returns the type of the loan that a method returns, or nil. Of several results it
// is the one most clearly meant to be given back.
func (p *Program) lent(m reflect.Method) reflect.Type {
	if !lenderName.MatchString(m.Name) && m.Name != "Get" {
		return nil
	}
	results := slices.DeleteFunc(slices.Collect(m.Type.Outs()), func(t reflect.Type) bool {
		return t == errorType || t.Kind() == reflect.Bool || p.subject.typ.AssignableTo(t)
	})
	for _, meant := range []func(reflect.Type) bool{endsWhenCalled, hasEnder, opaque, func(reflect.Type) bool { return true }} {
		if at := slices.IndexFunc(results, meant); at >= 0 {
			return results[at]
		}
	}
	return nil
}

func endsWhenCalled(t reflect.Type) bool {
	return t.Kind() == reflect.Func && !iterates(t) && !t.IsVariadic() &&
		(t.NumOut() == 0 || t.NumOut() == 1 && (t.Out(0) == errorType || t.Out(0).Kind() == reflect.Bool))
}

func hasEnder(t reflect.Type) bool { return len(endersOf(t)) > 0 }

func opaque(t reflect.Type) bool {
	_, hasValues := value.Nth(t, 1)
	return !hasValues
}

// takesBack reports whether parameter i of m is for a loan. A value that can be made up
// is one only between the likes of Acquire and Release, if Acquire was not given it.
func (p *Program) takesBack(m *method, i int) bool {
	t, same := m.params[i].typ, 0
	for _, earlier := range m.params[:i+1] {
		if earlier.typ == t {
			same++
		}
	}
	for lender := range p.subject.typ.Methods() {
		given := parameters(p.subject.typ, lender)
		switch {
		case p.lent(lender) != t:
		case undoes(m.name, lender.Name):
			if same > len(slices.DeleteFunc(given, func(other reflect.Type) bool { return other != t })) {
				return true
			}
		case lender.Name == "Get" && (!poolReturnName.MatchString(m.name) || !onlyContext(given) && len(m.params) > 1): // it only looks up
		case returnName.MatchString(m.name) && opaque(t):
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
	case endsWhenCalled(t):
		add(lender.Name+"."+callsLoan, callsLoan, slices.Collect(t.Ins()), slices.Collect(t.Outs()))
	default:
		each := t
		if t.Kind() == reflect.Slice {
			each = t.Elem()
		}
		for _, m := range endersOf(each) {
			if !ownerName.MatchString(lender.Name) || m.Name == "Unsubscribe" || m.Name == "Cancel" {
				add(lender.Name+"."+m.Name, m.Name, parameters(each, m), slices.Collect(m.Type.Outs()))
			}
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
		named := slices.ContainsFunc(p.chosen, func(acquire *method) bool { return undoes(release.name, acquire.name) })
		for _, acquire := range p.chosen {
			switch {
			case named && !undoes(release.name, acquire.name):
				continue
			case at < 0 && undoes(release.name, acquire.name):
			case at < 0 || acquire.lends != release.params[at].typ:
				continue
			case acquire.name == "Get" && !poolReturnName.MatchString(release.name):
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

// counterparts returns the parameters of acquire that may say the same as parameter i of release,
// as the keys of a Lock and an Unlock do. They go by their order within each type, so there are
// several if acquire has more of that type.
func counterparts(acquire, release *method, i int) []int {
	like := func(m *method) (indexes []int) {
		for at, p := range m.params {
			if p.typ == release.params[i].typ && (p.role == nth || p.role == generated) {
				indexes = append(indexes, at)
			}
		}
		return indexes
	}
	ours, theirs := like(release), like(acquire)
	place := slices.Index(ours, i)
	if place < 0 || place >= len(theirs) || release.onLoan != "" {
		return nil
	}
	return theirs[place : place+1+max(len(theirs)-len(ours), 0)]
}
