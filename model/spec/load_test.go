package spec_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"go.yaml.in/yaml/v4"
	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/internal/testutil/esstest"
	"github.com/unravel-go/unravel/model/spec"
)

func load(t testing.TB, name string) *spec.Spec {
	t.Helper()
	s, err := spec.Load(esstest.Path(t, name))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func parse(text string) (*spec.Spec, error) {
	return spec.LoadFS(fstest.MapFS{"s.yaml": {Data: []byte(text)}}, "s.yaml")
}

func mustParse(t testing.TB, text string) *spec.Spec {
	t.Helper()
	s, err := parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func source(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(esstest.Path(t, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestYAMLAndIRGiveTheSameSpecification(t *testing.T) {
	for _, name := range esstest.All {
		t.Run(name, func(t *testing.T) {
			written := load(t, name).IR()
			var indented bytes.Buffer
			if err := json.Indent(&indented, written, "", "\t"); err != nil {
				t.Fatal(err)
			}
			for _, data := range [][]byte{written, indented.Bytes()} {
				read, err := spec.ParseIR(data)
				if err != nil {
					t.Fatal(err)
				}
				if again := read.IR(); !bytes.Equal(again, written) {
					t.Errorf("read back as\n%s\nwant\n%s", again, written)
				}
			}
		})
	}
}

// The file has the layout of an ir.json that ESS wrote, which differs from ours:
// it has no format, more members that follow from others, and explicit operands.
func TestReadsTheIROfESS(t *testing.T) {
	s, err := spec.Load("testdata/ir.json")
	if err != nil {
		t.Fatal(err)
	}
	window := func(from, to string) args { return args{"window": args{"from": from, "to": to}} }
	if _, err := s.Call("keys.core.Register", window("2030-01-01T01:00:00+02:00", "2030-01-01T00:00:00Z")); err != nil {
		t.Errorf("the invariant did not compare instants: %v", err)
	}
	if _, err := s.Call("keys.core.Register", window("2030-01-02T00:00:00Z", "2030-01-01T00:00:00Z")); err == nil {
		t.Error("the invariant was not read")
	}
	r := start(t, s)
	r.outcomes("keys.core.Retire", args{"id": id1}, "wrong-state", "denied")
	r.step("keys.core.Register", window("2030-01-01T00:00:00Z", "2030-01-02T00:00:00Z"), spec.Result{
		Outcome: "accepted", Response: args{"id": id1}, Events: []spec.Event{{Name: "keys.core.Registered",
			Payload: args{"id": id1}}},
	})
	r.outcomes("keys.core.Retire", args{"id": id1}, "accepted", "denied")
}

func TestSpellingsLoadAlike(t *testing.T) {
	clean := source(t, "accounts")
	var expanded any
	if err := yaml.Unmarshal([]byte(clean), &expanded); err != nil {
		t.Fatal(err)
	}
	flow, err := json.Marshal(expanded)
	if err != nil {
		t.Fatal(err)
	}
	want := mustParse(t, clean).IR()
	for name, text := range map[string]string{
		"byte-order mark":           "\ufeff" + clean,
		"CRLF":                      strings.ReplaceAll(clean, "\n", "\r\n"),
		"blank lines":               strings.ReplaceAll(clean, "\n", "  \n\n"),
		"document markers":          "---\n" + clean + "...\n",
		"empty second document":     clean + "---\n",
		"flow style and no anchors": string(flow),
	} {
		if got, err := parse(text); err != nil || !bytes.Equal(got.IR(), want) {
			t.Errorf("%s: loads differently (error: %v)", name, err)
		}
	}
}

func TestDirectories(t *testing.T) {
	file := func(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text)} }
	header, domain := file("format: ess/1\nsystem: s\nversion: v1\ndomains: [s.a]"), file("domain: s.a")
	for name, test := range map[string]struct {
		files fstest.MapFS
		err   string
	}{
		"nested": {fstest.MapFS{"system.yaml": header, "x/y/a.yml": domain, ".hidden/b.yaml": file("[")}, ""},
		"listed": {fstest.MapFS{"ess-inputs.yaml": file("specification: [h.yaml, ./a.yaml]"), "h.yaml": header,
			"a.yaml": domain, "other.yaml": file("[")}, ""},
		"outside":      {fstest.MapFS{"ess-inputs.yaml": file("specification: [../h.yaml]")}, "not a path within"},
		"missing file": {fstest.MapFS{"ess-inputs.yaml": file("specification: [h.yaml]")}, "h.yaml"},
		"no header":    {fstest.MapFS{"a.yaml": domain, "b.yaml": domain}, "expected system.yaml"},
		"two headers": {fstest.MapFS{"system.yaml": header, "z.yaml": header, "a.yaml": domain},
			"already named in system.yaml"},
		"unlisted": {fstest.MapFS{"system.yaml": header, "a.yaml": domain, "b.yaml": file("domain: s.b")},
			"declared but not listed"},
	} {
		if _, err := spec.LoadFS(test.files, "."); (err == nil) != (test.err == "") ||
			err != nil && !strings.Contains(err.Error(), test.err) {
			t.Errorf("%s: got error %v, want %q", name, err, test.err)
		}
	}
	if _, err := spec.Load(filepath.Join(t.TempDir(), "none")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v for a missing directory", err)
	}
}

func TestAllErrorsAtOnce(t *testing.T) {
	_, err := parse(`format: ess/14
system: shop
version: v1
domain: shop.cart
entities:
  - name: shop.cart.Cart
    identity: {name: id, type: UUID}
    fields: [{name: size, type: Integer}]
    lifecycle: {initial: Opened, states: [Open]}
events: [{name: shop.cart.Changed}]
commands:
  - name: shop.cart.Resize
    input: [{name: id, type: Uuid}, {name: size, type: Integer}]
    outcomes:
      - name: resized
        when: sise > 0
        updates: Cart
        instance: id
        emit: [shop.cart.Changed]
      - name: dropped
        when: size == many
        deletes: shop.cart.Cart
        instance: id
        one_time_response: [token]
`)
	want := `s.yaml:7:32: unknown type "UUID"; did you mean "Uuid"?
s.yaml:9:26: unknown state "Opened"; did you mean "Open"?
s.yaml:16:15: unknown field "sise"; did you mean "size"?
s.yaml:17:18: unknown entity "Cart"; did you mean "shop.cart.Cart"?
s.yaml:19:9: unknown key of an outcome "emit"; did you mean "emits"?
s.yaml:21:15: "many" is not a value of Decimal
s.yaml:22:9: "deletes" needs format ess/15 or later, and this is ess/14
s.yaml:24:9: "one_time_response" needs format ess/21 or later, and this is ess/14
s.yaml:24:29: unknown field of the response "token"; there is none here`
	if list, ok := errors.AsType[spec.Errors](err); !ok || err.Error() != want || list[0].Line != 7 {
		t.Errorf("got\n%v\nwant\n%s", err, want)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	named(t, "accounts", [][3]string{
		{"credits < 2", "credits < 2 && tier == Gold", "&& and ||"},
		{"{name: not-frozen, wrong_state: true, refuses: false}", "{name: not-frozen, when: }", `"when" has no value`},
		{"{name: not-frozen, wrong_state: true, refuses: false}", "{name: not-frozen, when_subject: ~}",
			`"when_subject" has no value`},
		{"{name: not-frozen, wrong_state: true, refuses: false}", `{name: not-frozen, external: ""}`,
			`"external" has no value`},
		{"kind: newtype, of: Uuid", "kind: newtype, of: String, alphabet: abc, prefix: a-b", "outside the alphabet"},
		{"credits < 2", "note == null", "not defined(note)"},
		{"credits < 2", "tier > Basic", "have no order"},
		{"credits < 2", "tier == Golden", `did you mean "Gold"`},
		{"credits < 2", "credits == input.account_id", "cannot be compared"},
		{"credits < 2", "{credits: {lte_: 2}}", `did you mean "lte"`},
		{"credits < 2", "credits.count > 2", "part of Integer"},
		{"credits < 2", strings.Repeat("not ", 40) + "credits < 2", "limit of 32"},
		{"credits < 2", "{note: {trimmed: true}}", "trimmed must be a mapping"},
		{"{name: note, type: Optional<String>}", "{name: note, type: Optional<String>, presence: null_if_absent}",
			`did you mean "null_when_absent"`},
		{"{name: note, type: Optional<String>}", "{name: note, type: String, presence: null_when_absent}",
			"only an Optional has a presence"},
		{"{name: note, type: Optional<String>}", "{name: note, type: Optional<Json>, presence: omitted_when_absent}",
			"null is a value of Json"},
		{"caller.holder", "caller.owner", "caller.holder"},
		{`credits: "0"`, "credits: 0.5", "not a value of Integer"},
		{`credits: "0"`, "credits: {cleared: true}", "only an Optional"},
		{`credits: "0"`, "credits: input.note", "without a conversion"},
		{`credits: "0"`, "credits: subject.credits", "write {subject: credits}"},
		{"Account.thaw,", "Account.melt,", "transition of bank.core.Account"},
		{"{name: thaw, from", "{name: melt, from: [Active], to: Active}\n        - {name: thaw, from",
			"no outcome takes"},
		{"{name: not-frozen, wrong_state: true, refuses: false}", "{name: not-frozen}",
			"already has an outcome without a condition"},
		{"{name: not-frozen, wrong_state: true, refuses: false}", "{name: not-frozen, wrong_state: true}",
			"needs an error"},
		{"{name: bank.core.NoBody}", "{name: bank.core.NoBranch}", "already declared"},
		{"kind: newtype, of: Uuid", "kind: newtype, of: Optional<bank.core.AccountId>", "defined as itself"},
		{"{name: note, type: Optional<String>}", "{name: note, type: Map<String, String>}",
			"quote one that has a comma"},
		{"version: v2", "version: v2\nversion: v3", "already on line"},
		{"version: v2", "version: v2\n  x: [", "s.yaml:6:"},
		{"format: ess/30", "", "needs a format"},
		{"code: main, region: north", "code: main", "region: null is not a value of String"},
		{"credits < 2}, error: bank.core.NoCredit", "credits < 2}, error: ", `"error" has no value`},
		{"{predicate: credits < 2}", "{predicate: }", `"predicate" has no value`},
		{"consistency: read_your_writes", "consistency:", `"consistency" has no value`},
		{"initial: Active", "initial: Active\n      terminal: [Frozen]", `"thaw" leaves the terminal state Frozen`},
		{"region_now, type: Optional<String>", "region_now, type: Optional<Integer>", "which String cannot fill"},
	})
	named(t, "reports", [][3]string{
		{"filter: queue == param.queue", "filter:", `"filter" has no value`},
		{"filter: queue == param.queue", `filter: ""`, "is not a path"},
		{"where: state == Ended", "where: ", `"where" has no value`},
		{"calls, type: Integer", "calls, type: String", "which Integer cannot fill"},
		{"queues, type: Integer", "queues, type: String", "which Integer cannot fill"},
		{"mean, type: Optional<Decimal>", "mean, type: Optional<Integer>", "which Decimal cannot fill"},
		{"spent, type: Optional<Decimal>", "spent, type: Optional<Integer>", "cannot fill"},
		{"shortest, type: Optional<Integer>", "shortest, type: Optional<String>", "cannot fill"},
		{"{count: {}}", "{count: cost}", "count takes no field"},
		{"{sum: seconds}", "{sum: }", `"sum" has no value`},
		{"page, type: Integer", "page, type: String", "which Integer cannot fill"},
	})
}

// named makes each replacement in a specification, and requires the error that follows it.
func named(t *testing.T, name string, tests [][3]string) {
	t.Helper()
	clean := source(t, name)
	for _, test := range tests {
		if !strings.Contains(clean, test[0]) {
			t.Fatalf("the specification lacks %q", test[0])
		}
		if _, err := parse(strings.Replace(clean, test[0], test[1], 1)); err == nil ||
			!strings.Contains(err.Error(), test[2]) {
			t.Errorf("with %.60q: got error %v, want %q", test[1], err, test[2])
		}
	}
}

func TestLimits(t *testing.T) {
	var bomb strings.Builder
	bomb.WriteString("a0: &a0 [x, x, x, x, x, x, x, x, x]\n")
	for i := 1; i < 40; i++ {
		fmt.Fprintf(&bomb, "a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	for text, want := range map[string]string{
		bomb.String():  "expands to more than",
		"a: &a [*a]\n": "its own anchor",
		"a: " + strings.Repeat("[", 400) + strings.Repeat("]", 400): "nested deeper",
		"a: " + strings.Repeat("[", 1_000_000):                      "depth",
	} {
		if _, err := parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got error %.200v, want %q", text, err, want)
		}
	}
}

// Whatever is done to one value of a specification or its IR, loading gives an
// error or a specification that can be written and read back.
func TestDamageNeverPanics(t *testing.T) {
	var docs [2][][]byte
	for _, name := range esstest.Own {
		docs[0], docs[1] = append(docs[0], []byte(source(t, name))), append(docs[1], load(t, name).IR())
	}
	rapid.Check(t, func(t *rapid.T) {
		isIR := rapid.IntRange(0, 1).Draw(t, "isIR")
		var doc yaml.Node
		if err := yaml.Unmarshal(rapid.SampledFrom(docs[isIR]).Draw(t, "doc"), &doc); err != nil {
			t.Fatal(err)
		}
		var nodes []*yaml.Node
		var walk func(*yaml.Node)
		walk = func(n *yaml.Node) {
			for _, child := range n.Content {
				nodes = append(nodes, child)
				walk(child)
			}
		}
		walk(&doc)
		pick := func() *yaml.Node { return nodes[rapid.Uint32().Draw(t, "node")*2654435761%uint32(len(nodes))] }
		victim, donor := pick(), pick()
		if len(donor.Content) > 3 || donor.Kind == yaml.AliasNode {
			donor = &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
		}
		text, err := yaml.Marshal(donor)
		var replacement yaml.Node
		if err != nil || yaml.Unmarshal(text, &replacement) != nil || len(replacement.Content) == 0 {
			replacement.Content = []*yaml.Node{{Kind: yaml.ScalarNode, Tag: "!!null"}}
		}
		*victim = *replacement.Content[0]
		text, err = yaml.Marshal(&doc)
		if err != nil {
			t.Fatal(err)
		}
		s, err := spec.ParseIR(text)
		if isIR == 0 {
			s, err = parse(string(text))
		}
		if err == nil {
			s.Init()
			if _, err := spec.ParseIR(s.IR()); err != nil {
				t.Fatalf("its IR does not load: %v", err)
			}
		}
	})
}
