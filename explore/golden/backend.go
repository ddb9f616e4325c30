package golden

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
)

// A Backend makes the databases that scenarios run on. A baseline belongs to
// one engine, version and driver.
type Backend interface {
	// Open returns an empty database that shares nothing with any other. It
	// may be called from several goroutines, and may ignore the seed.
	Open(ctx context.Context, seed uint64) (Database, error)
}

// A Database serves one capture.
type Database interface {
	// Conn returns the connection that runs every statement. A pool would not
	// do: it can swap connections, and lose the session's settings.
	Conn() *sql.Conn
	// Freeze is called between the data and the queries. Afterwards a
	// statement that would change the data must fail.
	Freeze(ctx context.Context) error
	// Plan returns the lines of a query's plan, without running the query. It is
	// called just before the query runs.
	Plan(ctx context.Context, query string) ([]string, error)
	// Binary reports whether a []byte from this column is binary data, and
	// not text that the driver left undecoded.
	Binary(column *sql.ColumnType) bool
	// Close releases the connection and leaves nothing behind. It is called
	// after a failure too.
	Close() error
}

var errSeveralStatements = errors.New("a query must be a single statement")

// eachRow calls scan on each row, and closes rows.
func eachRow(rows *sql.Rows, scan func() error) error {
	defer rows.Close()
	for rows.Next() {
		if err := scan(); err != nil {
			return err
		}
	}
	if rows.NextResultSet() {
		return errSeveralStatements
	}
	return cmp.Or(rows.Err(), rows.Close())
}
