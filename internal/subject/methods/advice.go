package methods

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
	"github.com/unravel-go/unravel/internal/subject/value"
)

// annotate adds to a finding what its calls leave unsaid.
func (s *script) annotate(f *subject.Finding, h *subject.History, inst *instance) {
	add := func(format string, args ...any) { f.Advice = append(f.Advice, fmt.Sprintf(format, args...)) }
	var held []string
	for n := range h.Calls {
		if h.Calls[n].Start != 0 {
			held = append(held, s.calls[n].held()...)
		}
	}
	for _, name := range distinct(held) {
		add("%s is a function that does not return until the scenario lets it", name)
	}
	if f.InCleanup && len(inst.released) > 0 {
		add("Cleanup began by releasing what was still held, with %s", strings.Join(distinct(inst.released), ", "))
	}
	if p := s.program; f.InCleanup && !p.subject.cleanup.IsValid() {
		why := "by its name"
		if p.subject.closer == "" {
			why = "since it ends the subject's goroutines"
		}
		add("Cleanup is %s, %s; Methods(...).Cleanup sets another, or with nil none", s.closerOf(p.subject), why)
	}
}

const lastsAdvice = "such calls can leave a wrong state that lasts after they have returned, " +
	"in the instance or in what it has granted, so no looser contract excuses them"

// MayAdvise implements subject.Adviser. No type panics, hangs or leaks by design under calls that it
// copes with sequentially, so an edit would only hide those.
func (s *script) MayAdvise(f *subject.Finding) bool {
	return !s.env.Stress && (f.Kind == report.NotLinearizable || f.Kind == report.DataRace)
}

// Advise implements subject.Adviser. It returns an edit of the set-up that accepts the failure, if
// a trial finds one.
func (s *script) Advise(f *subject.Finding, h *subject.History) string {
	t := trials{program: s.program, env: &subject.Env{Settings: s.env.Settings}}
	suspects := s.suspects(f, h)
	var edits []edit
	for _, m := range suspects {
		if m.closes && !m.named {
			edits = append(edits, edit{except, m})
		}
	}
	var blamed *method
	if f.Call >= 0 {
		blamed = s.calls[f.Call].method
	}
	switch {
	case !s.program.ownModel():
	case f.Kind == report.DataRace:
		writes := func(m *method) bool { return !s.contracts.of(m).ReadOnly || m.keyed() }
		edits = append(edits, editsOf(except, slices.DeleteFunc(suspects, writes))...)
	case blamed != nil && s.judge.differsOnlyInOrder(f.Call):
		edits = append(edits, edit{anyOrder, blamed})
	case blamed != nil && s.judge.countsOverlap(f.Call):
		edits = append(edits, edit{statistics, blamed})
	case s.sawAtRest(f, h) || t.lasts(s.origin, nil) || t.mayLast(suspects):
		return lastsAdvice
	default:
		edits = append(edits, editsOf(loose, suspects)...)
	}
	found := t.findEdits(s.origin, edits)
	switch {
	case len(found.edits) == 0, found.failed && found.kind == "":
		return ""
	case found.failed:
		return describeEdits(found.edits, s.contracts) + "; a short search with that found another failure"
	}
	return describeEdits(found.edits, s.contracts) + "; a short search with that found nothing else"
}

// suspects returns the methods of the history, the likeliest cause first: a call that was interrupted
// by another has shown it its half-done work, or has acted on what the other has since changed.
func (s *script) suspects(f *subject.Finding, h *subject.History) []*method {
	var interrupted, blamed, others []*method
	for n := range s.calls {
		m, record := s.calls[n].method, &h.Calls[n]
		within := func(other subject.Record) bool {
			return record.Start < other.Start && (record.End == 0 || other.Start < record.End)
		}
		switch {
		case m == nil || record.Start == 0:
		case slices.ContainsFunc(h.Calls, within):
			interrupted = append(interrupted, m)
		case n == f.Call:
			blamed = append(blamed, m)
		case !s.calls[n].sequential || m.closes:
			others = append(others, m)
		}
	}
	return withoutRepeats(slices.Concat(interrupted, blamed, others))
}

func withoutRepeats[T comparable](items []T) (kept []T) {
	for _, item := range items {
		if !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// sawAtRest reports whether the call at fault ran alone, after all that could have disturbed it was over.
func (s *script) sawAtRest(f *subject.Finding, h *subject.History) bool {
	return f.Call >= 0 && overlapping(h, f.Call) == 0 && !meetsTimerWork(h, &h.Calls[f.Call])
}

// differsOnlyInOrder reports whether the history is legal if the results of a call may be in any order.
func (j *judge) differsOnlyInOrder(call int) bool {
	c := j.script.calls[call].contract
	if c.AnyOrder {
		return false
	}
	c.AnyOrder = true
	defer func(refuted question) { c.AnyOrder, j.refuted = false, refuted }(j.refuted)
	ok, _ := j.explains(question{mayReturn: true}) // an error is no reason to advise
	return ok
}

// countsOverlap reports whether a call reads statistics of which none is lower than in any order of the
// calls. Nothing has then been lost: calls that overlap have had more misses, or opened more connections.
func (j *judge) countsOverlap(call int) bool {
	c, got := &j.script.calls[call], j.results[call].text
	if !c.contract.ReadOnly || c.method.keyed() || !isStatistics(got) {
		return false
	}
	return slices.ContainsFunc(j.expected, func(expected string) bool {
		return slices.EqualFunc(value.Leaves(got), value.Leaves(expected), func(a, b value.Leaf) bool {
			seen, errSeen := strconv.ParseFloat(got[a.From:a.To], 64)
			least, errLeast := strconv.ParseFloat(expected[b.From:b.To], 64)
			return errSeen != nil || errLeast != nil || seen >= least
		})
	})
}

// isStatistics reports whether the text of a result is a record of several quantities and nothing else.
// A single number is more likely one that callers act on, such as a balance or a size.
func isStatistics(result string) bool {
	leaves := value.Leaves(result)
	return len(leaves) > 1 && !slices.ContainsFunc(leaves, func(leaf value.Leaf) bool {
		text := result[leaf.From:leaf.To]
		_, errNumber := strconv.ParseFloat(text, 64)
		_, errDuration := time.ParseDuration(text)
		return errNumber != nil && errDuration != nil
	})
}

// An edit changes what the set-up says about one method.
type edit struct {
	kind   editKind
	method *method
}

type editKind int

const (
	anyOrder editKind = iota
	// statistics is loose, for a method that counts how calls overlapped.
	statistics
	loose
	except
)

func editsOf(kind editKind, methods []*method) (edits []edit) {
	for _, m := range methods {
		edits = append(edits, edit{kind, m})
	}
	return edits
}

// methodsOf returns the methods that the goroutines of a scenario call.
func (p *Program) methodsOf(s scenario.Scenario) []*method {
	var methods []*method
	for _, c := range slices.Concat(s.Goroutines...) {
		if m := p.byName[c.Method]; m != nil {
			methods = append(methods, m)
		}
	}
	return withoutRepeats(methods)
}

// describeEdits writes the advice to make some edits.
func describeEdits(edits []edit, all *contracts) string {
	var names [except + 1][]string
	for _, e := range edits {
		names[e.kind] = append(names[e.kind], e.method.name)
	}
	quoted := func(names []string) string { return `"` + strings.Join(names, `", "`) + `"` }
	var conditions []string
	source := ""
	for _, e := range edits {
		if e.kind == anyOrder {
			conditions = append(conditions, "the order within the results of "+e.method.name+" means nothing")
			terms := append(all.of(e.method).terms(), AnyOrder)
			source += fmt.Sprintf(".Contract(%q, %s)", e.method.name, sourceOf(terms))
		}
	}
	if len(names[statistics]) > 0 {
		conditions = append(conditions, report.List(names[statistics], "and")+" may depend on how calls overlapped")
	}
	if len(names[loose]) > 0 {
		conditions = append(conditions, report.List(names[loose], "and")+" need not be atomic")
	}
	if all := slices.Concat(names[statistics], names[loose]); len(all) > 0 {
		source += ".Loose(" + quoted(all) + ")"
	}
	if len(names[except]) > 0 {
		conditions = append(conditions, report.List(names[except], "and")+" must not be called beside other calls")
		source += ".Except(" + quoted(names[except]) + ")"
	}
	return fmt.Sprintf("if %s, add %s to Methods(...)", report.List(conditions, "and"), source)
}

// sourceOf writes terms as a user would.
func sourceOf(terms []Term) string {
	var source []string
	for _, term := range terms {
		if acquire, ok := strings.CutPrefix(string(term), string(After)); ok {
			term = Term("After(" + strconv.Quote(acquire) + ")")
		}
		source = append(source, "explore."+string(term))
	}
	return strings.Join(source, ", ")
}
