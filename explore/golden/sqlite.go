package golden

import (
	"context"
	"database/sql"
	"errors"

	"modernc.org/sqlite"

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
	return sqliteDatabase{pool, conn}, nil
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
	return err
}

// Plan leaves out the IDs of the steps, which are bytecode addresses and shift
// with unrelated changes. Indentation shows the tree instead.
func (d sqliteDatabase) Plan(ctx context.Context, text string) ([]string, error) {
	if _, ok := sqlitetext.Single(text); !ok {
		return nil, errSeveralStatements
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
