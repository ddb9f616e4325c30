package orderservice_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unravel-go/unravel/examples/services/orderservice"
	"github.com/unravel-go/unravel/examples/services/sqlexecutor"
	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/explore/executor"
	"github.com/unravel-go/unravel/explore/executor/executortest"
)

type seeded = executor.Seeded[sqlexecutor.Order, sqlexecutor.Change]

// A factory runs a server as a node, on a copy of a seeded database.
type factory struct {
	database []byte
	server   orderservice.Server
	client   orderservice.Client
}

func (f factory) Seed(context.Context) (seeded, func() error, error) {
	dir, err := os.MkdirTemp("", "orders")
	if err != nil {
		return seeded{}, nil, err
	}
	f.server.File = filepath.Join(dir, "orders.db")
	if err := os.WriteFile(f.server.File, f.database, 0o600); err != nil {
		return seeded{}, nil, err
	}
	s := seeded{
		Actor:   executor.Actor{Account: "acme", User: "clerk"},
		Case:    executor.CaseRef{Workflow: "order", ID: "order-1", Revision: 4},
		First:   sqlexecutor.Change{SKU: "tea", By: 2},
		Second:  sqlexecutor.Change{SKU: "milk", By: 1},
		Refused: sqlexecutor.Change{SKU: "sugar", By: -1},
	}
	// Subject seeds once before any execution, to learn the seeded state. There can be no node then.
	if !explore.InExecution() {
		db, err := orderservice.Open(f.server.File)
		s.Executor = sqlexecutor.New(db)
		return s, func() error { return errors.Join(db.Close(), os.RemoveAll(dir)) }, err
	}
	node := explore.Node("orders", func() { panic(f.server.Run()) })
	f.client.Host = "orders"
	s.Executor = f.client
	return s, func() error {
		node.Stop() // an execution seeds twice
		return os.RemoveAll(dir)
	}, nil
}

// InterruptAfter runs the whole batch, since a transaction cannot half commit.
func (factory) InterruptAfter(ctx context.Context, s seeded, b sqlexecutor.Batch, _ int) error {
	_, err := s.Executor.Execute(ctx, b)
	return err
}

func subject(t *testing.T, f factory) explore.Subject {
	const seed = `;INSERT INTO orders VALUES ('acme', 'order-1', 4, '{"Customer": "c-17", "Items": {"tea": 1}}')`
	file := filepath.Join(t.TempDir(), "seed.db")
	db, err := orderservice.Open(file)
	if err != nil {
		t.Fatal(err)
	}
	_, err = db.Exec(sqlexecutor.Schema + seed)
	if err := errors.Join(err, db.Close()); err != nil {
		t.Fatal(err)
	}
	if f.database, err = os.ReadFile(file); err != nil {
		t.Fatal(err)
	}
	return executortest.Subject(f, sqlexecutor.Apply)
}

func finds(t *testing.T, f factory, fault explore.Fault) {
	t.Helper()
	report := explore.Find(t, subject(t, f), explore.Inject(fault), explore.Seed(1), explore.Scenarios(100))
	t.Log(report)
	if f := report.Failure; f == nil || f.Kind != explore.NotLinearizable || f.Faults != 1 {
		t.Error("want a history that is not linearizable, with one fault")
	}
}

func TestRestartLosesACommit(t *testing.T) {
	finds(t, factory{server: orderservice.Server{RemovesLog: true}}, explore.Crashes)
}

func TestLostAnswerIsDenied(t *testing.T) {
	finds(t, factory{client: orderservice.Client{DeniesLostAnswers: true}}, explore.Resets)
}

func TestRepaired(t *testing.T) {
	faults := explore.Inject(explore.Resets, explore.Crashes)
	report := explore.Find(t, subject(t, factory{}), faults, explore.Seed(1), explore.Scenarios(2))
	t.Log(report)
	if report.Failure != nil || strings.Contains(report.String(), "never injected") {
		t.Error("want a pass with both kinds of fault")
	}
}
