package golden

import (
	"context"
	"crypto/rand"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"
	"time"
)

// PostgreSQL returns a backend on the server behind db, with any driver. Each
// capture has its own schema, inside a transaction that is always rolled back,
// so the role needs only the right to create schemas.
//
// Tables are analyzed before the queries run. A small table then gets a
// sequential scan: for an index plan, give it more rows, or put
// "SET LOCAL enable_seqscan = off" in the scenario's Data. Above 30,000 rows
// the server samples at random, and plans may vary.
func PostgreSQL(db *sql.DB) Backend { return postgresBackend{db} }

type postgresBackend struct{ pool *sql.DB }

// postgresBegin pins the settings that show in plans and values. It also
// guards the server against a COMMIT or ROLLBACK in a scenario, such as a
// pasted dump holds. A commit has to run the held cursor, which fails. After a
// rollback the session is read-only, and Freeze misses the other cursor.
const postgresBegin = `
BEGIN; SET default_transaction_read_only = on; COMMIT;
BEGIN READ WRITE;
DECLARE golden_guard CURSOR WITH HOLD FOR SELECT current_setting('a golden scenario must not commit');
DECLARE "a golden scenario must not roll back" CURSOR FOR SELECT;
CREATE SCHEMA %[1]s;
SET LOCAL search_path = %[1]s;
SET LOCAL timezone = 'UTC';
SET LOCAL datestyle = 'ISO, YMD';
SET LOCAL intervalstyle = 'postgres';
SET LOCAL extra_float_digits = 3;
SET LOCAL jit = off;
SET LOCAL max_parallel_workers_per_gather = 0`

// postgresTables lists the tables of a schema and the session's temporary ones.
// It goes through pg_depend, which unlike pg_class has an index by schema.
const postgresTables = `
SELECT objid::regclass::text, refobjid = pg_my_temp_schema()
FROM pg_depend
WHERE refclassid = 'pg_namespace'::regclass AND refobjid IN (to_regnamespace($1), pg_my_temp_schema())
	AND classid = 'pg_class'::regclass AND (SELECT relkind FROM pg_class WHERE oid = objid) IN ('r', 'p', 'm')`

const postgresEnd = "ROLLBACK; RESET default_transaction_read_only"

func (b postgresBackend) Open(ctx context.Context, _ uint64) (Database, error) {
	conn, err := b.pool.Conn(ctx)
	if err != nil {
		return nil, err
	}
	d := postgresDatabase{conn, "golden_" + strings.ToLower(rand.Text())}
	if _, err := conn.ExecContext(ctx, fmt.Sprintf(postgresBegin, d.schema)); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

type postgresDatabase struct {
	conn   *sql.Conn
	schema string
}

func (d postgresDatabase) Conn() *sql.Conn { return d.conn }

// Binary is needed because lib/pq returns []byte for every type that it does
// not decode, and pgx for JSON and XML.
func (postgresDatabase) Binary(column *sql.ColumnType) bool {
	return column.DatabaseTypeName() == "BYTEA"
}

func (d postgresDatabase) Freeze(ctx context.Context) error {
	var script strings.Builder
	rows, err := d.conn.QueryContext(ctx, postgresTables, d.schema)
	if err != nil {
		return err
	}
	err = eachRow(rows, func() error {
		var table string
		var temporary bool
		if err := rows.Scan(&table, &temporary); err != nil {
			return err
		}
		if temporary {
			return fmt.Errorf("queries could change the temporary table %s: make it an ordinary one", table)
		}
		fmt.Fprintf(&script, "ANALYZE %s;", table) // quoted by the server
		return nil
	})
	if err != nil {
		return err
	}
	script.WriteString(`CLOSE "a golden scenario must not roll back"; SET TRANSACTION READ ONLY`)
	_, err = d.conn.ExecContext(ctx, script.String())
	return err
}

func (d postgresDatabase) Plan(ctx context.Context, text string) ([]string, error) {
	rows, err := d.conn.QueryContext(ctx, "EXPLAIN (COSTS OFF) "+text)
	if err != nil {
		return nil, err
	}
	var lines []string
	err = eachRow(rows, func() error {
		lines = append(lines, "")
		return rows.Scan(&lines[len(lines)-1])
	})
	return lines, err
}

// Close returns the connection to the pool as it was. If it cannot, it drops
// the connection, which makes the server roll back.
func (d postgresDatabase) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	if _, err := d.conn.ExecContext(ctx, postgresEnd); err != nil {
		_ = d.conn.Raw(func(any) error { return driver.ErrBadConn })
		return nil
	}
	return d.conn.Close()
}
