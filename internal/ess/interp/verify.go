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
				return nil, faultf("%s.%s is not an identity: %v", o.Emits[o.IdentityEvent].Short(),
					o.IdentityField.Name, err)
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
	} else if o.Replays != nil && retained != nil && !sameResponse(cmd, retained.facts[0], response) {
		return nil, faultf("the retry got the response %v, but the request first got %v", response, retained.facts[0])
	}
	a.publish(got)
	return a.after, nil
}

func sameResponse(cmd *ir.Command, first, again value.Value) bool {
	return first.Open() || value.Same(first, again) ||
		(&ir.Type{Kind: ir.Record, Fields: cmd.Response}).Agrees(first, again)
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
	if !inOrder(o.Emits, got.Events) {
		var emitted, declared []string
		for _, e := range got.Events {
			emitted = append(emitted, e.Name)
		}
		for _, e := range o.Emits {
			declared = append(declared, e.Name)
		}
		return faultf("%s emitted [%s], but the specification gives [%s]", o.Name, strings.Join(emitted, ", "),
			strings.Join(declared, ", "))
	}
	if o.Returns || o.Retained || o.Replays != nil || !o.Refuses() && len(got.Response.Keys()) > 0 {
		if err := o.Command.Response.Check(got.Response); err != nil {
			return faultf("the response is wrong: %v", err)
		}
	}
	if o.Returns {
		if err := o.Command.Response.CheckClosed(got.Response, o.Command.OpenResponse); err != nil {
			return faultf("the response is wrong: %v", err)
		}
	}
	return nil
}

// inOrder reports whether events are those declared, in their order.
func inOrder(declared []ir.Emission, events []Event) bool {
	for _, e := range declared {
		n := occurrences(e, events)
		if n == 0 && !e.Each {
			return false
		}
		events = events[n:]
	}
	return len(events) == 0
}

// occurrences returns how many of the first events are those of e.
func occurrences(e ir.Emission, events []Event) int {
	n := 0
	for n < len(events) && events[n].Name == e.Name && (e.Each || n == 0) {
		n++
	}
	return n
}

// checkEach checks the occurrences of the i'th event, one for each changed row,
// which may come in any order.
func (a *application) checkEach(i int, got []Event) *Fault {
	e, want := a.outcome.Emits[i], a.eachPayload(i)
	if !a.knowsChanged() {
		want = slices.Repeat(want, len(got))
	}
	payload := ir.Type{Kind: ir.Record, Fields: e.Fields}
	fits := func(i, j int) bool { return len(e.Fields) == 0 || payload.Agrees(want[i], got[j].Payload) }
	if i := Unmatched(len(want), len(got), fits); i >= 0 {
		return faultf("%s was not emitted for a changed row, with %v", e.Short(), want[i])
	}
	if len(got) != len(want) {
		return faultf("%s was emitted %d times, but the specification gives %d", e.Short(), len(got), len(want))
	}
	return nil
}

func (a *application) checkValues(got *Answer) *Fault {
	o := a.outcome
	rest := got.Events
	for i, e := range o.Emits {
		n := occurrences(e, rest)
		if fault := a.checkEvent(i, rest[:n]); fault != nil {
			return fault
		}
		rest = rest[n:]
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

// checkEvent checks the occurrences of the outcome's i'th event.
func (a *application) checkEvent(i int, got []Event) *Fault {
	e := a.outcome.Emits[i]
	if e.Each {
		return a.checkEach(i, got)
	}
	for _, f := range e.Fields {
		if fault := compare(e.Short(), f, a.expected(i, f), got[0].Payload.Get(f.Name)); fault != nil {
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
