// Package orderservice serves the executor of package sqlexecutor over HTTP, from a SQLite file. Its tests
// hold it to the executor contract while answers are lost and the server crashes.
package orderservice

import (
	"database/sql"
	"encoding/json"
	"errors"
	"net/http"
	"os"

	_ "modernc.org/sqlite" // the driver

	"github.com/unravel-go/unravel/examples/services/sqlexecutor"
	"github.com/unravel-go/unravel/explore/executor"
)

// A Server keeps its orders in a file that has [sqlexecutor.Schema].
type Server struct {
	File string
	// RemovesLog is a bug: at its start the server tidies away SQLite's write-ahead log, and the commits in it.
	RemovesLog bool
}

// Open opens a database as a server does.
func Open(file string) (*sql.DB, error) {
	return sql.Open("sqlite", file+"?_pragma=busy_timeout(30000)&_pragma=journal_mode(WAL)&_pragma=synchronous(OFF)")
}

// Run serves port 80, and returns only if that fails.
func (s Server) Run() error {
	if s.RemovesLog {
		_ = os.Remove(s.File + "-wal") // there is none after a clean stop
	}
	db, err := Open(s.File)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := db.Ping(); err != nil {
		return err
	}
	orders, mux := sqlexecutor.New(db), http.NewServeMux()
	mux.HandleFunc("/load", func(w http.ResponseWriter, r *http.Request) {
		order, revision, err := orders.Load(r.Context(), r.FormValue("account"), r.FormValue("id"))
		respond(w, sqlexecutor.Commit{State: order, Revision: revision}, err)
	})
	mux.HandleFunc("/execute", func(w http.ResponseWriter, r *http.Request) {
		var batch sqlexecutor.Batch
		if err := json.NewDecoder(r.Body).Decode(&batch); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		commit, err := orders.Execute(r.Context(), batch)
		respond(w, commit, err)
	})
	return http.ListenAndServe(":80", mux)
}

// An answer is a commit, or one of the contract's refusals.
type answer struct {
	Commit   sqlexecutor.Commit
	Conflict *executor.RevisionConflictError    `json:",omitempty"`
	Rejected *executor.RejectedError            `json:",omitempty"`
	Mismatch *executor.IdempotencyMismatchError `json:",omitempty"`
}

func respond(w http.ResponseWriter, commit sqlexecutor.Commit, err error) {
	a := answer{Commit: commit}
	if err != nil && !errors.As(err, &a.Conflict) && !errors.As(err, &a.Rejected) && !errors.As(err, &a.Mismatch) {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	_ = json.NewEncoder(w).Encode(a) // a client that gets no answer asks again
}
