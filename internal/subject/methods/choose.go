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

// choose decides which methods to call, and how.
func (p *Program) choose(s Setup) error {
	typ := p.subject.typ
	exported := slices.DeleteFunc(slices.Collect(typ.Methods()), func(m reflect.Method) bool { return !m.IsExported() })
	if err := p.checkNames(s, exported); err != nil {
		return err
	}
	var uncallable []string
	for _, found := range exported {
		name := found.Name
		named, hasArgs := slices.Contains(s.Names, name) || slices.Contains(s.Include, name), s.Args[name] != nil
		wanted := named || len(s.Names) == 0 && !slices.Contains(closers, name) && name != p.subject.closer && name != methodName(p.invariant)
		wanted = wanted && !slices.Contains(s.Except, name)
		m, err := p.newMethod(found, s.Args[name])
		if err == nil && !named && m.unfit() != "" {
			err = &noDefault{why: m.unfit()}
		}
		switch unknown := new(noDefault); {
		case hasArgs && !wanted:
			return fmt.Errorf("Args is for %s, which is not among the methods to call", name)
		case err == nil:
			m.snapshot, m.sweeps = m.snapshot && !named, m.sweeps && !named
			for _, m := range append([]*method{m}, p.loanMethods(found)...) {
				m.loose = slices.Contains(s.Loose, m.name)
				if p.callable = append(p.callable, m); wanted && !slices.Contains(s.Except, m.name) {
					p.chosen = append(p.chosen, m)
				}
			}
		case errors.As(err, &unknown) && !named && !hasArgs:
			if wanted {
				uncallable = append(uncallable, fmt.Sprintf("%s (%s)", name, unknown.why))
			}
		case wanted:
			return err
		}
	}
	if len(uncallable) > 0 {
		p.notes = append(p.notes, "not called: "+strings.Join(uncallable, ", "))
	}
	p.pairReleases()
	if !slices.ContainsFunc(p.chosen, func(m *method) bool { return !m.has(borrowed) }) {
		return errors.New(strings.Join(append([]string{fmt.Sprintf("%v has no method to call", typ)}, p.notes...), "; "))
	}
	p.noteConventions()
	return nil
}

// checkNames refuses a name in the set-up that is no method's.
func (p *Program) checkNames(s Setup, exported []reflect.Method) error {
	var names, ofLoans []string
	for _, m := range exported {
		names = append(names, m.Name)
		for _, ender := range p.loanMethods(m) {
			ofLoans = append(ofLoans, ender.name)
		}
	}
	limited := slices.DeleteFunc(slices.Concat(s.Except, s.Loose), func(name string) bool { return slices.Contains(ofLoans, name) })
	for _, name := range slices.Concat(s.Names, s.Include, limited, slices.Sorted(maps.Keys(s.Args))) {
		if !slices.Contains(names, name) {
			return fmt.Errorf("%v has no exported method %s; it has %s", p.subject.typ, name, cmp.Or(report.List(names, "and"), "none"))
		}
	}
	return nil
}
