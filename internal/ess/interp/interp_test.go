package interp

import (
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
	"github.com/unravel-go/unravel/internal/testutil/esstest"
)

func TestTablesDependOnlyOnTheirRows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		keys := rapid.SliceOfNDistinct(rapid.String(), 1, 200, rapid.ID).Draw(t, "keys")
		fill := func(keys []string) (tab table) {
			for _, key := range keys {
				tab = tab.put(&row{key: key}, hash(key, 0), 0)
			}
			return tab
		}
		a, b := fill(keys), fill(rapid.Permutation(keys).Draw(t, "order"))
		changed := a.put(&row{key: keys[0], maybe: true}, hash(keys[0], 0), 0)
		if !sameTable(a, b) || sameTable(a, changed) || a.get(keys[0]).maybe ||
			len(slices.Collect(a.all)) != len(keys) {
			t.Fatal("the tables compare wrongly, or a write changed the old one")
		}
		for _, key := range keys {
			if a.get(key) == nil || !slices.Contains(keys, key+"!") && a.get(key+"!") != nil {
				t.Fatalf("get(%q) is wrong", key)
			}
		}
	})
}

// A script steps the specification "ledger", in which a binding books an entry
// for each order.
type script struct {
	*testing.T
	spec  *ir.Spec
	state State
}

func newScript(t *testing.T) *script {
	spec, err := ir.Load(esstest.Path(t, "ledger"))
	if err != nil {
		t.Fatal(err)
	}
	plan := &Call{Establish: ir.Find(spec.Entities, "ledger.core.Plan"),
		Input: []value.Value{value.OfInt(1), value.OfInt(99), value.OfText("Live")}}
	return &script{t, spec, State{NewWorld(spec).Establish(plan)}}
}

func uuid(n int) value.Value {
	return value.OfText("00000000-0000-4000-8000-" + strconv.Itoa(100_000_000_000+n))
}

func (s *script) placing(n int) *Call {
	return &Call{
		Command: ir.Find(s.spec.Commands, "ledger.core.Place"), Input: []value.Value{value.OfInt(1),
			value.OfInt(int64(n))},
		By: Writer{Seq: n}, Redeliverable: true,
	}
}

func (s *script) place(n int) {
	s.Helper()
	payload := value.OfObject([]value.Member{{Key: "order_id", Value: uuid(n)},
		{Key: "amount", Value: value.OfInt(int64(n))}})
	var err error
	if s.state, err = s.state.Step(s.placing(n),
		&Answer{Outcome: "placed", Events: []Event{{"ledger.core.Placed", payload}}}); err != nil {
		s.Fatal(err)
	}
}

// shows checks whether a view may show the rows with these numbers.
func (s *script) shows(want bool, view string, fresh Freshness, numbers ...int) {
	s.Helper()
	answer := &Answer{}
	for i, n := range numbers {
		record := []value.Value{uuid(n), value.OfText("Placed")}
		if view == "Entries" {
			record = []value.Value{uuid(1000 + i), value.OfInt(int64(n))}
		}
		answer.Rows = append(answer.Rows, record)
	}
	if _, err := s.state.Step(&Call{View: ir.Find(s.spec.Views, "ledger.core."+view), Fresh: fresh},
		answer); (err == nil) != want {
		s.Errorf("%s %+v showing %v: got error %v", view, fresh, numbers, err)
	}
}

var settled = Freshness{Current: true, Settled: true}

func TestReadsAreJudgedRowByRow(t *testing.T) {
	s := newScript(t)
	s.place(1)
	s.place(2)
	s.place(3)
	s.shows(true, "Orders", Freshness{})
	s.shows(true, "Orders", Freshness{}, 3)
	s.shows(true, "Orders", Freshness{Through: 1, Last: 3}, 1, 3)
	s.shows(false, "Orders", Freshness{Through: 1, Last: 3}, 2, 3)
	s.shows(false, "Orders", Freshness{Through: 1, Last: 3}, 1, 2)
	s.shows(false, "Orders", Freshness{Current: true}, 1, 3)
	s.shows(false, "Orders", Freshness{}, 4)
}

func TestBindingsActEventuallyAndOnce(t *testing.T) {
	s := newScript(t)
	var all []int
	for n := 1; n <= 20; n++ { // too many to try every subset
		s.place(n)
		all = append(all, n)
	}
	s.shows(true, "Entries", Freshness{}, 7, 2)
	s.shows(true, "Entries", settled, all...)
	s.shows(false, "Entries", settled, all[1:]...)
	s.shows(false, "Entries", settled, append(all, 1)...)

	s = newScript(t)
	s.place(1)
	s.state = s.state.Redeliver(ir.Find(s.spec.Events, "ledger.core.Placed"))
	s.shows(true, "Entries", settled, 1)
	s.shows(true, "Entries", settled, 1, 1)
	s.shows(false, "Entries", settled, 1, 1, 1)
}

func TestCommandWithoutAnAnswerHappensAtMostOnce(t *testing.T) {
	s := newScript(t)
	s.state = s.state.Outstanding(s.placing(5))
	s.shows(true, "Orders", settled)
	s.shows(true, "Orders", settled, 5)
	s.shows(false, "Orders", settled, 5, 6)
	s.shows(true, "Entries", settled, 5)
	s.shows(false, "Entries", settled, 6)
}
