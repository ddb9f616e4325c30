package methods

import (
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/unravel-go/unravel/internal/subject/scenario"
	"github.com/unravel-go/unravel/internal/subject/value"
)

// A destination is a pointer through which a method answers, as in Load(key, into) or Next(into). What a call
// leaves there is a part of its result. That must not be read if the subject keeps the pointer, since other
// calls may then have changed it.

// filledMark starts the part of a result that a call has left in an argument.
const filledMark = ", filled "

// destination returns the index of the parameter that by its type may be a destination, or -1.
func (m *method) destination() int {
	places := m.madeUpPlaces()
	if len(places) == 0 || len(m.results) == 0 {
		return -1
	}
	last := places[len(places)-1]
	if t := m.params[last].typ; isAny(t) || t.Kind() == reflect.Pointer && value.Plain(t.Elem()) {
		return last
	}
	return -1
}

func isAny(t reflect.Type) bool { return t.Kind() == reflect.Interface && t.NumMethod() == 0 }

// takesOnlyDestination reports whether m has no key if its pointer is a destination.
func (m *method) takesOnlyDestination() bool {
	return len(m.madeUpPlaces()) == 1 && m.destination() >= 0 && !m.has(generated) && !m.has(borrowed)
}

// writeFilled writes what a call has left in its destination, unless that is as it was made up.
func writeFilled(w *value.Writer, c *call, made invocation) {
	at := c.method.destination()
	if at < 0 || c.Args[at].From != 0 {
		return
	}
	if filled := destinationText(made.args[at]); filled != destinationText(c.argument(at, 0)) {
		w.Add(filledMark + filled)
	}
}

// destinationOf returns the pointer that a call was given to fill.
func destinationOf(c *call, made invocation) unsafe.Pointer {
	at := c.method.destination()
	if at < 0 {
		return nil
	}
	id, _ := pointerIdentity(made.args[at])
	return id.pointer
}

// destinationText leaves out the pointer within an any, which was only made up to be filled.
func destinationText(v reflect.Value) string {
	if v.Kind() == reflect.Interface {
		v = reflect.Indirect(v.Elem())
	}
	return text(v)
}

// supposeDestinations takes each pointer that may be a destination for one, so that probes see what is left there.
// A parameter of type any is one if the method refuses a number, and fills a pointer.
func (in *inference) supposeDestinations() {
	in.profile.pointers = map[*method]value.Form{}
	// On real threads a goroutine of the subject's may be writing there, and no probe can tell.
	for _, m := range in.where(func(m *method) bool { return m.destination() >= 0 && in.scheduled() }) {
		c := in.of(m)
		c.Fills = true
		if isAny(m.params[m.destination()].typ) {
			c.Fills = slices.Contains(m.results, errorType) && in.findPointerForm(m)
		}
	}
}

// findPointerForm looks for a pointer that m fills, after a call of some method has stored something.
func (in *inference) findPointerForm(m *method) bool {
	if alone := in.try(in.one(m)); alone.succeeded() {
		return false
	}
	for _, adder := range in.ordinary() {
		for _, form := range value.PointerForms {
			in.profile.pointers[m] = form
			found := in.try(in.one(adder), in.one(m))
			if found.succeeded() && strings.Contains(found.answer(), filledMark) {
				return true
			}
		}
	}
	delete(in.profile.pointers, m)
	return false
}

// isDestination settles what supposeDestinations has supposed, once the effects of m are known. A reader
// has no use for keeping a pointer. If it has no other argument, it must ignore what it finds there.
func (in *inference) isDestination(m *method) bool {
	c, e := in.of(m), &in.evidence[m.number]
	switch {
	case !c.Fills || !e.reveals || c.Delegates, e.changes && !in.fillsAndForgets(m):
		return false
	case m.takesOnlyDestination() && in.overwrites(m):
		in.profile.withoutKey = append(in.profile.withoutKey, m)
		return true
	}
	return e.changes || !m.takesOnlyDestination()
}

// fillsAndForgets reports whether m changes what its pointer points to, and leaves the pointer nowhere in
// the instance. Create(*Order) does if it sets an ID and stores a copy.
func (in *inference) fillsAndForgets(m *method) bool {
	calls := in.sampleWithData(m)
	calls[len(calls)-1].Args[m.destination()].N = stranger
	found := in.run(probe{calls: calls, maker: in.subject(), lookInside: true})
	return found.forgetsDestination && strings.Contains(found.answer(), filledMark)
}

// overwrites reports whether m leaves the same in its destination, whatever was there.
func (in *inference) overwrites(m *method) bool {
	calls := in.sampleWithData(m)
	answerGiven := func(n int64) string {
		arg := &calls[len(calls)-1].Args[m.destination()]
		*arg = scenario.Arg{N: n, Form: arg.Form}
		found := in.try(calls)
		return found.answer()
	}
	first := answerGiven(stranger)
	return strings.Contains(first, filledMark) && first == answerGiven(stranger+2)
}
