package golden

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/unravel-go/unravel/internal/fileutil/sqlitetext"
)

// SQLite returns the backend of [Capture] and [Check]: a new in-memory
// database of modernc.org/sqlite for each capture. Functions and collations
// registered with that driver are available.
func SQLite() Backend { return sqliteBackend{} }

type sqliteBackend struct{}

func (sqliteBackend) Open(ctx context.Context, _ uint64) (Database, error) {
	connector, err := sqlite.NewConnector(":memory:")
	if err != nil {
		return nil, err
	}
	pool := sql.OpenDB(connector)
	conn, err := pool.Conn(ctx)
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	d := sqliteDatabase{pool, conn}
	if err := errors.Join(d.limitValues(maxCapture), d.allowAttach(makesNoFile)); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

type sqliteDatabase struct {
	pool *sql.DB
	conn *sql.Conn
}

func (d sqliteDatabase) Conn() *sql.Conn           { return d.conn }
func (sqliteDatabase) Binary(*sql.ColumnType) bool { return true }
func (d sqliteDatabase) Close() error              { return errors.Join(d.conn.Close(), d.pool.Close()) }

func (d sqliteDatabase) Freeze(ctx context.Context) error {
	_, err := d.conn.ExecContext(ctx, "PRAGMA query_only = ON")
	return errors.Join(err, d.allowAttach(func(string) bool { return false }))
}

// allowAttach says which databases may be opened by ATTACH, and so by VACUUM INTO.
// Both make their file before anything else could refuse them.
func (d sqliteDatabase) allowAttach(allowed func(name string) bool) error {
	authorize := func(action sqlite.AuthorizerActionCode, name, _, _, _ string) sqlite.AuthorizerReturnCode {
		if action == sqlite.AuthAttach && !allowed(name) {
			return sqlite.AuthorizerDeny
		}
		return sqlite.AuthorizerOK
	}
	return d.conn.Raw(func(conn any) error { return conn.(sqlite.AuthorizerRegisterer).RegisterAuthorizer(authorize) })
}

// makesNoFile reports whether a database is temporary, in memory or there already.
func makesNoFile(name string) bool {
	if uri, err := url.Parse(name); err == nil && uri.Scheme == "file" {
		if uri.Query().Get("mode") == "memory" {
			return true
		}
		name = cmp.Or(uri.Opaque, uri.Path)
	}
	_, err := os.Stat(name)
	return name == "" || name == ":memory:" || err == nil
}

// limitValues makes SQLite refuse a longer value before it takes the memory.
func (d sqliteDatabase) limitValues(size int) error {
	_, err := sqlite.Limit(d.conn, sqlite3.SQLITE_LIMIT_LENGTH, size)
	return err
}

// maxRow is shared among the columns of a query, since the driver reads a whole row at once.
const maxRow = 4 * maxCapture

func (d sqliteDatabase) limitRows(query string) error {
	type describer interface {
		ColumnInfo(query string) ([]sqlite.ColumnInfo, error)
	}
	var columns []sqlite.ColumnInfo
	err := d.conn.Raw(func(conn any) (err error) {
		columns, err = conn.(describer).ColumnInfo(query)
		return err
	})
	if err != nil {
		return err
	}
	return d.limitValues(min(maxCapture, maxRow/max(len(columns), 1)))
}

// explainRefusal names the rule behind an error that one of the limits above caused.
func explainRefusal(err error) error {
	refusal, ok := errors.AsType[*sqlite.Error](err)
	switch {
	case ok && refusal.Code() == sqlite3.SQLITE_TOOBIG:
		return fmt.Errorf("%w, or a value its column's share of %d MiB: %w", errTooLarge, maxRow>>20, err)
	case ok && refusal.Code() == sqlite3.SQLITE_AUTH:
		return fmt.Errorf("a scenario cannot make a file, nor a query attach a database: %w", err)
	}
	return err
}

// Plan leaves out the IDs of the steps, which are bytecode addresses and shift
// with unrelated changes. Indentation shows the tree instead.
func (d sqliteDatabase) Plan(ctx context.Context, text string) ([]string, error) {
	if _, ok := sqlitetext.Single(text); !ok {
		return nil, errSeveralStatements
	}
	if err := d.limitRows(text); err != nil {
		return nil, err
	}
	rows, err := d.conn.QueryContext(ctx, "EXPLAIN QUERY PLAN "+text)
	if err != nil {
		return nil, err
	}
	var lines []string
	childIndent := map[int]string{}
	err = eachRow(rows, func() error {
		var id, parent, unused int
		var detail string
		err := rows.Scan(&id, &parent, &unused, &detail)
		lines = append(lines, childIndent[parent]+detail)
		childIndent[id] = childIndent[parent] + "  "
		return err
	})
	return lines, err
}
