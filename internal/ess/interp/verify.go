package interp

import (
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// command returns the world after a command with this answer, or why w does not
// allow the answer.
func (w *World) command(call *Call, got *Answer) (*World, *Fault) {
	cmd := call.Command
	allowed, o := w.Allowed(call), cmd.Outcome(got.Outcome)
	retained := w.retainedFor(call)
	if retained != nil {
		for _, other := range cmd.Outcomes {
			if other.Retained && other == o {
				return nil, faultf("a retry of a request that has already taken effect took effect again")
			} else if other.Replays != nil {
				allowed |= Only(other)
			}
		}
	}
	if o == nil || !allowed.Has(o) {
		return w.unexpected(call, got, allowed)
	}
	response := got.Response
	if got.Bare {
		response = value.OfUnknown()
	}
	a := w.application(call, o, response)
	chosen := got.Created
	if !got.Bare {
		if fault := checkForm(o, got); fault != nil {
			return nil, fault
		}
		if o.Effect == ir.Creates {
			chosen = got.Events[o.IdentityEvent].Payload.Get(o.IdentityField.Name)
			if err := o.Entity.Identity().Type.Check(chosen); err != nil {
				return nil, faultf("%s.%s is not an identity: %v", o.Emits[o.IdentityEvent].Short(), o.IdentityField.Name, err)
			}
		}
	}
	a.perform(chosen)
	if o.Effect == ir.Creates {
		if r := w.find(o.Entity, a.created); r != nil && !r.maybe {
			return nil, faultf("the new %s has the identity %v, which another has", o.Entity.Short(), a.created)
		}
	}
	if a.broken != nil {
		return nil, a.broken
	}
	if got.Bare {
		got = a.answer()
	} else if fault := a.checkValues(got); fault != nil {
		return nil, fault
	} else if o.Replays != nil && retained != nil && !retained.facts[0].Open() && !value.Same(retained.facts[0], response) {
		return nil, faultf("the retry got the response %v, but the request first got %v", response, retained.facts[0])
	}
	a.publish(got)
	return a.after, nil
}

func (w *World) retainedFor(call *Call) *row {
	if call.Request == "" {
		return nil
	}
	return w.retained.get(call.Request)
}

// unexpected judges an answer that is none of the allowed outcomes. It is right
// only if the specification has no answer: it declares none, or each that it
// declares would break an invariant. Even then nothing may move or disappear.
func (w *World) unexpected(call *Call, got *Answer, allowed Outcomes) (*World, *Fault) {
	cmd := call.Command
	silent := allowed&Undeclared != 0 || !slices.ContainsFunc(allowed.Unforced(cmd).Of(cmd), func(o *ir.Outcome) bool {
		_, broken := w.Advance(call, o, value.Value{})
		return broken == nil
	})
	switch o := cmd.Outcome(got.Outcome); {
	case silent && (o == nil || o.Effect == ir.NoEffect || o.Effect == ir.Preserves):
		return w, nil
	case silent && (o.Effect == ir.Updates || o.Effect == ir.Creates):
		// Nothing says what this did, so nothing more is known of such rows.
		next := w.clone()
		next.forget(o.Entity)
		return next, nil
	case got.Failed != "":
		return nil, faultf("the target failed: %s", got.Failed)
	}
	return nil, faultf("the outcome is %q, but the specification gives %v", got.Outcome, outcomeNames{cmd, allowed})
}

// checkForm checks which error and events an answer has.
func checkForm(o *ir.Outcome, got *Answer) *Fault {
	want := ""
	if o.Refuses() {
		want = o.Error.Name
	}
	if got.Error != want {
		return faultf("%s has the error %q, but the specification gives %q", o.Name, got.Error, want)
	}
	if !slices.EqualFunc(o.Emits, got.Events, func(want ir.Emission, got Event) bool { return want.Name == got.Name }) {
		var emitted, declared []string
		for _, e := range got.Events {
			emitted = append(emitted, e.Name)
		}
		for _, e := range o.Emits {
			declared = append(declared, e.Name)
		}
		return faultf("%s emitted [%s], but the specification gives [%s]", o.Name, strings.Join(emitted, ", "), strings.Join(declared, ", "))
	}
	if o.Returns || o.Retained || o.Replays != nil || !o.Refuses() && len(got.Response.Keys()) > 0 {
		if err := o.Command.Response.Check(got.Response); err != nil {
			return faultf("the response is wrong: %v", err)
		}
	}
	return nil
}

func (a *application) checkValues(got *Answer) *Fault {
	o := a.outcome
	for i, e := range o.Emits {
		for _, f := range e.Fields {
			if fault := compare(e.Short(), f, a.expected(i, f), got.Events[i].Payload.Get(f.Name)); fault != nil {
				return fault
			}
		}
	}
	// An error need carry only the fields that have a source, and none that
	// describe a row that does not exist.
	for i, s := range o.Error.Sources {
		f := o.Error.Fields[i]
		want, have := value.OfUnknown(), got.ErrorPayload.Get(f.Name)
		if s != nil && (s.Kind != ir.Read || s.Operand.Root != ir.SubjectRow || a.env.Subject != nil) {
			want = a.eval(s, value.Value{})
		} else if have.IsAbsent() {
			continue
		}
		if fault := compare(o.Error.Short(), f, want, have); fault != nil {
			return fault
		}
	}
	return nil
}

func compare(owner string, f *ir.Field, want, got value.Value) *Fault {
	switch {
	case f.Type.Agrees(want, got):
		return nil
	case want.Open():
		return faultf("%s.%s has the wrong type: %v", owner, f.Name, f.Type.Check(got))
	}
	return faultf("%s.%s is %v, but the specification gives %v", owner, f.Name, got, want)
}
