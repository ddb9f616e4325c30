package spec_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/unravel-go/unravel/model/spec"
)

type args = map[string]any

const (
	id1 = "00000000-0000-4000-8000-000000000001"
	id2 = "00000000-0000-4000-8000-000000000002"
)

// A run steps a specification by hand.
type run struct {
	testing.TB
	spec  *spec.Spec
	state spec.State
}

func start(t testing.TB, s *spec.Spec) *run { return &run{t, s, s.Init()} }

func (r *run) call(name string, input args, result spec.Result) (spec.Call, spec.Answer) {
	r.Helper()
	c, err := r.spec.Call(name, input)
	if err != nil {
		r.Fatal(err)
	}
	a, err := c.Answer(result)
	if err != nil {
		r.Fatal(err)
	}
	return c, a
}

func (r *run) step(name string, input args, result spec.Result) {
	r.Helper()
	var err error
	if r.state, err = r.state.Step(r.call(name, input, result)); err != nil {
		r.Fatalf("%s: %v", name, err)
	}
}

func (r *run) refuses(name string, input args, result spec.Result, want string) {
	r.Helper()
	if _, err := r.state.Step(r.call(name, input, result)); err == nil || !strings.Contains(err.Error(), want) {
		r.Errorf("%s = %+v: got error %v, want %q", name, result, err, want)
	}
}

func (r *run) outcomes(name string, input args, want ...string) {
	r.Helper()
	c, _ := r.call(name, input, spec.Result{})
	if got := r.state.Outcomes(c); !slices.Equal(got, want) {
		r.Errorf("%v allows %v, want %v", c, got, want)
	}
}

func emits(outcome, event string, payload args) spec.Result {
	return spec.Result{Outcome: outcome, Events: []spec.Event{{Name: event, Payload: payload}}}
}

func rows(rows ...args) spec.Result { return spec.Result{Rows: rows} }

// truth returns T, F or U for a predicate over one input.
func truth(t *testing.T, predicate string, input args) string {
	t.Helper()
	s := mustParse(t, fmt.Sprintf(`
format: ess/30
system: s
version: v1
domain: s.d
types:
  - {name: s.d.Size, kind: enum, attributes: [{name: grams, type: Integer}], variants: [{name: n, attributes: {grams: 5}}, {name: Big, attributes: {grams: 50}}]}
  - {name: s.d.Pair, kind: struct, fields: [{name: count, type: Integer}]}
commands:
  - name: s.d.C
    input:
      - {name: n, type: Optional<Decimal>}
      - {name: m, type: Optional<Decimal>}
      - {name: s, type: Optional<String>}
      - {name: b, type: Optional<Boolean>}
      - {name: t, type: Optional<Timestamp>}
      - {name: u, type: Optional<Timestamp>}
      - {name: l, type: Optional<List<Integer>>}
      - {name: map, type: "Optional<Map<String, Integer>>"}
      - {name: size, type: Optional<s.d.Size>}
      - {name: pair, type: Optional<s.d.Pair>}
    outcomes:
      - {name: t, when: &p %s, accepts: nothing}
      - {name: f, when: {not: *p}, accepts: nothing}
      - {name: u, accepts: nothing}`, predicate))
	c, err := s.Call("s.d.C", input)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ToUpper(strings.Join(s.Init().Outcomes(c), ""))
}

func TestPredicates(t *testing.T) {
	const noon, sameNoon = "2030-01-01T12:00:00Z", "2030-01-01T14:00:00+02:00"
	for _, test := range []struct {
		predicate string
		input     args
		want      string
	}{
		{"always", nil, "T"}, {"false", nil, "F"}, {"{all: []}", nil, "T"}, {"{any: []}", nil, "F"},
		{"n > 0", nil, "U"}, {"b", nil, "U"}, {"{n: [1]}", nil, "U"}, {"defined(n)", nil, "F"}, {"missing(n)", nil,
			"T"},
		{"[n > 0, always]", nil, "U"}, {"[n > 0, never]", nil, "F"}, {"{any: [n > 0, always]}", nil,
			"T"}, {"{or: [n > 0, never]}", nil, "U"},
		{"{none: [n > 0, always]}", nil, "F"}, {"defined(l)", args{"l": []int{}}, "T"},
		{"n == 1.0", args{"n": 1}, "T"}, {"n == 0.10", args{"n": 0.1}, "T"}, {"n<=-1", args{"n": -1}, "T"},
		{"n == 9007199254740993", args{"n": int64(1) << 53}, "F"},
		{"{n: 9007199254740993}", args{"n": json.Number("9007199254740993")}, "T"},
		{"n < 100000000000000000000.5", args{"n": json.Number("1e20")}, "T"},
		{"n == m", args{"n": 2, "m": 2}, "T"}, {"n == m + 0.2", args{"n": 0.3, "m": 0.1}, "T"}, {"n > input.m",
			args{"n": 2}, "U"},
		{"{n: {gte: 1, lt: 3}}", args{"n": 3}, "F"}, {"{n: {not_in: [1, 2]}}", args{"n": 3},
			"T"}, {"{n: {exists: false}}", nil, "T"},
		{"{n: {gt: {offset: {fact: m, subtract: 1}}}}", args{"n": 2, "m": 2}, "T"},
		{`"coalesce(n, 5) == 5"`, nil, "T"}, {"n", args{"n": 0}, "F"}, {"s", args{"s": "x"}, "T"}, {"not b",
			args{"b": false}, "T"},
		{`s == "n"`, args{"s": "n"}, "T"}, {`s == 'a<b'`, args{"s": "a<b"}, "T"}, {"{s: A.1}", args{"s": "A.1"}, "T"},
		{"s == half-open", args{"s": "half-open"}, "T"}, {"s < a", args{"s": "B"}, "T"},
		{"s.count == 2", args{"s": "é€"}, "T"}, {"s.utf8_bytes == 5", args{"s": "é€"}, "T"},
		{"{s: {starts_with: a, ends_with: c, contains: b}}", args{"s": "abc"}, "T"},
		{"{s: {equals_ignore_case: aB}}", args{"s": "Ab"}, "T"}, {"{s: {in_ignore_case: [é]}}", args{"s": "É"}, "F"},
		{"size == n", args{"size": "n"}, "T"}, {"size.grams > 10", args{"size": "Big"}, "T"}, {"pair.count == 7",
			args{"pair": args{"count": 7}}, "T"},
		{"t == u", args{"t": noon, "u": sameNoon}, "T"}, {"t < u + 1s", args{"t": sameNoon, "u": noon}, "T"},
		{"t > now - 24h", args{"t": noon}, "TFU"}, // the time of the call is not known
		{"l.1 == 5", args{"l": []int{4, 5}}, "T"}, {"l.2 == 5", args{"l": []int{4, 5}}, "U"}, {"map.count == 1",
			args{"map": args{"count": 9}}, "T"},
		{"{forall: {in: l, as: x, that: x > 0}}", args{"l": []int{}}, "T"}, {"{forall: {in: l, as: x, that: x > 0}}",
			nil, "U"},
		{"{exists: {in: map, as: x, that: n == x}}", args{"map": args{"a": 1, "b": 2}, "n": 2}, "T"},
		{"{forall: {in: l, as: x, that: {exists: {in: l, as: y, that: y > x}}}}", args{"l": []int{1, 2}}, "F"},
		{"{distinct: {in: l, as: x}}", args{"l": []int{1, 2, 1}}, "F"},
		{"{s: {trimmed: {in_ignore_case: [a]}}}", args{"s": "\t A\n"}, "T"},
		{"{s: {trimmed: {in_ignore_case: [a]}}}", args{"s": "\u00a0a"}, "F"},
		{"{s: {trimmed: {in_ignore_case: [a]}}}", nil, "U"},
		{`{window: {at: t, days: [tue], from: "12:00", to: "13:00", offset: "+00:00"}}`, args{"t": sameNoon}, "T"},
		{`{window: {at: t, days: [tue], from: "11:00", to: "12:00", offset: "+00:00"}}`, args{"t": noon}, "F"},
		{`{window: {at: t, days: [mon], from: "23:00", to: "02:00", offset: "-11:00"}}`, args{"t": noon}, "T"},
		{"n == m * 3 - 1", args{"n": -0.7, "m": 0.1}, "T"}, {"n == abs(m)", args{"n": 1}, "U"},
		{`"n == round(m, 0, half_even)"`, args{"n": 2, "m": 2.5}, "T"},
		{`"n == round(m, 0, half_up)"`, args{"n": -3, "m": -2.5}, "T"},
		{`"n == round(1 / m, 2, half_up)"`, args{"n": 0, "m": 0}, "U"},
	} {
		if got := truth(t, test.predicate, test.input); got != test.want {
			t.Errorf("%s over %v is %s, want %s", test.predicate, test.input, got, test.want)
		}
	}
}

const doors = `
format: ess/%d
system: s
version: v1
domain: s.d
types: [{name: s.d.Owner, kind: newtype, of: String}]
entities:
  - {name: s.d.Person, identity: {name: id, type: s.d.Owner}, lifecycle: {initial: Here, states: [Here]}}
  - name: s.d.Door
    identity: {name: id, type: Uuid}
    fields: [{name: label, type: Optional<String>}, {name: width, type: Integer}]
    lifecycle: {initial: Open, states: [Open, Shut], transitions: [{name: shut, from: [Open], to: Shut}]}
errors: [{name: s.d.No}]
events: [{name: s.d.Made, fields: [{name: id, type: Uuid}]}]
commands:
  - {name: s.d.Make, outcomes: [{name: made, creates: s.d.Door, instance: id, emits: [s.d.Made]}]}
  - name: s.d.Shut
    input: [{name: id, type: Uuid}, {name: force, type: Integer}]
    outcomes:
      - {name: shut-already, wrong_state: true, error: s.d.No}
      - {name: shut, moves: s.d.Door.shut, instance: id}
      - {name: too-hard, when: force > 9, error: s.d.No}
  - name: s.d.Give
    input: [{name: id, type: Uuid}, {name: to, type: s.d.Owner}]
    outcomes:
      - {name: empty, when: to == "", error: s.d.No}
      - {name: nobody, when_related: {via: input.to, exists: false}, error: s.d.No}
      - {name: given, moves: s.d.Door.shut, instance: id}
      - {name: shut-already, wrong_state: true, error: s.d.No}
      - {name: no-door, unknown_instance: true, error: s.d.No}
  - name: s.d.Label
    input: [{name: id, type: Uuid}]
    outcomes:
      - {name: unlabelled, when_subject: {predicate: not defined(label)}, error: s.d.No}
      - {name: labelled, preserves: s.d.Door, instance: id}
  - name: s.d.Measure
    input: [{name: id, type: Uuid}]
    outcomes:
      - {name: no-width, when_subject: {predicate: not defined(width)}, error: s.d.No}
      - {name: wide, when_subject: {predicate: width > 5}, error: s.d.No}
      - {name: narrow, preserves: s.d.Door, instance: id}
`

func withDoor(t *testing.T, format int) *run {
	r := start(t, mustParse(t, fmt.Sprintf(doors, format)))
	r.step("s.d.Make", nil, emits("made", "s.d.Made", args{"id": id1}))
	return r
}

func TestInputRefusalComesBeforeWrongState(t *testing.T) {
	r := withDoor(t, 27)
	r.step("s.d.Shut", args{"id": id1, "force": 1}, spec.Result{Outcome: "shut"})
	r.outcomes("s.d.Shut", args{"id": id1, "force": 1}, "shut-already")
	r.outcomes("s.d.Shut", args{"id": id2, "force": 1}, "shut-already")
	r.outcomes("s.d.Shut", args{"id": id1, "force": 10}, "too-hard")
	r.refuses("s.d.Shut", args{"id": id1, "force": 10}, spec.Result{Outcome: "shut-already", Error: "s.d.No"},
		"gives too-hard")
}

func TestPrecedenceDependsOnTheFormat(t *testing.T) {
	before, after := withDoor(t, 26), withDoor(t, 27)
	before.outcomes("s.d.Give", args{"id": id1, "to": ""}, "nobody")
	after.outcomes("s.d.Give", args{"id": id1, "to": ""}, "empty")
	before.outcomes("s.d.Give", args{"id": id2, "to": "x"}, "nobody")
	after.outcomes("s.d.Give", args{"id": id2, "to": "x"}, "no-door")
	after.outcomes("s.d.Give", args{"id": id1, "to": "x"}, "nobody")
	after.step("s.d.Shut", args{"id": id1, "force": 1}, spec.Result{Outcome: "shut"})
	after.outcomes("s.d.Give", args{"id": id1, "to": "x"}, "shut-already")
}

func TestUnknownIsNotAbsent(t *testing.T) {
	r := withDoor(t, 27)
	r.outcomes("s.d.Label", args{"id": id1}, "unlabelled")
	r.outcomes("s.d.Measure", args{"id": id1}, "wide", "narrow")
}

func TestFirstAcceptingGuardWins(t *testing.T) {
	r := start(t, load(t, "explore-desk"))
	for score, want := range map[int]string{55: "high", 49: "low", 9: "ungraded"} {
		r.outcomes("explore.desk.Grade", args{"score": score}, want)
	}
}

func TestAnswersAreCheckedInFull(t *testing.T) {
	r := start(t, load(t, "tasks"))
	const add, added, view = "tasks.list.AddTask", "tasks.list.TaskAdded", "tasks.list.Tasks"
	input, row := args{"title": "a", "priority": 1}, args{"task_id": id1, "title": "a", "priority": 1.0,
		"state": "Open"}
	r.refuses(add, input, spec.Result{Outcome: "added"}, "emitted []")
	r.refuses(add, input, emits("added", added, args{"task_id": id1, "title": "b"}), `title is "b"`)
	r.refuses(add, input, emits("added", added, args{"task_id": "7", "title": "a"}), "not an identity")
	r.refuses(add, args{"title": "a", "priority": -1}, spec.Result{Outcome: "rejected"}, "has the error")
	r.refuses(view, nil, rows(row), "does not belong")
	r.step(add, input, emits("added", added, args{"task_id": id1, "title": "a"}))
	r.refuses(add, input, emits("added", added, args{"task_id": id1, "title": "a"}), "which another has")
	r.step(view, nil, rows(row))
	r.refuses(view, nil, rows(), "lacks")
	r.refuses(view, nil, rows(row, row), "twice")
	row["state"] = "Done"
	r.refuses(view, nil, rows(row), `state for "`+id1+`" is "Done"`)
}

func TestViewsOfUnknownFieldsKeepInvariants(t *testing.T) {
	r := start(t, load(t, "billing"))
	money := func(amount any) args { return args{"amount": amount, "currency": "EUR"} }
	r.step("billing.invoice.CreateInvoice", args{"customer_email": "e", "amount": money(1)},
		emits("accepted", "billing.invoice.InvoiceCreated",
			args{"invoice_id": id1, "customer_email": "e", "amount": money(1)}))
	r.step("billing.invoice.InvoiceById", nil, rows(args{"invoice_id": id1, "total": money(7)}))
	r.refuses("billing.invoice.InvoiceById", nil, rows(args{"invoice_id": id1, "total": money(-7)}),
		"invariant amount >= 0")
	r.refuses("billing.invoice.InvoiceById", nil, rows(args{"invoice_id": id1, "total": money("7")}), "wrong type")
}

func TestAggregatesAndOrder(t *testing.T) {
	r := start(t, load(t, "reports"))
	r.step("reports.calls.Overall", nil, rows(args{"queues": 0}))
	r.refuses("reports.calls.Overall", nil, rows(), "lacks")
	for i, seconds := range []int{1, 2, 2} {
		r.step("reports.calls.Record", args{"queue": "q", "seconds": seconds, "over": false},
			emits("recorded", "reports.calls.Recorded", args{"call_id": fmt.Sprint(i)}))
	}
	r.outcomes("reports.calls.Record", args{"queue": "q", "seconds": 1, "over": false}, "busy")
	r.step("reports.calls.End", args{"call_id": "1"}, spec.Result{Outcome: "ended"})
	group := args{"queue": "q", "calls": 3, "ended": 1, "total": 5, "shortest": 1, "mean": 1.666667}
	r.step("reports.calls.ByQueue", nil, rows(group))
	group["mean"] = 1.666666
	r.refuses("reports.calls.ByQueue", nil, rows(group), "mean: 1.666667")
	one, two := args{"queue": "q", "seconds": 1}, args{"queue": "q", "seconds": 2}
	r.step("reports.calls.Anonymous", nil, rows(two, one))
	r.refuses("reports.calls.Anonymous", nil, rows(two, two), "does not belong")
	r.refuses("reports.calls.Anonymous", nil, rows(two), "lacks")
	r.refuses("reports.calls.Longest", args{"queue": "q", "page": 1, "size": 5},
		rows(args{"call_id": "0", "seconds": 1}, args{"call_id": "1", "seconds": 2}), "not ordered")
}

// BenchmarkLibrary lends and returns books on shelves of different sizes. One
// operation is one step of the model, with its answer checked in full.
func BenchmarkLibrary(b *testing.B) {
	const domain = "library.lending."
	for _, books := range []int{10, 100, 1000, 10000} {
		b.Run(fmt.Sprint(books, "_books"), func(b *testing.B) {
			r := start(b, load(b, "library"))
			var calls []spec.Call
			var answers []spec.Answer
			for i := range books {
				id := fmt.Sprintf("00000000-0000-4000-8000-%012d", i)
				r.step(domain+"AddBook", args{"title": "t", "author": "a"},
					emits("added", domain+"BookAdded", args{"book_id": id, "title": "t", "author": "a"}))
				if i%(books/10) != 0 {
					continue
				}
				loan, book := args{"book_id": id, "member_id": id1}, args{"book_id": id}
				c1, a1 := r.call(domain+"BorrowBook", loan, emits("borrowed", domain+"BookBorrowed", loan))
				c2, a2 := r.call(domain+"WithdrawBook", book,
					spec.Result{Outcome: "wrong-state", Error: domain + "BookStateConflict"})
				c3, a3 := r.call(domain+"ReturnBook", book, emits("returned", domain+"BookReturned", book))
				calls, answers = append(calls, c1, c2, c3), append(answers, a1, a2, a3)
			}
			m, state, ok := r.spec.Model(), r.state, false
			b.ReportAllocs()
			for i := 0; b.Loop(); i = (i + 1) % len(calls) {
				if state, ok = m.Step(state, calls[i], answers[i]); !ok {
					b.Fatal("the step was refused")
				}
			}
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "steps/s")
		})
	}
}

func TestUpdateWithoutSetsMayChangeWhatItsInputsName(t *testing.T) {
	const domain = "sparse.post."
	r := start(t, load(t, "sparse"))
	r.step(domain+"Take", args{"caller": "a", "zone": 1, "grams": 5, "urgent": false},
		emits("taken", domain+"Taken", args{"parcel_id": id2, "urgent": false}))
	r.refuses(domain+"Parcels", nil, rows(args{"parcel_id": id2, "zone": 1, "grams": 7}), "grams")
	r.step(domain+"Reweigh", args{"parcel_id": id2, "grams": 7}, spec.Result{Outcome: "reweighed"})
	r.refuses(domain+"Parcels", nil, rows(args{"parcel_id": id2, "zone": 2, "grams": 7}), "zone")
	r.step(domain+"Parcels", nil, rows(args{"parcel_id": id2, "zone": 1, "grams": 7}))
}
