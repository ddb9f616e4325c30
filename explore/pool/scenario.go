package pool

import (
	"slices"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/explore"
)

// A call is an input of the subject, written as reports show it.
type call string

const (
	submitShort call = "Submit(short task)"
	// A long task sleeps. Under the scheduler it therefore holds its worker until
	// nothing else can move, and needs no later call to let it go, which
	// shrinking might remove.
	submitLong call = "Submit(long task)"
	stop       call = "Stop()"
	// The pauses end as the usual timers for idle workers go off.
	pause       call = "Sleep(1s)"
	longerPause call = "Sleep(2s)"
)

func simpler(c call) []call {
	switch c {
	case submitLong:
		return []call{submitShort}
	case longerPause:
		return []call{pause}
	}
	return nil
}

// scenarios first brings the pool to an edge: empty, one task short of full,
// full, or with idle workers. Then goroutines submit, and one may stop it.
func scenarios(limit int) *rapid.Generator[explore.Scenario[call]] {
	return rapid.Custom(func(t *rapid.T) explore.Scenario[call] {
		// Unlike rapid's other choices, a Bool favours neither side.
		flip := func() bool { return rapid.Bool().Draw(t, "flip") }
		rarely := func() bool { a, b := flip(), flip(); return a && b }
		either := func(a, b call) call {
			if flip() {
				return b
			}
			return a
		}

		var s explore.Scenario[call]
		switch {
		case flip():
			s.Prefix = slices.Repeat([]call{submitLong}, limit-1)
			if flip() {
				s.Prefix = append(s.Prefix, submitLong)
			}
		case flip():
			s.Prefix = append(slices.Repeat([]call{submitLong}, limit), either(pause, longerPause))
		}

		s.Goroutines = make([][]call, 2)
		if flip() {
			s.Goroutines = make([][]call, 3)
		}
		for i := range s.Goroutines {
			s.Goroutines[i] = []call{either(submitShort, submitLong)}
			if rarely() {
				s.Goroutines[i] = append(s.Goroutines[i], either(submitShort, submitLong))
			}
		}
		if last := &s.Goroutines[len(s.Goroutines)-1]; !rarely() {
			if flip() {
				*last = nil
			}
			*last = append(*last, stop)
		}
		if rarely() {
			s.Suffix = []call{submitShort}
		}
		return s
	})
}
