package goldentest

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unravel-go/unravel/explore/golden"
)

// Benchmark compares a capture with direct, which runs the same scenario with
// no harness, at 100 and 100,000 rows. The two alternate, and the metric
// capture/direct is the median ratio of a pair, so a busy machine hits both.
func Benchmark(b *testing.B, backend golden.Backend, direct func(golden.Scenario) error) {
	for _, rows := range []int{100, 100_000} {
		b.Run(fmt.Sprint("rows=", rows), func(b *testing.B) {
			s := items(rows)
			timed := func(f func() error) float64 {
				start := time.Now()
				if err := f(); err != nil {
					b.Fatal(err)
				}
				return time.Since(start).Seconds() * 1e3
			}
			var captures, ratios []float64
			for b.Loop() {
				base := timed(func() error { return direct(s) })
				capture := timed(func() error {
					_, err := golden.CaptureOn(context.Background(), backend, s)
					return err
				})
				captures, ratios = append(captures, capture), append(ratios, capture/base)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(captures), "ms/capture")
			b.ReportMetric(median(ratios), "capture/direct")
		})
	}
}

func median(xs []float64) float64 {
	slices.Sort(xs)
	return xs[len(xs)/2]
}

func items(rows int) golden.Scenario {
	s := golden.Scenario{
		Name: "items",
		Tables: []string{
			"CREATE TABLE t (id INTEGER PRIMARY KEY, cat INTEGER, val DOUBLE PRECISION, name TEXT)",
			"CREATE INDEX t_cat ON t (cat)",
		},
		Queries: []string{
			"SELECT * FROM t ORDER BY id",
			"SELECT id, name FROM t WHERE cat = 3 ORDER BY name",
			"SELECT cat, count(*), sum(val) FROM t GROUP BY cat ORDER BY cat",
		},
	}
	values := make([]string, rows)
	for i := range values {
		values[i] = fmt.Sprintf("(%d, %d, %d.25, 'item %[1]d')", i, i%10, i%977)
	}
	for chunk := range slices.Chunk(values, 1000) {
		s.Data = append(s.Data, "INSERT INTO t VALUES "+strings.Join(chunk, ", "))
	}
	return s
}

// A Session is a *sql.Conn, or a *sql.DB with one connection.
type Session interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Direct runs a scenario's statements, each query with and without the prefix
// explain. It scans every row and keeps nothing.
func Direct(session Session, explain string, s golden.Scenario) error {
	ctx := context.Background()
	for _, statement := range slices.Concat(s.Tables, s.Data) {
		if _, err := session.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	for _, query := range s.Queries {
		for _, prefix := range []string{explain, ""} {
			if err := drain(session.QueryContext(ctx, prefix+query)); err != nil {
				return err
			}
		}
	}
	return nil
}

func drain(rows *sql.Rows, err error) error {
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return err
	}
	values := make([]any, len(columns))
	for i := range values {
		values[i] = new(any)
	}
	for rows.Next() {
		if err := rows.Scan(values...); err != nil {
			return err
		}
	}
	return rows.Err()
}
