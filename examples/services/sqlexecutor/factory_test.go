package sqlexecutor_test

import (
	"context"
	"database/sql"
	"path/filepath"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"github.com/unravel-go/unravel/examples/services/sqlexecutor"
	"github.com/unravel-go/unravel/explore/executor"
)

type seeded = executor.Seeded[sqlexecutor.Order, sqlexecutor.Change]

// A factory lends out empty databases. Two are enough for any check, and
// emptying one is much quicker than making one.
type factory struct {
	idle        chan *sql.DB
	newExecutor func(*sql.DB) *sqlexecutor.Executor
}

func (f factory) Seed(ctx context.Context) (seeded, func() error, error) {
	var db *sql.DB
	select {
	case db = <-f.idle:
	case <-ctx.Done():
		return seeded{}, nil, ctx.Err()
	}
	const seed = `
		DELETE FROM journal;
		DELETE FROM orders;
		INSERT INTO orders VALUES ('acme', 'order-1', 4, '{"Customer": "c-17", "Items": {"tea": 1}}')`
	if _, err := db.ExecContext(ctx, seed); err != nil {
		f.idle <- db
		return seeded{}, nil, err
	}
	return seeded{
		Executor: f.newExecutor(db),
		Actor:    executor.Actor{Account: "acme", User: "clerk"},
		Case:     executor.CaseRef{Workflow: "order", ID: "order-1", Revision: 4},
		First:    sqlexecutor.Change{SKU: "tea", By: 2},
		Second:   sqlexecutor.Change{SKU: "milk", By: 1},
		Refused:  sqlexecutor.Change{SKU: "sugar", By: -1},
	}, func() error { f.idle <- db; return nil }, nil
}

// InterruptAfter runs the whole batch, since a transaction cannot half commit.
func (factory) InterruptAfter(ctx context.Context, s seeded, b sqlexecutor.Batch, _ int) error {
	_, err := s.Executor.Execute(ctx, b)
	return err
}

// databases returns two databases with the executor's tables.
func databases(t *testing.T, open func(name string) *sql.DB) chan *sql.DB {
	idle := make(chan *sql.DB, 2)
	for _, name := range []string{"x", "y"} {
		db := open(name)
		db.SetMaxIdleConns(8)
		t.Cleanup(func() { db.Close() })
		if _, err := db.Exec(sqlexecutor.Schema); err != nil {
			t.Fatal(err)
		}
		idle <- db
	}
	return idle
}

func onSQLite(t *testing.T) chan *sql.DB {
	dir := t.TempDir()
	return databases(t, func(name string) *sql.DB {
		db, err := sql.Open("sqlite", filepath.Join(dir, name)+"?_pragma=busy_timeout(30000)&_pragma=journal_mode(WAL)&_pragma=synchronous(OFF)")
		if err != nil {
			t.Fatal(err)
		}
		return db
	})
}

func onPostgres(t *testing.T, url string) chan *sql.DB {
	return databases(t, func(schema string) *sql.DB {
		db, err := sql.Open("pgx", url+"&search_path="+schema)
		if err == nil {
			_, err = db.Exec("CREATE SCHEMA " + schema)
		}
		if err != nil {
			t.Fatal(err)
		}
		return db
	})
}
