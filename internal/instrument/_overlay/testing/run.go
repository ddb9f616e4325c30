package testing

import (
	"context"
	"flag"
	"io"
	_ "unsafe"
)

//go:linkname unravelServeTests github.com/unravel-go/unravel/internal/instrument/hook.ServeTests
var unravelServeTests func(tests any, selects func(name string) bool)

//go:linkname unravelHearTest github.com/unravel-go/unravel/internal/instrument/hook.HearTest
var unravelHearTest func(event, test, text string)

//go:linkname unravelTieCleanup github.com/unravel-go/unravel/internal/instrument/hook.TieCleanup
var unravelTieCleanup func(cleanup func()) func()

//go:linkname unravelRunTestHook github.com/unravel-go/unravel/internal/instrument/hook.RunTest
var unravelRunTestHook = unravelRunTest

// unravelMatcher selects the tests of this binary, once they are served.
var unravelMatcher *matcher

// unravelServe hands the tests over, and reports whether anything wanted them.
func (m *M) unravelServe() bool {
	if unravelServeTests == nil {
		return false
	}
	if !flag.Parsed() {
		flag.Parse()
	}
	unravelMatcher = newMatcher(m.deps.MatchString, *match, "-test.run", *skip)
	unravelServeTests(m.tests, func(name string) bool {
		_, selected, _ := unravelMatcher.fullName(nil, name)
		return selected
	})
	return true
}

// unravelRunTest runs the test on the calling goroutine, so that one which starts no other has
// nothing to schedule. Its parent has no barrier, so Parallel returns at once.
func unravelRunTest(like any, name string, f any) {
	selects := unravelMatcher
	if t, ok := like.(*T); ok {
		selects = t.tstate.match
	}
	names := &matcher{filter: selects.filter, skip: selects.skip, matchFunc: selects.matchFunc, subNames: map[string]int32{}}
	t := &T{tstate: newTestState(*parallel, names)}
	t.name, t.parent, t.level = name, &common{w: io.Discard}, 1
	t.barrier, t.signal = make(chan bool), make(chan bool, 1)
	t.ctx, t.cancelCtx = context.WithCancel(context.Background())
	t.w = indenter{&t.common}
	t.setOutputWriter()
	unravelMute(-1)
	defer unravelMute(1)
	tRunner(t, f.(func(*T)))
}

// unravelHears tells of an event, and reports whether anything listens.
func (c *common) unravelHears(event, text string) bool {
	if unravelHearTest == nil {
		return false
	}
	unravelMute(1)
	defer unravelMute(-1)
	unravelHearTest(event, c.name, text)
	return true
}
