// Command selftest is built through the wrapper once for each Go release. It does one thing
// of each kind that the scheduler must see, and fails if the hook for that does not fire.
package main

import (
	"fmt"
	"os"
	"slices"
	_ "unsafe" // for linkname

	"wrapper/hook"
)

//go:linkname link runtime.unravel
var link hook.Link

// seen has the kinds of step that were taken since it was last cleared.
var seen [256]bool

func main() {
	var random uint64
	link.Rand = &random
	link.Step = func() {
		seen[link.Kind] = true
		switch link.Kind {
		case hook.Choose:
			link.Arg = -1
		case hook.Freedom:
			link.Arg = 0
		}
	}
	// This goroutine is the only one under control, and keeps the turn.
	link.Mute(1)
	link.Turn, link.Executing = link.Self(), true
	link.Control(true)
	missing := slices.Concat(missingSteps(), missingControl(&random))
	link.Control(false)
	for _, name := range missing {
		fmt.Fprintln(os.Stderr, "the scheduler does not see", name)
	}
	os.Exit(min(len(missing), 1))
}

// watched runs f as the subject's code is run.
func watched(f func()) {
	clear(seen[:])
	link.Mute(-1)
	f()
	link.Mute(1)
}

func missingSteps() (missing []string) {
	for _, p := range probes() {
		watched(p.do)
		if !seen[p.kind] {
			missing = append(missing, p.name)
		}
	}
	return missing
}
