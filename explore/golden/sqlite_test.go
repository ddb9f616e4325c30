package golden_test

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/unravel-go/unravel/explore/golden"
	"github.com/unravel-go/unravel/internal/testutil/goldentest"
)

// This would panic if package golden had a flag of the name that its peers use.
var _ = flag.Bool("update", false, "belongs to another library")

func TestChild(t *testing.T) {
	goldentest.Child(t, func(string) golden.Backend { return golden.SQLite() })
}

func TestSQLite(t *testing.T) {
	goldentest.Engine{
		Backend:          golden.SQLite(),
		FailsOnFirstRow:  "SELECT json(name) FROM t",
		FailsOnSecondRow: "SELECT abs(-9223372036854775806 - id) FROM t ORDER BY id",
		Values: map[string]string{
			`NULL`: `NULL`, `'NULL'`: `"NULL"`, `''`: `""`, `x''`: `x''`,
			`1`: `1`, `1.0`: `1.0`, `'1'`: `"1"`, `x'31'`: `x'31'`,
			`'a", "b'`: `"a\", \"b"`, `'a', 'b'`: `"a", "b"`,
			`'a' || char(0) || 'é'`: `"a\x00\u00e9"`, `9e999`: `+Inf`,
		},
	}.Run(t)
}

// The committed baseline pins the format.
func TestFormat(t *testing.T) {
	t.Parallel()
	golden.Check(t, golden.Scenario{
		Name: "items",
		Seed: 1,
		Tables: []string{
			"CREATE TABLE t (id INTEGER PRIMARY KEY, cat INTEGER, val REAL, name TEXT, raw BLOB)",
			"CREATE INDEX t_cat ON t(cat)",
			"CREATE TABLE log (\n\tat DATETIME\n)",
		},
		Data: []string{
			"INSERT INTO t VALUES (1, 1, 1.0, 'a', x'00ff'), (2, 1, NULL, 'NULL', x''), (3, 2, 0.1, 'c', NULL)",
			"INSERT INTO log VALUES ('2024-02-29 12:00:00.5+02:00')",
		},
		Queries: []string{
			"SELECT id, val, name, raw FROM t WHERE cat = 1 ORDER BY name",
			"SELECT id FROM t WHERE cat IN (SELECT cat FROM t WHERE val > 0.5 UNION SELECT 7) ORDER BY id",
			"SELECT at\nFROM log; -- the only entry",
			`SELECT id AS "", id AS "a,b", id AS " c", id, id, ';' FROM t WHERE id = 0`,
		},
	})
}

func TestQueryCannotLiftReadOnly(t *testing.T) {
	for _, queries := range [][]string{
		{"PRAGMA query_only = OFF", "DELETE FROM t RETURNING id"},
		{"SELECT ';'; PRAGMA query_only = OFF; DELETE FROM t RETURNING id"},
	} {
		_, err := golden.Capture(goldentest.Scenario("s", queries...))
		if got, ok := errors.AsType[*golden.CaptureError](err); !ok || got.Query != queries[0] {
			t.Errorf("%q: got %v, want the first query to fail", queries, err)
		}
	}
}

func TestEmptyQuery(t *testing.T) {
	for _, query := range []string{"", " ;", "-- nothing"} {
		if text, err := golden.Capture(goldentest.Scenario("s", query)); err == nil {
			t.Errorf("%q was captured as\n%s", query, text)
		}
	}
}

func TestEndlessQuery(t *testing.T) {
	_, err := golden.Capture(goldentest.Scenario("s",
		"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT zeroblob(1000000) FROM n"))
	if err == nil || !strings.Contains(err.Error(), "limit of 128 MiB") {
		t.Errorf("got %v, want the limit", err)
	}
}

func TestTrimmedLinesAreNoChange(t *testing.T) {
	capture := func(query string) string {
		text, err := golden.Capture(goldentest.Scenario("s", query))
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	if diff := golden.Diff(capture("SELECT id + \n1\t\nFROM t"), capture("SELECT id +\n1\nFROM t")); diff != "" {
		t.Error(diff)
	}
	diff := golden.Diff(capture("SELECT 'a \nb'"), capture("SELECT 'a\nb'"))
	if !strings.Contains(diff, "rows changed") {
		t.Errorf("a changed string gave %q", diff)
	}
}

func TestHugeValues(t *testing.T) {
	for _, query := range []string{
		"SELECT zeroblob(999999999)",
		"SELECT hex(zeroblob(100000000))",
		"SELECT printf('%.*c', 999999999, 'x')",
		"SELECT replace(hex(zeroblob(15000)), '0', hex(zeroblob(15000)))",
		"SELECT zeroblob(100000000)" + strings.Repeat(", zeroblob(100000000)", 500),
	} {
		_, err := golden.Capture(goldentest.Scenario("s", query))
		if err == nil || !strings.Contains(err.Error(), "limit of 128 MiB") {
			t.Errorf("%.80s: got %.200v, want the limit", query, err)
		}
	}
}

func TestRefusalsLeaveNoFile(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, statement := range []string{
		"ATTACH 'x.db' AS x", "/* */ attach database 'file:x.db?mode=rwc' as x",
		"VACUUM INTO 'x.db'", "VACUUM main INTO 'x' || '.db'",
	} {
		inData := goldentest.Scenario("s", "SELECT 1")
		inData.Data = append(inData.Data, statement)
		for _, s := range []golden.Scenario{inData, goldentest.Scenario("s", statement)} {
			if _, err := golden.Capture(s); err == nil || !strings.Contains(err.Error(), "cannot make a file") {
				t.Errorf("%s: got %v, want a refusal", statement, err)
			}
		}
	}
	if _, err := golden.Capture(goldentest.Scenario("s", "ATTACH 'x' || '.db' AS x")); err == nil {
		t.Error("a query attached a database")
	}
	goldentest.Job{Dir: "."}.WroteNothing(t)

	if err := os.WriteFile("fixture.db", nil, 0o666); err != nil {
		t.Fatal(err)
	}
	s := goldentest.Scenario("s", "SELECT n FROM a.u")
	s.Data = []string{
		"ATTACH ':memory:' AS a", "CREATE TABLE a.u (n)", "VACUUM", "ATTACH 'file:fixture.db?mode=ro' AS b",
	}
	if _, err := golden.Capture(s); err != nil {
		t.Error(err)
	}
}

// firstRelease is a scenario with the line ends of files. Release 53d7973 wrote its baseline.
var firstRelease = golden.Scenario{
	Name: "files",
	Tables: []string{
		"CREATE TABLE t (\r\n\tid INTEGER,\r\n\tname TEXT\r\n);\r\n", "\n\tCREATE INDEX i ON t (id)\n",
		" CREATE TABLE u (n)",
	},
	Data: []string{"INSERT INTO t VALUES (1, 'a'), (2, 'two\r\nlines');\r\n"},
	Queries: []string{
		"SELECT id +\r\n\t1\r\nFROM t\r\n", "\ufeffSELECT 1\n", "  SELECT 'a\r\nb'",
		"SELECT name FROM t WHERE id = 2\r\n",
	},
}

func TestBaselinesOfTheFirstRelease(t *testing.T) {
	const dir = "testdata/53d7973"
	golden.CheckOn(t, golden.SQLite(), dir, firstRelease)

	// Diff alone finds only the string whose line end was the file's.
	baseline, err := os.ReadFile(dir + "/files.golden")
	if err != nil {
		t.Fatal(err)
	}
	current, err := golden.Capture(firstRelease)
	if err != nil {
		t.Fatal(err)
	}
	const want = `rows changed, same plan: SELECT name FROM t WHERE id = 2
-   ["two\r\nlines"]
+   ["two\nlines"]
`
	if got := golden.Diff(string(baseline), current); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestCanceled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := golden.CaptureOn(ctx, golden.SQLite(), goldentest.Scenario("s", "SELECT 1"))
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want context.Canceled", err)
	}
}

func BenchmarkCapture(b *testing.B) {
	goldentest.Benchmark(b, golden.SQLite(), func(s golden.Scenario) error {
		db, err := sql.Open("sqlite", ":memory:")
		if err != nil {
			return err
		}
		defer db.Close()
		conn, err := db.Conn(context.Background())
		if err != nil {
			return err
		}
		defer conn.Close()
		return goldentest.Direct(conn, "EXPLAIN QUERY PLAN ", s)
	})
}
