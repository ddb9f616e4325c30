package ess_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/unravel-go/unravel/explore/ess"
	"github.com/unravel-go/unravel/internal/ess/gen"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/suite"
	"github.com/unravel-go/unravel/internal/testutil/esstest"
	"github.com/unravel-go/unravel/model/spec"
)

// authored holds a scenario for some of our specifications. Each passes, and each
// edit makes it end as said: "failed" when it runs, or else refused with that text.
var authored = map[string]struct {
	text  string
	edits [][3]string
}{
	"fleet": {`
domain: fleet.cars
timeline:
  - {at: 2030-01-01T00:00:00Z, command: fleet.cars.Add, input: {plate: A, depot: " None\t"}, outcome: reserved}
  - {at: 2030-01-01T00:00:01Z, command: fleet.cars.Add, input: {plate: A, depot: north}, outcome: added}
  - {at: 2030-01-01T00:00:02Z, command: fleet.cars.Add, input: {plate: B, depot: north}, outcome: added}
  - at: 2030-01-01T00:00:03Z
    command: fleet.cars.Drive
    input: {plate: A, miles: 1, from: 2030-01-06T00:59:59Z, to: 2030-01-07T00:00:00Z}
    outcome: at-night
  - at: 2030-01-01T00:00:04Z
    command: fleet.cars.Drive
    input: {plate: A, miles: 4, from: 2030-01-06T01:00:00Z, to: 2030-01-06T01:00:30Z}
    outcome: drove
    events: [{event: fleet.cars.Drove, payload: {took: PT30S}}]
  - at: 2030-01-01T00:00:05Z
    command: fleet.cars.Drive
    input: {plate: A, miles: 3, from: 2030-01-04T20:59:59Z, to: 2030-01-04T23:00:00Z}
    outcome: drove
  - {at: 2030-01-01T00:00:06Z, command: fleet.cars.Tow, input: {front: A, back: B}, outcome: towed}
  - at: 2030-01-01T00:00:07Z
    command: fleet.cars.CloseDepot
    input: {depot: north}
    events:
      - {event: fleet.cars.DepotClosed, payload: {cars: 2}}
      - {event: fleet.cars.Recalled, payload: {plate: A, miles: 7, was: Driven}}
assert:
  - {view: fleet.cars.Cars, contains: {plate: A, mean: 3.5, label: NORTH}}
  - {view: fleet.cars.Cars, contains: {plate: B, label: new}}
  - {view: fleet.cars.CarByPlate, params: {plate: Z}, contains: {plate: Z, depot: nowhere, miles: 0}}
`, [][3]string{
		{" None", " No ne", "failed"},
		{"00:59:59Z", "01:00:00Z", "failed"},
		{"20:59:59Z", "21:00:00Z", "failed"},
		{"took: PT30S", "took: PT31S", "failed"},
		{"front: A, back: B", "front: A, back: A", "failed"},
		{"{plate: A, miles: 7, was: Driven}", "{plate: B}", "failed"},
		{"mean: 3.5", "mean: 3", "failed"},
		{"params: {plate: Z}", "params: {plate: A}", "failed"},
	}},
	"reports": {`
domain: reports.calls
arrange: [{instance: short, entity: reports.calls.Call}, {instance: long, entity: reports.calls.Call}]
timeline:
  - at: 2030-01-01T00:00:00Z
    command: reports.calls.Record
    input: {queue: q, seconds: 5, over: false}
    outcome: recorded
    capture: {instance: short, event: reports.calls.Recorded, field: call_id}
    mark: began
  - at: 2030-01-01T00:00:20Z
    command: reports.calls.Record
    input: {queue: q, seconds: 9, cost: 0.10, over: false}
    capture: {instance: long, event: reports.calls.Recorded, field: call_id}
    elapsed: [{since: began, not_before: PT20S}, {since: began, within: PT30S}, {since: began, quiet: {for: PT5S, events: [reports.calls.Recorded]}}]
  - {at: 2030-01-01T00:00:21Z, command: reports.calls.End, input: {call_id: {$instance: short}}, outcome: ended, no_events: [reports.calls.Recorded]}
  - at: 2030-01-01T00:00:22Z
    command: reports.calls.End
    input: {call_id: {$observed: {event: reports.calls.Recorded, field: call_id}}}
    error: {name: reports.calls.Over}
assert:
  - {view: reports.calls.Longest, params: &p {queue: q, page: 1, size: 5}, at: {row: first, fields: {call_id: {$instance: long}}}}
  - {view: reports.calls.Longest, params: *p, at: {row: 1, fields: {seconds: 5}}}
  - {view: reports.calls.Longest, params: *p, ranked: true}
  - {view: reports.calls.ByQueue, contains: {spent: 0.1, ended: 1}}
  - {view: reports.calls.Anonymous, excludes: {seconds: 5}}
  - {view: reports.calls.Anonymous, counts: {at_least: 1, at_most: 1}}
  - {view: reports.calls.Anonymous, satisfies: [seconds > 8, queue == q]}
`, [][3]string{
		{"outcome: recorded", "outcome: busy", "failed"},
		{"within: PT30S", "within: PT19S", "failed"},
		{"calls.Over}", "calls.Busy}", "failed"},
		{"    mark: began", "    mark: began\n    no_events: [reports.calls.Recorded]", "failed"},
		{"row: first", "row: last", "failed"},
		{"row: 1", "row: 0", "failed"},
		{"spent: 0.1,", "spent: null,", "failed"},
		{"excludes: {seconds: 5}", "excludes: {seconds: 9}", "failed"},
		{"at_most: 1", "at_most: 0", "failed"},
		{"seconds > 8", "seconds > 9", "failed"},
		{"ranked: true", "halts_after: 1", "does not implement ess.OrderedReader"},

		{"timeline:", "timelime:", `s.yaml:7:1: unknown key of a scenario "timelime"; did you mean "timeline"?`},
		{"outcome: ended", "outcome: ", `"outcome" has no value`},
		{"outcome: ended", "outcome: end", `did you mean "ended"`},
		{"00:00:21Z", "00:00:20Z", "later than that of the act before"},
		{"seconds: 5, over: false", "seconds: 5", `input needs the field "over"`},
		{"seconds: 5, over", "seconds: five, over", "not a value of Integer"},
		{"queue: q, seconds: 9", "queue: {$instance: short}, seconds: 9", "this takes String"},
		{"{instance: short, event", "{instance: long, event", `no setup or earlier capture gives "short" an identity`},
		{"{$instance: long}", "{$row: long}", `"$row"`},
		{"since: began, within", "since: ended, within", "unknown mark"},
		{"counts: {at_least: 1, at_most: 1}", "counts: {}", "needs at_least or at_most"},
		{"counts: {at_least: 1, at_most: 1}", "ranked: true", "needs a view with order_by"},
		{"ranked: true", "ranked: true, halts_after: 1", "exactly one of"},
	}},
	"accounts": {`
domain: bank.core
arrange: [{instance: mine, entity: bank.core.Account}]
timeline:
  - at: 2030-01-01T00:00:00Z
    command: bank.core.Open
    actor: bank.core.Customer
    caller: {holder: ada}
    input: {branch: main, limit: 5}
    events: [{event: bank.core.Opened, payload: {region: north}}]
    capture: {instance: mine, event: bank.core.Opened, field: account_id}
  - at: 2030-01-01T00:00:01Z
    command: bank.core.Earn
    input: &mine {account_id: {$instance: mine}}
    events: [{event: bank.core.Changed, payload: *mine}]
  - {at: 2030-01-01T00:00:02Z, command: bank.core.Earn, actor: bank.core.Visitor, input: *mine, refused: not_granted, no_events: [bank.core.Changed]}
  - {at: 2030-01-01T00:00:03Z, command: bank.core.PutBranch, outcome: no-body}
assert: [{view: bank.core.Accounts, contains: {holder: ada, credits: 1, note: null}}]
`, [][3]string{
		{"region: north", "region: south", "failed"},
		{"caller: {holder: ada}", "caller: {holder: bob}", "failed"},
		{"payload: *mine", "payload: {before: {$observed: {event: bank.core.Changed, field: before}}, account_id: 00000000-0000-4000-8000-000000000000}", "failed"},
		{", refused: not_granted", "", "write refused: not_granted"},
		{"bank.core.Visitor", "bank.core.Customer", "needs an actor without the grant"},
		{"limit: 5", "limit: 0", "breaks the invariant"},
		{"outcome: no-body", "response: {}", "has no response"},
	}},
	"inbox": {`
domain: inbox.mail
arrange: [{instance: key, entity: inbox.mail.Key}]
timeline:
  - at: 2030-01-01T00:00:00Z
    command: inbox.mail.Issue
    input: {challenge: XD9nt_qE374RGDh8rRR5OSmEWlvHwAgMTYMJ03uqaNA, tenant: t}
    response: {key_id: 7f000000-0000-4000-8000-100000000001}
    capture: {instance: key, event: inbox.mail.Issued, field: key_id}
  - {at: 2030-01-01T00:00:01Z, command: inbox.mail.Use, input: {key_id: {$instance: key}, verifier: abca}, outcome: used}
  - at: 2030-01-01T00:00:02Z
    command: inbox.mail.Call
    input: {parties: [{name: g, role: Guest}, {name: a, role: Agent}, {name: b, role: Agent}]}
    events: [{event: inbox.mail.Notified, payload: {first: a, second: b}}]
`, [][3]string{
		{"100000000001", "100000000002", "failed"},
		{"verifier: abca", "verifier: abcb", "failed"},
		{"second: b", "second: g", "failed"},
	}},
	"ledger": {`
domain: ledger.core
arrange: [{instance: plan, entity: ledger.core.Plan, setup: {identity: 7, fields: {ceiling: 10}, state: Live}}]
timeline:
  - {at: 2030-01-01T00:00:00Z, command: ledger.core.Place, input: &in {plan_id: {$instance: plan}, amount: 10}, outcome: signed-out}
  - {at: 2030-01-01T00:00:01Z, command: ledger.core.Place, input: *in, events: [{event: ledger.core.Booked}]}
assert: [{view: ledger.core.Entries, contains: {amount: 10}}]
`, [][3]string{
		{"ceiling: 10", "ceiling: 9", "failed"},
		{"ceiling: 10", "ceiling: 0", "breaks the invariant"},
		{"state: Live", "state: Dead", "unknown state"},
	}},
}

// withScenario loads one of our specifications with one authored scenario.
func withScenario(t *testing.T, name, scenario string) *spec.Spec {
	t.Helper()
	return must(spec.LoadFS(fstest.MapFS{
		"ess-inputs.yaml": {Data: []byte("specification: [system.yaml]\nscenarios: [s.yaml]")},
		"system.yaml":     {Data: must(os.ReadFile(esstest.Path(t, name)))},
		"s.yaml":          {Data: []byte("type: ess-scenario/5\nscenario: story\nsummary: It holds.\n" + scenario)},
	}, "."))
}

// verdict returns how an authored scenario ends, which is "" if it passes.
func verdict(t *testing.T, s *spec.Spec) string {
	t.Helper()
	compiled := (*ir.Handle)(s).Spec()
	owed := must(suite.Parse(suite.Synthesize(gen.New(compiled)).JSON()))
	if !owed.Complete() {
		return "refused: " + owed.Refusals()[0].Reason
	}
	id := compiled.Domains[0] + "/authored/story"
	if owed.Scenarios[id] == nil {
		t.Fatal("the suite lacks", id)
	}
	owed.Scenarios = map[string]*suite.Scenario{id: owed.Scenarios[id]}
	return ess.Outcomes(owed, mirrorOf(s, ""))[id]
}

func TestAuthoredScenarios(t *testing.T) {
	for name, scenario := range authored {
		t.Run(name, func(t *testing.T) {
			if got := verdict(t, withScenario(t, name, scenario.text)); got != "" {
				t.Fatal(got)
			}
			for _, edit := range scenario.edits {
				if !strings.Contains(scenario.text, edit[0]) {
					t.Fatalf("the scenario lacks %q", edit[0])
				}
				got := verdict(t, withScenario(t, name, strings.Replace(scenario.text, edit[0], edit[1], 1)))
				if !strings.Contains(got, edit[2]) || strings.HasPrefix(got, "failed") != (edit[2] == "failed") {
					t.Errorf("with %q: got %q, want %q", edit[1], got, edit[2])
				}
			}
		})
	}
	const idle = "domain: ledger.core\ntimeline: [{at: 2030-01-01T00:00:00Z, command: ledger.core.Book, input: {amount: 1}}]"
	if got := verdict(t, withScenario(t, "ledger", idle)); !strings.Contains(got, "claims nothing") {
		t.Errorf("without a claim: got %q", got)
	}
}

// Whatever one word of a scenario is replaced by, it is compiled or refused.
func TestDamagedScenariosNeverPanic(t *testing.T) {
	words := regexp.MustCompile(`[\w$.-]+|\{[^{}]*\}`)
	for name, scenario := range authored {
		for _, at := range words.FindAllStringIndex(scenario.text, -1) {
			for _, damage := range []string{"", "x", "[x]", "{x: 1}"} {
				withScenario(t, name, scenario.text[:at[0]]+damage+scenario.text[at[1]:])
			}
		}
	}
}
