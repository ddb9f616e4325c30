package explore

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/unravel-go/unravel/internal/driver"
	"github.com/unravel-go/unravel/internal/instrument"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/worker"
)

// This file lets a worker, which runs the same test as its parent, find the check
// that it is for. The checks before that one give it the reports that they gave
// the parent, so that the test takes the same course.

// A checkID names a call of Check or Find.
type checkID struct {
	Test   string
	Number int    // within the test, from 1
	Site   string // where the user's code made it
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
	count map[string]int
	past  []pastCheck
}

func identify(t testing.TB) checkID {
	var pcs [16]uintptr
	id := checkID{Test: t.Name(), Site: report.Resolve(pcs[:runtime.Callers(2, pcs[:])]).Top().String()}
	checks.Lock()
	if checks.count == nil {
		checks.count = map[string]int{}
	}
	checks.count[id.Test]++
	id.Number = checks.count[id.Test]
	checks.Unlock()
	if id.Number == 1 {
		t.Cleanup(func() { // with -count the test runs again
			checks.Lock()
			defer checks.Unlock()
			delete(checks.count, id.Test)
			checks.past = slices.DeleteFunc(checks.past, func(c pastCheck) bool { return c.Test == id.Test })
		})
	}
	return id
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
	if id.Test != hello.Target.Test || id.Number != hello.Target.Number {
		at := slices.IndexFunc(hello.Past, func(c pastCheck) bool { return c.checkID == id })
		if at < 0 {
			return Report{}
		}
		if past := hello.Past[at]; past.Err != "" {
			t.Fatalf("unravel: %s", past.Err)
		}
		return hello.Past[at].Report
	}
	program, config, err := prepare(t, subject, opts)
	if id != hello.Target {
		err = fmt.Errorf("check %d of this test is at %s, but in a worker process it was at %s: the test must take the same course on every run",
			id.Number, hello.Target.Site, id.Site)
	}
	if err != nil {
		err = driver.Refuse(err)
	} else {
		err = driver.Serve(program, config, t.Failed)
	}
	if err != nil {
		t.Logf("unravel: %v", err)
	}
	t.SkipNow()
	return Report{}
}
