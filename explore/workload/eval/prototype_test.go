package eval_test

import (
	"io"
	"path/filepath"
	"testing"

	"github.com/unravel-go/unravel/explore/workload/eval"
	"github.com/unravel-go/unravel/explore/workload/internal/spectest"
)

const prototypes = `
now: 2024-03-01
channels: {a: {type: stream, command: cat}, b: {type: stream, command: cat}}
prototypes:
  backfill:
    channel: a
    start: 2023-01-01
    end: 2023-01-11
    scenarios: {small: {start: 2023-01-09}}
  live:
    start: now
    limit: 5
    scenarios: {small: {limit: 2}, other: {}}
generators: {one: {generator: {type: constant, value: 1}}}
effects:
  plain: {prototype: backfill, trigger: 'hz(2, hour)', generator: {type: one}}
  own: {prototype: backfill, channel: b, end: prototype.end + day, trigger: 'hz(2, hour)', generator: {type: one}}
  next: {prototype: live, generator: {type: one}}
`

func TestPrototypesAndScenarios(t *testing.T) {
	t.Parallel()
	const days = `select effect, date(min(timestamp) / 1000, 'unixepoch'), date(max(timestamp) / 1000, 'unixepoch'),
		min(offset) / 86400 from inputs where effect != 'next' group by effect`
	const future = "select count(*) from inputs where effect = 'next' and timestamp >= unixepoch('2024-03-01') * 1000"
	dir := spectest.Single(t, prototypes)
	summary := run(t, eval.Options{Dir: dir})
	a, b := summary.Channels[0], summary.Channels[1]
	if a.Sent != summary.Effects[2].Sent || b.Sent != summary.Effects[1].Sent || a.Sent == 0 {
		t.Errorf("the inputs took the wrong channels:\n%s", summary)
	}
	wantLog(t, dir, days, "own|2023-01-01|2023-01-11|0\nplain|2023-01-01|2023-01-10|0")
	wantLog(t, dir, future, "5")

	run(t, eval.Options{Dir: dir, Scenario: "small"})
	wantLog(t, dir, days, "own|2023-01-09|2023-01-11|0\nplain|2023-01-09|2023-01-10|0")
	wantLog(t, dir, future, "2")

	const all = "select * from inputs"
	inputs := query(t, dir, lastLog, all)
	run(t, eval.Options{Dir: dir, Spec: filepath.Join(dir, ".rngo/evals/last/spec.yml")})
	wantLog(t, dir, all, inputs)

	wantError(t, eval.Check(eval.Options{Dir: dir, Scenario: "smal"}), `unknown scenario "smal"; did you mean "small"?`)
}

func TestMistakesInPrototypes(t *testing.T) {
	t.Parallel()
	const effect = "\neffects: {e: {prototype: p, generator: {type: constant, value: 1}, trigger: offset}}"
	for source, want := range map[string]string{
		"prototypes: {q: {}}" + effect:                            `unknown prototype "p"`,
		"prototypes: {p: {start: now, limit: 1}}" + effect:        "a rate that uses offset needs an end",
		"prototypes: {p: {start: now}}" + effect:                  "must precede the end",
		"prototypes: {p: {start: now, end: now - day}}":           "prototypes.p.end: the start",
		"prototypes: {p: {chanel: a}}":                            `did you mean "channel"?`,
		"prototypes: {p: 3}":                                      "expected a map",
		"prototypes: {p: {scenarios: [a]}}":                       "expected a map",
		"prototypes: {p: {scenarios: {s: {begin: now}}}}":         `scenarios.s.begin: unknown key "begin"`,
		"prototypes: {p: {scenarios: {s: {start: yesterday}}}}":   "scenarios.s.start: undeclared reference",
		"prototypes: {p: {scenarios: {s: {channel: elsewhere}}}}": "scenarios.s.channel: unknown channel",
		`prototypes: {p: {start: 'timestamp("soon")'}}`:           "prototypes.p.start: invalid RFC 3339",
		"scenarios: {}": "each prototype has its own",
	} {
		wantError(t, eval.Check(eval.Options{Dir: spectest.Single(t, source)}), want)
	}
}

func TestConfigIsABaseFile(t *testing.T) {
	t.Parallel()
	constant := func(v string) string { return "{limit: 1, generator: {type: constant, value: " + v + "}}" }
	dir := spectest.Project(t, spectest.Files{
		".rngo/config.yml":    "seed: 7\neffects: {a: " + constant("config") + "}",
		".rngo/effects/a.yml": constant("ignored"),
	})
	run(t, eval.Options{Dir: dir})
	wantLog(t, dir, "select data from inputs", `"config"`)

	spectest.Write(t, dir, spectest.Files{".rngo/spec.yml": "seed: 7\neffects: {b: " + constant("spec") + "}"})
	run(t, eval.Options{Dir: dir})
	wantLog(t, dir, "select data from inputs order by effect", "\"config\"\n\"spec\"")

	spectest.Write(t, dir, spectest.Files{".rngo/spec.yml": "effects: {a: " + constant("spec") + "}"})
	wantError(t, eval.Check(eval.Options{Dir: dir}), "config.yml:2: effects.a: spec.yml sets this differently")
}

// Release 53d7973 wrote this directory. Its spec must give the same log today.
func TestEvalOfTheFirstRelease(t *testing.T) {
	t.Parallel()
	const old = "testdata/53d7973"
	dir := spectest.Project(t, spectest.Files{"old.sqlite": read(t, old, "log.sqlite")})
	run(t, eval.Options{Dir: dir, Spec: old + "/spec.yml", Stdout: io.Discard})
	for _, rows := range []string{
		"pragma user_version", "select sql from sqlite_schema", "select * from inputs",
		"select * from metadata where type != 'timing'",
	} {
		want := query(t, dir, "old.sqlite", rows)
		if want == "" {
			t.Errorf("%s gives nothing", rows)
		}
		wantLog(t, dir, rows, want)
	}
}
