package function

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/sim"
)

// A State is what an explore.T holds. Its methods take no steps, and are safe from
// any goroutine.
type State struct {
	mu       sync.Mutex
	failed   bool
	message  string
	log      []string
	helpers  []string
	cleanups []func()
	ctx      context.Context
	cancel   context.CancelFunc
	ended    bool
}

func (s *State) lock() (unlock func()) {
	sim.Mute()
	s.mu.Lock()
	return func() {
		s.mu.Unlock()
		sim.Unmute()
	}
}

// maxLog is how many lines of an execution's log are kept.
const maxLog = 50

// Log keeps what format returns, and fails the execution if told to.
func (s *State) Log(fail bool, format func() string) {
	sim.Mute()
	defer sim.Unmute()
	text := strings.TrimRight(format(), "\n")
	var pcs [16]uintptr
	callers := report.Resolve(pcs[:runtime.Callers(2, pcs[:])]).User
	defer s.lock()()
	at := slices.IndexFunc(callers, func(p report.Place) bool { return !slices.Contains(s.helpers, p.Function) })
	if at >= 0 {
		text = fmt.Sprintf("%s: %s", callers[at], text)
	}
	if fail && !s.failed {
		s.failed, s.message = true, text
		sim.NoteFailure()
	}
	if len(s.log) < maxLog {
		s.log = append(s.log, text)
	}
}

// Failed reports whether the execution has failed.
func (s *State) Failed() bool {
	defer s.lock()()
	return s.failed
}

// Helper leaves the function at pc out of the places in the log.
func (s *State) Helper(pc uintptr) {
	defer s.lock()()
	frame, _ := runtime.CallersFrames([]uintptr{pc}).Next()
	if !slices.Contains(s.helpers, frame.Function) {
		s.helpers = append(s.helpers, frame.Function)
	}
}

// Cleanup has f called when the function ends.
func (s *State) Cleanup(f func()) {
	defer s.lock()()
	s.cleanups = append(s.cleanups, sim.TieCleanup(f))
}

// Context returns a context that is cancelled when the function ends.
func (s *State) Context() context.Context {
	defer s.lock()()
	if s.ctx == nil {
		s.ctx, s.cancel = context.WithCancel(context.Background())
		if s.ended {
			s.cancel()
		}
	}
	return s.ctx
}

// end cancels the context and runs the clean-ups, the last first.
func (s *State) end() {
	unlock := s.lock()
	next := s.cancel
	s.cancel = nil
	if next == nil && len(s.cleanups) > 0 {
		last := len(s.cleanups) - 1
		next, s.cleanups = s.cleanups[last], s.cleanups[:last]
	}
	s.ended = next == nil
	unlock()
	if next != nil {
		defer s.end() // even if it calls Fatal
		next()
	}
}

// WithState returns the function that calls f with a new state in each execution.
func WithState(f func(*State)) Function {
	return func() Instance { return stateful{f, new(State)} }
}

type stateful struct {
	run   func(*State)
	state *State
}

func (s stateful) Run() {
	sim.Unmute()
	defer sim.Mute()
	defer s.state.end()
	defer sim.StopInjecting()
	s.run(s.state)
}

func (s stateful) Failed() (message string, failed bool) {
	defer s.state.lock()()
	return s.state.message, s.state.failed
}

func (s stateful) Log() string {
	defer s.state.lock()()
	return strings.Join(s.state.log, "\n")
}
