// Package evallog writes and queries log.sqlite.
//
// Rows are committed in batches, in the order they were added, at least ten
// times a second. A process that is killed therefore leaves a log that opens
// and holds a prefix of its rows.
package evallog

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"time"

	_ "modernc.org/sqlite" // the driver
)

// Schema makes the tables. user_version is the version of the log's format.
const Schema = `
PRAGMA user_version = 1;
CREATE TABLE inputs (id INTEGER NOT NULL, effect TEXT NOT NULL,
  offset INTEGER NOT NULL, data TEXT NOT NULL,
  timestamp INTEGER NOT NULL, status TEXT NOT NULL);
CREATE TABLE outputs (channel TEXT NOT NULL, input_id INTEGER,
  timestamp TEXT NOT NULL, level TEXT NOT NULL, data TEXT NOT NULL);
CREATE TABLE metadata (type TEXT NOT NULL, input_id INTEGER,
  effect TEXT, offset INTEGER, attribute TEXT, data TEXT);`

// A Status says what became of an input.
type Status string

// The statuses.
const (
	Sent     Status = "sent"
	Failed   Status = "failed"
	Unrouted Status = "unrouted"
)

// A Level is the level of an output.
type Level string

// The levels.
const (
	Info  Level = "info"
	Error Level = "error"
)

const (
	inputs = iota
	outputs
	metadata
)

var tables = [...]struct {
	name    string
	columns int
}{inputs: {"inputs", 6}, outputs: {"outputs", 5}, metadata: {"metadata", 6}}

const (
	commitEvery = 100 * time.Millisecond
	batchBytes  = 1 << 20 // bounds memory: adding a row waits while the writer is behind
	rowBytes    = 100     // what a row costs beside its text
	insertRows  = 32      // in one statement
)

// A batch is one transaction.
type batch struct {
	cells [len(tables)][]any // row after row
	bytes int
	then  func(*sql.Tx) error
}

// A Log is an open log. Its methods are safe for concurrent use until Close.
type Log struct {
	path string
	db   *sql.DB

	mu      sync.Mutex
	pending *batch

	full    chan *batch
	spare   chan *batch
	closing chan struct{}
	ticker  sync.WaitGroup
	writer  sync.WaitGroup
	err     error // the writer's
}

// Create makes a log. If a later write fails, the log calls failed, once, and
// drops the rows that follow.
func Create(path string, failed func(error)) (*Log, error) {
	db, err := open(path, "_pragma=page_size(16384)&_pragma=synchronous(normal)")
	if err != nil {
		return nil, err
	}
	// With a write-ahead log, a reader can watch the eval and not stall it.
	if _, err := db.Exec("PRAGMA journal_mode = wal; BEGIN;" + Schema + "COMMIT"); err != nil {
		return nil, errors.Join(fmt.Errorf("creating %s: %w", path, err), db.Close())
	}
	l := &Log{
		path:    path,
		db:      db,
		pending: new(batch),
		full:    make(chan *batch),
		spare:   make(chan *batch, 1),
		closing: make(chan struct{}),
	}
	l.ticker.Go(l.tick)
	l.writer.Go(func() { l.write(failed) })
	return l, nil
}

func open(path, query string) (*sql.DB, error) {
	abs, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(abs), "/"), RawQuery: query}
	db, err := sql.Open("sqlite", uri.String())
	if err == nil {
		db.SetMaxOpenConns(1)
	}
	return db, err
}

// Input adds an input. Its data is JSON, and its time Unix milliseconds.
func (l *Log) Input(id int64, effect string, offset int64, data string, time int64, status Status) {
	l.add(inputs, len(data), id, effect, offset, data, time, string(status))
}

// Output adds a line that a channel printed. An inputID of 0 stands for none.
func (l *Log) Output(channel string, inputID int64, level Level, line string) {
	var id any
	if inputID != 0 {
		id = inputID
	}
	l.add(outputs, len(line), channel, id, WallTime(), string(level), line)
}

// Skipped records a firing that gave no input. The reason is JSON.
func (l *Log) Skipped(effect string, offset int64, path, reason string) {
	l.add(metadata, len(reason), "skipped", nil, effect, offset, path, reason)
}

// Metadata adds a record about the whole eval. Its data is JSON.
func (l *Log) Metadata(kind, data string) {
	l.add(metadata, len(data), kind, nil, nil, nil, nil, data)
}

// WallTime returns the present as the log writes it.
func WallTime() string { return time.Now().UTC().Format("2006-01-02T15:04:05.000000Z") }

// Retract marks as failed the inputs of an effect from firstID on.
func (l *Log) Retract(effect string, firstID int64) {
	l.sync(func(tx *sql.Tx) error {
		_, err := tx.Exec("UPDATE inputs SET status = ? WHERE effect = ? AND id >= ?", string(Failed), effect, firstID)
		return err
	})
}

func (l *Log) add(table, bytes int, row ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	b := l.pending
	b.cells[table] = append(b.cells[table], row...)
	if b.bytes += rowBytes + bytes; b.bytes >= batchBytes {
		l.handOver()
	}
}

// handOver gives the pending batch to the writer. The caller holds mu.
func (l *Log) handOver() {
	l.full <- l.pending
	select {
	case l.pending = <-l.spare:
	default:
		l.pending = new(batch)
	}
}

// sync commits the rows so far, then what then does, and waits for that.
func (l *Log) sync(then func(*sql.Tx) error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pending.then = then
	l.handOver()
	l.handOver() // the writer takes this empty batch only when the last is done
}

func (l *Log) tick() {
	ticker := time.NewTicker(commitEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			l.mu.Lock()
			l.handOver()
			l.mu.Unlock()
		case <-l.closing:
			return
		}
	}
}

func (l *Log) write(failed func(error)) {
	statements := map[[2]int]*sql.Stmt{}
	for table, t := range tables {
		row := "(?" + strings.Repeat(",?", t.columns-1) + ")"
		for _, rows := range []int{1, insertRows} {
			insert := "INSERT OR FAIL INTO " + t.name + " VALUES " + row + strings.Repeat(","+row, rows-1)
			stmt, err := l.db.Prepare(insert)
			statements[[2]int{table, rows}], l.err = stmt, errors.Join(l.err, err)
		}
	}
	report := sync.OnceFunc(func() {
		l.err = fmt.Errorf("writing %s: %w", l.path, l.err)
		failed(l.err)
	})
	for b := range l.full {
		if l.err == nil && (b.bytes > 0 || b.then != nil) {
			l.err = l.commit(b, statements)
		}
		if l.err != nil {
			report()
		}
		for table, cells := range b.cells {
			clear(cells)
			b.cells[table] = cells[:0]
		}
		b.bytes, b.then = 0, nil
		select {
		case l.spare <- b:
		default:
		}
	}
}

// commit writes b with statements, which are keyed by table and number of rows.
func (l *Log) commit(b *batch, statements map[[2]int]*sql.Stmt) error {
	tx, err := l.db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	for table, cells := range b.cells {
		for _, rows := range []int{insertRows, 1} {
			stmt := tx.Stmt(statements[[2]int{table, rows}])
			for n := rows * tables[table].columns; len(cells) >= n; cells = cells[n:] {
				if _, err := stmt.Exec(cells[:n]...); err != nil {
					return err
				}
			}
		}
	}
	if b.then != nil {
		if err := b.then(tx); err != nil {
			return err
		}
	}
	return tx.Commit()
}

// Close commits every row and leaves the log as a single file.
func (l *Log) Close() error {
	close(l.closing)
	l.ticker.Wait()
	l.full <- l.pending
	close(l.full)
	l.writer.Wait()
	// This fails while someone else has the log open, which does no harm.
	_, _ = l.db.Exec("PRAGMA journal_mode = delete")
	return errors.Join(l.err, l.db.Close())
}
