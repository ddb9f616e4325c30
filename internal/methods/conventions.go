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
var snapshotName = regexp.MustCompile(`^(Get)?(All|List|Members|Names|Keys|Values|Items|Entries|Elements|Snapshot|Dump|String|GoString|Marshal.*|Iter.*|Range.*|(For)?Each.*|Backward|(Is)?Empty|Running|Waiting|Free|Metrics|Average.*|To(Map|Slice))$|(Len|Length|Size|Counts?|Stats?|Rate|Ratio|Tasks|Workers)$`)

// changeName matches those among them that change something after all.
var changeName = regexp.MustCompile(`^(Inc|Dec|Add|Sub|Set|Reset|Clear|Next|Bump|Update|Swap|Take|Pop|Drain|Flush|Grow|Stop|Start|Cancel|Remove|Wait)`)

// tryLocks may fail under contention although the lock is free, as those of package sync do.
var tryLocks = []string{"TryLock", "TryRLock"}

// sweepName matches the methods that empty an instance, which one with shards does a
// shard at a time.
var sweepName = regexp.MustCompile(`^(Clear|Reset|Purge|Flush|(Clear|Delete|Evict|Flush|Invalidate|Remove)(All|Expired))$`)

// pathName matches the methods whose string is likely to name a real file.
var pathName = regexp.MustCompile(`(File|Dir|Directory|Disk)$`)

func (m *method) takesPath() bool {
	return pathName.MatchString(m.name) && slices.ContainsFunc(m.params, func(p param) bool { return p.role == nth && p.typ.Kind() == reflect.String })
}

// hasValue reports whether t is a live handle, such as the item of a cache, that says
// what it stands for.
func hasValue(t reflect.Type) bool {
	if t.Kind() != reflect.Pointer || !value.Live(t) {
		return false
	}
	m, ok := t.MethodByName("Value")
	return ok && m.Type.NumIn() == 1 && m.Type.NumOut() == 1
}

// optionName matches the types of which a variadic parameter needs no values.
var optionName = regexp.MustCompile(`(?i)opt|config|setting`)

func (p *Program) noteConventions() {
	if !slices.ContainsFunc(p.chosen, func(m *method) bool { return !m.snapshot && !m.has(borrowed) }) {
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
	note("results compared only before and after the goroutines, unless named", func(m *method) bool { return m.snapshot })
	note("taken to be atomic for each key but not across keys, unless named", func(m *method) bool { return m.sweeps && !m.loose })
	note("not held to the model", func(m *method) bool { return m.loose })
	note("results compared in any order", func(m *method) bool { return m.unordered })
	note("results compared only by being nil or not", func(m *method) bool {
		return slices.ContainsFunc(m.results, func(t reflect.Type) bool {
			return value.Live(t) && !iterates(t) && !hasValue(t) && (!m.lists || !streams(t))
		})
	})
	note("results compared by their Value before and after the goroutines, and otherwise only by being nil or not", func(m *method) bool { return m.valued != 0 })
	if closer := p.subject.closer; closer != "" && !slices.ContainsFunc(p.chosen, func(m *method) bool { return m.name == closer }) {
		p.notes = append(p.notes, "called only as the clean-up, unless named: "+closer)
	}
	note("called only after a matching acquisition", func(m *method) bool { return m.releases() })
}
