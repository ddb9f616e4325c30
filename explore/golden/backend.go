package golden

import (
	"cmp"
	"context"
	"database/sql"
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
	// Plan returns the lines of a query's plan, without running the query.
	Plan(ctx context.Context, query string) ([]string, error)
	// Binary reports whether a []byte from this column is binary data, and
	// not text that the driver left undecoded.
	Binary(column *sql.ColumnType) bool
	// Close releases the connection and leaves nothing behind. It is called
	// after a failure too.
	Close() error
}

// query runs one statement and hands its rows to read, which need not check
// rows.Err or close them.
//
// The statement is prepared explicitly. That keeps it out of pgx's cache,
// which would hold the column types of an earlier scenario's tables, and it
// makes PostgreSQL refuse a text of several statements.
func query(ctx context.Context, conn *sql.Conn, text string, read func(*sql.Rows) error) error {
	stmt, err := conn.PrepareContext(ctx, text)
	if err != nil {
		return err
	}
	defer stmt.Close()
	rows, err := stmt.QueryContext(ctx)
	if err != nil {
		return err
	}
	defer rows.Close()
	if err := read(rows); err != nil {
		return err
	}
	return cmp.Or(rows.Err(), rows.Close())
}
