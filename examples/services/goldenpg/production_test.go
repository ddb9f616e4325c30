package goldenpg

import (
	"database/sql"
	"strings"
	"sync"
	"testing"

	"github.com/unravel-go/unravel/examples/services/internal/server"
	"github.com/unravel-go/unravel/explore/golden"
	"github.com/unravel-go/unravel/internal/testutil/goldentest"
)

// settled has tables whose plans change when they are committed and vacuumed.
func settled(prefix string) golden.Scenario {
	in := strings.NewReplacer("@", prefix).Replace
	return golden.Scenario{
		Tables: []string{in(`
			CREATE TABLE @updated (id int, c int, v int) WITH (fillfactor = 50);
			CREATE TABLE @covered (id int, c int, pad text);
			CREATE INDEX ON @covered (c) INCLUDE (id)`)},
		Data: []string{in(`
			INSERT INTO @updated SELECT i, i, 0 FROM generate_series(1, 3000) i;
			UPDATE @updated SET c = c + 1 WHERE id < 10;
			CREATE INDEX ON @updated (c);
			INSERT INTO @covered SELECT i, i % 100, repeat('x', 100) FROM generate_series(1, 3000) i`)},
		Queries: []string{
			in("SELECT v FROM @updated WHERE c = 77"),
			in("SELECT id FROM @covered WHERE c = 7"),
			in("SELECT length(pad) FROM @covered WHERE c = 7"),
		},
	}
}

func exec(t *testing.T, db *sql.DB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		if _, err := db.Exec(statement); err != nil {
			t.Fatal(err)
		}
	}
}

func value(t *testing.T, db *sql.DB, query string) (s string) {
	t.Helper()
	if err := db.QueryRow(query).Scan(&s); err != nil {
		t.Fatal(err)
	}
	return s
}

func plans(text string) string {
	var lines strings.Builder
	for line := range strings.Lines(text) {
		if plan, ok := strings.CutPrefix(line, "PLAN: "); ok {
			lines.WriteString(plan)
		}
	}
	return lines.String()
}

// production returns the plans of s in a database that has been committed and vacuumed.
func production(t *testing.T, db *sql.DB, s golden.Scenario) string {
	exec(t, db, "CREATE SCHEMA live; SET search_path = live", s.Tables[0], s.Data[0], "VACUUM ANALYZE updated, covered")
	defer exec(t, db, "DROP SCHEMA live CASCADE; RESET search_path")
	var lines string
	for _, query := range s.Queries {
		rows, err := db.Query("EXPLAIN (COSTS OFF) " + query)
		if err != nil {
			t.Fatal(err)
		}
		for rows.Next() {
			var line string
			if err := rows.Scan(&line); err != nil {
				t.Fatal(err)
			}
			lines += line + "\n"
		}
		if err := rows.Err(); err != nil {
			t.Fatal(err)
		}
	}
	return lines
}

func TestAsInProduction(t *testing.T) {
	url := server.Postgres(t)
	admin := open(t, "pgx", url)
	want := production(t, admin, settled(""))
	if !strings.Contains(want, "Index Scan using updated_c_idx") || !strings.Contains(want, "Index Only Scan") {
		t.Fatalf("the scenario no longer shows the difference:\n%s", want)
	}
	exec(t, admin, `
		CREATE ROLE tester LOGIN CREATEROLE PASSWORD 'tester'; CREATE ROLE reader ROLE tester;
		GRANT CREATE ON DATABASE postgres TO tester; GRANT CREATE ON SCHEMA public TO tester;
		SET ROLE tester;
		CREATE TABLE public.kept (n int PRIMARY KEY); INSERT INTO public.kept VALUES (1);
		CREATE FUNCTION public.one() RETURNS int LANGUAGE sql AS 'SELECT 1';
		RESET ROLE`)
	_, address, _ := strings.Cut(url, "@")
	plainURL := "postgres://tester:tester@" + address

	roles := map[string]*sql.DB{"superuser": open(t, "pgx", url), "plain role": open(t, "postgres", plainURL)}
	for name, db := range roles {
		t.Run(name, func(t *testing.T) {
			exec(t, db, "SET random_page_cost = 1; SET enable_indexonlyscan = off; SET synchronous_commit = off")
			if got := plans(capture(t, db, settled(""))); got != want {
				t.Errorf("got\n%swant\n%s", got, want)
			}
			t.Run("Locks", func(t *testing.T) { locks(t, db) })
			t.Run("DeferredConstraint", func(t *testing.T) { deferredConstraint(t, db) })
			t.Run("Settings", func(t *testing.T) { settings(t, db) })
			t.Run("NothingOutsideIsCommitted", func(t *testing.T) { nothingOutsideIsCommitted(t, db) })
		})
	}

	t.Run("outside the schema", func(t *testing.T) {
		if got := plans(capture(t, admin, settled("public."))); got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
	})
	t.Run("beside an older transaction", func(t *testing.T) {
		other := open(t, "pgx", url)
		exec(t, other, "BEGIN; SELECT txid_current()")
		defer exec(t, other, "ROLLBACK")
		if got := plans(capture(t, admin, settled(""))); got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
	})
	t.Run("side by side", func(t *testing.T) {
		var captures sync.WaitGroup
		for range 4 {
			backend := golden.PostgreSQL(open(t, "pgx", plainURL))
			captures.Go(func() {
				text, err := golden.CaptureOn(t.Context(), backend, settled(""))
				if got := plans(text); got != want {
					t.Errorf("got %v and\n%swant\n%s", err, got, want)
				}
			})
		}
		captures.Wait()
	})
	t.Run("after a killed process", func(t *testing.T) {
		exec(t, admin, "CREATE SCHEMA golden_0_"+strings.Repeat("a", 26)+" CREATE TABLE t ()",
			"CREATE SCHEMA golden_0_mine")
		capture(t, admin, orders)
		got := value(t, admin, "SELECT string_agg(nspname, ' ') FROM pg_namespace WHERE nspname ~ '^golden'")
		if got != "golden_0_mine" {
			t.Errorf("the schemas are %s, want only the one that no capture made", got)
		}
	})
	t.Run("huge value", func(t *testing.T) {
		refused(t, admin, goldentest.Scenario("s", "SELECT repeat(repeat(chr(1), 1000), 135000)"), "limit of 128 MiB")
	})
}

func refused(t *testing.T, db *sql.DB, s golden.Scenario, want string) {
	t.Helper()
	_, err := golden.CaptureOn(t.Context(), golden.PostgreSQL(db), s)
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%q: got %v, want %q", s.Queries, err, want)
	}
}

func locks(t *testing.T, db *sql.DB) {
	text := capture(t, db, goldentest.Scenario("s",
		"SELECT id FROM t ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED",
		"WITH job AS (SELECT id FROM t FOR SHARE) SELECT count(*) FROM job",
		"SELECT count(*) FROM t"))
	if strings.Count(text, "LockRows") != 2 || strings.Count(text, "\n  [2]\n") != 2 {
		t.Errorf("got\n%s", text)
	}
	for _, query := range []string{
		"WITH job AS (SELECT id FROM t FOR UPDATE) UPDATE t SET name = '' FROM job RETURNING t.id",
		"SELECT wipe() FROM t FOR UPDATE",
		"SELECT wipe()",
	} {
		s := goldentest.Scenario("s", "SELECT id FROM t FOR UPDATE", query)
		s.Tables = append(s.Tables, "CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM t RETURNING id'")
		refused(t, db, s, "read-only")
	}
}

func deferredConstraint(t *testing.T, db *sql.DB) {
	s := goldentest.Scenario("s", "SELECT 1")
	s.Tables = append(s.Tables, "CREATE TABLE child (parent int REFERENCES t DEFERRABLE INITIALLY DEFERRED)")
	s.Data = append([]string{"INSERT INTO child VALUES (1)"}, s.Data...)
	capture(t, db, s)
	s.Data = append(s.Data, "INSERT INTO child VALUES (9)")
	refused(t, db, s, "violates foreign key constraint")
}

// A scenario's settings hold for its queries, and the session's come back afterwards.
func settings(t *testing.T, db *sql.DB) {
	const state = `SELECT concat(current_user, ' ', current_setting('random_page_cost'), ' ',
		current_setting('work_mem'), ' ', current_setting('app.tenant', true), current_setting('app.user', true))`
	before := value(t, db, state)
	s := goldentest.Scenario("s", state+" FROM t LIMIT 1 FOR UPDATE")
	s.Data = append(s.Data, "GRANT ALL ON t TO reader",
		"DO $$ BEGIN EXECUTE format('GRANT USAGE ON SCHEMA %I TO reader', current_schema()); END $$")
	s.Data = append(s.Data, "SET LOCAL random_page_cost = 2.5", "SET work_mem = '9MB'", "set app.tenant to 7",
		"SELECT set_config('app.user', 'ada', true)", "SET ROLE reader")
	if text := capture(t, db, s); !strings.Contains(text, `["reader 2.5 9MB 7ada"]`) {
		t.Errorf("got\n%s", text)
	}
	if after := value(t, db, state); after != before {
		t.Errorf("the session has %q, and had %q", after, before)
	}
}

func nothingOutsideIsCommitted(t *testing.T, db *sql.DB) {
	const state = `SELECT concat_ws(' ', (SELECT sum(n) FROM public.kept), public.one(),
		obj_description('public.kept'::regclass),
		(SELECT count(*) FROM pg_class), (SELECT count(*) FROM pg_proc), (SELECT count(*) FROM pg_roles),
		(SELECT count(*) FROM pg_namespace), (SELECT count(*) FROM pg_largeobject_metadata),
		(SELECT relacl FROM pg_class WHERE relname = 'kept'))`
	before := value(t, db, state)
	for _, statement := range []string{
		"INSERT INTO public.kept VALUES (2)", "DELETE FROM public.kept", "TRUNCATE public.kept",
		"DROP TABLE public.kept",
		"DO $$ BEGIN UPDATE public.kept SET n = 5; EXCEPTION WHEN OTHERS THEN END $$",
		"DO $$ BEGIN EXECUTE 'ALTER TABLE public.kept SET SCHEMA ' || current_schema(); END $$",
		"COMMENT ON TABLE public.kept IS 'changed'", "GRANT SELECT ON public.kept TO reader",
		"CREATE OR REPLACE FUNCTION public.one() RETURNS int LANGUAGE sql AS 'SELECT 2'", "DROP FUNCTION public.one",
		"CREATE TABLE public.more ()", "CREATE SCHEMA more", "CREATE ROLE more", "SELECT lo_create(0)",
		"CREATE EXTENSION citext", "CREATE TABLE child (n int REFERENCES public.kept)", "DECLARE c CURSOR FOR TABLE t",
	} {
		s := goldentest.Scenario("s", "SELECT 1")
		s.Data = append(s.Data, statement)
		capture(t, db, s)
		if after := value(t, db, state); after != before {
			t.Fatalf("%s left %s, want %s", statement, after, before)
		}
	}

	// lib/pq runs every statement of a query before the capture can refuse it.
	s := goldentest.Scenario("s", "SELECT 1; COMMIT")
	s.Data = append(s.Data, "DELETE FROM public.kept")
	refused(t, db, s, "COMMIT")
	if after := value(t, db, state); after != before {
		t.Errorf("a query committed %s, want %s", after, before)
	}
}
