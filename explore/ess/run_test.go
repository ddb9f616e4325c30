package ess_test

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/unravel-go/unravel/explore/ess"
	"github.com/unravel-go/unravel/internal/ess/gen"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/suite"
	"github.com/unravel-go/unravel/internal/testutil/testdir"
)

func suiteOfESS(t *testing.T, name string) []byte {
	t.Helper()
	return must(os.ReadFile(testdir.Shared(t, "ess", "corpus", name, "suite.json")))
}

func TestSuitesThatESSWrote(t *testing.T) {
	t.Run("billing", func(t *testing.T) { ess.RunSuite(t, suiteOfESS(t, "billing"), with("billing", "")) })
	t.Run("gatepass", func(t *testing.T) {
		ess.RunSuite(t, suiteOfESS(t, "gatepass"),
			mirrorOf(load(t, "gatepass"), ""))
	})
	t.Run("a faulty billing", func(t *testing.T) {
		got := ess.Outcomes(must(suite.Parse(suiteOfESS(t, "billing"))), with("billing", "does not escalate"))
		if len(got) != 1 || !strings.HasPrefix(got["notify-on-invoice-created/binding/on-failure"], "failed") {
			t.Errorf("got %v", got)
		}
	})
}

// bare hides the optional interfaces of a target.
type bare struct{ ess.Target }

// tokenless answers without a consistency token.
type tokenless struct{ ess.Target }

func (t tokenless) ExecuteCommand(r ess.CommandRequest) (ess.CommandResult, error) {
	result, err := t.Target.ExecuteCommand(r)
	result.Consistency = ""
	return result, err
}

func TestSynthesizedSuitesFail(t *testing.T) {
	for _, test := range []struct{ spec, fault, id, says string }{
		{"library", "lends a withdrawn book", "library.lending.Book/state/Withdrawn/refuses/library.lending.BorrowBook",
			`gives "wrong-state"`},
		{"library", "keeps the borrower", "library.lending.ReturnBook/outcome/returned", "has no row with"},
		{"library", "tokenless", "library.lending.AddBook/outcome/added", "without a Consistency token"},
		{"shelves", "reports another state", "demo.shelves.Copy/state/OnLoan/refuses/demo.shelves.LendCopy",
			`current = "Available"`},
		{"set-effects", "skips a row", "demo.desk.EndTeam/outcome/ended", "has no row with"},
		{"seat-cap", "allows one seat too many", "demo.cap.AddSeat/outcome/trial-full", `answered "added"`},
		{"billing", "maps another template", "notify-on-invoice-created/binding/mapping", `template = "welcome"`},
		{"billing", "does not escalate", "notify-on-invoice-created/binding/on-failure", "never published"},
		{"accounts", "checks no grant", "bank.core.Earn/grant/denied", "was not refused"},
		{"accounts", "checks no grant", "bank.core.Accounts/grant/read/denied", "was not refused"},
		{"accounts", "retains nothing", "bank.core.Open/outcome/replayed", `answered "opened"`},
		{"accounts", "bare", "bank.core.PutBranch/outcome/no-body",
			"unsupported: step 2 (execute_command_without_input)"},
		{"ledger", "bare", "ledger.core.Place/outcome/placed", "does not implement ess.EntitySetupTarget"},
		{"ledger", "delivers nothing", "book-when-placed/binding/flow", "never published"},
		{"dispatch", "ignores the condition", "raise-when-urgent/binding/condition-false", "Alerts has 1 rows"},
		{"dispatch", "is late", "dispatch.jobs.Assign/outcome/assigned", "after 5001 ms"},
		{"dispatch", "sends what it must not", "dispatch.jobs.Job/state/Done/refuses/dispatch.jobs.Assign",
			"which it must not"},
		{"dispatch", "retries for ever", "bill-when-finished/binding/on-failure",
			"4 times, but the specification gives 3"},
		{"dispatch", "bare", "bill-when-finished/binding/on-failure", "does not implement ess.RepeatedOutcomeTarget"},
		{"dispatch", "bare", "dispatch.jobs.Assign/outcome/assigned", "does not implement ess.AwaitTarget"},
		{"dispatch", "bare", "poll/binding/flow", "does not implement ess.PeriodicTarget"},
		{"dispatch", "drops no tick", "poll/binding/delivery", "one must run and one be dropped"},
		{"dispatch", "uses an old read", "poll/binding/flow", "the input of tick 2"},
		{"dispatch", "stalls", "poll/binding/flow", "tick 2 was due"},
		{"dispatch", "does not stop", "poll/binding/flow", "after it had stopped"},
	} {
		t.Run(test.spec+" "+test.fault, func(t *testing.T) {
			s := load(t, test.spec)
			inner := mirrorOf(s, test.fault)
			if plain[test.spec] != nil {
				inner = with(test.spec, test.fault)
			}
			newTarget := map[string]func() ess.Target{
				"bare": func() ess.Target { return bare{inner()} }, "tokenless": func() ess.Target {
					return tokenless{inner()}
				},
			}[test.fault]
			if newTarget == nil {
				newTarget = inner
			}
			owed := suite.Synthesize(gen.New((*ir.Handle)(s).Spec()))
			got := ess.Outcomes(owed, newTarget)[test.id]
			if !strings.Contains(got, test.says) || strings.HasPrefix(got, "failed") == (test.fault == "bare") {
				t.Errorf("%s: got %q, want %q", test.id, got, test.says)
			}
		})
	}
}

// A recorder is a target for the steps that only hand-written scenarios have.
// Its one command adds a row and emits two readings of a clock.
type recorder struct {
	base
	host
	rows []ess.Row
}

func (r *recorder) ExecuteCommand(q ess.CommandRequest) (ess.CommandResult, error) {
	if q.Command == "add" {
		r.rows = append(r.rows, q.Input)
	}
	return r.accept("done", "Read", object{"local": "2030-01-01T13:00:00.000Z", "unix": 1893499260}) // 12:01 UTC
}

func (r *recorder) QueryView(ess.ViewRequest) (ess.ViewResult, error) {
	return ess.ViewResult{Rows: r.rows}, nil
}

func (r *recorder) ScanView(q ess.ScanRequest) (ess.ScanObservation, error) {
	return ess.ScanObservation{Produced: min(q.StopAfter, len(r.rows)), Halted: q.StopAfter <= len(r.rows)}, nil
}

func (r *recorder) ObserveClockReading(q ess.ReadingObservationRequest) (ess.ClockReadingEvidence, error) {
	e := ess.ClockReadingEvidence{
		Correlation: q.Correlation, Occurrence: "Read#0." + q.Reading.Field, ProcessInstance: "p", Epoch: "1",
		Origin: "producer_process", OffsetMinutes: new(int16(60)),
	}
	if r.has("two clocks") {
		e.Epoch = q.Reading.Field
	}
	return e, nil
}

func TestSteps(t *testing.T) {
	add := func(n int) string {
		return fmt.Sprintf(`{"step":"execute_command","command":"add","input":{"n":{"kind":"literal","value":%d}}},{"step":"query_view","view":"v"},`, n)
	}
	expect := func(e string) string { return `{"step":"expect_view","view":"v","expectation":` + e + `}` }
	order := func(order string) string {
		const reading = `{"event":"Read","occurrence":0,"field":%q,"declared_type":"t","contract":{"encoding":%q,"origins":[{"role":"producer_process","offset":"x"}]}}`
		return add(1) + fmt.Sprintf(`{"step":"expect_reading_order","order":%q,"left":`+reading+`,"right":`+reading+`}`,
			order, "local", "local_date_time_millis_literal_z", "unix", "unix_seconds")
	}
	const one, mark = `{"n":{"kind":"literal","value":1.0}}`, `{"step":"mark_instant","instant":"i"},{"step":"expect_not_before","instant":"i","elapsed":5}`
	for _, test := range []struct{ steps, fault, want string }{
		{order("before"), "", ""}, {order("after"), "", "failed"}, {order("before"), "two clocks", "unsupported"},
		{mark, "", ""}, {mark, "does not wait",
			"failed"}, {mark + `,{"step":"expect_within","instant":"i","elapsed":4}`, "", "failed"},
		{add(1) + `{"step":"expect_halt","view":"v","after":1}`, "",
			""}, {add(1) + `{"step":"eventually_halt","view":"v","after":2}`, "", "failed"},
		{add(2) + add(1) + expect(`{"expect":"ranked","order_by":["n desc"]}`), "", ""},
		{add(2) + add(1) + expect(`{"expect":"ranked","order_by":["n"]}`), "", "failed"},
		{add(2) + add(1) + expect(`{"expect":"at","order_by":["n desc"],"position":{"row":"last"},"fields":`+one+`}`),
			"", ""},
		{add(2) + add(1) + expect(`{"expect":"at","order_by":["n desc"],"position":{"row":"first"},"fields":`+one+`}`),
			"", "failed"},
		{add(1) + expect(`{"expect":"excludes","fields":`+one+`}`), "", "failed"},
		{add(1) + expect(`{"expect":"satisfies","predicate":{"compare":{"left":"n","op":"gt","right":0}}}`), "", ""},
		{add(1) + expect(`{"expect":"satisfies","predicate":"m > 0"}`), "", "failed"},
		{add(1) + `{"step":"snapshot_subject","view":"v","subject":` + one + `},` + add(2) +
			`{"step":"expect_subject_unchanged","view":"v"}`, "", ""},
		{add(1) + `{"step":"snapshot_view","view":"v"},` + add(2) + `{"step":"expect_view_unchanged","view":"v"}`, "",
			"failed"},
		{add(1) + `{"step":"expect_subject_absent","view":"v","subject":` + one + `}`, "", "failed"},
		{add(1) + `{"step":"expect_event","event":"Read","shape":{"unix":{"holds":"primitive","kind":"uuid"}}}`, "",
			"failed"},
		{add(1) + `{"step":"expect_publication_count","event":"Read","count":1}`, "", ""},
		{add(1) + `{"step":"expect_no_publication","event":"Read"}`, "", "failed"},
		{`{"step":"rewind_event"}`, "",
			`unsupported: step 0 (rewind_event): the step is "rewind_event", which this runner does not implement`},
		{`{"step":"expect_no_events","novel":1}`, "",
			`unsupported: step 0 (expect_no_events): json: unknown field "novel"`},
		{add(1) + expect(`{"expect":"changed_by"}`), "", "unsupported"},
		{`{"step":"expect_no_events"}`, "", "error"},
	} {
		s := must(suite.Parse([]byte(`{"provenance":{"suite_version":"ess-conformance/34"},"scenarios":{"s":{"steps":[` + test.steps + `]}}}`)))
		got := ess.Outcomes(s, func() ess.Target {
			return &recorder{base: base{fault: test.fault}, host: host{fault: test.fault}}
		})["s"]
		if !strings.HasPrefix(got, test.want) || (got == "") != (test.want == "") {
			t.Errorf("%s\n%s: got %q, want %q", test.steps, test.fault, got, test.want)
		}
	}
}

// uneven ends the scenarios of a suite in different ways, by their one command.
type uneven struct{ base }

func (*uneven) ExecuteCommand(r ess.CommandRequest) (ess.CommandResult, error) {
	switch r.Command {
	case "error":
		return ess.CommandResult{}, errors.New("the connection broke")
	case "unsupported":
		return ess.CommandResult{}, fmt.Errorf("the queue is not wired up: %w", ess.ErrUnsupported)
	}
	return ess.CommandResult{Outcome: r.Command}, nil
}

func unevenSuite(commands string) []byte {
	var scenarios []string
	for command := range strings.FieldsSeq(commands) {
		scenarios = append(scenarios,
			fmt.Sprintf(`%q:{"steps":[{"step":"execute_command","command":%[1]q},{"step":"expect_outcome","outcome":{"outcome":"passed"}}]}`, command))
	}
	coverage := ""
	if refused, ok := os.LookupEnv("UNEVEN_REFUSED"); ok {
		coverage = `,"coverage":{"knowledge":"complete_inventory","refused":[` + refused + `],"generated":[]}`
	}
	return []byte(`{"provenance":{"suite_version":"ess-conformance/35","system":"s","specification_version":"v1","spec_digest":"d"},"scenarios":{` + strings.Join(scenarios, ",") + `}` + coverage + `}`)
}

// TestUneven is run by runUneven, in a process of its own.
func TestUneven(t *testing.T) {
	commands := os.Getenv("UNEVEN")
	if commands == "" {
		t.Skip("it is run by the tests of reports")
	}
	ess.RunSuite(t, unevenSuite(commands), func() ess.Target { return &uneven{} })
}

func runUneven(t *testing.T, commands, filter string, env ...string) (report map[string]any, log string, ok bool) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "report.json")
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestUneven$/"+filter)
	cmd.Env = append(append(os.Environ(), "UNEVEN="+commands, "ESS_REPORT_FORMAT=2", "ESS_REPORT_OUT="+path), env...)
	out, err := cmd.CombinedOutput()
	if data, err := os.ReadFile(path); err == nil {
		if json.Unmarshal(data, &report) != nil ||
			string(must(json.MarshalIndent(report, "", "  ")))+"\n" != string(data) {
			t.Errorf("the report is not sorted and indented:\n%s", data)
		}
	}
	return report, string(out), err == nil
}

func TestReportKeepsStatusesApart(t *testing.T) {
	const commands = "passed failed error unsupported"
	got, log, ok := runUneven(t, commands, "")
	if ok || !strings.Contains(log, "the queue is not wired up") || !strings.Contains(log, "the connection broke") {
		t.Errorf("the run passed, or its log lacks a reason:\n%s", log)
	}
	if at, _ := got["completed_at"].(float64); at < 1e12 {
		t.Errorf("it completed at %v", got["completed_at"])
	}
	delete(got, "completed_at")
	var want map[string]any
	if err := json.Unmarshal(fmt.Appendf(nil, `{
		"format": "ess-conformance-report/2", "policy": "complete-selection/1", "producer_profile": "go-scenario-status/2",
		"specification": "s/v1", "implementation": "memory 1", "spec_digest": "d",
		"suite": {"version": "ess-conformance/35", "digest_profile": "sha256-json-bytes/1", "digest": "sha256:%x"},
		"outcomes": {"passed": ["passed"], "failed": ["failed"], "error": ["error"], "unsupported": ["unsupported"], "skipped": []},
		"counts": {"passed": 1, "failed": 1, "error": 1, "unsupported": 1, "skipped": 0, "total": 4},
		"coverage": {"knowledge": "unknown"}, "execution_status": "failed", "conformance_status": "failed"
	}`, sha256.Sum256(unevenSuite(commands))), &want); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got\n%v\nwant\n%v (%v)", got, want, err)
	}
}

func TestVerdicts(t *testing.T) {
	const strict = "ESS_CONFORMANCE_STRICT=1"
	const complete, lacking, unread = " UNEVEN_REFUSED=", ` UNEVEN_REFUSED={"scenario":"x"}`, ` UNEVEN_REFUSED={"source":"x.yaml"}`
	for _, test := range []struct {
		commands, env, execution, conformance string
		ok                                    bool
	}{
		{"passed", "", "passed", "inconclusive", true},
		{"passed", strict, "passed", "inconclusive", false},
		{"passed", strict + complete, "passed", "passed", true},
		{"passed", lacking, "passed", "inconclusive", true},
		{"passed", strict + lacking, "passed", "inconclusive", false},
		{"passed", unread, "passed", "inconclusive", false},
		{"passed error", "", "inconclusive", "inconclusive", false},
		{"passed unsupported", "", "failed", "failed", false},
	} {
		if got, log, ok := runUneven(t, test.commands, "", strings.Fields(test.env)...); ok != test.ok ||
			got["execution_status"] != test.execution || got["conformance_status"] != test.conformance {
			t.Errorf("%+v: got %v\n%s", test, got, log)
		}
	}
	if got, log, ok := runUneven(t, "passed", "", strict, "ESS_CONFORMANCE_ALLOW_INCOMPLETE=1"); ok || got != nil ||
		!strings.Contains(log, "conflicts") {
		t.Errorf("with both settings: %v\n%s", got, log)
	}
}

func TestFilteredRunWritesNoReport(t *testing.T) {
	if got, log, ok := runUneven(t, "passed failed", "passed"); ok || got != nil ||
		!strings.Contains(log, "only 1 of 2 scenarios ran") {
		t.Errorf("got %v\n%s", got, log)
	}
	if _, log, ok := runUneven(t, "passed failed", "passed", "ESS_REPORT_OUT="); !ok {
		t.Errorf("without a report, a filter must do no harm:\n%s", log)
	}
}
