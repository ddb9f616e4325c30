package golden

import (
	"context"
	"crypto/rand"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// PostgreSQL returns a backend on the server behind db, with any driver. The role
// needs only the right to create schemas.
//
// Each capture has its own schema. Its data is committed, vacuumed and analyzed
// before the queries run, as a database's in production is, and the schema is
// dropped afterwards. A scenario that changes anything outside that schema is never
// committed, and is rolled back instead.
//
// The planner's settings are PostgreSQL's defaults. To change one, put a statement
// such as "SET LOCAL random_page_cost = 1.1" in the scenario's Data. A small table
// gets a sequential scan. Above 30,000 rows the server samples at random, and plans
// may vary.
func PostgreSQL(db *sql.DB) Backend { return postgresBackend{db} }

type postgresBackend struct{ pool *sql.DB }

// postgresPatience bounds each wait for other sessions.
const postgresPatience = 30 * time.Second

// postgresSweep drops the schemas of captures whose process was killed. The name
// of a schema holds the process ID of its session.
const postgresSweep = `
SELECT format('BEGIN READ WRITE; DROP SCHEMA IF EXISTS %I CASCADE; COMMIT', nspname)
FROM pg_namespace
WHERE nspname ~ '^golden_\d+_[a-z2-7]{26}$' AND pg_get_userbyid(nspowner) = current_user
	AND split_part(nspname, '_', 2) NOT IN (SELECT pid::text FROM pg_stat_activity)`

// postgresBegin guards the server against a COMMIT or ROLLBACK in a scenario, such
// as a pasted dump holds. A commit has to run the held cursor, which fails. After a
// rollback the session is read-only, and Freeze misses the plain cursor.
const postgresBegin = `
BEGIN; SET default_transaction_read_only = on; COMMIT;
BEGIN ISOLATION LEVEL REPEATABLE READ, READ WRITE;
DECLARE "a golden scenario must not roll back" CURSOR FOR SELECT;` + postgresNoCommit

const postgresNoCommit = `
DECLARE golden_guard CURSOR WITH HOLD FOR SELECT current_setting('a golden scenario must not commit')`

const postgresUnguard = `CLOSE "a golden scenario must not roll back"; CLOSE golden_guard`

func (b postgresBackend) Open(ctx context.Context, _ uint64) (Database, error) {
	conn, err := b.pool.Conn(ctx)
	if err != nil {
		return nil, err
	}
	d := &postgresDatabase{pool: b.pool, conn: conn}
	if err := d.begin(ctx); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

type postgresDatabase struct {
	pool   *sql.DB
	conn   *sql.Conn
	schema string

	// What was there before the scenario.
	sessionSettings settings
	catalogs        catalogDigest

	customSettings []string  // names that the scenario may have set
	identity       []setting // of the scenario's queries
	writable       []string  // the scenario's tables
	committed      bool
}

func (d *postgresDatabase) begin(ctx context.Context) error {
	if err := d.execEach(ctx, postgresSweep); err != nil {
		return err
	}
	if err := d.exec(ctx, postgresBegin); err != nil {
		return err
	}
	pid, err := queryValue[int](ctx, d.conn, "SELECT pg_backend_pid()")
	if err != nil {
		return err
	}
	d.schema = fmt.Sprintf("golden_%d_%s", pid, strings.ToLower(rand.Text()))
	d.sessionSettings, err = d.settings(ctx)
	if err != nil {
		return err
	}
	d.catalogs, err = digestCatalogs(ctx, d.conn)
	if err != nil {
		return err
	}
	return d.exec(ctx, fmt.Sprintf("CREATE SCHEMA %[1]s; SET LOCAL search_path = %[1]s; %s", d.schema, postgresPin))
}

func (d *postgresDatabase) Conn() *sql.Conn { return d.conn }

// Binary is needed because lib/pq returns []byte for every type that it does
// not decode, and pgx for JSON and XML.
func (*postgresDatabase) Binary(column *sql.ColumnType) bool {
	return column.DatabaseTypeName() == "BYTEA"
}

// These match the lines of a plan that FOR UPDATE or FOR SHARE gives, and a change of rows.
var (
	locksRows   = regexp.MustCompile(`^[ >-]*LockRows$`)
	changesRows = regexp.MustCompile(`^[ >-]*(?:Insert|Update|Delete|Merge) on `)
)

// Plan also readies the transaction for the query, since only the plan tells whether
// the query locks rows, which a read-only transaction would refuse.
func (d *postgresDatabase) Plan(ctx context.Context, query string) ([]string, error) {
	if err := d.exec(ctx, "ROLLBACK TO read_only; SET TRANSACTION READ ONLY"); err != nil {
		return nil, err
	}
	lines, err := queryLines(ctx, d.conn, "EXPLAIN (COSTS OFF) "+query)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(lines, locksRows.MatchString) && !slices.ContainsFunc(lines, changesRows.MatchString) {
		err = d.allowLocks(ctx)
	}
	return lines, err
}

const (
	postgresRefusal = `
CREATE FUNCTION %s.golden_read_only() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
	RAISE read_only_sql_transaction USING MESSAGE = 'cannot execute ' || TG_OP || ' in a read-only query';
END $$;`
	postgresTrigger = `
CREATE TRIGGER golden_read_only BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON %s
EXECUTE FUNCTION %s.golden_read_only();`
)

// allowLocks lifts READ ONLY for one query. Triggers refuse what a function would
// write to the scenario's tables, and any other write is rolled back before the next.
func (d *postgresDatabase) allowLocks(ctx context.Context) error {
	if err := d.exec(ctx, "ROLLBACK TO read_only"); err != nil {
		return err
	}
	if err := d.set(ctx, d.sessionSettings.identity, inTransaction); err != nil {
		return err
	}
	script := fmt.Appendf(nil, postgresRefusal, d.schema)
	for _, table := range d.writable {
		script = fmt.Appendf(script, postgresTrigger, table, d.schema)
	}
	if err := d.exec(ctx, string(script)); err != nil {
		return err
	}
	return d.set(ctx, d.identity, inTransaction)
}

// Close returns the connection to the pool as it was. If it cannot, it drops the
// connection, which makes the server roll back.
func (d *postgresDatabase) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), postgresPatience)
	defer cancel()
	drop := ""
	if d.committed {
		drop = fmt.Sprintf("BEGIN READ WRITE; DROP SCHEMA IF EXISTS %s CASCADE; COMMIT;", d.schema)
	}
	if d.exec(ctx, "ROLLBACK; "+drop+" RESET default_transaction_read_only") == nil {
		return d.conn.Close()
	}
	_ = d.conn.Raw(func(any) error { return driver.ErrBadConn })
	if !d.committed {
		return nil
	}
	if _, err := d.pool.ExecContext(ctx, "DROP SCHEMA IF EXISTS "+d.schema+" CASCADE"); err != nil {
		return fmt.Errorf("drop schema %s: %w", d.schema, err)
	}
	return nil
}

func (d *postgresDatabase) exec(ctx context.Context, script string, args ...any) error {
	_, err := d.conn.ExecContext(ctx, script, args...)
	return err
}

// execEach runs the statements that a query gives, which the server has quoted.
func (d *postgresDatabase) execEach(ctx context.Context, query string, args ...any) error {
	statements, err := queryLines(ctx, d.conn, query, args...)
	if err != nil || len(statements) == 0 {
		return err
	}
	return d.exec(ctx, strings.Join(statements, "; "))
}

func queryValue[T any](ctx context.Context, conn *sql.Conn, query string, args ...any) (T, error) {
	var v T
	err := conn.QueryRowContext(ctx, query, args...).Scan(&v)
	return v, err
}

func queryLines(ctx context.Context, conn *sql.Conn, query string, args ...any) ([]string, error) {
	rows, err := conn.QueryContext(ctx, query, args...)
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
