package threads

// This file traces the leaks that a profiler label cannot. A goroutine of time.AfterFunc inherits none, and
// pprof.Do replaces it. Such a goroutine looks like one of a parallel test, so it is traced by experiment:
// the body is run in some rounds and not in others, in a random order. A place is blamed only if it
// leaves goroutines in each round of the first kind and in none of the second.

import (
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/unravel-go/unravel/internal/report"
)

const (
	// rounds is how many there are of each kind. Another test would match their order once in 12,870 times,
	// and only if it left goroutines at just that pace.
	rounds            = 8
	executionsInRound = 100
	// settleTime is how long a round waits for timers that the body has set.
	settleTime = 50 * time.Millisecond
)

// unlabelledLeaks is what a runner knows of the goroutines in its process.
type unlabelledLeaks struct {
	// last is the latest census, and foreign has the origins that leave goroutines without the body's help.
	last    census
	foreign map[string]bool
}

// A census has the goroutines of the process, by the runtime's numbers.
type census map[string]goroutine

type goroutine struct {
	// origin is its outermost function and the go statement that started it.
	origin string
	// parent is the number of the goroutine that started it, or "" if a timer did.
	parent string
	stack  string
}

var stackEnd = regexp.MustCompile(`(?m)^(.*)\(.*\n\t.*\ncreated by \S+(?: in goroutine (\d+))?\n\t(.*)`)

func takeCensus() census {
	all := census{}
	for text := range strings.SplitSeq(string(allStacks()), "\n\n") {
		header, stack, _ := strings.Cut(text, "\n")
		number, _, _ := strings.Cut(strings.TrimPrefix(header, "goroutine "), " ")
		g := goroutine{stack: stack}
		if end := stackEnd.FindStringSubmatch(stack); end != nil {
			g.origin, g.parent = end[1]+" "+end[3], end[2]
		}
		all[number] = g
	}
	return all
}

// start notes the goroutines that are there before the first search. Later ones go on from the
// search before, whose timers may have gone off since.
func (u *unlabelledLeaks) start() {
	if u.last == nil {
		u.last, u.foreign = takeCensus(), map[string]bool{}
	}
}

// newcomers returns the goroutines that have started since the last call, and are there still after a wait.
// It leaves out those whose parent was there before, since that is none of the body's.
func (u *unlabelledLeaks) newcomers(wait time.Duration) census {
	before := u.last
	u.last = takeCensus()
	found := maps.Clone(u.last)
	maps.DeleteFunc(found, func(number string, g goroutine) bool {
		_, old := before[number]
		_, oldParent := before[g.parent]
		return old || oldParent || u.foreign[g.origin]
	})
	return found.remainingAfter(wait)
}

// remainingAfter removes the goroutines that exit within a wait, and returns c.
func (c census) remainingAfter(wait time.Duration) census {
	deadline := time.Now().Add(wait)
	for pause := 100 * time.Microsecond; len(c) > 0 && time.Now().Before(deadline); pause *= 2 {
		time.Sleep(min(pause, time.Until(deadline)))
		now := takeCensus()
		maps.DeleteFunc(c, func(number string, _ goroutine) bool {
			_, alive := now[number]
			return !alive
		})
	}
	return c
}

// stacks returns one stack for each origin.
func (c census) stacks() map[string]string {
	stacks := map[string]string{}
	for _, g := range c {
		stacks[g.origin] = g.stack
	}
	return stacks
}

// find returns the stacks of the goroutines that drive leaves for longer than exitTime. It runs
// drive only if some have appeared since the last call, and gives up if that reports false.
func (u *unlabelledLeaks) find(drive func() bool, exitTime time.Duration) (details []string) {
	suspects := u.newcomers(settleTime).stacks()
	if len(suspects) == 0 {
		return nil
	}
	u.newcomers(0) // those of the search's last timers
	var left []census
	for _, round := range rand.Perm(2 * rounds) {
		driven := round < rounds
		if driven && !drive() {
			return nil
		}
		time.Sleep(settleTime)
		arrived := u.newcomers(0)
		origins := arrived.stacks()
		for origin := range suspects {
			if _, grew := origins[origin]; grew != driven {
				u.foreign[origin] = grew
				delete(suspects, origin)
			}
		}
		if len(suspects) == 0 {
			return nil
		}
		if driven {
			left = append(left, arrived)
		}
	}
	// Each round must have left some for good. The last has the youngest, so the rest need no wait.
	for _, arrived := range slices.Backward(left) {
		remaining := arrived.remainingAfter(max(exitTime, time.Millisecond)).stacks()
		maps.DeleteFunc(suspects, func(origin, _ string) bool { return remaining[origin] == "" })
		exitTime = 0
	}
	for _, origin := range slices.Sorted(maps.Keys(suspects)) {
		details = append(details, "left at"+parseStack(suspects[origin]).String())
	}
	return details
}

var stackFrame = regexp.MustCompile(`(?m)^(\S+)\(.*\n\t(.*):(\d+)`)

func parseStack(text string) report.Stack {
	var places []report.Place
	for _, frame := range stackFrame.FindAllStringSubmatch(text, -1) {
		line, _ := strconv.Atoi(frame[3]) // it is all digits
		places = append(places, report.Place{Function: frame[1], File: frame[2], Line: line})
	}
	return report.Split(places)
}
