package golden

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// A Scenario is a schema, its data and the queries to capture.
type Scenario struct {
	// Name names the baseline, testdata/<Name>.golden, and the subtest. For
	// [Check] it must match [A-Za-z0-9_][A-Za-z0-9._-]*.
	Name string
	// Seed goes into the baseline's header and to the backend. The backends of
	// this package ignore it.
	Seed uint64
	// Tables holds the statements that make the schema. They are part of the
	// baseline.
	Tables []string
	// Data holds the statements that fill the tables, in order. They are not
	// part of the baseline.
	Data []string
	// Queries holds at least one query, each a single statement that changes
	// nothing.
	Queries []string
}

// A CaptureSurface is one of the two things captured of a query.
type CaptureSurface int

const (
	// SurfacePlan is the query's EXPLAIN.
	SurfacePlan CaptureSurface = iota
	// SurfaceRows is running the query and reading its rows.
	SurfaceRows
)

// String returns "EXPLAIN" or "query".
func (s CaptureSurface) String() string {
	switch s {
	case SurfacePlan:
		return "EXPLAIN"
	case SurfaceRows:
		return "query"
	}
	return "CaptureSurface(" + strconv.Itoa(int(s)) + ")"
}

// A CaptureError reports a query that failed, and on which surface. A failure
// in a scenario's Tables or Data is not a CaptureError.
type CaptureError struct {
	Scenario string
	Query    string
	Surface  CaptureSurface
	Err      error
}

func (e *CaptureError) Error() string {
	return fmt.Sprintf("scenario %q: %s %q: %v", e.Scenario, e.Surface, e.Query, e.Err)
}

// Unwrap returns e.Err.
func (e *CaptureError) Unwrap() error { return e.Err }

// maxCapture ends a query that returns a huge value, or rows without end, before memory does.
const maxCapture = 128 << 20

var errTooLarge = fmt.Errorf("the capture passes its limit of %d MiB", maxCapture>>20)

// Capture runs s on a new in-memory SQLite database, and returns each query's
// plan and rows as text. The first failure ends it with no text, so that an
// error can never become a baseline.
func Capture(s Scenario) (string, error) {
	return CaptureOn(context.Background(), SQLite(), s)
}

// CaptureOn is like [Capture], on a new database of b.
func CaptureOn(ctx context.Context, b Backend, s Scenario) (string, error) {
	return capture(ctx, b, s, portable)
}

// capture runs each statement of s as spell returns it.
func capture(ctx context.Context, b Backend, s Scenario, spell func(string) string) (text string, err error) {
	if len(s.Queries) == 0 {
		return "", fmt.Errorf("scenario %q has no queries", s.Name)
	}
	db, err := b.Open(ctx, s.Seed)
	if err != nil {
		return "", fmt.Errorf("scenario %q: open database: %w", s.Name, err)
	}
	defer func() {
		if closeErr := db.Close(); closeErr != nil && err == nil {
			text, err = "", fmt.Errorf("scenario %q: close database: %w", s.Name, closeErr)
		}
	}()
	if err := load(ctx, db, s, spell); err != nil {
		return "", fmt.Errorf("scenario %q: %w", s.Name, err)
	}

	var w writer
	w.header(s)
	for _, q := range s.Queries {
		query := spell(q)
		plan, err := db.Plan(ctx, query)
		if err != nil {
			return "", &CaptureError{s.Name, q, SurfacePlan, explainRefusal(err)}
		}
		w.plan(q, plan)
		if err := w.rows(ctx, db, query); err != nil {
			return "", &CaptureError{s.Name, q, SurfaceRows, explainRefusal(err)}
		}
	}
	return string(w.buf), nil
}

// An observer is a [Database] that is told each statement of Tables and Data.
type observer interface{ observe(statement string) }

// load builds the scenario's tables and makes them read-only.
func load(ctx context.Context, db Database, s Scenario, spell func(string) string) error {
	run := func(field string, statements []string) error {
		for i, statement := range statements {
			if _, err := db.Conn().ExecContext(ctx, spell(statement)); err != nil {
				return fmt.Errorf("%s[%d] %.200q: %w", field, i, statement, explainRefusal(err))
			}
			if o, ok := db.(observer); ok {
				o.observe(statement)
			}
		}
		return nil
	}
	if err := run("Tables", s.Tables); err != nil {
		return err
	}
	if err := run("Data", s.Data); err != nil {
		return err
	}
	if err := db.Freeze(ctx); err != nil {
		return fmt.Errorf("freeze database: %w", err)
	}
	return nil
}

// rows runs a query, writes its columns and rows, and ends its stanza.
func (w *writer) rows(ctx context.Context, db Database, query string) error {
	// Preparing keeps the query out of pgx's statement cache, which would hold
	// the column types of an earlier scenario's tables.
	stmt, err := db.Conn().PrepareContext(ctx, query)
	if err != nil {
		return err
	}
	defer stmt.Close()
	rows, err := stmt.QueryContext(ctx)
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	if len(columns) == 0 {
		return errors.New("the statement returns no columns")
	}
	names := make([]string, len(columns))
	cells := make([]any, len(columns))
	for i, column := range columns {
		names[i] = column.Name()
		cells[i] = &cell{w: w, first: i == 0, binary: db.Binary(column)}
	}

	start, count := len(w.buf), 0
	err = eachRow(rows, func() error {
		count++
		if len(w.buf) > cap(w.buf)/8*7 {
			w.buf = slices.Grow(w.buf, len(w.buf)) // append alone grows a large slice by a quarter
		}
		w.buf = append(w.buf, rowPrefix...)
		err := rows.Scan(cells...)
		w.buf = append(w.buf, "]\n"...)
		if errors.Is(err, errTooLarge) || len(w.buf) > maxCapture {
			return fmt.Errorf("%w at row %d", errTooLarge, count)
		}
		return err
	})
	if err != nil {
		return err
	}
	w.buf = append(slices.Insert(w.buf, start, rowsHeading(count, names)...), '\n')
	return nil
}

// A cell writes the values of one column as they are scanned, which spares the
// copy that scanning into an any makes.
type cell struct {
	w             *writer
	first, binary bool
}

func (c *cell) Scan(v any) (err error) {
	size := 0
	switch v := v.(type) {
	case string:
		size = len(v)
	case []byte:
		size = len(v)
	}
	if len(c.w.buf)+size > maxCapture { // refused before quoting makes it larger still
		return errTooLarge
	}
	if !c.first {
		c.w.buf = append(c.w.buf, ", "...)
	}
	if b, ok := v.([]byte); ok && !c.binary {
		c.w.buf = appendString(c.w.buf, string(b))
		return nil
	}
	c.w.buf, err = appendValue(c.w.buf, v)
	return err
}
