package interp

import (
	"iter"
	"slices"

	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// A World is one state that the system may be in. It never changes.
type World struct {
	stores []store // by entity
	// retained holds, by request, the response that a retry must get.
	retained table
	// owed are the invocations that bindings have yet to make, and delivered
	// those that a redelivery may repeat.
	owed, delivered []*invocation
	// anonymous counts the rows whose identity nobody saw.
	anonymous int
	digest    uint64
}

type store struct {
	table
	// open says that the model has lost track of which other rows exist.
	open bool
	// keys counts the rows, deleted ones too.
	keys int
}

// NewWorld returns a world without rows.
func NewWorld(s *ir.Spec) *World { return &World{stores: make([]store, len(s.Entities))} }

// openWorld returns a world that may have any rows.
func openWorld(s *ir.Spec) *World {
	return &World{stores: slices.Repeat([]store{{open: true}}, len(s.Entities))}
}

func (w *World) clone() *World {
	next := *w
	next.stores = slices.Clone(w.stores)
	return &next
}

func sameWorld(a, b *World) bool {
	return a == b || a.digest == b.digest && a.anonymous == b.anonymous && sameTable(a.retained, b.retained) &&
		slices.EqualFunc(a.stores, b.stores, func(a, b store) bool {
			return a.open == b.open && sameTable(a.table, b.table)
		}) &&
		slices.EqualFunc(a.owed, b.owed, sameInvocation) && slices.EqualFunc(a.delivered, b.delivered, sameInvocation)
}

// find returns the row with this identity, or nil. If the model cannot tell, it
// returns a row about which nothing is known.
func (w *World) find(e *ir.Entity, identity value.Value) *row {
	s := &w.stores[e.Index]
	switch identity.Kind() {
	case value.Absent:
		return nil
	case value.Unknown:
	default:
		if r := s.get(identity.Key()); r.live() {
			return r
		} else if r != nil || !s.open {
			return nil
		}
	}
	facts := Unknowns(len(e.Facts))
	facts[0] = identity
	return &row{facts: facts, maybe: true}
}

// write stores a new version of a row, in a world that is being built.
func (w *World) write(e *ir.Entity, identity value.Value, r *row) {
	s := &w.stores[e.Index]
	if identity.Kind() == value.Unknown {
		w.forget(e)
		return
	}
	r.key = identity.Key()
	old := s.get(r.key)
	if old == nil {
		s.keys++
	}
	if !e.Viewed {
		r.by = Writer{}
	} else if r.by != (Writer{}) {
		r.prev = old
	}
	w.digest += r.digest() - old.digest()
	s.table = s.put(r, hash(r.key, 0), 0)
}

// forget gives up on the rows of e, after a write to one that cannot be named.
func (w *World) forget(e *ir.Entity) {
	for r := range w.stores[e.Index].all {
		w.digest -= r.digest()
	}
	w.stores[e.Index] = store{open: true}
}

// Facts returns the facts of the row with this identity, or nil.
func (w *World) Facts(e *ir.Entity, identity value.Value) []value.Value {
	if r := w.find(e, identity); r != nil {
		return r.facts
	}
	return nil
}

// Rows yields the facts of each row of e, in an order that depends only on
// their identities.
func (w *World) Rows(e *ir.Entity) iter.Seq[[]value.Value] {
	return func(yield func([]value.Value) bool) {
		w.stores[e.Index].walk(func(r *row) bool { return !r.live() || yield(r.facts) })
	}
}

// Count returns the number of rows of e.
func (w *World) Count(e *ir.Entity) int { return w.stores[e.Index].live }

// Nth returns the facts of the n'th row that Rows yields.
func (w *World) Nth(e *ir.Entity, n int) []value.Value { return w.stores[e.Index].nth(n).facts }

// ReadCost returns how many rows it takes to judge a read of v.
func (w *World) ReadCost(v *ir.View) int { return w.stores[v.Source.Index].keys }

// Establish returns w with the row that call stores.
func (w *World) Establish(call *Call) *World {
	next := w.clone()
	next.write(call.Establish, call.Input[0], &row{facts: call.Input, by: call.By})
	return next
}

// selected yields each row of e that where may select, with whether it does.
// While it yields, env.Row holds the row.
func (w *World) selected(e *ir.Entity, where *ir.Predicate, env *ir.Env) iter.Seq2[*row, ir.Truth] {
	return func(yield func(*row, ir.Truth) bool) {
		w.stores[e.Index].walk(func(r *row) bool {
			if !r.live() {
				return true
			}
			env.Row = r.facts
			t := where.Eval(env)
			if r.maybe {
				t |= ir.False
			}
			return !t.May() || yield(r, t)
		})
	}
}

// StateOf returns the state of the row that a command addresses, or "".
func (w *World) StateOf(call *Call) string {
	env := call.env()
	if s := call.Command.Subject; s != nil {
		if facts := w.Facts(s.Entity, s.Key.Eval(&env)); facts != nil {
			return facts[len(facts)-1].Text()
		}
	}
	return ""
}
