package methods

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/report"
)

func (p *Program) isNamed(name string) bool {
	return slices.Contains(p.setup.Names, name) || slices.Contains(p.setup.Include, name)
}

func (p *Program) isCloser(m reflect.Method) bool {
	return m.Name == p.subject.closer ||
		slices.Contains(closers[:], m.Name) && onlyContext(parameters(p.subject.typ, m))
}

// choose decides which methods can be called. Each that is wanted and cannot be is listed with the reason.
func (p *Program) choose() error {
	typ, s := p.subject.typ, &p.setup
	exported := slices.DeleteFunc(slices.Collect(typ.Methods()), func(m reflect.Method) bool { return !m.IsExported() })
	for _, found := range exported {
		if err := p.add(found); err != nil {
			return cmp.Or(p.checkNames(exported, slices.Concat(s.Names, s.Include)), err)
		}
	}
	edited := slices.Concat(s.Except, s.Loose, slices.Sorted(maps.Keys(s.Contracts)))
	edited = slices.DeleteFunc(edited, func(name string) bool { return p.byName[name] != nil })
	mentioned := slices.Concat(s.Names, s.Include, edited, slices.Sorted(maps.Keys(s.Args)))
	if err := cmp.Or(p.checkNames(exported, mentioned), p.checkTerms()); err != nil {
		return err
	}
	if !slices.ContainsFunc(p.chosen, func(m *method) bool { return !m.has(borrowed) }) {
		if at := slices.IndexFunc(p.chosen, func(m *method) bool { return m.named }); at >= 0 {
			m := p.chosen[at]
			return &noDefault{m.name, fmt.Sprintf("no default for a %v", m.params[m.place(borrowed)].typ)}
		}
		problem := fmt.Sprintf("%v has no method to call", typ)
		return errors.New(strings.Join(append([]string{problem}, p.Outline().Notes...), "; "))
	}
	return nil
}

// add makes a method callable if it can be, and chosen if the set-up wants it.
func (p *Program) add(found reflect.Method) error {
	name, s := found.Name, &p.setup
	named, hasArgs := p.isNamed(name), s.Args[name] != nil
	wanted := named || len(s.Names) == 0 && name != methodName(p.invariant)
	wanted = wanted && !slices.Contains(s.Except, name)
	if hasArgs && !wanted {
		return fmt.Errorf("Args is for %s, which is not among the methods to call", name)
	}
	m, err := p.newMethod(found)
	why := ""
	if unknown, ok := errors.AsType[*noDefault](err); ok {
		why = unknown.why
	} else if err == nil && fatalName.MatchString(name) {
		why = "it may exit or panic by design"
	}
	switch {
	case why != "" && !named && !hasArgs:
		if wanted {
			p.notCalled = append(p.notCalled, fmt.Sprintf("%s (%s)", name, why))
		}
		return nil
	case err != nil && wanted && (named || !p.isCloser(found)): // a model needs no clean-up
		return err
	case err != nil:
		return nil
	}
	for _, m := range append([]*method{m}, p.followUps(m)...) {
		m.number = len(p.callable)
		p.callable = append(p.callable, m)
		p.byName[m.name] = m
		if wanted && !slices.Contains(s.Except, m.name) {
			p.chosen = append(p.chosen, m)
		}
	}
	return nil
}

// checkNames refuses a name that is no method's.
func (p *Program) checkNames(exported []reflect.Method, mentioned []string) error {
	var names []string
	for _, m := range exported {
		names = append(names, m.Name)
	}
	for _, name := range mentioned {
		if !slices.Contains(names, name) {
			return fmt.Errorf("%v has no exported method %s; it has %s",
				p.subject.typ, name, cmp.Or(report.List(names, "and"), "none"))
		}
	}
	return nil
}
