package methods

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/unravel-go/unravel/internal/engine"
	"github.com/unravel-go/unravel/internal/report"
)

// advise adds to a finding what its calls leave unsaid, and how to go on if the subject
// is meant to behave so.
func (s *script) advise(f *engine.Finding, h *engine.History) {
	add := func(format string, args ...any) { f.Advice = append(f.Advice, fmt.Sprintf(format, args...)) }
	var held, interrupted []string
	for n := range h.Calls {
		c, record := &s.calls[n], &h.Calls[n]
		if c.method == nil || record.Start == 0 {
			continue
		}
		for i, p := range c.method.params {
			if p.role == callback && c.Args[i].N < 0 {
				held = append(held, fmt.Sprint("held", -c.Args[i].N))
			}
			if p.role == callback && p.typ.NumOut() > 0 && overlapped(h, n) && !c.method.loose {
				interrupted = append(interrupted, strconv.Quote(c.Method))
			}
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(held))) {
		add("%s is a function that does not return until the scenario lets it", name)
	}
	switch {
	case f.Kind == report.NotLinearizable && len(interrupted) > 0 && s.ownModel():
		add("if other calls are meant to get in while a callback runs, add .Loose(%s) to Methods(...)",
			strings.Join(slices.Compact(slices.Sorted(slices.Values(interrupted))), ", "))
	case f.Kind == report.Panic && f.Sequential && f.Call >= 0:
		add("if these calls are a misuse, leave one out, as with Methods(...).Except(%q), or give it Args", s.calls[f.Call].Method)
	case f.InCleanup && !s.subject.ownCleanup && s.subject.closer != "":
		add("Cleanup is %s, by its name; Methods(...).Cleanup sets another, or with nil none", s.subject.closer)
	}
}
