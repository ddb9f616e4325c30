package explore

// This file names checks, so that a worker, which runs the same test as its parent, can find the one that it is for.

import (
	"cmp"
	"fmt"
	"path"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/unravel-go/unravel/internal/report"
)

// A checkID names a call of Check or Find.
type checkID struct {
	checkKey
	Number int // within the test, from 1
}

// A checkKey finds a check in another run of its test.
type checkKey struct {
	Test    string
	Site    string // where the user's code made it
	Subject string
	Row     int // how many checks before it had all the rest alike, as those of a table do
}

// table returns what all rows of k's table have in common.
func (k checkKey) table() checkKey {
	k.Row = 0
	return k
}

// A pastCheck is a check that the parent has finished. Its key is the one that it has in workers.
type pastCheck struct {
	checkKey
	Report Report
	Err    string
}

// A testRecord is what is known of the checks of one test.
type testRecord struct {
	checks int
	rows   map[checkKey]int // how many have begun, by table
	past   []pastCheck
	// matches has the row that workers take for each check.
	matches map[checkKey]int
	ended   bool
}

// tests holds the record of each test's latest run, by its name.
var tests = struct {
	sync.Mutex
	records map[string]*testRecord
}{records: map[string]*testRecord{}}

// callers returns the user's part of the stack.
func callers() []report.Place {
	var pcs [32]uintptr
	return report.Resolve(pcs[:runtime.Callers(2, pcs[:])]).User
}

func identify(t testing.TB, subject Subject) checkID {
	site := report.Stack{User: callers()}.Top()
	key := checkKey{Test: t.Name(), Site: site.String(), Subject: sketch(subject)}
	tests.Lock()
	defer tests.Unlock()
	record := tests.records[key.Test]
	if record == nil || record.ended { // with -count the test runs again
		record = &testRecord{rows: map[checkKey]int{}, matches: map[checkKey]int{}}
		tests.records[key.Test] = record
		t.Cleanup(func() {
			tests.Lock()
			defer tests.Unlock()
			record.ended = true
		})
	}
	key.Row = record.rows[key]
	record.rows[key.table()]++
	record.checks++
	return checkID{key, record.checks}
}

// sketch tells subjects apart, as far as their types and functions do.
func sketch(subject Subject) string {
	name := func(f any) string {
		if v := reflect.ValueOf(f); v.Kind() == reflect.Func {
			// The two builds inline differently, so a closure keeps only its line.
			if fn := runtime.FuncForPC(v.Pointer()); fn != nil {
				file, line := fn.FileLine(fn.Entry())
				return fmt.Sprint(v.Type(), path.Base(file), line)
			}
		}
		return ""
	}
	switch s := subject.(type) {
	case MethodSet:
		return fmt.Sprint(name(s.setup.Constructor), name(*cmp.Or(s.setup.Model, new(any))),
			s.setup.Names, s.setup.Include, s.setup.Except, s.setup.Loose)
	case funcSubject:
		return name(s)
	case testSubject:
		return name(s.f)
	}
	return fmt.Sprintf("%T", subject)
}

// remember keeps the result of a check for the workers of later ones.
func remember(id checkID, r Report, err error) {
	past := pastCheck{checkKey: id.checkKey, Report: r}
	if err != nil {
		past.Err = err.Error()
	}
	tests.Lock()
	defer tests.Unlock()
	record := tests.records[id.Test]
	if row, ok := record.matches[id.checkKey]; ok {
		past.Row = row
	}
	record.past = append(record.past, past)
}

// pastChecks returns the finished checks that a worker for this test may come to: those of its top-level test.
func pastChecks(test string) []pastCheck {
	top, _, _ := strings.Cut(test, "/")
	tests.Lock()
	defer tests.Unlock()
	var past []pastCheck
	for name, record := range tests.records {
		if strings.HasPrefix(name+"/", top+"/") {
			past = append(past, record.past...)
		}
	}
	return past
}
