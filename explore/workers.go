package explore

import (
	"cmp"
	"fmt"
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/unravel-go/unravel/internal/check"
	"github.com/unravel-go/unravel/internal/check/serve"
	"github.com/unravel-go/unravel/internal/check/worker"
	"github.com/unravel-go/unravel/internal/instrument"
	"github.com/unravel-go/unravel/internal/report"
)

// This file lets a worker, which runs the same test as its parent, find the check
// that it is for. The checks before that one give it the reports that they gave
// the parent, so that the test takes the same course.

// A checkID names a call of Check or Find.
type checkID struct {
	checkKey
	Number int // within the test, from 1
}

// A checkKey finds a check in another run of its test, even if the checks of a table
// come in another order there.
type checkKey struct {
	Test    string
	Site    string // where the user's code made it
	Subject string
	Repeat  int // how many checks before it had all the rest alike
}

// A pastCheck is a check that the parent has finished.
type pastCheck struct {
	checkID
	Report Report
	Err    string
}

// A greeting is the first thing that a worker reads.
type greeting struct {
	Target checkID
	Past   []pastCheck
}

// checks holds those of each test that is running.
var checks struct {
	sync.Mutex
	begun map[string][]checkKey
	past  []pastCheck
}

func identify(t testing.TB, subject Subject) checkID {
	var pcs [16]uintptr
	id := checkID{checkKey: checkKey{Test: t.Name(), Site: report.Resolve(pcs[:runtime.Callers(2, pcs[:])]).Top().String(), Subject: sketch(subject)}}
	checks.Lock()
	if checks.begun == nil {
		checks.begun = map[string][]checkKey{}
	}
	for slices.Contains(checks.begun[id.Test], id.checkKey) {
		id.Repeat++
	}
	checks.begun[id.Test] = append(checks.begun[id.Test], id.checkKey)
	id.Number = len(checks.begun[id.Test])
	checks.Unlock()
	if id.Number == 1 {
		t.Cleanup(func() { // with -count the test runs again
			checks.Lock()
			defer checks.Unlock()
			delete(checks.begun, id.Test)
			checks.past = slices.DeleteFunc(checks.past, func(c pastCheck) bool { return c.Test == id.Test })
		})
	}
	return id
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
		return fmt.Sprint(name(s.setup.Constructor), name(*cmp.Or(s.setup.Model, new(any))), s.setup.Names, s.setup.Include, s.setup.Except, s.setup.Loose)
	case funcSubject:
		return name(s)
	}
	return fmt.Sprintf("%T", subject)
}

func remember(id checkID, r Report, err error) {
	past := pastCheck{checkID: id, Report: r}
	if err != nil {
		past.Err = err.Error()
	}
	checks.Lock()
	defer checks.Unlock()
	checks.past = append(checks.past, past)
}

func spawner(t testing.TB, id checkID) func() (*worker.Process, error) {
	hello := greeting{Target: id}
	checks.Lock()
	for _, past := range checks.past {
		if past.Test == id.Test || strings.HasPrefix(id.Test, past.Test+"/") {
			hello.Past = append(hello.Past, past)
		}
	}
	checks.Unlock()
	benchmark := strings.HasPrefix(t.Name(), "Benchmark")
	return func() (*worker.Process, error) {
		binary, err := instrument.TestBinary()
		if err != nil {
			return nil, err
		}
		p, err := worker.Start(binary, id.Test, benchmark)
		if err == nil {
			worker.Send(p, hello)
		}
		return p, err
	}
}

var greet = sync.OnceValues(worker.Receive[greeting])

// inWorker serves the parent if this is the check that it started the worker for,
// and then ends the test. For any other check it returns at once.
func inWorker(t testing.TB, id checkID, subject Subject, opts []Option) Report {
	hello, err := greet()
	if err != nil {
		t.Fatalf("unravel: this process is marked as a worker, but has no parent to serve: %v", err)
	}
	if id.checkKey != hello.Target.checkKey {
		at := slices.IndexFunc(hello.Past, func(c pastCheck) bool { return c.checkKey == id.checkKey })
		if at < 0 {
			return Report{}
		}
		if past := hello.Past[at]; past.Err != "" {
			t.Fatalf("unravel: %s", past.Err)
		}
		return hello.Past[at].Report
	}
	program, config, err := prepare(t, subject, opts)
	if err != nil {
		err = serve.Refuse(err)
	} else {
		err = check.Serve(program, config, t.Failed)
	}
	if err != nil {
		t.Logf("unravel: %v", err)
	}
	t.SkipNow()
	return Report{}
}
