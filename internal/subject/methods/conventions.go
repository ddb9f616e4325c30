package methods

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/subject/value"
)

// This file holds what the names of methods are taken to mean.

// closers are the default clean-up, in order of preference.
var closers = []string{"Close", "Stop", "Shutdown"}

// snapshotName matches the methods that by convention promise no consistent view
// of an instance that is changing, nor any order.
var snapshotName = regexp.MustCompile(`^(Get)?((All|List|Marshal|Iter|Iterate|Iterator|Range|Each|ForEach|Average)([A-Z].*)?|Members|Names|Keys|Values|Items|Entries|Elements|` +
	`Snapshot|Dump|String|GoString|Backward|(Is)?Empty|Running|Waiting|Free|Metrics|To(Map|Slice))$|(Len|Length|Size|Counts?|Stats?|Rate|Ratio|Tasks|Workers)$`)

// changeName matches those among them that change something after all.
var changeName = regexp.MustCompile(`(^|And)(Inc|Incr|Increment|Increase|Dec|Decr|Decrement|Decrease|Add|Sub|Subtract|Set|Reset|Clear|Next|Bump|Update|Swap|Take|Pop|Drain|Flush|Grow|` +
	`Stop|Start|Cancel|Remove|Delete|Wait)([A-Z]|$)`)

// iteratorName matches those among them whose result is the caller's to drain or close. A
// channel called Items may as well be the subject's own.
var iteratorName = regexp.MustCompile(`^(Iter|Snapshot$)`)

// tryLocks may fail under contention although the lock is free, as those of package sync do.
var tryLocks = []string{"TryLock", "TryRLock"}

// sweepName matches the methods that empty an instance, which one with shards does a
// shard at a time.
var sweepName = regexp.MustCompile(`^(Clear|Reset|Purge|(Clear|Delete|Evict|Flush|Invalidate|Remove)(All|Expired))$`)

// lastingName matches the methods whose work may outlast them, and starterName those that
// may undo a Stop.
var (
	lastingName = regexp.MustCompile(`^(Watch|Subscribe|Listen|Start|Register)([A-Z]|$)`)
	starterName = regexp.MustCompile(`^(Start|Restart|Run|Resume|Open|Reopen|Connect|Reconnect)$`)
)

// fatalName matches the methods that end the process or panic by design.
var fatalName = regexp.MustCompile(`^((Fatal|D?Panic)(f|ln|w)?|Exit|Must([A-Z].*)?)$`)

// applyConventions reads the name of m, whose parameters have their roles.
func (m *method) applyConventions(subject reflect.Type) {
	m.mayRefuse = slices.Contains(tryLocks, m.name)
	m.lists = snapshotName.MatchString(m.name) && !changeName.MatchString(m.name)
	m.iterator = m.lists && iteratorName.MatchString(m.name)
	for i := range m.params {
		if p := &m.params[i]; p.role == visitor && !m.lists && p.typ.NumOut() > 0 && len(m.params) > 1 {
			p.role = callback // a condition, as in DeleteIf(key, func(value) bool)
		}
	}
	keyed := m.has(nth) || m.has(borrowed)
	m.snapshot = m.lists && !keyed && (len(m.results) > 0 || m.has(visitor))
	m.sweeps = sweepName.MatchString(m.name) && !keyed && !m.has(generated) &&
		!slices.ContainsFunc(m.results, func(t reflect.Type) bool { return t != errorType }) // or it is a drain
	m.unordered = m.has(visitor) || m.lists && slices.ContainsFunc(m.results, func(t reflect.Type) bool {
		return iterates(t) || m.iterator && streams(t) || t.Kind() == reflect.Slice || isText(t) && m.snapshot
	})
	m.lasts = lastingName.MatchString(m.name) || slices.ContainsFunc(m.results, streams)
	m.jumbled = m.snapshot && slices.ContainsFunc(m.results, isText)
	for i, t := range m.results {
		if hasValue(t) {
			m.valued |= 1 << i
		}
		if value.Guarded(t) && !m.lists && m.shares == 0 {
			m.shares = i + 1
		}
		if i == 0 && m.iterator && hasEnder(t) && !subject.AssignableTo(t) && (t.Kind() == reflect.Pointer || t.Kind() == reflect.Interface) {
			m.closes = endersOf(t)[0].Name
		}
	}
}

// unfit says why m is not to be called unless it is named, if that is so.
func (m *method) unfit() string {
	switch {
	case fatalName.MatchString(m.name):
		return "it may exit or panic by design"
	case pathName.MatchString(m.name) && slices.ContainsFunc(m.params, func(p param) bool { return p.role == nth && p.typ.Kind() == reflect.String }):
		return "its string may be a path"
	}
	return ""
}

// pathName matches the methods whose string is likely to name a real file.
var pathName = regexp.MustCompile(`(File|Dir|Directory|Disk)$`)

// hasValue reports whether t is a live handle, such as the item of a cache, that says
// what it stands for.
func hasValue(t reflect.Type) bool {
	if t.Kind() != reflect.Pointer || !value.Live(t) {
		return false
	}
	// The Value of an iterator or a future is not there for the asking.
	for _, name := range []string{"Next", "Valid", "Done", "Wait", "Await", "Get"} {
		if _, ok := t.MethodByName(name); ok {
			return false
		}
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
	note("held to be atomic only in scenarios with one key, unless named", func(m *method) bool { return m.sweeps && !m.loose })
	note("not held to the model", func(m *method) bool { return m.loose })
	note("results compared in any order", func(m *method) bool { return m.unordered })
	note("results compared only by being nil or not", func(m *method) bool {
		return slices.ContainsFunc(m.results, func(t reflect.Type) bool {
			return value.Live(t) && !iterates(t) && !hasValue(t) && (!m.iterator || !streams(t))
		})
	})
	note("results compared by their Value before and after the goroutines, and otherwise only by being nil or not", func(m *method) bool { return m.valued != 0 })
	if closer := p.subject.closer; closer != "" && !slices.ContainsFunc(p.chosen, func(m *method) bool { return m.name == closer }) {
		p.notes = append(p.notes, "called only as the clean-up, unless named: "+closer)
	}
	note("called only after a matching acquisition", func(m *method) bool { return m.releases() })
}
