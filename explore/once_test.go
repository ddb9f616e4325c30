package explore_test

import (
	"database/sql"
	"database/sql/driver"
	"expvar"
	"net/http"
	"testing"

	"github.com/unravel-go/unravel/explore"
)

type noDriver struct{ driver.Driver }

var (
	closedOnce = make(chan struct{})
	registered = map[string]bool{}
)

func TestFunctionsThatCannotRunTwice(t *testing.T) {
	for name, once := range map[string]func(*explore.T){
		"sql.Register":   func(*explore.T) { sql.Register("once", noDriver{}) },
		"expvar.NewInt":  func(*explore.T) { expvar.NewInt("once") },
		"http.Handle":    func(*explore.T) { http.Handle("/once", http.NotFoundHandler()) },
		"closes":         func(*explore.T) { close(closedOnce) },
		"keeps its lock": func(*explore.T) { heldOnce <- true },
		"asserts": func(t *explore.T) {
			if registered["once"] {
				t.Fatal("registered already")
			}
			registered["once"] = true
		},
	} {
		t.Run(name, func(t *testing.T) {
			report := passes(t, explore.Func(func(t *explore.T) {
				once(t)
				both(func() {}, func() {})
			}), explore.Scenarios(1))
			contains(t, report.String(), "had a process of its own")
			fails(t, explore.Func(func(t *explore.T) {
				once(t)
				loseAnUpdate(t)
			}), explore.Assertion, says("lost an update"))
		})
	}
}

var heldOnce = make(chan bool, 1)

func TestOtherBugsOfAFunctionThatCannotRunTwice(t *testing.T) {
	after := func(bug func()) explore.Subject {
		return explore.Func(func(*explore.T) {
			close(closedOnce)
			bug()
		})
	}
	fails(t, after(func() {
		n := new(int)
		both(func() { *n++ }, func() { *n++ })
	}), explore.DataRace, nil)
	fails(t, after(func() {
		n := counter()
		both(func() { n.Store(1) }, func() {
			if n.Load() != n.Load() { //nolint:staticcheck // the other goroutine may come between
				go func() { select {} }()
			}
		})
	}), explore.Leak, nil, explore.Scenarios(400))
}
