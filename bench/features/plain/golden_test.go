//go:build measure

package plain_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/unravel-go/unravel/bench/measure"
	"github.com/unravel-go/unravel/explore/golden"
)

// readings is a table of that many rows. The first query returns them all.
func readings(rows, queries int) golden.Scenario {
	s := golden.Scenario{
		Name:   "readings",
		Tables: []string{"CREATE TABLE readings (id INTEGER PRIMARY KEY, sensor TEXT, degrees REAL)", "CREATE INDEX by_sensor ON readings (sensor)"},
		Data: []string{fmt.Sprintf(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n WHERE i < %d)
			INSERT INTO readings SELECT i, 's' || (i %% 17), i * 7 %% 400 / 10.0 FROM n`, rows)},
		Queries: []string{"SELECT * FROM readings ORDER BY id"},
	}
	for i := 1; i < queries; i++ {
		s.Queries = append(s.Queries, fmt.Sprintf("SELECT sensor, max(degrees) FROM readings WHERE id > %d GROUP BY sensor", i-queries))
	}
	return s
}

func capture(t *testing.T, s golden.Scenario) string {
	text, err := golden.Capture(s)
	must(t, err)
	return text
}

func checkGolden(t *testing.T, s golden.Scenario) {
	dir := t.TempDir()
	write(t, dir, "testdata/readings.golden", capture(t, s))
	t.Chdir(dir)
	measure.Func(func() { golden.Check(t, s) })
}

func TestGoldenQueries(t *testing.T) { checkGolden(t, readings(100, *measure.Size)) }

func TestGoldenRows(t *testing.T) { checkGolden(t, readings(*measure.Size, 3)) }

func TestGoldenDiff(t *testing.T) {
	s := readings(*measure.Size, 1)
	baseline := capture(t, s)
	s.Data = append(s.Data, "UPDATE readings SET degrees = -1 WHERE id % 10 = 0")
	current := capture(t, s)
	measure.Func(func() {
		if diff := golden.Diff(baseline, current); !strings.Contains(diff, "rows changed, same plan") {
			t.Fatalf("the diff is:\n%s", diff)
		}
	})
}
