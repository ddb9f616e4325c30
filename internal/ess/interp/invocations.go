package interp

import (
	"slices"

	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// Owed is what one binding has to invoke, for the events that a test has seen.
type Owed struct {
	Binding *ir.Binding
	// Incomplete says that the binding may also get events that the test does not see.
	Incomplete bool

	inputs []owedInput
}

type owedInput struct {
	record   []value.Value
	key      string
	optional bool
}

func keyOf(record []value.Value) string { return value.OfList(record).Key() }

// Add notes an occurrence of the binding's event.
func (o *Owed) Add(payload, context value.Value) {
	if call, holds := Invocation(o.Binding, payload, context); holds.May() {
		o.inputs = append(o.inputs, owedInput{call.Input, keyOf(call.Input), holds != ir.True})
	}
}

// Excuse makes all that is owed so far optional.
func (o *Owed) Excuse() {
	o.inputs = slices.Clone(o.inputs) // a copy of o may be in use
	for i := range o.inputs {
		o.inputs[i].optional = true
	}
}

// Check says why these cannot be the inputs of all the invocations that the binding
// has made, or returns nil. It also reports whether waiting could mend that.
func (o *Owed) Check(invoked [][]value.Value) (fault *Fault, pending bool) {
	b, fields := o.Binding, o.Binding.Command.Input
	owed := make(map[string]bool, len(o.inputs))
	var required [][]value.Value
	for _, in := range o.inputs {
		owed[in.key] = true
		if !in.optional {
			required = append(required, in.record)
		}
	}
	for _, got := range invoked {
		agrees := func(in owedInput) bool { return recordsAgree(fields, in.record, got) }
		if !o.Incomplete && !owed[keyOf(got)] && !slices.ContainsFunc(o.inputs, agrees) {
			return faultf("%s invoked %s with %v, which no %s calls for", b.Name, b.Command.Short(), fields.Object(got),
				b.Event.Short()), false
		}
	}
	if !o.Incomplete && !b.Repeats() && len(invoked) > len(o.inputs) {
		return faultf("%s is at_most_once, and invoked %s %d times for %d events", b.Name, b.Command.Short(),
			len(invoked), len(o.inputs)), false
	}
	if missing := firstMissing(fields, required, invoked); missing != nil {
		return faultf("%s did not invoke %s with %v", b.Name, b.Command.Short(), fields.Object(missing)), true
	}
	return nil, false
}

// Effects returns the event that each owed invocation must publish, with its
// payloads as records. The event is nil unless that is certain whatever rows there are.
func (o *Owed) Effects(s *ir.Spec) (event *ir.Message, payloads [][]value.Value) {
	w, cmd := openWorld(s), o.Binding.Command
	for _, in := range o.inputs {
		call := &Call{Command: cmd, Input: in.record, Caller: value.OfUnknown(), Now: value.OfUnknown(),
			Until: value.OfUnknown()}
		allowed := w.Allowed(call).Unforced(cmd)
		outcomes := allowed.Of(cmd)
		if len(outcomes) != 1 || allowed.Has(nil) || len(outcomes[0].Emits) == 0 || outcomes[0].Emits[0].Each {
			continue
		}
		if first := outcomes[0].Emits[0].Message; !in.optional && (event == nil || event == first) {
			_, answer, _ := w.Predict(call, outcomes[0], value.OfUnknown())
			event, payloads = first, append(payloads, first.Fields.Record(answer.Events[0].Payload))
		}
	}
	return event, payloads
}

// CheckEffects says which of the payloads that Effects gave is not among those published.
func (o *Owed) CheckEffects(event *ir.Message, payloads, published [][]value.Value) *Fault {
	if missing := firstMissing(event.Fields, payloads, published); missing != nil {
		return faultf("%s did not lead to %s with %v", o.Binding.Name, event.Short(), event.Fields.Object(missing))
	}
	return nil
}

// Empty reports whether nothing is owed.
func (o *Owed) Empty() bool {
	return !slices.ContainsFunc(o.inputs, func(in owedInput) bool { return !in.optional })
}

func recordsAgree(fields ir.Fields, want, got []value.Value) bool {
	return !slices.ContainsFunc(fields, func(f *ir.Field) bool { return !f.Type.Agrees(want[f.Index], got[f.Index]) })
}

// firstMissing gives each wanted record one of its own among those got, and returns
// one that is left without, or nil. Most are the very same, and need no search.
func firstMissing(fields ir.Fields, want, got [][]value.Value) []value.Value {
	unused := make(map[string][]int, len(got))
	for j, record := range got {
		key := keyOf(record)
		unused[key] = append(unused[key], j)
	}
	taken := make([]bool, len(got))
	var rest [][]value.Value
	for _, record := range want {
		key := keyOf(record)
		if same := unused[key]; len(same) > 0 {
			taken[same[0]], unused[key] = true, same[1:]
		} else {
			rest = append(rest, record)
		}
	}
	if i := Unmatched(len(rest), len(got), func(i, j int) bool {
		return !taken[j] && recordsAgree(fields, rest[i], got[j])
	}); i >= 0 {
		return append([]value.Value{}, rest[i]...) // not nil, although it may have no fields
	}
	return nil
}
