package evallog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/unravel-go/unravel/internal/fileutil/sqlitetext"
)

// CheckQuery reports why query is not one SELECT of one column from a log. It
// does not evaluate the query, and touches no file.
func CheckQuery(query string) error {
	query, single := sqlitetext.Single(query)
	switch {
	case !single:
		return errors.New("a signal is one statement; make a signal of each")
	case strings.TrimSpace(query) == "":
		return errors.New("the query is empty")
	}
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	if _, err := db.Exec(Schema); err != nil {
		return err
	}
	stmt, err := db.Prepare(query)
	if err != nil {
		return err
	}
	defer stmt.Close()
	if _, err := db.Exec("SELECT (" + query + "\n) WHERE 0"); err != nil {
		return fmt.Errorf("the query must be a SELECT of one value: %w", err)
	}
	return nil
}

// Query returns the one value that query gives on the rows added so far: nil,
// an int64, a float64, a string or a []byte. The query cannot change the log.
func (l *Log) Query(ctx context.Context, query string) (result any, err error) {
	l.sync(nil)
	db, err := open(l.path, "mode=ro")
	if err != nil {
		return nil, err
	}
	defer db.Close()
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	if !rows.Next() {
		if err := rows.Err(); err != nil {
			return nil, err
		}
		return nil, errors.New("the query gave no row, and must give one value")
	}
	if err := rows.Scan(&result); err != nil {
		return nil, err
	}
	if rows.Next() {
		return nil, errors.New("the query gave several rows, and must give one value")
	}
	return result, rows.Err()
}
