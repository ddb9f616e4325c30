package eval_test

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/unravel-go/unravel/explore/workload/eval"
	"github.com/unravel-go/unravel/explore/workload/internal/spectest"
)

const lastLog = ".rngo/evals/last/log.sqlite"

// query returns the rows of a query on a database in dir, as the sqlite3 shell prints them.
func query(t testing.TB, dir, file, query string) string {
	t.Helper()
	db, err := sql.Open("sqlite", filepath.Join(dir, file))
	check(t, err)
	defer db.Close()
	rows, err := db.Query(query)
	check(t, err)
	columns, err := rows.Columns()
	check(t, err)
	var lines []string
	for rows.Next() {
		cells, texts := make([]any, len(columns)), make([]string, len(columns))
		for i := range cells {
			cells[i] = new(sql.NullString)
		}
		check(t, rows.Scan(cells...))
		for i, cell := range cells {
			texts[i] = cell.(*sql.NullString).String
		}
		lines = append(lines, strings.Join(texts, "|"))
	}
	check(t, rows.Err())
	return strings.Join(lines, "\n")
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantLog(t testing.TB, dir, sql, want string) {
	t.Helper()
	if got := query(t, dir, lastLog, sql); got != want {
		t.Errorf("%s\n got %.500q\nwant %.500q", sql, got, want)
	}
}

func wantError(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %q", err, want)
	}
}

func run(t testing.TB, o eval.Options) *eval.Summary {
	t.Helper()
	summary, err := eval.Run(t.Context(), o)
	check(t, err)
	return summary
}

func read(t testing.TB, dir, file string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(dir, file))
	check(t, err)
	return string(content)
}

// counting returns a project that sends the numbers 1 to n to a stream.
func counting(t testing.TB, command string, n int) string {
	return spectest.Single(t, fmt.Sprintf(`
channels: {c: {type: stream, command: %q}}
effects: {e: {channel: c, trigger: 1, limit: %d, generator: {type: number, minimum: 1, step: 1}}}`, command, n))
}

// each returns a generator that gives values in turn.
func each(values ...any) string {
	list, _ := json.Marshal(values)
	return fmt.Sprintf("{type: function, expression: 'all[i]', variables: {all: {type: constant, value: %s}, i: "+
		"{type: number, minimum: 0, step: 1}}}", list)
}

// cancelWhen returns a context that ends once a file in dir has content.
func cancelWhen(t *testing.T, dir, file string) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	var watcher sync.WaitGroup
	t.Cleanup(watcher.Wait)
	watcher.Go(func() {
		defer cancel()
		for ctx.Err() == nil {
			if info, err := os.Stat(filepath.Join(dir, file)); err == nil && info.Size() > 0 {
				return
			}
			time.Sleep(5 * time.Millisecond)
		}
	})
	return ctx
}

func TestEvalDirectory(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "odd ?#% name")
	spectest.Write(t, dir, spectest.Files{".rngo/spec.yml": "effects: {e: {limit: 1, generator: {type: number}}}"})
	first, second := run(t, eval.Options{Dir: dir}), run(t, eval.Options{Dir: dir})
	link, err := os.Readlink(filepath.Join(dir, ".rngo/evals/last"))
	check(t, err)
	if id, err := uuid.Parse(link); err != nil || id.Version() != 7 || link != filepath.Base(second.Dir) ||
		first.Dir >= second.Dir {
		t.Errorf("last is %s after %s and %s", link, first.Dir, second.Dir)
	}
	files, err := os.ReadDir(second.Dir)
	if err != nil || len(files) != 2 || files[0].Name() != "log.sqlite" || files[1].Name() != "spec.yml" {
		t.Errorf("the directory holds %v, %v", files, err)
	}
}

func TestLogAndSummary(t *testing.T) {
	t.Parallel()
	dir := spectest.Single(t, `
now: 2024-01-31T00:00:00Z
channels:
  sh: {type: exec}
effects:
  a: {channel: sh, limit: 3, generator: `+each("echo out; echo; echo err >&2", "exit 3", 5)+`}
  b: {trigger: {type: effect, key: a}, generator: `+each(map[string]any{"k": "é\n"})+`}
signals:
  count: {type: sql, query: select count(*) from inputs, expect: result == 4}
  timed: {type: sql, query: "select group_concat(data ->> 'key') from metadata where type = 'timing' and julianday(data ->> 'timestamp')"}
`)
	summary := run(t, eval.Options{Dir: dir})
	wantLog(t, dir, "select id, effect, data, status from inputs", `1|a|"echo out; echo; echo err >&2"|sent
2|b|{"k":"é\n"}|unrouted
3|a|"exit 3"|failed
4|a|5|failed`)
	wantLog(t, dir, "select count(*) from inputs where offset = timestamp / 1000 - unixepoch('2024-01-01')", "4")
	wantLog(t, dir, "select channel, input_id, level, data from outputs where julianday(timestamp) order by 2, 3", `sh|1|error|err
sh|1|info|out
sh|3|error|exit status 3
sh|4|error|an exec channel with no format needs a string, got int`)
	wantLog(t, dir, "select effect, attribute, data ->> '$', "+
		"offset in (select offset from inputs) from metadata where type = 'skipped'",
		"b|generator|index out of bounds: 1|1\nb|generator|index out of bounds: 2|1")
	wantLog(t, dir, "select data from metadata where type = 'signal'", `{"key":"count","value":4,"eval":{"passed":true}}
{"key":"timed","value":"simulation_start,simulation_end"}`)
	wantLog(t, dir, "pragma user_version", "1")

	summary.Dir, summary.Elapsed = "DIR", time.Second
	const want = `effect  inputs  sent  failed  skipped
a       3       1     2       0
b       1       0     0       2
  first skip of b: "generator: index out of bounds: 1"

channel  sent  outputs  errors  result
sh       1     4        3       ok
  first error of sh: "err"

signal  value                              result
count   4                                  passed
timed   "simulation_start,simulation_end"  -

4 inputs in 1s, logged in DIR`
	if got := summary.String(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestSignalsThatFail(t *testing.T) {
	t.Parallel()
	for signal, want := range map[string]string{
		"query: select 1, expect: result == 0":            "false for the result 1",
		"query: select null, expect: result > 0":          "no such overload",
		"query: select 1, expect: result":                 "not true or false",
		"query: select 1 where 0":                         "no row",
		"query: select 1 union select 2":                  "several rows",
		"query: select json('x'), expect: result == null": "malformed JSON",
	} {
		dir := spectest.Single(t, "signals: {s: {type: sql, "+signal+"}}")
		_, err := eval.Run(t.Context(), eval.Options{Dir: dir})
		wantError(t, err, want)
		wantLog(t, dir, "select data ->> '$.eval.passed' from metadata where type = 'signal'", "0")
	}
}

func TestASignalIsOneValue(t *testing.T) {
	t.Parallel()
	checkQuery := func(query string) error {
		return eval.Check(eval.Options{
			Dir: spectest.Single(t, fmt.Sprintf("signals: {s: {type: sql, query: %q}}", query)),
		})
	}
	for query, want := range map[string]string{
		"select 1; select 0":               "one statement",
		"select 1, 2":                      "2 columns",
		"delete from metadata returning 1": "must be a SELECT",
		"-- to do":                         "must be a SELECT",
		"select ?":                         "missing argument",
		" ; ":                              "empty",
	} {
		wantError(t, checkQuery(query), want)
	}
	for _, query := range []string{
		"select 'é;' ; -- a; b",
		"select 1 -- c",
		"with recursive n(i) as (select 1 union all select i from n) select count(*) from n", // never evaluated
	} {
		check(t, checkQuery(query))
	}
}

func TestReferencesCannotGrowAnInputWithoutEnd(t *testing.T) {
	t.Parallel()
	dir := spectest.Single(t, `
effects:
  part: {limit: 1, generator: {type: string, pattern: 'x{100000}'}}
  whole: {trigger: {type: effect, key: part}, generator: {type: array, minItems: 1000000, items: {type: reference, effect: part}}}`)
	_, err := eval.Run(t.Context(), eval.Options{Dir: dir})
	wantError(t, err, "effect whole: an input has grown past 64 MiB")
	wantLog(t, dir, "select effect from inputs", "part")
}

func TestBadSpecWritesAndStartsNothing(t *testing.T) {
	t.Parallel()
	dir := spectest.Project(t, spectest.Files{
		".rngo/channels/c.yml": "type: stream\ncommand: touch started",
		".rngo/signals/s.yml":  "type: sql\nquery: select count(*) from effects",
		".env":                 "A='1\n2'\n\nB=\"secret\nC=3\n",
	})
	summary, err := eval.Run(t.Context(), eval.Options{Dir: dir})
	for _, err := range []error{err, eval.Check(eval.Options{Dir: dir})} {
		wantError(t, err, "s.yml:2: signals.s.query: SQL logic error: no such table: effects")
		wantError(t, err, ".env:4: ")
	}
	if summary != nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("summary %v, error %v", summary, err)
	}
	for _, file := range []string{"started", ".rngo/evals"} {
		if _, err := os.Stat(filepath.Join(dir, file)); err == nil {
			t.Errorf("%s exists", file)
		}
	}
	_, err = eval.Run(t.Context(), eval.Options{Dir: t.TempDir()})
	wantError(t, err, ".rngo: no such directory")
}

func TestStdoutStartsNoChannel(t *testing.T) {
	t.Parallel()
	dir := counting(t, "touch started", 10)
	var out bytes.Buffer
	run(t, eval.Options{Dir: dir, Stdout: &out, Limit: 4})
	wantLog(t, dir, `select json_object('id', id, 'effect', effect, 'timestamp', strftime('%Y-%m-%dT%H:%M:%fZ', timestamp / 1000.0, 'unixepoch'), 'data', json(data))
		from inputs where status = 'unrouted'`, strings.TrimSpace(out.String()))
	if _, err := os.Stat(filepath.Join(dir, "started")); err == nil || strings.Count(out.String(), "\n") != 4 {
		t.Errorf("started: %v; printed %s", err == nil, &out)
	}
}

func TestDotEnv(t *testing.T) {
	t.Setenv("KEPT", `o"ut'$ide\`)
	dir := counting(t, `cat > /dev/null; printf %s "$FIRST,$KEPT,$DERIVED,$EMPTY"`, 1)
	spectest.Write(t, dir,
		spectest.Files{".env": "\uFEFFFIRST=1\r\n\r\n# note\rexport DERIVED=\"${KEPT} x\"\r\nKEPT=inside\r\nEMPTY="})
	run(t, eval.Options{Dir: dir})
	wantLog(t, dir, "select data from outputs", `1,o"ut'$ide\,o"ut'$ide\ x,`)
}

func TestRealtimeSendsNothingEarly(t *testing.T) {
	t.Parallel()
	dir := spectest.Single(t, `
start: -seconds(0.3)
end: seconds(0.6)
channels: {c: {type: stream, command: cat}}
effects: {e: {channel: c, trigger: 30, generator: {type: context, path: [clock, now]}}}`)
	var reports []eval.Progress
	summary := run(t, eval.Options{Dir: dir, Realtime: true, Progress: func(p eval.Progress) {
		reports = append(reports, p)
	}})
	wantLog(t, dir, "select count(*) from outputs where substr(timestamp, 1, 23) >= substr(data, 1, 23)",
		fmt.Sprint(summary.Effects[0].Inputs))
	if !slices.IsSortedFunc(reports, func(a, b eval.Progress) int { return a.Time.Compare(b.Time) }) ||
		slices.ContainsFunc(reports, func(p eval.Progress) bool { return p.Done < 0 || p.Done > 1 }) {
		t.Errorf("progress: %v", reports)
	}
}

func TestStreamsThatFail(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		command    string
		inputs     int
		want, sent string
	}{
		{"true", 3, "exited early", "0"},
		{"read a; read b; sleep 0.1", 10, "exited early", "2"},
		{"read a; exit 4", 1_000_000, "exited early: exit status 4", "1"},
		{"cat > /dev/null; sleep 60 &", 5, "left processes running", "5"},
		{"cat > /dev/null; exit 3", 5, "exit status 3", "5"},
		{"cat > /dev/null; sleep 60", 5, "not finished after 3s", "5"},
		{"sleep 60", 1_000_000, "stopped reading", "0"},
	} {
		t.Run(test.command, func(t *testing.T) {
			t.Parallel()
			dir := counting(t, test.command, test.inputs)
			summary, err := eval.Run(t.Context(), eval.Options{Dir: dir, Timeout: 3 * time.Second})
			wantError(t, err, test.want)
			wantLog(t, dir, "select count(*) from inputs where status = 'sent'", test.sent)
			if c := summary.Channels[0]; c.Err == nil || fmt.Sprint(c.Sent) != test.sent {
				t.Errorf("summary: %+v", c)
			}
		})
	}
}

func TestAnEarlyExitEndsARealtimeWait(t *testing.T) {
	t.Parallel()
	dir := spectest.Single(t, `
end: years(2)
channels: {watch: {type: stream, command: ./missing}}
effects: {e: {start: year, generator: {type: number}}}`)
	_, err := eval.Run(t.Context(), eval.Options{Dir: dir, Realtime: true})
	wantError(t, err, "channel watch: the command exited early: exit status 127")
	wantLog(t, dir, "select (select count(*) from inputs), level from outputs", "0|error")
}

func TestAnEvalGoesOnAfterABadInput(t *testing.T) {
	t.Parallel()
	dir := spectest.Single(t, `
channels:
  db: {type: stream, command: cat, format: {type: sql}}
  sh: {type: exec, format: {type: template, template: 'sleep {{data}}'}}
effects:
  a: {channel: db, limit: 2, generator: `+each("\x00", 1)+`}
  b: {channel: sh, limit: 4, generator: `+each("\x00", 60, strings.Repeat("0", 4<<20), 0)+`}`)
	run(t, eval.Options{Dir: dir, Timeout: 2 * time.Second})
	wantLog(t, dir, "select effect, status, "+
		"(select count(*) from outputs where input_id = id and level = 'error') from inputs order by effect, id",
		"a|failed|1\na|sent|0\nb|failed|1\nb|failed|1\nb|failed|1\nb|sent|0")
}
