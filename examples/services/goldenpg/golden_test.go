// Golden masters on PostgreSQL, with both of its common drivers.
package goldenpg

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "github.com/lib/pq"

	"github.com/unravel-go/unravel/examples/services/internal/server"
	"github.com/unravel-go/unravel/explore/golden"
	"github.com/unravel-go/unravel/internal/testutil/goldentest"
)

var orders = golden.Scenario{
	Name: "orders",
	Tables: []string{
		"CREATE TABLE orders (id int PRIMARY KEY, customer int, total numeric(8, 2), placed timestamptz)",
		"CREATE INDEX by_customer ON orders (customer)",
	},
	Data: []string{
		"INSERT INTO orders SELECT i, i, i * 1.25, '2024-01-01'::timestamptz + i * interval '1 hour' FROM generate_series(1, 2000) i",
	},
	Queries: []string{
		"SELECT id, total, placed FROM orders WHERE customer = 7",
		"SELECT count(*), sum(total) FROM orders",
	},
}

func TestOrders(t *testing.T) {
	backend := golden.PostgreSQL(open(t, "pgx", server.Postgres(t)))
	golden.CheckOn(t, backend, "testdata", orders)
}

func open(t testing.TB, driver, url string) *sql.DB {
	db, err := sql.Open(driver, url)
	if err != nil {
		t.Fatal(err)
	}
	db.SetMaxOpenConns(1) // so that a test sees what the one before left in the session
	t.Cleanup(func() { db.Close() })
	return db
}

func TestChild(t *testing.T) {
	goldentest.Child(t, func(source string) golden.Backend {
		driver, url, _ := strings.Cut(source, " ")
		return golden.PostgreSQL(open(t, driver, url))
	})
}

func TestBackend(t *testing.T) {
	url := server.Postgres(t)
	for _, driver := range []string{"pgx", "postgres"} {
		t.Run(driver, func(t *testing.T) {
			db := open(t, driver, url)
			goldentest.Engine{
				Backend:          golden.PostgreSQL(db),
				Source:           driver + " " + url,
				FailsOnFirstRow:  "SELECT CAST(name AS bigint) FROM t",
				FailsOnSecondRow: "SELECT id/(id-2) FROM t",
				PreferIndex:      "SET LOCAL enable_seqscan = off",
				Values: map[string]string{
					`NULL`: `NULL`, `'NULL'`: `"NULL"`, `''`: `""`, `''::bytea`: `x''`,
					`1`: `1`, `1::float8`: `1.0`, `'1'`: `"1"`, `'1'::bytea`: `x'31'`,
					`'a", "b'`: `"a\", \"b"`, `'a', 'b'`: `"a", "b"`, `true`: `true`,
					`1.50`: `"1.50"`, `'{"a": 1}'::jsonb`: `"{\"a\": 1}"`, `ARRAY[1, 2]`: `"{1,2}"`,
					`'2024-01-01 01:00+01'::timestamptz`:           `2024-01-01T00:00:00Z`,
					`'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid`: `"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"`,
				},
			}.Run(t)
			t.Run("DroppedIndex", func(t *testing.T) { droppedIndex(t, db) })
			t.Run("SameQueryOnOtherTypes", func(t *testing.T) { sameQueryOnOtherTypes(t, db) })
			t.Run("LeavesNothingBehind", func(t *testing.T) { leavesNothingBehind(t, db) })
		})
	}
}

func capture(t *testing.T, db *sql.DB, s golden.Scenario) string {
	t.Helper()
	text, err := golden.CaptureOn(t.Context(), golden.PostgreSQL(db), s)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func droppedIndex(t *testing.T, db *sql.DB) {
	migrated := orders
	migrated.Tables = orders.Tables[:1]
	diff := golden.Diff(capture(t, db, orders), capture(t, db, migrated))
	if want := "plan changed, same rows: " + orders.Queries[0] + "\n- PLAN: Index Scan using by_customer on orders\n"; !strings.Contains(diff, want) {
		t.Errorf("got\n%swant\n%s", diff, want)
	}
}

// A statement cached by the driver would fail: "cached plan must not change result type".
func sameQueryOnOtherTypes(t *testing.T, db *sql.DB) {
	for _, column := range []string{"int", "text"} {
		capture(t, db, golden.Scenario{Tables: []string{"CREATE TABLE u (x " + column + ")"}, Queries: []string{"SELECT x FROM u"}})
	}
}

func leavesNothingBehind(t *testing.T, db *sql.DB) {
	state := func() (s string) {
		const query = `SELECT concat_ws(' ', (SELECT count(*) FROM pg_class WHERE relname IN ('t', 'u')),
			(SELECT count(*) FROM pg_namespace WHERE nspname LIKE 'golden%'), current_setting('search_path'),
			current_setting('transaction_read_only'), current_setting('jit'))`
		if err := db.QueryRow(query).Scan(&s); err != nil {
			t.Fatal(err)
		}
		return s
	}
	before := state()
	if !strings.HasPrefix(before, "0 0 ") || !strings.HasSuffix(before, " off on") {
		t.Fatalf("earlier captures left %s", before)
	}
	for statement, want := range map[string]string{
		"BEGIN; CREATE TABLE u (); COMMIT":           "must not commit",
		"ROLLBACK":                                   "must not roll back",
		"ROLLBACK; CREATE TABLE u ()":                "read-only",
		"CREATE TEMP TABLE u ()":                     "temporary table u",
		"CREATE TABLE public.u (); SELECT 1/0":       "division by zero",
		"CREATE TABLE public.u (); SET jit = off; x": "syntax error",
	} {
		s := goldentest.Scenario("s", "SELECT 1")
		s.Data = append(s.Data, statement)
		if _, err := golden.CaptureOn(t.Context(), golden.PostgreSQL(db), s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", statement, err, want)
		}
		if after := state(); after != before {
			t.Fatalf("%s left %s, want %s", statement, after, before)
		}
	}

	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := golden.CaptureOn(ctx, golden.PostgreSQL(db), goldentest.Scenario("s", "SELECT pg_sleep(5)")); err == nil {
		t.Error("the capture outlasted its context")
	}
	if after := state(); after != before {
		t.Errorf("a timeout left %s, want %s", after, before)
	}
}

// The direct run has what any run with production's plans needs: committed
// tables, vacuumed and analyzed, which it drops afterwards.
func BenchmarkCapture(b *testing.B) {
	db := open(b, "pgx", server.Postgres(b))
	goldentest.Benchmark(b, golden.PostgreSQL(db), func(s golden.Scenario) error {
		s.Data = append(s.Data[:len(s.Data):len(s.Data)], "VACUUM ANALYZE t")
		err := goldentest.Direct(db, "EXPLAIN (COSTS OFF) ", s)
		_, dropErr := db.Exec("DROP TABLE t")
		return errors.Join(err, dropErr)
	})
}
