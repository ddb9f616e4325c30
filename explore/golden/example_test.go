package golden_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"os"
	"testing"

	"github.com/unravel-go/unravel/explore/golden"
)

func ExampleCapture() {
	text, err := golden.Capture(golden.Scenario{
		Name:    "users",
		Tables:  []string{"CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT, score REAL)"},
		Data:    []string{"INSERT INTO users VALUES (1, 'Ada', 1), (2, 'NULL', NULL)"},
		Queries: []string{"SELECT name, score FROM users ORDER BY name"},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(text)
	// Output:
	// # unravel golden, format 1
	// # scenario: users (seed 0)
	// #   CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT, score REAL)
	//
	// === SELECT name, score FROM users ORDER BY name
	// PLAN: SCAN users
	// PLAN: USE TEMP B-TREE FOR ORDER BY
	// ROWS(2) cols=[name, score]:
	//   ["Ada", 1.0]
	//   ["NULL", NULL]
}

// A migration drops an index. Every result stays right, so no ordinary test
// notices, but the query now reads the whole table.
func ExampleDiff_droppedIndex() {
	s := golden.Scenario{
		Name: "orders",
		Tables: []string{
			"CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INTEGER, total INTEGER)",
			"CREATE INDEX by_customer ON orders (customer)",
		},
		Data:    []string{"INSERT INTO orders VALUES (1, 7, 250), (2, 8, 100), (3, 7, 40)"},
		Queries: []string{"SELECT total FROM orders WHERE customer = 7"},
	}
	baseline, err := golden.Capture(s)
	if err != nil {
		log.Fatal(err)
	}

	s.Tables = append(s.Tables, "DROP INDEX by_customer")
	current, err := golden.Capture(s)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(golden.Diff(baseline, current))
	// Output:
	// the name, seed or tables changed
	// + #   DROP INDEX by_customer
	// plan changed, same rows: SELECT total FROM orders WHERE customer = 7
	// - PLAN: SEARCH orders USING INDEX by_customer (customer=?)
	// + PLAN: SCAN orders
}

func ExampleCaptureError() {
	_, err := golden.Capture(golden.Scenario{Name: "typo", Queries: []string{"SELECT nosuch"}})
	if e, ok := errors.AsType[*golden.CaptureError](err); ok {
		fmt.Println(e.Surface, "failed for", e.Query)
	}
	// Output: EXPLAIN failed for SELECT nosuch
}

// A check needs its test, so this is the body of one. TestExample runs it.
var t *testing.T

// The baseline is testdata/example/orders.golden, which GOLDEN_UPDATE=1 writes. With
// one directory of baselines, golden.Check(t, scenarios...) is enough.
func ExampleCheckOn() {
	golden.CheckOn(t, golden.SQLite(), "testdata/example", golden.Scenario{
		Name:    "orders",
		Tables:  []string{"CREATE TABLE orders (id INTEGER PRIMARY KEY, total INTEGER)"},
		Data:    []string{"INSERT INTO orders VALUES (1, 250), (2, 100)"},
		Queries: []string{"SELECT total FROM orders WHERE id = 2"},
	})
}

func TestExample(test *testing.T) {
	t = test
	ExampleCheckOn()
}

// This needs a server, and an import of its driver.
func ExamplePostgreSQL() {
	db, err := sql.Open("pgx", os.Getenv("DATABASE_URL"))
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	text, err := golden.CaptureOn(context.Background(), golden.PostgreSQL(db), golden.Scenario{
		Name:    "series",
		Queries: []string{"SELECT sum(n) FROM generate_series(1, 4) AS n"},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(text)
}
