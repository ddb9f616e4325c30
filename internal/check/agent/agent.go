// Package agent serves unravel explore from within a test binary. The wrapper links it into tests
// that have never heard of unravel, and it then takes the place of their main loop.
package agent

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/unravel-go/unravel/internal/check/serve"
	"github.com/unravel-go/unravel/internal/check/worker"
	"github.com/unravel-go/unravel/internal/instrument/hook"
	"github.com/unravel-go/unravel/internal/report/saved"
	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/run/function"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// Variable has a worker serve its tests in place of running them, if its environment has it. Under
// a debugger it holds a [Greeting]'s JSON, which otherwise is the first thing that a worker reads.
const Variable = "UNRAVEL_EXPLORE"

// A Greeting says what a worker is for.
type Greeting struct {
	// Test is the test or subtest to serve.
	Test string
	// List asks only for a [Listing]: of the tests if Test is "", and otherwise of its subtests.
	List    bool
	Options run.Options
	// SharedFiles names a file to make if the tests change any file outside their temporary directory.
	SharedFiles string
	// Replay names a saved failure to run once, for a debugger.
	Replay string
	// Once asks only for this execution, after which TestMain sees no goroutine but those that it has left.
	Once *run.Plan
}

// A Listing names tests in the order that they run.
type Listing struct{ Tests []string }

func (l *Listing) add(test string) {
	if !slices.Contains(l.Tests, test) {
		l.Tests = append(l.Tests, test)
	}
}

func init() {
	text := os.Getenv(Variable)
	if text == "" || !sim.Controlled() {
		return
	}
	_ = os.Unsetenv(Variable) // a test that starts its own binary wants the tests run
	hello, err := greeting(text)
	if err != nil {
		fail(err)
	}
	files := watchFiles(hello.SharedFiles)
	hook.ServeTests = func(tests any, selects func(name string) bool) {
		if worker.HasServed() {
			println("unravel: TestMain runs the tests more than once, and only the first time is explored")
			worker.Failed()
			return
		}
		if err := hello.serve(tests.([]testing.InternalTest), selects, files); err != nil {
			fail(err)
		}
		if worker.Is() {
			hello.returnToTestMain()
		}
	}
}

// returnToTestMain prepares for what TestMain checks after the tests. It may look for goroutines, as
// goleak does, so the worker's own end, and one stands in for those that were cleared away after executions.
func (g *Greeting) returnToTestMain() {
	worker.Served()
	if sim.Outlived() && g.Once == nil {
		go standInForGoroutinesLeft()
	}
}

func standInForGoroutinesLeft() { select {} }

func greeting(variable string) (hello Greeting, err error) {
	if worker.Debugged() {
		return hello, json.Unmarshal([]byte(variable), &hello)
	}
	return worker.Receive[Greeting]()
}

var (
	errNoSuchTest  = errors.New("a worker process has no such test")
	errDidNotRecur = errors.New("the failure did not recur in this process")
)

func fail(err error) {
	println("unravel:", err.Error())
	os.Exit(1)
}

func (g *Greeting) serve(tests []testing.InternalTest, selects func(name string) bool, files *files) error {
	if g.List && g.Test == "" {
		var listing Listing
		for _, test := range tests {
			if selects(test.Name) {
				listing.add(test.Name)
			}
		}
		return worker.Reply(listing)
	}
	top, _, _ := strings.Cut(g.Test, "/")
	var named []any
	for _, test := range tests {
		if test.Name == top && selects(top) {
			named = append(named, test.F)
		}
	}
	if len(named) == 0 {
		return serve.Refuse(errNoSuchTest)
	}
	counts := new(run.Counts)
	scheduler := &run.Scheduler{Options: &g.Options, Counts: counts, After: files.afterExecution}
	bind := function.OfTest(nil, top, g.Test, named...).Binder(&g.Options)
	server := serve.Server{Runner: scheduler, Counts: counts, Binder: func(scenario.Case) run.Binder { return bind }}
	server.Dismissed = worker.Dismissed
	switch {
	case g.List:
		return g.listSubtests(scheduler, bind)
	case g.Replay != "":
		return g.replay(scheduler, bind)
	case g.Once != nil:
		return g.runOnce(scheduler, bind)
	}
	return serve.Loop(func(req serve.Request) (rep serve.Reply) {
		server.Handle(req, &rep, func() error { return server.Do(req, &rep) })
		return rep
	})
}

// listSubtests runs the test's own body, and leaves out each subtest that it comes to.
func (g *Greeting) listSubtests(scheduler *run.Scheduler, bind run.Binder) error {
	var listing Listing
	hook.SkipTest = func(name string, _ bool) bool {
		listing.add(name)
		return true
	}
	serve.Watch()
	sim.Drive(func() { _, _ = scheduler.WarmUp(bind, run.Plan{SyncOnly: true}) }) // it may fail without them
	return worker.Reply(listing)
}

func (g *Greeting) replay(scheduler *run.Scheduler, bind run.Binder) error {
	record, err := saved.Read("", g.Replay)
	if err != nil {
		return err
	}
	var out run.Outcome
	sim.Drive(func() { out, err = scheduler.Replay(bind, record.Plan) })
	if err != nil {
		return err
	}
	if out.Kind != record.Kind {
		return errDidNotRecur
	}
	_, err = os.Stdout.WriteString("unravel: replayed in this process: " + string(out.Kind) + ": " + out.Message + "\n")
	return err
}
