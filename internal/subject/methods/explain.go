package methods

import (
	"context"
	"errors"
	"slices"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/subject"
)

// Explain implements subject.Script.
func (s *script) Explain(f *subject.Finding, h *subject.History, made subject.Instance) error {
	switch {
	case f.Message != "": // it is not the model's finding
	case f.Kind == report.NotLinearizable:
		if err := s.judge.blameResult(f); err != nil {
			return err
		}
		if f.Call >= 0 && s.program.ownModel() && isSequential(h) {
			return s.notRepeatable(f.Call, f.Message)
		}
	case f.Kind.Stuck():
		s.judge.blameBlocked(f)
	}
	s.annotate(f, h, made.(*instance))
	return nil
}

// layOutRefuted lays out the question that the model could not answer, for a report. If the values alone
// are wrong it sets identities aside until restore is called, since they would rule out the right value too.
func (j *judge) layOutRefuted() (restore func()) {
	q, identities := j.refuted, j.identities
	q.mayReturn = true
	if len(identities) > 0 {
		j.identities = nil
		if ok, err := j.holdsSomehow(q); ok || err != nil {
			j.identities = identities
		}
	}
	j.layOut(q, reading{})
	return func() { j.identities = identities }
}

func (j *judge) blameResult(f *subject.Finding) error {
	defer j.layOutRefuted()()
	_, violation, err := j.checker.Explain(context.Background(), j.ops)
	err = errors.Join(j.model.err, err)
	if err != nil && !errors.Is(err, errUndecided) {
		return err
	}
	j.model.err = nil // the next history has a budget of its own
	if err != nil || violation == nil || !j.ops[violation.Call].Input.step.kind.isCall() {
		f.Message = "no order of these calls explains their results"
		return nil
	}
	f.Call = int(j.ops[violation.Call].Input.step.call)
	blamed, got := &j.script.calls[f.Call], &j.results[f.Call]
	var expected []string
	j.expected = nil
	for _, r := range violation.Allowed {
		if r.text != "" && !blamed.same(r, got) {
			expected, j.expected = append(expected, shorten(r.text)), append(j.expected, r.text)
		}
	}
	expected = distinct(expected)
	if j.blameIdentity(f) {
		return nil
	}
	f.Message = blamed.String() + " returned"
	if blamed.method.observes() {
		f.Message = "what was " + blamed.String() + " is"
	}
	if got.text != "" {
		f.Message += " " + shorten(got.text)
	}
	if len(expected) == 0 {
		f.Message, f.Mark = f.Message+", but in no order of these calls does it return", "should not return"
		return nil
	}
	f.Message += ", but every order of these calls gives " + report.List(expected, "or")
	f.Mark = "expected " + report.List(expected, "or")
	return nil
}

// blameBlocked names a call that returns in the model, if it can tell which.
func (j *judge) blameBlocked(f *subject.Finding) {
	var pending []string
	for n := range j.pending.all {
		f.Call, pending = n, append(pending, j.script.Describe(n))
	}
	f.Mark = "never returns"
	switch {
	case j.hopeless != 0:
		f.Call = slices.Max(slices.Collect(j.hopeless.all))
		why := "and no method lets it"
		if j.lostWakeUp {
			why = "although it would if it came last, and no method wakes it"
		}
		f.Message = j.script.Describe(f.Call) + " never returned, " + why + " (this also happens sequentially)"
	case len(pending) == 1:
		f.Message = pending[0] + " never returned, although it does in every order of these calls"
	default:
		f.Call = -1
		f.Message = report.List(pending, "and") +
			" never returned, although in no order of these calls do they all block"
	}
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
