package pool_test

import (
	"testing"

	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/explore/pool"
)

// A check needs its test, so each of these is the body of one. TestExamples runs them.
var t *testing.T

func ExampleSubject() {
	explore.Check(t, pool.Subject(2, func(limit int) (pool.Pool, error) {
		slots := make(chan struct{}, limit)
		submit := func(task func()) error {
			slots <- struct{}{}
			go func() { task(); <-slots }()
			return nil
		}
		return pool.Pool{Submit: submit, Stop: func() {}}, nil
	}), explore.Scenarios(20))
}

// This pool gives a slot back before its task has run, and so runs too many.
func ExampleSubject_overLimit() {
	report := explore.Find(t, pool.Subject(1, func(limit int) (pool.Pool, error) {
		slots := make(chan struct{}, limit)
		submit := func(task func()) error {
			slots <- struct{}{}
			go func() { <-slots; task() }()
			return nil
		}
		return pool.Pool{Submit: submit, Stop: func() {}}, nil
	}))
	if report.Failure == nil || report.Failure.Message != "2 tasks ran at once, but the limit is 1" {
		t.Error("want two tasks at once, got", report)
	}
}

func TestExamples(test *testing.T) {
	t = test
	ExampleSubject()
	ExampleSubject_overLimit()
}
