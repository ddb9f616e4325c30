package explore

// This file is what Check, Find and Fuzz do in a worker.

import (
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/unravel-go/unravel/internal/check"
	"github.com/unravel-go/unravel/internal/check/serve"
	"github.com/unravel-go/unravel/internal/check/worker"
	"github.com/unravel-go/unravel/internal/check/worker/likeness"
	"github.com/unravel-go/unravel/internal/instrument/hook"
	"github.com/unravel-go/unravel/internal/sim/fileguard"
)

var greet = sync.OnceValues(worker.Receive[greeting])

// inWorker serves the parent if this is the check that it started the worker for. For any other check
// it returns at once. Unless unused is set, the test looks at the report, which no worker has of
// its own check or of a later one; then the test ends here.
func inWorker(t testing.TB, id checkID, subject Subject, opts []Option, unused bool) Report {
	hello, err := greet()
	if err != nil {
		t.Fatalf("unravel: this process is marked as a worker, but has no parent to serve: %v", err)
	}
	if !worker.HasServed() {
		if !hello.isTarget(t, id.checkKey, &arguments{subject, opts}) {
			return hello.pastReport(t, id.checkKey)
		}
		hook.EndDescribing()
		serveCheck(t, subject, opts)
	}
	// Any other TB may be there to record how the check fails.
	if _, ordinary := t.(*testing.T); !ordinary || !unused {
		worker.CutShort()
		t.SkipNow()
	}
	return Report{}
}

// described keeps the arguments that are being described on the heap.
var described *arguments //nolint:unused // storing to it is its use

func (g *greeting) isTarget(t testing.TB, key checkKey, args *arguments) bool {
	if !g.Ask || key.table() != g.Target.table() {
		return key == g.Target
	}
	described = args
	var test uintptr // subjects often capture it, and it differs in each process
	if v := reflect.ValueOf(t); v.Kind() == reflect.Pointer {
		test = v.Pointer()
	}
	err := worker.Reply(offer{key.Row, likeness.Describe(unsafe.Pointer(args), test)})
	if err != nil {
		t.Fatalf("unravel: %v", err)
	}
	accepted, err := worker.Receive[bool]()
	if err != nil {
		t.SkipNow() // the parent has seen enough rows
	}
	return accepted
}

// pastReport returns the report that another check had in the parent.
func (g *greeting) pastReport(t testing.TB, key checkKey) Report {
	at := slices.IndexFunc(g.Past, func(c pastCheck) bool { return c.checkKey == key })
	switch {
	case at >= 0 && g.Past[at].Err != "":
		t.Fatalf("unravel: %s", g.Past[at].Err)
	case at >= 0:
		return g.Past[at].Report
	case !strings.HasPrefix(g.Target.Test+"/", key.Test+"/"):
		t.SkipNow() // the parent has not come here, and the target does not depend on it
	}
	return Report{}
}

// serveCheck runs executions until the parent has had enough.
func serveCheck(t testing.TB, subject Subject, opts []Option) {
	// Clean-ups run last to first, so these two lie around those that the subject registers.
	failedEarlier := false
	t.Cleanup(func() {
		if t.Failed() && !failedEarlier {
			worker.Failed()
		}
	})
	defer t.Cleanup(func() { failedEarlier = t.Failed() })

	program, config, err := prepare(t, subject, opts)
	if err != nil {
		err = serve.Refuse(err)
	} else {
		end := fileguard.Execute(fileRules(!program.Outline().Function, opts))
		err = check.Serve(program, config, t.Failed)
		end()
	}
	if err != nil {
		t.Logf("unravel: %v", err)
	}
	worker.Served()
	if t.Failed() {
		worker.CutShort()
	}
}
