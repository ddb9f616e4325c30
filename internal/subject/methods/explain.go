package methods

import (
	"context"
	"errors"
	"slices"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/subject"
)

// Explain implements subject.Script.
func (s *script) Explain(f *subject.Finding, h *subject.History, subject subject.Instance) error {
	j, inst := s.judge, subject.(*instance)
	defer s.advise(f, h, inst)
	if f.Message != "" || f.Kind != report.NotLinearizable && !f.Kind.Stuck() {
		return nil // it is not the model's finding
	}
	j.layOut(h, inst, j.parks)
	j.lenient = true
	if f.Kind == report.NotLinearizable {
		if err := j.blameResult(f, inst); err != nil {
			return err
		}
	} else {
		j.blameBlocked(f, h)
	}
	return s.ruleOutChance(f, h, inst)
}

func (j *judge) blameResult(f *subject.Finding, inst *instance) error {
	_, violation, err := j.checker.Explain(context.Background(), j.ops)
	if err = errors.Join(j.err, err); err != nil && !errors.Is(err, errUndecided) {
		return err
	}
	if err != nil || violation == nil || j.ops[violation.Call].Input.kind > end {
		f.Message = "no order of these calls explains their results"
		return nil
	}
	f.Call = int(j.ops[violation.Call].Input.call)
	var expected []string
	for _, r := range violation.Allowed {
		if text := shorten(r.text); text != "" && !slices.Contains(expected, text) && !r.same(&inst.results[f.Call]) {
			expected = append(expected, text)
		}
	}
	slices.Sort(expected)
	f.Message = j.Describe(f.Call) + " returned"
	if text := inst.results[f.Call].text; text != "" {
		f.Message += " " + shorten(text)
	}
	if len(expected) == 0 && j.blameTwins(f) {
		return nil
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
func (j *judge) blameBlocked(f *subject.Finding, h *subject.History) {
	var pending []string
	for n := range h.Calls {
		if h.Calls[n].Pending() {
			f.Call, pending = n, append(pending, j.Describe(n))
		}
	}
	f.Mark = "never returns"
	switch {
	case j.hopeless > 0:
		f.Call = j.hopeless - 1
		f.Message = j.Describe(f.Call) + " never returned, and no method lets it (this also happens sequentially)"
	case len(pending) == 1:
		f.Message = pending[0] + " never returned, although it does in every order of these calls"
	default:
		f.Call = -1
		f.Message = report.List(pending, "and") + " never returned, although in no order of these calls do they all block"
	}
}
