package format_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"cel.dev/cel-go/common/types"

	"github.com/unravel-go/unravel/explore/workload/internal/format"
	"github.com/unravel-go/unravel/explore/workload/internal/value"
)

func object(pairs ...any) *value.Object {
	o := new(value.Object)
	for i := 0; i < len(pairs); i += 2 {
		o.Keys = append(o.Keys, types.String(pairs[i].(string)))
		o.Values = append(o.Values, types.DefaultTypeAdapter.NativeToValue(pairs[i+1]))
	}
	return o
}

// render returns the formatted text, or the error.
func render(f format.Format, data value.Value) (string, []string) {
	var m format.Message
	if err := f.Render(&m, value.Input{ID: 7, Effect: "user.create", Time: 1500, Data: data}); err != nil {
		return "error: " + err.Error(), nil
	}
	return string(m.Text), m.Env
}

func TestSQL(t *testing.T) {
	one := object("a", 1)
	for _, test := range []struct {
		table     string
		qualified bool
		data      value.Value
		want      string
	}{
		{"t", false, object("a", 1, "b", "x"), `INSERT INTO t ("a", "b") VALUES (1, 'x');`},
		{"t", false, object("a", nil, "b", true, "c", -1.5, "d", object("e", "it's")),
			`INSERT INTO t ("a", "b", "c", "d") VALUES (null, true, -1.5, '{"e":"it''s"}');`},
		{"t", false, types.String("it's"), `INSERT INTO t VALUES ('it''s');`},
		{"t", false, value.List(value.Keys("'")), `INSERT INTO t VALUES ('["''"]');`},
		{"t", false, object(), `INSERT INTO t DEFAULT VALUES;`},
		{"app.AUTHORS", true, one, `INSERT INTO app.AUTHORS ("a") VALUES (1);`},
		{"invoice.create", false, one, `INSERT INTO "invoice.create" ("a") VALUES (1);`},
		{`a.b"; --`, true, one, `INSERT INTO "a.b""; --" ("a") VALUES (1);`},
		{"Order", true, one, `INSERT INTO "order" ("a") VALUES (1);`},
		{"t", false, object("a", "\x00"), "error: SQL text cannot hold a NUL character"},
		{"t", false, object("\x00", 1), "error: SQL text cannot hold a NUL character"},
	} {
		if got, _ := render(format.SQL(test.table, test.qualified), test.data); got != test.want {
			t.Errorf("got  %s\nwant %s", got, test.want)
		}
	}
}

func TestTemplate(t *testing.T) {
	data := object("s", "<a'b>", "zero", 0, "empty", []string{}, "list", []string{"x", "y"}, "o",
		object("k", 1, "a b", 2), "no", false, "debt", -1)
	for source, want := range map[string]string{
		"{{id}} {{effect.key}} {{ timestamp }}":                                        "7 user.create 1970-01-01T00:00:01.500Z",
		"{{data.s}} {{{data.s}}} {{json data.s}} {{sql data.s}}":                       `<a'b> <a'b> "<a'b>" '<a''b>'`,
		`{"n":{{data.zero}}} {{{json data.list}}} {{data.o}}`:                          `{"n":0} ["x","y"] {"k":1,"a b":2}`,
		"[{{data.x.y}}] {{json data.x}} {{data.no}}":                                   "[] null false",
		"{{#if data.empty.length}}x{{/if}}":                                            "",
		"{{data.list.length}} {{data.s.length}} [{{data.o.length}}]":                   "2 5 []",
		"1-{{sql data.debt}}":                                                          "1-(-1)",
		"{{data.list.[1]}} {{data.o.[a b]}}[{{data.list.5}}]":                          "y 2[]",
		"{{#if data.s}}a{{/if}}{{#if data.x}}b{{else}}c{{/if}}":                        "ac",
		"{{#unless data.no}}a{{else}}b{{/unless}}":                                     "a",
		"{{#if data.zero}}a{{else if data.empty}}b{{else}}c{{/if}}.":                   "c.",
		"{{#each data.list}}{{@index}}={{this}}{{#unless @last}},{{/unless}}{{/each}}": "0=x,1=y",
		"{{#each data.o}}{{@key}}:{{@root.id}};{{/each}}":                              "k:7;a b:7;",
		"a\n  {{#if id}}\nb\n  {{/if}}\nc":                                             "a\nb\nc",
		"a  {{~id~}}\n b{{! c }}{{!-- }} --}}":                                         "a7b",
		`\{{id}} \\{{id}}`:                                                             `{{id}} \7`,
	} {
		f, err := format.Stream(source, "cat")
		if err != nil {
			t.Errorf("%s: %v", source, err)
		} else if got, _ := render(f, data); got != want {
			t.Errorf("%s\n got %q\nwant %q", source, got, want)
		}
	}
}

func TestBadTemplates(t *testing.T) {
	for source, want := range map[string]string{
		"{{id":                            "not closed",
		"{{{id}}":                         "not closed",
		"{{}}":                            "not supported",
		"{{upper id}}":                    "not supported",
		"{{method}}":                      `unknown name "method"`,
		"{{@index}}":                      `unknown name "@index"`,
		"{{#if id}}":                      "no matching {{/if}}",
		"{{#if id}}{{/each}}":             "no matching {{/if}}",
		"{{else}}":                        "outside any block",
		"echo 'a":                         "not a shell command",
		"echo `echo {{id}}`":              "backticks",
		`echo "$(echo '{{id}}')"`:         "$(…)",
		"echo $(( {{id}} ))":              "arithmetic",
		"[[ {{id}} -eq 1 ]]":              "arithmetic",
		"echo ${A:-{{id}} }":              "${…}",
		"echo ${{id}}":                    "after a backslash or $",
		`echo \\{{id}}`:                   "after a backslash or $",
		"echo $'{{id}}'":                  "$'…'",
		"cat <<E\n{{id}}\nE":              "here-document",
		"cat <<'E'\n{{id}}\nE":            "here-document",
		"sh -c -- {{id}}":                 "code",
		"eval echo '{{id}}'":              "code",
		"env /bin/bash -ec 'echo {{id}}'": "code",
		"echo {{#if id}}a{{else}}`{{data}}`{{/if}}": "backticks",
	} {
		if _, err := format.Shell(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}

func TestValuesNeverReachASecondShell(t *testing.T) {
	for _, source := range []string{
		`command eval echo {{data}}`, `\eval {{data}}`, `"sh" '-c' "echo {{data}}"`, `bash -Eec "echo {{data}}"`,
		`$SHELL -c "echo {{data}}"`, `"${SHELL:-sh}" -c {{data}}`, `sh -c -o errexit "echo {{data}}"`,
		`bash -euo pipefail -c {{data}}`, `docker exec app sh -c "echo {{data}}"`, `su app -c "echo {{data}}"`,
		`su --command={{data}}`, `sudo -u app timeout 5 ssh app echo {{data}}`, `alias a={{data}}`, `sh <<< {{data}}`,
		`echo echo {{data}} | sh`, `echo {{data}} | tee log | sudo bash -s one`, `{ echo {{data}}; } | (cd /; sh -e)`,
	} {
		if _, err := format.Shell(source); err == nil || !strings.Contains(err.Error(), "cannot be kept as text") {
			t.Errorf("%s: got %v, want a refusal", source, err)
		}
	}
	for _, source := range []string{
		`echo eval {{data}}`, `sudo app eval {{data}}`, `grep -c {{data}} sh`, `sh script.sh -c {{data}}`,
		`A={{data}} sh -c 'echo "$A"'`,
		`bash -euo pipefail -c 'echo "$1"' sh {{data}}`, `flock lock echo {{data}}`, `echo {{data}} | sh script.sh`,
		`echo {{data}} | sh -c cat`, `echo {{data}} | grep sh`, `echo {{data}} | ssh app cat`,
		`echo date | sh; echo {{data}}`,
	} {
		if _, err := format.Shell(source); err != nil {
			t.Errorf("%s: %v", source, err)
		}
	}
}

func TestShellKeepsValuesAsText(t *testing.T) {
	values := []string{"O'Connor", `a  "b"`, "*", "$(touch x)", "`touch x`", "; touch x #", "", "a\nb", `\`, "$HOME",
		"${UNRAVEL_V1}", "{{id}}", "~"}
	for source, want := range map[string]string{
		`printf '[%s]' {{data}} "{{data}}" '{{data}}'`:                                 "[V][V][V]",
		`printf '[%s]' {{{data}}} "{{{data}}}" '{{{data}}}'`:                           "[V][V][V]",
		`printf '[%s]' $BASE{{data}}x "it's {{data}}" 'é"{{data}}{{data}}\'`:           `[baseVx][it's V][é"VV\]`,
		`printf '[%s]' \'{{data}} "\"{{data}}" "$(echo "'")"{{data}}`:                  `['V]["V]['V]`,
		`printf '[%s]' {{#if id}}'{{else}}"{{/if}}{{data}}{{#if id}}'{{else}}"{{/if}}`: "[V]",
		"# it's {{data}}\nv={{data}}; printf '[%s]' \\\n \"$v\" {{data}} # {{data}}":   "[V][V]",
		`sh -c 'printf "[%s]" "$1"' sh {{data}}`:                                       "[V]",
		"cat <<E; printf '[%s]' {{data}}\n'\nE":                                        "'\n[V]",
	} {
		f, err := format.Shell(source)
		if err != nil {
			t.Errorf("%s: %v", source, err)
			continue
		}
		dir := t.TempDir()
		for _, v := range values {
			command, env := render(f, types.String(v))
			cmd := exec.Command("sh", "-c", command)
			cmd.Dir, cmd.Env = dir, append(env, "BASE=base", "PATH="+os.Getenv("PATH"))
			if got, err := cmd.CombinedOutput(); err != nil || string(got) != strings.ReplaceAll(want, "V", v) {
				t.Errorf("%s with %q gave %q, %v", command, v, got, err)
			}
		}
		if files, _ := os.ReadDir(dir); len(files) > 0 {
			t.Errorf("%s ran a value as code", source)
		}
	}
}
