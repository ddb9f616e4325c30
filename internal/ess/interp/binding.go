package interp

import (
	"slices"

	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// An invocation is a command that may take effect at any later time: one that a
// binding owes, or one whose answer never came. It never changes.
type invocation struct {
	binding *ir.Binding // nil for a command without an answer
	call    Call
	// optional says that it may also never happen.
	optional bool
}

func sameInvocation(a, b *invocation) bool {
	return a == b || a.binding == b.binding && a.optional == b.optional && a.call.Command == b.call.Command &&
		a.call.Request == b.call.Request && value.Same(a.call.Creates, b.call.Creates) &&
		value.Same(a.call.Caller, b.call.Caller) && slices.EqualFunc(a.call.Input, b.call.Input, value.Same)
}

// Invocation returns the command that b invokes for an event, and whether its
// condition holds. The context is absent unless the event came from outside.
func Invocation(b *ir.Binding, payload, context value.Value) (Call, ir.Truth) {
	a := application{env: ir.Env{Input: b.Event.Fields.Record(payload)}}
	holds := b.Where.Eval(&a.env)
	lists := make([]value.Value, len(b.Lists))
	for i, s := range b.Lists {
		lists[i] = a.eval(s, value.Value{})
	}
	a.env.Variables = append([]value.Value{context}, b.Select(lists)...)
	call := Call{Command: b.Command, Caller: value.OfUnknown(), Now: value.OfUnknown(), Until: value.OfUnknown()}
	call.Input = make([]value.Value, len(b.Mapping))
	for i, s := range b.Mapping {
		if s != nil {
			call.Input[i] = a.eval(s, value.Value{})
		}
	}
	return call, holds
}

// Hears reports whether a binding of an event gets it when this call is its cause.
func (c *Call) Hears(b *ir.Binding) bool {
	return b.Authority == "" || c.Deliver != nil && c.Deliver.Authority == b.Authority
}

// Deliver returns w after the event that call delivers.
func (w *World) Deliver(call *Call) *World {
	next, event := w.clone(), call.Deliver.Event
	next.owe(event, event.Fields.Object(call.Input), call)
	return next
}

// owe records what the bindings of an event will do, in a world being built.
// Bindings that cannot change a row are left out.
func (w *World) owe(event *ir.Message, payload value.Value, cause *Call) {
	for _, b := range event.Bindings {
		call, holds := Invocation(b, payload, cause.Context)
		if !b.Writes || !holds.May() || !cause.Hears(b) {
			continue
		}
		call.Redeliverable = cause.Redeliverable
		if cause.By != (Writer{}) {
			call.By.Seq = Unordered
		}
		if call.Redeliverable && b.AtLeastOnce {
			w.delivered = append(slices.Clip(w.delivered), &invocation{b, call, true})
		}
		// Naming its row now makes the order in which it fires of no consequence.
		if slices.ContainsFunc(b.Command.Outcomes, func(o *ir.Outcome) bool {
			return o.Effect == ir.Creates && o.SuppliedIdentity() == nil
		}) {
			w.anonymous++
			call.Creates = value.OfRef(-w.anonymous)
		}
		w.owed = append(slices.Clip(w.owed), &invocation{b, call, holds != ir.True})
	}
}

// fire returns the worlds in which the i'th invocation has changed something,
// and whether it may also change nothing.
func (w *World) fire(i int) (worlds []*World, idle bool) {
	inv := w.owed[i]
	w = w.clone()
	w.owed = slices.Delete(slices.Clone(w.owed), i, i+1)
	b := inv.binding
	if b == nil {
		return slices.DeleteFunc(w.effects(&inv.call), func(next *World) bool { return next == w }), true
	}
	allowed := w.Allowed(&inv.call)
	idle = allowed.Has(nil)
	unforced := allowed.Unforced(b.Command)
	for _, o := range allowed.Of(b.Command) {
		policy := b.PolicyFor(o)
		if !unforced.Has(o) && o.Refuses() && o.Effect == ir.NoEffect && policy.Action == ir.Retry &&
			policy.Attempts == 0 {
			continue // it is tried until the cause goes away
		}
		next, _, broken := w.Predict(&inv.call, o, inv.call.Creates)
		if o.Refuses() && policy.Escalation.Writes() {
			next = next.clone()
			next.owe(policy.Escalation, value.OfUnknown(), &inv.call)
		}
		if broken != nil || next == w {
			idle = true
		} else {
			worlds = append(worlds, next)
		}
	}
	return worlds, idle
}

// excuse returns w with the i'th invocation optional. If making it now would
// change nothing, that one world stands for having made it and for not having,
// which keeps such invocations from doubling the worlds.
func (w *World) excuse(i int) *World {
	next, inv := w.clone(), *w.owed[i]
	inv.optional = true
	next.owed = slices.Clone(w.owed)
	next.owed[i] = &inv
	return next
}

// effects returns the worlds after each outcome that w allows.
func (w *World) effects(call *Call) (worlds []*World) {
	if !call.Granted() {
		return nil
	}
	for _, o := range w.Allowed(call).Of(call.Command) {
		if o.Retained && w.retainedFor(call) != nil ||
			o.Effect == ir.Creates && w.Facts(o.Entity, call.Creates) != nil && o != call.Command.UnknownInstance {
			continue
		}
		if next, _, broken := w.Predict(call, o, call.Creates); broken == nil {
			worlds = append(worlds, next)
		}
	}
	return worlds
}

// bearingOn says of each invocation that w owes whether it matters that it
// comes before or after call, directly or through another.
func (w *World) bearingOn(call *Call) []bool {
	bears := make([]bool, len(w.owed))
	for queue := []*Call{call}; len(queue) > 0; queue = queue[1:] {
		for i, inv := range w.owed {
			if !bears[i] && conflict(&inv.call, queue[0]) {
				bears[i], queue = true, append(queue, &inv.call)
			}
		}
	}
	return bears
}

// conflict reports whether the order of a command and another call can matter.
func conflict(a, b *Call) bool {
	cmd := a.Command
	cascades := slices.ContainsFunc(cmd.Outcomes, func(o *ir.Outcome) bool {
		return o.Refuses() && o.External != "" && len(cmd.Touches) == 0 || o.SetsOffWrites()
	})
	if cascades {
		return true
	}
	if b.View != nil {
		return cmd.Reaches(b.View)
	}
	if !cmd.Overlaps(b.Command) {
		return false
	}
	if !cmd.Local || !b.Command.Local {
		return true
	}
	keyA, keyB := cmd.Key(), b.Command.Key()
	if keyA == nil || keyB == nil {
		return false // nobody can name a row before the target has chosen its identity
	}
	envA, envB := a.env(), b.env()
	x, y := keyA.Eval(&envA), keyB.Eval(&envB)
	return x.Open() || y.Open() || value.Same(x, y)
}

// independent returns an invocation among those that bear on a call that must
// happen and whose place among the others does not matter, or -1.
func (w *World) independent(bears []bool) int {
	for i, inv := range w.owed {
		if bears[i] && !inv.optional && !slices.ContainsFunc(w.owed, func(other *invocation) bool {
			return other != inv && (conflict(&inv.call, &other.call) || conflict(&other.call, &inv.call))
		}) {
			return i
		}
	}
	return -1
}

// Settle returns one world in which nothing is owed, if a few invocations get
// there. It takes for each the first outcome that nobody has to force.
func (w *World) Settle() *World {
	const limit = 32
	for range limit {
		if len(w.owed) == 0 {
			break
		}
		call := &w.owed[0].call
		w = w.clone()
		w.owed = w.owed[1:]
		if outcomes := w.Allowed(call).Unforced(call.Command).Of(call.Command); len(outcomes) > 0 {
			w, _, _ = w.Predict(call, outcomes[0], call.Creates)
		}
	}
	return w
}
