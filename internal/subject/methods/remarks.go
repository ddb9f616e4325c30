package methods

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/value"
)

// This file writes what a pass says about the methods.

// noteCalls tells the environment of the methods that a history has.
func (s *script) noteCalls(h *subject.History, inst *instance) {
	if s.called == 0 {
		s.noteInference()
	}
	for n := range ((only(len(s.calls)) - 1) &^ s.served).all {
		c, record := &s.calls[n], &h.Calls[n]
		served := record.End != 0 && (c.method == nil || len(inst.results[n].errs) == 0)
		if served || record.Start != 0 && !s.called.has(n) {
			s.env.NoteCall(c.Method, served)
			s.called |= only(n)
		}
		if served {
			s.served |= only(n)
		}
	}
}

// noteInference adds the remarks that probes have led to, unless they are there.
func (s *script) noteInference() {
	in, env := s.program.inferred, s.env
	if closer := s.closerOf(s.program.subject); closer != "" {
		env.NoteCall(closer, true)
	}
	if in == nil {
		return
	}
	if in.remarks == nil || in.remarksHaveOpenings != (in.profile.openings != nil) {
		in.writeRemarks()
	}
	for heading := range in.remarks {
		if env.Remarks[heading] == nil {
			env.Remarks.Merge(in.remarks)
			return
		}
	}
}

// headings says what each term means, for a pass.
var headings = map[Term]string{
	Gradual:   "Gradual, so not held to be one atomic step",
	AnyOrder:  "AnyOrder, so compared in any order",
	Fresh:     "Fresh, so compared only by which values are equal",
	MayRefuse: "MayRefuse, so free to fail beside another call",
	Drained:   "Drained, so its channel is read to the end",
	Lasting:   "Lasting, so its context is cancelled before the clean-up",
}

func (in *inference) writeRemarks() {
	r := subject.Remarks{}
	for _, m := range in.program.chosen {
		c := in.of(m)
		if why := in.evidence[m.number].notCalled; why != "" {
			r.Add("left out", fmt.Sprintf("%s (%s)", m.name, why))
		}
		if m.closes && !m.named {
			in.remarkOnCloser(&r, m)
		}
		if c.Unused {
			continue
		}
		for _, term := range c.terms() {
			if heading, ok := headings[term]; ok {
				r.Add(heading, m.name)
			}
		}
		if len(c.acquirers) > 0 {
			acquirers := strings.Join(namesOf(c.acquirers), " or ")
			r.Add("After, so called once for each success", fmt.Sprintf("%s (%s)", m.name, acquirers))
		}
		if c.Empties && !m.named {
			r.Add("drains, so free to share out their items in any way", m.name)
		}
		if others := m.otherMethodsOfResult(); len(others) > 0 {
			r.Add("methods of results that only an adapter can call",
				fmt.Sprintf("%s (%s)", m.source.name, strings.Join(others, ", ")))
		}
		if c.loose {
			r.Add("not held to the model", m.name)
		}
		if c.Shares || slices.ContainsFunc(m.results, func(t reflect.Type) bool { return in.isUnread(m, t) }) {
			r.Add("results compared only by which are the same", m.name)
		}
	}
	if in.contracts.Cleanup != "" {
		r.Add("taken for the clean-up, since it ends the subject's goroutines", in.contracts.Cleanup)
	}
	in.remarksHaveOpenings = in.profile.openings != nil
	if in.remarksHaveOpenings {
		in.remarkOnIdleMethods(&r)
	}
	in.remarks = r
}

// isUnread reports whether a result of type t has contents that no scenario looks at.
func (in *inference) isUnread(m *method, t reflect.Type) bool {
	return t.Kind() == reflect.Pointer && value.Live(t) && m.valued == 0 &&
		len(in.of(m).releasers) == 0 && t != in.program.subject.typ
}

func (in *inference) remarkOnCloser(r *subject.Remarks, m *method) {
	switch c := in.of(m); {
	case c.Unused && m.name == in.program.subject.closer:
		r.Add("called only as the clean-up, unless named", m.name)
	case c.Unused:
		r.Add("left out", m.name+" (it closes, and is called only if it is named)")
	default:
		for _, avoided := range c.Avoids {
			r.Add("not raced with "+m.name+", unless that is named", avoided)
		}
	}
}

func (in *inference) remarkOnIdleMethods(r *subject.Remarks) {
	for _, m := range in.ordinary() {
		if in.isIdle(m) {
			r.Add("never seen to change or reveal anything, so checked for little but races, panics and deadlocks",
				m.name)
		}
	}
}

// isIdle reports whether no probe has seen a method do anything that a result could show.
func (in *inference) isIdle(m *method) bool {
	e, c := &in.evidence[m.number], in.of(m)
	if e.changes || e.reveals || e.active || len(c.releasers)+len(c.Fresh) > 0 || m.name == in.contracts.Cleanup {
		return false
	}
	return !slices.ContainsFunc(in.program.chosen, func(other *method) bool {
		flowsFromIt := slices.ContainsFunc(in.profile.flows[other], func(f flow) bool { return f.from == m })
		return flowsFromIt || slices.Contains(in.suppliers(other), m) && in.evidence[other.number].reveals
	})
}
