package sqlexecutor_test

import (
	"context"
	"testing"
	"time"

	"github.com/unravel-go/unravel/examples/services/internal/server"
	"github.com/unravel-go/unravel/examples/services/sqlexecutor"
	"github.com/unravel-go/unravel/explore/executor"
)

func passesSevenChecks(t *testing.T, f factory) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if report := executor.RunAll(ctx, f); !report.Passed() {
		t.Fatal(report)
	}
}

func TestSQLite(t *testing.T) {
	f := factory{onSQLite(t), sqlexecutor.New}
	passesSevenChecks(t, f)
}

func TestPostgreSQL(t *testing.T) {
	f := factory{onPostgres(t, server.Postgres(t)), sqlexecutor.New}
	passesSevenChecks(t, f)
}

func TestNaiveExecutorRacesOnPostgreSQL(t *testing.T) {
	f := factory{onPostgres(t, server.Postgres(t)), sqlexecutor.NewNaive}
	passesSevenChecks(t, f)
}
