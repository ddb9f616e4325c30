package spec_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/explore/workload/internal/sim"
	"github.com/unravel-go/unravel/explore/workload/internal/spec"
	"github.com/unravel-go/unravel/explore/workload/internal/spectest"
	"github.com/unravel-go/unravel/explore/workload/internal/value"
)

var now = time.Date(2024, 1, 31, 0, 0, 0, 0, time.UTC)

// load returns a project's spec, or its mistakes with paths relative to .rngo.
func load(dir string) (*spec.Spec, string) {
	s, err := spec.Load(spec.Options{Dir: dir, Now: now})
	if err != nil {
		return nil, strings.ReplaceAll(err.Error(), filepath.Join(dir, ".rngo")+"/", "")
	}
	return s, ""
}

// data returns the inputs of a project as effect=JSON.
func data(t *testing.T, dir string) string {
	t.Helper()
	s, mistakes := load(dir)
	if s == nil {
		t.Fatal(mistakes)
	}
	seen := make([]string, len(s.Effects))
	for e := range sim.Events(s) {
		seen[e.Of.Index] = e.Effect + "=" + string(value.AppendJSON(nil, e.Data))
	}
	return strings.Join(seen, " ")
}

func TestMerging(t *testing.T) {
	dir := spectest.Project(t, spectest.Files{
		".rngo/spec.yaml":               "channels:\neffects: {base: {generator: {type: constant, value: spec}}}",
		".rngo/effects/base.yml":        "this file is ignored: [",
		".rngo/effects/user.create.yml": "channel: old\ngenerator: {type: one}",
		".rngo/effects/other.yaml":      "channel: new\ngenerator: {type: constant, value: yaml}",
		".rngo/effects/._other.yaml":    "\x00",
		".rngo/effects/notes.txt":       "[",
		".rngo/effects/deeper/x.yml":    "[",
		".rngo/generators/one.YML":      "generator: {type: constant, value: 1}",
		".rngo/systems/old.yml":         "type: exec",
		".rngo/channels/new.yaml":       "type: exec",
	})
	if got, want := data(t, dir), `base="spec" other="yaml" user.create=1`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if s, _ := load(dir); s.Seed != 1 || s.Window != (spec.Window{Start: now.AddDate(0, 0, -30).UnixMilli(), End: now.UnixMilli()}) {
		t.Errorf("defaults: seed %d, window %v", s.Seed, s.Window)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "generator:\n  type: constant\n  value:\n    text: |\n      é\n      b\n    n: 1\n"
	var utf16 strings.Builder
	for _, r := range "\uFEFF" + clean {
		utf16.Write([]byte{byte(r), byte(r >> 8)})
	}
	for name, source := range map[string]string{
		"clean":     clean,
		"CRLF":      strings.ReplaceAll(clean, "\n", "\r\n"),
		"BOM":       "\uFEFF" + clean,
		"UTF-16":    utf16.String(),
		"documents": "# users\n\n---\n" + clean + "\n---\n",
		"JSON":      `{"generator": {"type": "constant", "value": {"text": "é\nb\n", "n": 1}}}`,
		"empty key": "channel:\nmetadata:\n" + clean,
		"anchors":   "metadata: {a: &a {type: constant, value: 0}, t: &t \"é\\nb\\n\"}\ngenerator: {<<: *a, value: {text: *t, n: 1}}",
	} {
		t.Run(name, func(t *testing.T) {
			if got, want := data(t, spectest.Project(t, spectest.Files{".rngo/effects/e.yml": source})), `e={"text":"é\nb\n","n":1}`; got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestTimes(t *testing.T) {
	for start, want := range map[string]string{
		"2024-01-02":                  "2024-01-02T00:00:00.000Z",
		"2024-01-02T03:04:05.5+01:00": "2024-01-02T02:04:05.500Z",
		"2024-01-02 03:04:05z":        "2024-01-02T03:04:05.000Z",
		"now - months(1)":             "2024-01-01T00:00:00.000Z",
		"now - years(1) - week":       "2023-01-24T00:00:00.000Z",
		"-hours(1.5)":                 "2024-01-30T22:30:00.000Z",
		"days(-1)":                    "2024-01-30T00:00:00.000Z",
		"1700000000":                  "2023-11-14T22:13:20.000Z",
		"1700000000.5":                "2023-11-14T22:13:20.500Z",
	} {
		s, mistakes := load(spectest.Single(t, "start: "+start))
		if s == nil || string(value.Time(s.Window.Start)) != want {
			t.Errorf("start: %s gave %v %s, want %s", start, s, mistakes, want)
		}
	}
}

func TestEveryMistakeIsReported(t *testing.T) {
	_, got := load(spectest.Project(t, spectest.Files{
		".rngo/spec.yml":              "seed: 0\nphases: {}\n",
		".rngo/config.yml":            "seed: 2",
		".rngo/effect/typo.yml":       "",
		".rngo/effects/a.yml":         "channel: bd\ngenerator:\n  type: object\n  properties:\n    id: {type: number, minimun: 1}\n    x: {type: bad}\n    y: {type: bad}\n    z: {type: broken}\n",
		".rngo/effects/b.yaml":        "\n\nlimit: many\n",
		".rngo/effects/b.yml":         "",
		".rngo/generators/bad.yml":    "generator:\n  type: string\n  pattern: '[a'\n",
		".rngo/generators/broken.yml": "generator:\n  type: a\n type: b\n",
		".rngo/generators/unused.yml": "generator:\n  type: reference\n  effect: nothing\n",
		".rngo/channels/db.yml":       "type: stream\n",
		".rngo/systems/db.yml":        "type: exec\n",
	}))
	const want = `channels/db.yml:1: channels.db: "command" is required
config.yml:1: seed: spec.yml sets this differently
effect/typo.yml:1: unknown directory "effect"; did you mean "effects"?
effects/a.yml:1: effects.a.channel: unknown channel "bd"; did you mean "db"?
effects/a.yml:5: effects.a.generator.properties.id.minimun: unknown key "minimun"; did you mean "minimum"?
effects/b.yaml:3: effects.b: "generator" is required
effects/b.yaml:3: effects.b.limit: expected a number, got the text "many"
effects/b.yml:1: "b" is also defined by effects/b.yaml
generators/bad.yml:3: generators.bad.generator.pattern: missing closing ]: [
generators/broken.yml:3: did not find expected key (while parsing a block mapping from line 1)
generators/unused.yml:3: generators.unused.generator.effect: unknown effect "nothing"; expected one of a, b
spec.yml:1: seed: must be at least 1, got 0
spec.yml:2: phases: unknown key "phases"; it was replaced by "prototypes"
systems/db.yml:1: "db" is also defined by channels/db.yml`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestMistakes(t *testing.T) {
	effect := func(keys string) string { return "effects: {e: {generator: {type: number}, " + keys + "}}" }
	generator := func(g string) string { return "effects: {e: {generator: " + g + "}}" }
	aliases, doubling := "a0: &a0 [1]", "g0: {generator: {type: constant, value: 1}}"
	for i := range 40 {
		aliases += fmt.Sprintf(", a%d: &a%[1]d [*a%d, *a%[2]d]", i+1, i)
		doubling += fmt.Sprintf(", g%d: {generator: {type: object, properties: {a: {type: g%d}, b: {type: g%[2]d}}}}", i+1, i)
	}
	for source, want := range map[string]string{
		"[]":                         "expected a map, got a list",
		"{seed: 1, seed: 2}":         "already",
		"key: \xff":                  "UTF-8",
		"key: &a [*a]":               "its own anchor",
		"key: {" + aliases + "}":     "more than 2000000 values",
		"\tseed: 1":                  "not tabs",
		"seed: 1.5":                  "expected an integer",
		"now: yesterday":             "not a date",
		"start: now":                 "must precede",
		"start: 2024-1-5":            "not a date",
		"start: 01/02/2024":          "not a date",
		"start: 20240102":            "not a date",
		"start: 2024-01-02T03:04:05": "with its zone",
		"start: \"'x'\"":             "expected a timestamp",
		"start: 1700000000000":       "years 1 to 9999",
		"start: now - years(300)":    "292 years",
		"start: simulation.start":    "undeclared reference",

		effect("end: now + day"):                           "outside the spec's window",
		effect("trigger: 'hz(1, days(0))'"):                "positive duration",
		effect("trigger: hour"):                            "expected a number",
		effect("trigger: 0.0 / 0.0"):                       "not a number",
		effect("trigger: '[1][int(offset) / 2000000]'"):    "index out of bounds",
		effect("trigger: {type: effect, key: e}"):          "cycle: e ← e",
		effect("trigger: {type: cron}"):                    "expected one of clock, effect",
		effect("metadata: table"):                          "expected a map",
		"effects: {e: }":                                   "expected a map, got nothing",
		"generators: {a: {generator: {type: a}}}":          "cycle: a → a",
		"generators: {array: {generator: {type: number}}}": "built-in",
		"generators: {" + doubling + "}":                   "more than 500000 generators",

		generator("{type: numbr}"):                                                  `did you mean "number"`,
		generator("{type: constant}"):                                               `"value" is required`,
		generator("{type: constant, value: 02134}"):                                 "leading zero",
		generator("{type: constant, value: .inf}"):                                  "finite",
		generator("{type: constant, value: 123456789012345678901234}"):              "64 bits",
		generator("{type: constant, value: !secret x}"):                             "unknown YAML tag",
		generator("{type: number, minimum: 2, maximum: 1}"):                         "greater than maximum",
		generator("{type: number, minimum: 0.1, maximum: 0.9, scale: 0}"):           "no number",
		generator("{type: number, maximum: 1e30, scale: 0}"):                        "64 bits",
		generator("{type: number, step: 1}"):                                        "needs a minimum",
		generator("{type: number, minimum: 1, step: -1}"):                           "needs a maximum",
		generator("{type: number, minimum: 1, step: 0}"):                            "must not be 0",
		generator("{type: number, minimum: 1, step: 0.5, scale: 0}"):                "more decimals",
		generator("{type: string, pattern: '(a'}"):                                  "missing closing )",
		generator("{type: string, pattern: 'a)'}"):                                  "unexpected )",
		generator("{type: string, pattern: '*'}"):                                   "nothing to repeat",
		generator("{type: string, pattern: 'a{3,1}'}"):                              "backwards",
		generator("{type: string, pattern: '(?=a)'}"):                               "not supported",
		generator(`{type: string, pattern: 'a\bb'}`):                                "not supported",
		generator(`{type: string, pattern: '[^\s\S]'}`):                             "matches no character",
		generator("{type: string, pattern: '(((a*)*)*)*'}"):                         "the limit is",
		generator("{type: string, pattern: 'a{99999999999999999999}'}"):             "the limit is",
		generator("{type: array, items: {type: number}, minItems: 3, maxItems: 2}"): "at least 3",
		generator("{type: select, options: []}"):                                    "add up",
		generator("{type: function, expression: x + 1}"):                            "undeclared reference to 'x'",
		generator("{type: reference, effect: e, cursor: last}"):                     "random, unique",
		generator("{type: context, path: [clock]}"):                                 "[clock, now]",
		generator("{type: context, path: [trigger, event]}"):                        "needs a trigger of type effect",

		"channels: {c: {type: exec, command: ls}}":                                     "has no command",
		"channels: {c: {type: exec, format: {type: sql}}}":                             "as a shell command",
		"channels: {c: {type: exec, format: {type: template, template: '$({{id}})'}}}": "cannot be kept as text",
		"channels: {c: {type: exec, format: {type: template, template: {{id}}}}}":      "quote a value",
		"signals: {s: {type: sql, query: select 1, expect: '1'}}":                      "true or false",
	} {
		_, got := load(spectest.Single(t, source))
		if !strings.HasPrefix(got, "spec.yml:1: ") || !strings.Contains(got, want) || strings.Contains(got, "\n") {
			t.Errorf("%.200s\n got %.300q\nwant one mistake on line 1, with %q", source, got, want)
		}
	}
}

func TestOlderVocabularyIsRefused(t *testing.T) {
	_, got := load(spectest.Corpus(t, "cms-0.33"))
	for _, want := range []string{
		`effects/create-author.yml:6: effects.create-author.schema: unknown key "schema"; it was replaced by "generator"`,
		`channels/db.yml:3: channels.db.target: unknown key "target"; it was replaced by "type" and "command"`,
		`invariants/no-errors.yml:1: unknown directory "invariants"; it was replaced by "signals"`,
		`schemas/name.yml:1: unknown directory "schemas"; it was replaced by "generators"`,
	} {
		if !strings.Contains(got, want) {
			t.Errorf("missing %s", want)
		}
	}
	if strings.Count(got, "replaced by") != strings.Count(got, "\n")+1 {
		t.Errorf("not every line names a replacement:\n%s", got)
	}
}

func TestSavedSpecKeepsEveryValue(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		" ", "\n", "\r", "\t", "#", ":", "-", "'", `"`, `\`, "<<", "~", "null", "true", "no", "0", "1", ".", "e", "0x", "_",
		"2024-01-01", "&", "*", "!", "|", ">", "%", "@", "{", "[", ",", "?", "---", "é", "\u00a0", "\u2028", "\x00", "=",
	})
	texts := rapid.Map(rapid.SliceOfN(pieces, 0, 3), func(s []string) string { return strings.Join(s, "") })
	for seed := range 20 {
		constant, _ := json.Marshal(rapid.MapOfN(texts, texts, 100, 100).Example(seed))
		dir := spectest.Single(t, "effects: {e: {generator: {type: constant, value: [1.0, 0x10, ~, {a: }, !!float 3, 2024-01-01, "+string(constant)+"]}}}")
		want := data(t, dir)
		s, _ := load(dir)
		saved, err := s.YAML()
		if err != nil {
			t.Fatal(err)
		}
		if got := data(t, spectest.Single(t, string(saved))); got != want {
			t.Fatalf("got  %s\nwant %s", got, want)
		}
	}
}

// FuzzLoad checks that no file makes loading or generating panic.
func FuzzLoad(f *testing.F) {
	f.Add(`{start: -day, channels: {c: {type: exec, format: {type: template, template: "a '{{data.b}}' {{#each data.c}}\"{{this}}\"{{else}}x{{/each}}"}}},
effects: {e: {channel: c, trigger: "hz(9, day)", generator: &g {type: object, properties: {b: {type: string, pattern: '(?i)[a-c]{1,3}|\d+'},
c: {type: array, items: {type: number, minimum: 1, step: 0.5, scale: 1}}}}}, f: {trigger: {type: effect, key: e}, generator: {<<: *g}},
g: {generator: {type: function, expression: "{'a': r.b}", variables: {r: {type: reference, effect: e, cursor: unique}}}}}}`)
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, source string) {
		spectest.Write(t, dir, spectest.Files{".rngo/spec.yml": source})
		s, _ := load(dir)
		if s == nil {
			return
		}
		n := 0
		for e := range sim.Events(s) {
			if e.Missing == nil && !json.Valid(value.AppendJSON(nil, e.Data)) {
				t.Fatalf("not JSON: %s", value.AppendJSON(nil, e.Data))
			}
			if n++; n == 20 {
				break
			}
		}
	})
}
