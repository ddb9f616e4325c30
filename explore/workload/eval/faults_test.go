package eval_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/unravel-go/unravel/explore/workload/eval"
	"github.com/unravel-go/unravel/explore/workload/internal/spectest"
	"github.com/unravel-go/unravel/internal/testutil/testdir"
)

// Each test here guards against a fault that such tools are prone to. The ninth,
// slips in ranges, is tested in package sim.

func needSQLite(t testing.TB) {
	if _, err := exec.LookPath("sqlite3"); err != nil {
		testdir.Missing(t, "the sqlite3 shell: apt-get install sqlite3")
	}
}

func TestFault1ValuesStayTextInCommands(t *testing.T) {
	t.Parallel()
	values := []any{"O'Connor", `a  "b"`, "*", "$(touch x)"}
	dir := spectest.Single(t, `
channels:
  c:
    type: exec
    format:
      type: template
      template: printf '%s\n' {{data}} "{{data}}" '{{data}}' {{{data}}} "{{{data}}}" '{{{data}}}'
effects: {e: {channel: c, limit: 4, generator: `+each(values...)+"}}")
	run(t, eval.Options{Dir: dir})
	wantLog(t, dir, "select data, count(*) from outputs group by input_id, data",
		fmt.Sprintf("%s|6\n%s|6\n%s|6\n%s|6", values...))
	if _, err := os.Stat(filepath.Join(dir, "x")); err == nil {
		t.Error("a value ran as a command")
	}
}

func TestFault1AStreamIsNoWayIntoAShell(t *testing.T) {
	t.Parallel()
	check := func(command string) error {
		return eval.Check(eval.Options{Dir: spectest.Single(t, "channels: {c: {type: stream, command: "+command+
			", format: {type: template, template: 'echo {{data}}'}}}")})
	}
	wantError(t, check("docker exec -i app bash"), "spec.yml:1: channels.c.format: the stream's shell would run")
	if err := check("sh consume.sh"); err != nil {
		t.Error(err)
	}
}

func TestFault2ValuesStayTextInSQL(t *testing.T) {
	t.Parallel()
	needSQLite(t)
	values := []any{"'); DROP TABLE t;--", "a\r\nb\r", "\n.shell touch x\n", ";\n/\ngo\n", `\'`, "é😀"}
	dir := spectest.Single(t, `
channels: {db: {type: stream, command: sqlite3 db.sqlite, format: {type: sql}}}
effects:
  invoice.create: {channel: db, limit: 6, generator: {type: object, properties: {'a"b': `+each(values...)+`}}}
  order: {channel: db, limit: 6, generator: `+each(values...)+`}
  t: {channel: db, limit: 1, generator: `+each(values[:1])+"}")
	query(t, dir, "db.sqlite", `create table "invoice.create" ("a""b"); create table "order" (v); create table t (v)`)
	run(t, eval.Options{Dir: dir})
	want := fmt.Sprintf(strings.Repeat("\n%s", len(values))[1:], values...)
	for sql, want := range map[string]string{
		`select "a""b" from "invoice.create"`: want,
		`select v from "order"`:               want,
		`select v ->> 0 from t`:               values[0].(string),
	} {
		if got := query(t, dir, "db.sqlite", sql); got != want {
			t.Errorf("%s gave %q, want %q", sql, got, want)
		}
	}
}

func TestFault3NoWriteIsLostAtExit(t *testing.T) {
	t.Parallel()
	dir := counting(t, "sleep 1; cat > out; echo last words", 1000)
	run(t, eval.Options{Dir: dir})
	wantLog(t, dir, "select count(*) from inputs where status = 'sent'", "1000")
	wantLog(t, dir, "select data from inputs", strings.TrimSpace(read(t, dir, "out")))
	wantLog(t, dir, "select data, input_id is null from outputs", "last words|1")
}

func TestFault3SilentChildrenMayFinish(t *testing.T) {
	t.Parallel()
	dir := spectest.Single(t, `
channels: {c: {type: exec, format: {type: template, template: '(sleep {{data}}; echo {{id}} >> out) > /dev/null 2>&1 &'}}}
effects: {e: {channel: c, limit: 2, generator: `+each(0.1, 60)+"}}")
	run(t, eval.Options{Dir: dir})
	wantLog(t, dir, "select id, status from inputs", "1|sent\n2|failed")
	if got := read(t, dir, "out"); got != "1\n" {
		t.Errorf("the commands wrote %q", got)
	}
}

func TestFault4AnInterruptLogsOnlyWhatWasSent(t *testing.T) {
	t.Parallel()
	const numbers = "{type: number, minimum: 1, step: 1}"
	for name, test := range map[string]struct{ command, effect string }{
		"waiting":      {"cat > out", "trigger: 'hz(1, day)', generator: " + numbers},
		"at full pelt": {"cat > out", "trigger: 999, generator: " + numbers},
		"within a line": {
			`read -r a; echo "$a" > out; sleep 1; cat >> out`,
			"trigger: 1, generator: {type: string, pattern: 'x{100000}'}",
		},
		"never read": {`read -r a; echo "$a" > out; sleep 60`, "trigger: 999, generator: " + numbers},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := spectest.Single(t, fmt.Sprintf("end: years(1)\nchannels: {c: {type: stream, command: %q}}\n"+
				"effects: {e: {channel: c, %s}}", test.command, test.effect))
			_, err := eval.Run(cancelWhen(t, dir, "out"), eval.Options{Dir: dir, Realtime: true})
			if !errors.Is(err, context.Canceled) {
				t.Errorf("got %v, want an interrupt", err)
			}
			wantLog(t, dir, "select data ->> '$' from inputs where status = 'sent'",
				strings.TrimSuffix(read(t, dir, "out"), "\n"))
			wantLog(t, dir, "select count(*) from metadata where data ->> 'key' = 'simulation_end'", "1")
			if name != "never read" {
				wantLog(t, dir, "select count(*) from inputs where status <> 'sent'", "0")
			}
		})
	}
}

func TestFault5ASavedSpecGivesTheSameInputs(t *testing.T) {
	t.Parallel()
	dir := spectest.Project(t, spectest.Files{
		".rngo/effects/user.yml": "metadata: &m {}\ngenerator: {type: object, properties: {name: {type: name}, " +
			"at: {type: context, path: [clock, now]}}}",
		".rngo/effects/post.yaml": "start: -week\ntrigger: &m hz(1, hour)\ngenerator: {type: function, expression: " +
			"'[u, now]', variables: {u: {type: reference, effect: user}}}",
		".rngo/generators/name.yml": "generator: {type: string}",
	})
	var first, again bytes.Buffer
	run(t, eval.Options{Dir: dir, Stdout: &first})
	inputs, saved := query(t, dir, lastLog, "select * from inputs"), read(t, dir, ".rngo/evals/last/spec.yml")

	time.Sleep(10 * time.Millisecond)
	check(t, os.RemoveAll(filepath.Join(dir, ".rngo/effects")))
	run(t, eval.Options{Dir: dir, Stdout: &again, Spec: filepath.Join(dir, ".rngo/evals/last/spec.yml")})
	wantLog(t, dir, "select * from inputs", inputs)
	if first.Len() == 0 || !bytes.Equal(first.Bytes(), again.Bytes()) ||
		read(t, dir, ".rngo/evals/last/spec.yml") != saved {
		t.Errorf("a second eval differs, from\n%s", saved)
	}
}

func TestFault6NothingIsLeftRunning(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	dir := spectest.Single(t, `
channels:
  idle: {type: stream, command: 'sleep 60 & echo $! >> pids; wait'}
  stubborn: {type: stream, command: 'trap "" TERM; sleep 60 & echo $! >> pids; wait'}
  fed: {type: stream, command: 'sleep 60 > /dev/null 2>&1 3>&- & echo $! >> pids; cat'}
  sh: {type: exec}
effects:
  a: {channel: fed, limit: 1, generator: {type: number}}
  b: {channel: sh, limit: 1, generator: {type: constant, value: 'sleep 60 & echo $! >> pids'}}`)
	run(t, eval.Options{Dir: dir, Progress: func(eval.Progress) {}})
	wantLog(t, dir, "select count(*) from outputs where channel = 'sh' and data like '%were killed%'", "1")
	pids := strings.Fields(read(t, dir, "pids"))
	if len(pids) != 4 {
		t.Fatalf("children: %v", pids)
	}
	for _, pid := range pids {
		// An orphan stays a zombie until init gets round to it.
		state, err := exec.Command("ps", "-o", "stat=", "-p", pid).Output()
		if errors.Is(err, exec.ErrNotFound) {
			testdir.Missing(t, "ps: apt-get install procps")
		}
		state = bytes.TrimSpace(state)
		if len(state) > 0 && state[0] != 'Z' {
			t.Errorf("process %s is left, in state %s", pid, state)
		}
	}
}

func TestFault7PipesNeverBlock(t *testing.T) {
	t.Parallel()
	dir := spectest.Single(t, `
channels:
  out: {type: stream, command: cat}
  err: {type: stream, command: cat >&2}
effects:
  short: {channel: out, trigger: 1, limit: 9000, generator: {type: string, pattern: '[a-z]{1000}'}}
  long: {channel: out, trigger: 1, limit: 1, generator: {type: string, pattern: '[a-z]{1000000}'}}
  loud: {channel: err, trigger: 1, limit: 1, generator: {type: string, pattern: '[a-z]{1000000}'}}`)
	run(t, eval.Options{Dir: dir})
	wantLog(t, dir, "select level, count(*), sum(length(data)), max(length(data)) from outputs group by 1",
		"error|1|1000000|1000000\ninfo|9001|10000000|1000000")
	wantLog(t, dir, "select data from outputs where level = 'info'",
		query(t, dir, lastLog, "select data ->> '$' from inputs where effect <> 'loud'"))
}

// Package sim tests that a new effect leaves the others alone.
func TestFault8TwentyRunsGiveTheSameBytes(t *testing.T) {
	t.Parallel()
	source := "now: 2024-01-01\nstart: -seconds(0.05)\neffects:\n"
	for _, name := range strings.Fields("q w e r t y") {
		source += "  " + name + `: {trigger: 999, generator: {type: function, expression: "[{'k': a, 'c': b, 'x': 1}, a.map(k, k)]", variables: {
    a: {type: object, properties: {z: {type: string}, m: {type: constant, value: {y: 1, b: 2, n: 3}}, a: {type: number}}}, b: {type: number}}}}` + "\n"
	}
	dir := spectest.Single(t, source)
	results := map[string]bool{}
	for range 20 {
		var out bytes.Buffer
		if summary := run(t, eval.Options{Dir: dir, Stdout: &out}); summary.Effects[0].Inputs == 0 {
			t.Fatal(summary)
		}
		results[out.String()+read(t, dir, ".rngo/evals/last/spec.yml")] = true
	}
	if len(results) != 1 {
		t.Errorf("20 runs gave %d results", len(results))
	}
}
