package golden

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"
)

// Within the transaction that loads it, a table gets other plans than it will once
// committed: no page is known to be visible to all, so an index-only scan looks dear,
// and an index that was built after an UPDATE cannot be used. This file brings the
// tables to the state that they would have in production.

// postgresTables lists the tables in schema $1, and those that the transaction made elsewhere.
const postgresTables = `
SELECT c.oid, format('%s.%I', relnamespace::regnamespace, relname),
	relkind <> 'm' AND has_table_privilege(c.oid, 'TRIGGER')
FROM pg_class c, pg_namespace n
WHERE nspname = $1 AND relkind IN ('r', 'p', 'm') AND (relnamespace = n.oid OR c.oid > n.oid AND age(c.xmin) <= 0)`

const postgresTemporaryTables = `
SELECT objid::regclass::text FROM pg_depend JOIN pg_class c ON c.oid = objid
WHERE refclassid = 'pg_namespace'::regclass AND refobjid = pg_my_temp_schema()
	AND classid = 'pg_class'::regclass AND relkind IN ('r', 'p')`

// A tableSet is the tables of a scenario.
type tableSet struct {
	oids     []string
	names    []string // qualified and quoted
	writable []string // those of the names that can take a trigger
}

// array returns the OIDs as a value for $1::text::oid[].
func (t tableSet) array() string { return "{" + strings.Join(t.oids, ",") + "}" }

func (d *postgresDatabase) Freeze(ctx context.Context) error {
	if err := d.exec(ctx, postgresUnguard+"; SET CONSTRAINTS ALL IMMEDIATE"); err != nil {
		return err
	}
	wanted, err := d.settings(ctx)
	if err != nil {
		return err
	}
	if err := d.restore(ctx, wanted); err != nil {
		return err
	}
	tables, err := d.tables(ctx)
	if err != nil {
		return err
	}
	confined, err := d.confined(ctx)
	if err != nil {
		return err
	}
	superuser, err := queryValue[bool](ctx, d.conn, "SELECT current_setting('is_superuser')::bool")
	if err != nil {
		return err
	}
	if confined && len(tables.names) > 0 {
		if err := d.commit(ctx, tables, superuser); err != nil {
			return err
		}
	}

	// The scenario's role comes last, since it may not own the tables.
	d.writable, d.identity = tables.writable, wanted.identity
	if err := d.set(ctx, wanted.others, inTransaction); err != nil {
		return err
	}
	if err := d.analyze(ctx, tables, superuser); err != nil {
		return err
	}
	if err := d.set(ctx, d.identity, inTransaction); err != nil {
		return err
	}
	return d.exec(ctx, postgresNoCommit+"; SAVEPOINT read_only; SET TRANSACTION READ ONLY")
}

func (d *postgresDatabase) tables(ctx context.Context) (tableSet, error) {
	var t tableSet
	temporary, err := queryLines(ctx, d.conn, postgresTemporaryTables)
	if err != nil {
		return t, err
	}
	if len(temporary) > 0 {
		return t, fmt.Errorf("queries could change the temporary table %s: make it an ordinary one", temporary[0])
	}
	rows, err := d.conn.QueryContext(ctx, postgresTables, d.schema)
	if err != nil {
		return t, err
	}
	err = eachRow(rows, func() error {
		var oid, name string
		var writable bool
		err := rows.Scan(&oid, &name, &writable)
		t.oids, t.names = append(t.oids, oid), append(t.names, name)
		if writable {
			t.writable = append(t.writable, name)
		}
		return err
	})
	return t, err
}

// postgresEscapes finds what a commit would let out, although no catalog keeps it: rows
// written outside schema $1 or on another server, rows for a replica that has no such
// table, and an extension, which a database has once and another capture may want too.
const postgresEscapes = `
SELECT EXISTS (
		SELECT FROM pg_locks JOIN pg_class c ON c.oid = relation
		WHERE pid = pg_backend_pid() AND mode NOT IN ('AccessShareLock', 'RowShareLock')
			AND (relkind = 'f'
				OR relkind IN ('r', 'p', 'm') AND relnamespace::regnamespace::text NOT IN ($1, 'pg_catalog')))
	OR EXISTS (SELECT FROM pg_publication WHERE puballtables)
	OR EXISTS (SELECT FROM pg_extension WHERE extnamespace::regnamespace::text = $1)`

// confined reports whether dropping the schema would undo all that the scenario
// did, by trying it. Only then is it safe to commit.
func (d *postgresDatabase) confined(ctx context.Context) (bool, error) {
	escapes, err := queryValue[bool](ctx, d.conn, postgresEscapes, d.schema)
	if err != nil || escapes {
		return false, err
	}
	if err := d.exec(ctx, "SAVEPOINT trial"); err != nil {
		return false, err
	}
	// The drop fails if, say, the scenario has left a cursor open on a table.
	undone := false
	if d.exec(ctx, "DROP SCHEMA "+d.schema+" CASCADE") == nil {
		undone, err = d.catalogs.holds(ctx, d.conn)
	}
	return undone, errors.Join(err, d.exec(ctx, "ROLLBACK TO trial; RELEASE trial"))
}

// postgresDigest gives a query whose result changes with any row of a catalog. Under
// REPEATABLE READ it sees no other session's changes. Roles are hidden from most
// users, so their changes are counted. A session's temporary schema is made on demand.
const postgresDigest = `
SELECT 'SELECT concat_ws('' '', (SELECT n_tup_ins + n_tup_upd + n_tup_del FROM pg_stat_xact_sys_tables '
	'WHERE relid = ''pg_authid''::regclass), '
	'(SELECT sum(hashtid(ctid)) FROM (SELECT ctid FROM pg_namespace WHERE nspname !~ ''^pg_.*temp''' ||
	string_agg(format(' UNION ALL SELECT ctid FROM pg_catalog.%I', relname), '' ORDER BY relname) || ') AS catalogs))'
FROM pg_class
WHERE oid < 16384 AND relnamespace = 'pg_catalog'::regnamespace AND relkind = 'r' AND relname <> 'pg_namespace'
	AND has_table_privilege(oid, 'SELECT')`

// A catalogDigest stands for every object of a database at one moment.
type catalogDigest struct{ query, sum string }

func digestCatalogs(ctx context.Context, conn *sql.Conn) (catalogDigest, error) {
	query, err := queryValue[string](ctx, conn, postgresDigest)
	if err != nil {
		return catalogDigest{}, err
	}
	sum, err := queryValue[string](ctx, conn, query)
	return catalogDigest{query, sum}, err
}

// holds reports whether the objects are still the same.
func (c catalogDigest) holds(ctx context.Context, conn *sql.Conn) (bool, error) {
	sum, err := queryValue[string](ctx, conn, c.query)
	return sum == c.sum, err
}

// postgresOlder lists the sessions that keep VACUUM from marking as visible to all
// what the transaction that made schema $1 wrote.
const postgresOlder = `
SELECT pid::text FROM pg_stat_activity, pg_namespace n
WHERE nspname = $1 AND pid <> pg_backend_pid()
	AND (age(backend_xid) >= age(n.xmin) OR datname = current_database() AND age(backend_xmin) >= age(n.xmin))`

const postgresAllVisible = `SELECT bool_and(relallvisible >= relpages) FROM pg_class WHERE oid = ANY ($1::text::oid[])`

// commit commits and vacuums the tables, and begins the transaction of the queries.
// Older transactions must end first, unless analyze can make up for them.
func (d *postgresDatabase) commit(ctx context.Context, t tableSet, superuser bool) error {
	d.committed = true // even if the answer is lost
	// VACUUM passes over rows whose commit is not yet on disk.
	if err := d.exec(ctx, "SET LOCAL synchronous_commit = local; COMMIT"); err != nil {
		return err
	}
	for deadline := time.Now().Add(postgresPatience); ; time.Sleep(20 * time.Millisecond) {
		older, err := queryLines(ctx, d.conn, postgresOlder, d.schema)
		if err != nil {
			return err
		}
		if err := d.exec(ctx, "VACUUM (FREEZE, INDEX_CLEANUP) "+strings.Join(t.names, ", ")); err != nil {
			return err
		}
		visible, err := queryValue[bool](ctx, d.conn, postgresAllVisible, t.array())
		if err != nil {
			return err
		}
		if visible || superuser || len(older) == 0 {
			return d.exec(ctx, "BEGIN READ WRITE")
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("for %v the open transaction of server process %s has held VACUUM back, "+
				"which changes plans: end it, or connect as a superuser", postgresPatience, older[0])
		}
	}
}

// postgresReindex rebuilds the indexes that only later transactions may use.
const postgresReindex = `
SELECT format('REINDEX INDEX %s', indexrelid::regclass) FROM pg_index
WHERE indcheckxmin AND indrelid = ANY ($1::text::oid[])`

// postgresAsIfVacuumed tells the planner what VACUUM would have. It is rolled back.
var postgresAsIfVacuumed = []string{
	`UPDATE pg_class SET relallvisible = relpages WHERE relallvisible < relpages AND oid = ANY ($1::text::oid[])`,
	`UPDATE pg_index SET indcheckxmin = false WHERE indcheckxmin AND indrelid = ANY ($1::text::oid[])`,
}

// analyze gathers statistics. A superuser can also make up for a VACUUM that was not
// possible, or that an older transaction held back.
func (d *postgresDatabase) analyze(ctx context.Context, t tableSet, superuser bool) error {
	if len(t.names) == 0 {
		return nil
	}
	if err := d.exec(ctx, "ANALYZE "+strings.Join(t.names, ", ")); err != nil {
		return err
	}
	if !superuser {
		return d.execEach(ctx, postgresReindex, t.array())
	}
	for _, update := range postgresAsIfVacuumed {
		if err := d.exec(ctx, update, t.array()); err != nil {
			return err
		}
	}
	return nil
}
