package methods

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/subject"
)

// advise adds to a finding what its calls leave unsaid, and how to go on if the subject
// is meant to behave so.
func (s *script) advise(f *subject.Finding, h *subject.History, inst *instance) {
	add := func(format string, args ...any) { f.Advice = append(f.Advice, fmt.Sprintf(format, args...)) }
	var held, interrupted, sweeps []string
	for n := range h.Calls {
		c, record := &s.calls[n], &h.Calls[n]
		if c.method == nil || record.Start == 0 {
			continue
		}
		held = append(held, c.held()...)
		for _, p := range c.params {
			if p.role == callback && p.typ.NumOut() > 0 && overlapped(h, n) && !c.method.loose {
				interrupted = append(interrupted, strconv.Quote(c.Method))
			}
		}
		if c.method.sweeps && overlapped(h, n) {
			sweeps = append(sweeps, strconv.Quote(c.Method))
		}
	}
	for _, name := range distinct(held) {
		add("%s is a function that does not return until the scenario lets it", name)
	}
	var blamed *method
	if f.Call >= 0 {
		blamed = s.calls[f.Call].method
	}
	switch illegal := f.Kind == report.NotLinearizable && s.ownModel(); {
	case illegal && len(sweeps) > 0:
		add("if it is not meant to be emptied in one step, add .Loose(%s) to Methods(...)", strings.Join(distinct(sweeps), ", "))
	case illegal && blamed != nil && blamed.snapshot:
		add("if %s is meant to depend on how calls overlapped, add .Loose(%[1]q) to Methods(...)", blamed.name)
	case illegal && blamed != nil && strings.HasPrefix(blamed.name, "Try") && overlapped(h, f.Call):
		add("if %s may give up whenever another call is under way, add .Loose(%[1]q) to Methods(...)", blamed.name)
	case illegal && blamed != nil && slices.ContainsFunc(h.Moves, func(m sim.Move) bool {
		return slices.ContainsFunc(h.Calls, func(c subject.Record) bool { return m.During(c.Start) })
	}):
		add("if the work of its timers is not meant to be atomic, add .Loose(%q) to Methods(...)", blamed.name)
	case illegal && len(interrupted) > 0:
		add("if other calls are meant to get in while a callback runs, add .Loose(%s) to Methods(...)", strings.Join(distinct(interrupted), ", "))
	case f.Kind == report.Panic && f.Sequential && blamed != nil:
		add("if these calls are a misuse, leave one out, as with Methods(...).Except(%q), or give it Args", blamed.name)
	}
	if f.InCleanup && len(inst.released) > 0 {
		add("Cleanup began by releasing what was still held; if that is not the caller's to do, add .Except(%s) to Methods(...)", strings.Join(distinct(inst.released), ", "))
	}
	if f.InCleanup && !s.subject.ownCleanup && s.subject.closer != "" {
		add("Cleanup is %s, by its name; Methods(...).Cleanup sets another, or with nil none", s.subject.closer)
	}
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
