package methods

import (
	"reflect"
	"strconv"
	"unsafe"

	"github.com/unravel-go/unravel/internal/subject"
)

// Pointers, channels and fresh values differ from one instance to the next, so they compare up to
// renaming: two results that were one thing in the execution must be one thing in the model, and
// two that were not must not be.

// An identity tells one thing from another within an instance.
type identity struct {
	// place says where in its result it is, as value.Leaves does.
	place string
	// Either pointer and its type are set, or text.
	typ     reflect.Type
	pointer unsafe.Pointer
	text    string
}

func (a identity) is(b identity) bool { return a.pointer == b.pointer && a.text == b.text }

// identities returns those within a result of a call.
func (s *script) identities(c *call, r *result) []identity {
	if c.method == nil {
		return nil
	}
	var found []identity
	for _, leaf := range freshLeaves(r.text, c.contract) {
		found = append(found, identity{place: leaf.Name, text: r.text[leaf.From:leaf.To]})
	}
	for i := 0; i < len(r.values) && s.program.ownModel(); i++ { // another model may share what it likes
		if v := r.values[i]; v.IsValid() && v.Type() != errorType && !c.isToken(i) {
			if id, ok := pointerIdentity(v); ok {
				id.place = "&" + strconv.Itoa(i)
				found = append(found, id)
			}
		}
	}
	return found
}

// pointerIdentity reports false unless v is a channel or a pointer. Pointers to nothing may or may not be equal.
func pointerIdentity(v reflect.Value) (identity, bool) {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if v.Kind() != reflect.Chan && (v.Kind() != reflect.Pointer || v.Type().Elem().Size() == 0) {
		return identity{}, false
	}
	return identity{typ: v.Type(), pointer: v.UnsafePointer()}, true
}

// An identityPair says whether two things that calls returned were one in the execution.
type identityPair struct {
	calls  [2]int
	places [2]string
	same   bool
}

// findIdentities fills in j.identities. Which of its things a pool lends is its own affair, so
// of loans there is only one demand: that none is lent twice at once, unless the model does so.
func (j *judge) findIdentities() {
	h, s := j.history, j.script
	j.identities = j.identities[:0]
	var earlier []identity
	var callOf []int
	for b := range s.calls {
		if h.Calls[b].End == 0 {
			continue
		}
		for _, second := range s.identities(&s.calls[b], &j.results[b]) {
			for i, first := range earlier {
				a, same := callOf[i], first.is(second)
				lent := first.typ != nil && (s.calls[a].acquires || s.calls[b].acquires)
				if a != b && first.typ == second.typ && (!lent || same && s.heldAtOnce(h, a, b)) {
					pair := identityPair{[2]int{a, b}, [2]string{first.place, second.place}, same}
					j.identities = append(j.identities, pair)
				}
			}
			earlier, callOf = append(earlier, second), append(callOf, b)
		}
	}
}

// heldAtOnce reports whether each of two calls returned before any call began to give back the other's loan.
func (s *script) heldAtOnce(h *subject.History, a, b int) bool {
	for n := range s.calls {
		c, start := &s.calls[n], h.Calls[n].Start
		if start == 0 || !c.releases && !c.uses {
			continue
		}
		lender := c.lender()
		if lender == &s.calls[a] && start < h.Calls[b].End || lender == &s.calls[b] && start < h.Calls[a].End {
			return false
		}
	}
	return true
}

// identitiesAgree reports whether what a call has returned in a state of the model is to the other
// results as it was in the execution, as far as they have returned.
func (j *judge) identitiesAgree(n *node, call int) bool {
	for _, pair := range j.identities {
		if pair.calls[0] != call && pair.calls[1] != call {
			continue
		}
		first, ok := j.identityIn(n, pair.calls[0], pair.places[0])
		second, alsoOK := j.identityIn(n, pair.calls[1], pair.places[1])
		if ok && alsoOK && first.is(second) != pair.same {
			return false
		}
	}
	return true
}

func (j *judge) identityIn(n *node, call int, place string) (identity, bool) {
	if r := n.result(call); r != nil && !j.question.uncompared.has(call) {
		for _, id := range j.script.identities(&j.script.calls[call], r) {
			if id.place == place {
				return id, true
			}
		}
	}
	return identity{}, false
}

// blameIdentity completes a finding for whose call no other result is expected, if one pair is what is wrong.
func (j *judge) blameIdentity(f *subject.Finding) bool {
	all := j.identities
	defer func() { j.identities = all }()
	for i, pair := range all {
		if pair.calls[0] != f.Call && pair.calls[1] != f.Call {
			continue
		}
		j.identities = all[i : i+1]
		if ok, err := j.holdsSomehow(j.question); ok || err != nil {
			continue
		}
		j.identities = nil
		if ok, _ := j.holdsSomehow(j.question); !ok {
			return false
		}
		f.Message = j.script.Describe(pair.calls[0]) + " and " + j.script.Describe(pair.calls[1])
		switch {
		case !pair.same:
			f.Message += " returned two different things, but in every order of these calls they return the same"
			f.Mark = "another one"
		case j.script.calls[f.Call].acquires:
			f.Message += " returned the same thing and held it at once, which they do in no order of these calls"
			f.Mark = "lent twice"
		default:
			f.Message += " returned the same thing, which they do in no order of these calls"
			f.Mark = "the same one"
		}
		return true
	}
	return false
}
