package methods

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/value"
)

// This file holds what the names of methods are taken to mean.

// closers are the default clean-up, in order of preference.
var closers = []string{"Close", "Stop", "Shutdown"}

// snapshotName matches the methods that by convention promise no consistent view
// of an instance that is changing, nor any order.
var snapshotName = regexp.MustCompile(`^(Get)?(All|List|Members|Names|Keys|Values|Items|Entries|Elements|Snapshot|Dump|String|GoString|Marshal.*|Iter.*|Range.*|(For)?Each.*|Backward|(Is)?Empty|Running|Waiting|Free|Metrics|To(Map|Slice))$|(Len|Length|Size|Count|Stats)$`)

// changeName matches those among them that change something after all.
var changeName = regexp.MustCompile(`^(Inc|Dec|Add|Sub|Set|Reset|Clear|Next|Bump|Update|Swap|Take|Pop|Drain|Flush|Grow)`)

// tryLocks may fail under contention although the lock is free, as those of package sync do.
var tryLocks = []string{"TryLock", "TryRLock"}

// releases lists the methods that may be called only for one that acquired.
var releases = map[string][]string{
	"Unlock":  {"Lock", "TryLock"},
	"RUnlock": {"RLock", "TryRLock"},
	"Release": {"Acquire", "TryAcquire"},
}

func (p *Program) pairReleases() {
	for _, release := range p.chosen {
		for _, acquire := range p.chosen {
			if slices.Contains(releases[release.name], acquire.name) {
				release.releases, acquire.acquires = true, release
			}
		}
	}
}

func (p *Program) noteConventions() {
	if !slices.ContainsFunc(p.chosen, func(m *method) bool { return !m.snapshot }) {
		for _, m := range p.chosen {
			m.snapshot = false // there is nothing else to run concurrently
		}
	}
	note := func(text string, applies func(*method) bool) {
		var names []string
		for _, m := range p.chosen {
			if applies(m) {
				names = append(names, m.name)
			}
		}
		if len(names) > 0 {
			p.notes = append(p.notes, text+": "+strings.Join(names, ", "))
		}
	}
	note("called only before and after the goroutines, unless named", func(m *method) bool { return m.snapshot })
	note("results compared in any order", func(m *method) bool { return m.unordered })
	note("results compared only by being nil or not", func(m *method) bool {
		return slices.ContainsFunc(m.results, func(t reflect.Type) bool { return value.Live(t) && !iterates(t) })
	})
	if closer := p.subject.closer; closer != "" && !slices.ContainsFunc(p.chosen, func(m *method) bool { return m.name == closer }) {
		p.notes = append(p.notes, "called only as the clean-up, unless named: "+closer)
	}
	note("called only after a matching acquisition", func(m *method) bool { return m.releases })
}
