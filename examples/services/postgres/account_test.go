package postgres_test

import (
	"context"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/examples/services/internal/server"
	"github.com/unravel-go/unravel/examples/services/postgres"
	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/model"
)

func TestReadCommittedLosesAnUpdate(t *testing.T) {
	report := explore.Find(t, account(t, postgres.Plain), explore.Stress(), explore.Budget(time.Minute))
	if report.Failure == nil || report.Failure.Kind != explore.NotLinearizable {
		t.Fatalf("want a lost update, got: %v", report)
	}
	t.Log(report)
}

func TestForUpdateLosesNone(t *testing.T) {
	explore.Check(t, account(t, postgres.ForUpdate), explore.Stress(), explore.Budget(3*time.Second))
}

type (
	input  = model.Input[int64]
	output = model.Output[int64]
)

// account starts a server, and returns a subject that opens an account there for
// each execution.
func account(t *testing.T, query string) explore.Subject {
	pool, err := pgxpool.New(t.Context(), server.Postgres(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(pool.Close)
	if _, err := pool.Exec(t.Context(), postgres.Schema); err != nil {
		t.Fatal(err)
	}
	return explore.Calls[*postgres.Account, int64, input, output]{
		Model: model.Counter(0),
		New:   func() (*postgres.Account, error) { return postgres.Open(t.Context(), pool, query) },
		Inputs: rapid.SampledFrom([]input{
			{Op: model.Add, Value: 5}, {Op: model.Add, Value: 7}, {Op: model.Read},
		}),
		Do: func(ctx context.Context, a *postgres.Account, in input) (out output, err error) {
			if in.Op == model.Add {
				return out, a.Deposit(ctx, in.Value)
			}
			out.Value, err = a.Balance(ctx)
			return out, err
		},
	}
}
