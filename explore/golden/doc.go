// Package golden records what SQL queries do, and fails a test when that
// changes.
//
// A [Scenario] is a schema, literal data and queries. Its capture is a text
// that holds each query's plan and rows. [Check] compares that text with a
// baseline committed under testdata, and says whether the plan, the rows or
// only their order changed:
//
//	func TestQueries(t *testing.T) {
//		golden.Check(t, golden.Scenario{
//			Name:    "items",
//			Tables:  []string{"CREATE TABLE t (id INTEGER PRIMARY KEY, cat INTEGER)"},
//			Data:    []string{"INSERT INTO t VALUES (1, 1), (2, 1)"},
//			Queries: []string{"SELECT id FROM t WHERE cat = 1"},
//		})
//	}
//
// Run the test with GOLDEN_UPDATE=1 to write the baselines, and review them
// before committing: this finds changed behaviour, not wrong behaviour, and a
// bug in a baseline stays green.
//
// Scenarios run on an embedded SQLite. [CheckOn] and [CaptureOn] take another
// [Backend], such as [PostgreSQL].
package golden
