package goldentest

import (
	"errors"
	"strings"
	"testing"

	"github.com/unravel-go/unravel/explore/golden"
)

// An Engine is a backend with the queries that depend on its dialect. They run
// on the table of [Scenario].
type Engine struct {
	Backend golden.Backend
	Source  string // gives the same backend in [Child]

	FailsOnFirstRow, FailsOnSecondRow string
	// Values maps expressions to their text in a baseline.
	Values map[string]string
	// PreferIndex is a statement after which a small table's index is used.
	PreferIndex string
}

// Scenario returns a scenario with these queries on a table t of two rows.
func Scenario(name string, queries ...string) golden.Scenario {
	return golden.Scenario{
		Name:    name,
		Tables:  []string{"CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT)"},
		Data:    []string{"INSERT INTO t VALUES (1, 'b'), (2, 'a')"},
		Queries: queries,
	}
}

const good = "SELECT id, name FROM t ORDER BY id"

// Run tests the faults that a golden-master harness is prone to.
func (e Engine) Run(t *testing.T) {
	for name, test := range map[string]func(*testing.T, Job){
		"Nondeterministic": e.nondeterministic,
		"ErrorAsBaseline":  e.errorAsBaseline,
		"Orphans":          e.orphans,
		"UpdateVariable":   e.updateVariable,
		"CRLF":             e.crlf,
		"SQLFromFiles":     e.sqlFromFiles,
		"AmbiguousValues":  e.ambiguousValues,
		"WritingQuery":     e.writingQuery,
		"FileNames":        e.fileNames,
		"NothingToCheck":   e.nothingToCheck,
		"BadSetUp":         e.badSetUp,
		"KindOfChange":     e.kindOfChange,
	} {
		t.Run(name, func(t *testing.T) { test(t, Job{Source: e.Source, Dir: t.TempDir()}) })
	}
}

func (Engine) nondeterministic(t *testing.T, job Job) {
	for _, update := range []string{"", "1"} {
		job.With(update, Scenario("s", "SELECT random()")).Fails(t, "nondeterministic",
			"rows changed, same plan: SELECT random()")
		job.WroteNothing(t)
	}
}

func (e Engine) errorAsBaseline(t *testing.T, job Job) {
	job.With("1", Scenario("s", good)).Passes(t)
	before := job.Read(t, "s")
	for query, surface := range map[string]golden.CaptureSurface{
		"SELECT nosuch FROM t": golden.SurfacePlan,
		"SELECT 1; SELECT 2":   golden.SurfacePlan,
		e.FailsOnFirstRow:      golden.SurfaceRows,
		e.FailsOnSecondRow:     golden.SurfaceRows,
	} {
		err := e.failsOn(t, surface, query)
		job.With("1", Scenario("s", good, query)).Fails(t, err.Error())
		if after := job.Read(t, "s"); after != before {
			t.Errorf("%s changed the baseline to\n%s", query, after)
		}
	}
}

// failsOn demands that query, after a good one, ends a capture on this surface.
func (e Engine) failsOn(t *testing.T, surface golden.CaptureSurface, query string) error {
	t.Helper()
	text, err := golden.CaptureOn(t.Context(), e.Backend, Scenario("s", good, query))
	got, ok := errors.AsType[*golden.CaptureError](err)
	if !ok || text != "" {
		t.Fatalf("%s: got %q and %v, want no text and a CaptureError", query, text, err)
	}
	if got.Surface != surface || got.Query != query || got.Scenario != "s" || errors.Unwrap(got) == nil {
		t.Errorf("%s: got %#v, want surface %v", query, got, surface)
	}
	return err
}

func (Engine) orphans(t *testing.T, job Job) {
	const orphan = "no scenario owns"
	a, b := Scenario("a", good), Scenario("b", good)
	job = job.With("1", a, b)
	job.Passes(t)
	for _, filter := range []string{"-test.run=^TestChild$/^a$", "-test.skip=TestChild/b"} {
		filtered := job
		filtered.Flags = []string{filter}
		if out := filtered.Passes(t); strings.Contains(out, "TestChild/b") {
			t.Errorf("%s ran b:\n%s", filter, out)
		}
	}
	failing := job.With("1", Scenario("a", "SELECT nosuch"), b)
	if out := failing.Fails(t, "--- PASS: TestChild/b"); strings.Contains(out, orphan) {
		t.Errorf("a failure made an orphan:\n%s", out)
	}
	job.With("1", a, Scenario("renamed", good)).Fails(t, orphan, "b.golden")
	job.Read(t, "b")
}

func (Engine) updateVariable(t *testing.T, job Job) {
	s := Scenario("s", good)
	job.With("", s).Fails(t, "does not exist", "GOLDEN_UPDATE=1 go test -run '^TestChild$/^s$'")
	job.WroteNothing(t)
	job.With("1", s).Passes(t)
	fresh := job.Read(t, "s")
	stale := strings.Replace(fresh, `"a"`, `"stale"`, 1)
	job.Write(t, "s", stale)
	for value, want := range map[string]string{
		"0": "differs", "false": "differs", "": "differs", "yes": `GOLDEN_UPDATE="yes"`,
	} {
		job.With(value, s).Fails(t, want)
		if job.Read(t, "s") != stale {
			t.Fatalf("GOLDEN_UPDATE=%s changed the baseline", value)
		}
	}
	if out := job.With("true", s).Passes(t); job.Read(t, "s") != fresh || !strings.Contains(out, "wrote") {
		t.Errorf("GOLDEN_UPDATE=true did not update the baseline and say so:\n%s", out)
	}
	job.Flags = []string{"-test.count=2"}
	if out := job.With("1", s).Passes(t); strings.Contains(out, "wrote") {
		t.Errorf("a fresh baseline was written again:\n%s", out)
	}
}

func (Engine) crlf(t *testing.T, job Job) {
	s := Scenario("s", good)
	s.Data = []string{"INSERT INTO t VALUES (1, 'a\r\nb')"}
	job.With("1", s).Passes(t)
	job.Write(t, "s", strings.ReplaceAll(job.Read(t, "s"), "\n", "\r\n"))
	job.With("", s).Passes(t)
	s.Data = []string{"INSERT INTO t VALUES (1, 'a\nb')"}
	job.With("", s).Fails(t, `-   [1, "a\r\nb"]`, `+   [1, "a\nb"]`)
}

func (e Engine) sqlFromFiles(t *testing.T, _ Job) {
	capture := func(save func(string) string) string {
		text, err := golden.CaptureOn(t.Context(), e.Backend, golden.Scenario{
			Tables:  []string{save("-- it's a table\nCREATE TABLE t (\n\tid INTEGER,\n\tname TEXT\n);")},
			Data:    []string{save("INSERT INTO t\nVALUES (1, 'two\nlines');")},
			Queries: []string{save("SELECT name, id +\n\t1\nFROM t"), save("SELECT id FROM t; -- all")},
		})
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	want := capture(func(sql string) string { return sql })
	for name, save := range map[string]func(string) string{
		"final newline": func(sql string) string { return sql + "\n" },
		"blank lines":   func(sql string) string { return "\n" + sql + " \n\n" },
		"CRLF":          func(sql string) string { return strings.ReplaceAll(sql, "\n", "\r\n") },
		"Notepad":       func(sql string) string { return "\ufeff" + strings.ReplaceAll(sql+"\n", "\n", "\r\n") },
		"mixed":         func(sql string) string { return strings.Replace(sql, "\n", "\r\n", 1) + "\n" },
	} {
		if got := capture(save); got != want {
			t.Errorf("%s gave\n%swant\n%s", name, got, want)
		}
	}
}

func (e Engine) ambiguousValues(t *testing.T, _ Job) {
	for expression, want := range e.Values {
		text, err := golden.CaptureOn(t.Context(), e.Backend, Scenario("s", "SELECT "+expression))
		if err != nil || !strings.HasSuffix(text, "]:\n  ["+want+"]\n\n") {
			t.Errorf("%s: got %v and\n%swant the row [%s]", expression, err, text, want)
		}
	}
}

func (e Engine) writingQuery(t *testing.T, _ Job) {
	err := e.failsOn(t, golden.SurfaceRows, "DELETE FROM t RETURNING id")
	if !strings.Contains(strings.ReplaceAll(err.Error(), "-", ""), "readonly") {
		t.Errorf("got %v, want a refusal to write", err)
	}
}

func (Engine) fileNames(t *testing.T, job Job) {
	for name, want := range map[string]string{
		"../x": "a name is", "a:b": "a name is", "": "a name is", ".hidden": "a name is", "b\n": "a name is",
		"nul": "Windows reserves", "COM1.x": "Windows reserves",
		"A": "would share a file", "a": "would share a file",
	} {
		job.With("1", Scenario("a", good), Scenario(name, good)).Fails(t, want)
		job.WroteNothing(t)
	}
}

func (Engine) nothingToCheck(t *testing.T, job Job) {
	job.With("1").Fails(t, "no scenarios")
	job.With("1", Scenario("s")).Fails(t, "has no queries")
	job.WroteNothing(t)
}

func (e Engine) badSetUp(t *testing.T, _ Job) {
	tables, data := Scenario("s", good), Scenario("s", good)
	tables.Tables = append(tables.Tables, "CREATE NONSENSE")
	data.Data = append(data.Data, "INSERT INTO t VALUES (1, 'again')")
	for want, s := range map[string]golden.Scenario{
		`Tables[1] "CREATE NONSENSE"`: tables, `Data[1] "INSERT INTO t`: data,
	} {
		text, err := golden.CaptureOn(t.Context(), e.Backend, s)
		_, isCapture := errors.AsType[*golden.CaptureError](err)
		if text != "" || err == nil || isCapture || !strings.Contains(err.Error(), want) {
			t.Errorf("got %q and %v, want no text and a plain error with %s", text, err, want)
		}
	}
}

func (e Engine) kindOfChange(t *testing.T, job Job) {
	const query = "SELECT id FROM t WHERE name = 'a'"
	scenario := func(rows string, more ...string) golden.Scenario {
		return golden.Scenario{
			Name:    "s",
			Tables:  []string{"CREATE TABLE t (id INTEGER, name TEXT)", "CREATE INDEX t_name ON t (name)"},
			Data:    append([]string{e.PreferIndex, "INSERT INTO t VALUES " + rows}, more...),
			Queries: []string{query},
		}
	}
	job.With("1", scenario("(1, 'a'), (2, 'a')")).Passes(t)
	for want, s := range map[string]golden.Scenario{
		"plan changed, same rows":                scenario("(1, 'a'), (2, 'a')", "DROP INDEX t_name"),
		"rows changed, same plan":                scenario("(1, 'a'), (3, 'a')"),
		"only the order of the rows changed":     scenario("(2, 'a'), (1, 'a')"),
		"plan and rows changed":                  scenario("(1, 'a')", "DROP INDEX t_name"),
		"plan and the order of the rows changed": scenario("(2, 'a'), (1, 'a')", "DROP INDEX t_name"),
	} {
		job.With("", s).Fails(t, " "+want+": "+query)
	}
}
