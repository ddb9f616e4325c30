package gen

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestStepsThatNoLongerFit(t *testing.T) {
	const open = `{"label": 1, "command": "bank.core.Open", "actor": "bank.core.Customer", "caller": {"holder": "a"},
		"input": {"branch": "main", "limit": 1, "tier": "Gold"}}`
	g := generatorOf(t, "accounts")
	for _, test := range []struct{ old, new, want string }{
		{"", "", ""},
		{"core.Open", "core.Start", `has no "bank.core.Start"`},
		{`"command"`, `"view"`, `has no "bank.core.Open"`},
		{`"command": "bank.core.Open"`, `"restart": true`, "has no"},
		{`"branch"`, `"office"`, `unknown field "office"`},
		{`"limit": 1,`, "", "limit: null is not a value"},
		{`"limit": 1`, `"limit": "1"`, "is not a value of Decimal"},
		{`"limit": 1`, `"limit": 0`, "breaks the invariant"},
		{`"limit": 1`, `"limit": {"$unknown": true}`, "no longer sends it"},
		{"Gold", "Silver", "is not one of"},
		{"Customer", "Client", "may not send it"},
		{"Customer", "Manager", "may not send it"},
		{`"actor": "bank.core.Customer",`, "", "needs an actor"},
		{`"holder"`, `"owner"`, `unknown field "owner"`},
		{`"label": 1`, `"force": "opened"`, "no external outcome"},
		{`"label": 1`, `"no_input": true`, "no input_absent outcome"},
	} {
		var st Step
		if err := json.Unmarshal([]byte(strings.Replace(open, test.old, test.new, 1)), &st); err != nil {
			t.Fatal(err)
		}
		err := g.Fits(st)
		if (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("with %s: got %v, want %q", test.new, err, test.want)
		}
	}
}
