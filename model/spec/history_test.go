package spec_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/unravel-go/unravel/internal/testutil/testdir"
	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/model/spec"
)

func verdict(t *testing.T, s *spec.Spec, data []byte) linearize.Verdict {
	t.Helper()
	ops, err := s.ReadHistory(data, 1)
	if err != nil {
		t.Fatal(err)
	}
	var h linearize.History[spec.Call, spec.Answer]
	for _, op := range ops {
		h = append(h, linearize.Call[spec.Call, spec.Answer]{Client: op.Client, Input: op.Input, Output: op.Output,
			Start: op.Start, End: op.End, TimedOut: op.TimedOut})
	}
	result, _, err := linearize.Explain(t.Context(), s.Model(), h)
	if err != nil {
		t.Fatal(err)
	}
	return result.Verdict
}

func TestHistoriesLabelledByESS(t *testing.T) {
	for name, want := range map[string]linearize.Verdict{"linearizable": linearize.Ok,
		"not-linearizable": linearize.Illegal} {
		data, err := os.ReadFile(testdir.Shared(t, "ess", "corpus", "register", "histories", name+".json"))
		if err != nil {
			t.Fatal(err)
		}
		if got := verdict(t, load(t, "register"), data); got != want {
			t.Errorf("%s is %v", name, got)
		}
	}
}

// history writes calls that are given as "client start end name key outcome rows...".
// A dash is no key, or no end.
func history(domain, calls string) []byte {
	var ops []args
	for i, line := range strings.Split(calls, ";") {
		f := strings.Fields(line)
		client, _ := strconv.Atoi(f[0])
		op := args{
			"operation_id": fmt.Sprint(i), "client": client, "invoked_at": json.Number(f[1]), "command": domain + f[3],
			"subject_key": strings.Trim(f[4], "-"), "completion": "Indeterminate",
		}
		if f[2] != "-" {
			op["completion"], op["returned_at"], op["outcome"] = "Returned", json.Number(f[2]), f[5]
			if f[5] == "read" {
				op["rows"] = f[6:]
			}
		}
		ops = append(ops, op)
	}
	data, _ := json.Marshal(args{"format": "ess-history/1", "operations": ops})
	return data
}

func TestHistories(t *testing.T) {
	const created = "0 1 2 CreateInvoice a accepted;"
	const issued = created + "0 3 4 IssueInvoice a issued;"
	for _, test := range []struct {
		spec, calls string
		ok          bool
	}{
		{"billing", created + "0 3 6 IssueInvoice a issued; 1 4 5 IssueInvoice a issued", false},
		{"billing", created +
			"0 3 4 PayInvoice a rejected; 0 5 6 PayInvoice a wrong-state; 0 7 8 PayInvoice b wrong-state", true},
		{"billing", created + "0 3 - IssueInvoice a; 1 5 6 PayInvoice a wrong-state; 1 7 8 PayInvoice a settled", true},
		{"billing", "0 1 - CreateInvoice -; 1 5 6 InvoiceById - read a", true},
		{"billing", "0 1 - CreateInvoice -; 1 5 6 InvoiceById - read a b", false},
		{"billing", issued + "1 5 6 OutstandingInvoices - read", true},
		{"billing", issued + "0 5 6 OutstandingInvoices - read", false},
		{"billing", created + "1 5 6 OutstandingInvoices - read a", false},
		{"billing", created + "0 3 4 InvoiceById - read; 0 5 6 InvoiceById - read a", true},
		{"billing", created + "0 3 4 InvoiceById - read; 0 5 6 InvoiceById - read", false},
		{"seat-cap", "0 1 2 AddSeat a added; 0 3 4 AddSeat - trial-full", false},
		{"seat-cap", "0 1 2 AddSeat a added; 1 1 2 AddSeat b added; 0 3 4 AddSeat - trial-full", true},
		{"set-effects", "0 1 2 Open a opened; 0 3 4 Park a not-open", false},
		{"set-effects", "0 1 2 Open a opened; 1 1 5 EndTeam - ended; 0 3 4 Park a not-open", true},
	} {
		domain := map[string]string{"billing": "billing.invoice.", "seat-cap": "demo.cap.",
			"set-effects": "demo.desk."}[test.spec]
		calls := strings.NewReplacer(" a;", " "+id1+";", " a ", " "+id1+" ", " b ",
			" "+id2+" ").Replace(test.calls + " ")
		calls = strings.ReplaceAll(calls, " b ", " "+id2+" ")
		if got := verdict(t, load(t, test.spec), history(domain, calls)); (got == linearize.Ok) != test.ok {
			t.Errorf("%s is %v", test.calls, got)
		}
	}
}

func TestBadHistories(t *testing.T) {
	s := load(t, "reports")
	good := string(history("reports.calls.", "0 1 2 End a over"))
	for _, test := range [][3]string{
		{"history/1", "history/3", "not ess-history/1"},
		{`"over"`, `"ovr"`, `did you mean "over"`},
		{"calls.End", "calls.Ends", `did you mean "reports.calls.End"`},
		{`"returned_at":2,`, "", "needs returned_at"},
		{`"client"`, `"thread"`, `unknown field "thread"`},
		{`"client"`, `"retry_of":"9","client"`, "not an earlier operation"},
	} {
		if _, err := s.ReadHistory([]byte(strings.Replace(good, test[0], test[1], 1)),
			spec.DefaultSettle); err == nil || !strings.Contains(err.Error(), test[2]) {
			t.Errorf("with %s: got error %v, want %q", test[1], err, test[2])
		}
	}
}
