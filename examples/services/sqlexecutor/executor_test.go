package sqlexecutor_test

import (
	"context"
	"testing"
	"time"

	"github.com/unravel-go/unravel/examples/services/internal/server"
	"github.com/unravel-go/unravel/examples/services/sqlexecutor"
	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/explore/executor"
	"github.com/unravel-go/unravel/explore/executor/executortest"
)

// A database is beyond the scheduler, so the calls run on real threads.
var stress = []explore.Option{explore.Stress(), explore.Scenarios(60), explore.Repeats(5)}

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
	explore.Check(t, executortest.Subject(f, sqlexecutor.Apply), stress...)
}

func TestPostgreSQL(t *testing.T) {
	f := factory{onPostgres(t, server.Postgres(t)), sqlexecutor.New}
	passesSevenChecks(t, f)
	explore.Check(t, executortest.Subject(f, sqlexecutor.Apply), stress...)
}

func TestNaiveExecutorRacesOnPostgreSQL(t *testing.T) {
	f := factory{onPostgres(t, server.Postgres(t)), sqlexecutor.NewNaive}
	passesSevenChecks(t, f)
	report := explore.Find(t, executortest.Subject(f, sqlexecutor.Apply), explore.Stress(), explore.Budget(time.Minute))
	t.Log(report)
	if report.Failure == nil || report.Failure.Kind != explore.NotLinearizable {
		t.Error("want a history that is not linearizable")
	}
}
