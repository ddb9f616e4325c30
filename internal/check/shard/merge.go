package shard

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/report/saved"
)

// summaryFormat names the layout of a Summary as JSON.
const summaryFormat = "unravel-summary/1"

// A Summary is what a whole run came to.
type Summary struct {
	Format string `json:"format"`
	Shards int    `json:"shards"`
	// Checks counts those that are different, and the rest is summed over shards.
	Checks     int `json:"checks"`
	Scenarios  int `json:"scenarios"`
	Executions int `json:"executions"`
	// Missing lists the shards that left no report at all.
	Missing []int `json:"missing,omitempty"`
	// Unfinished has the checks that some shards with reports did not finish.
	Unfinished []Group `json:"unfinished,omitempty"`
	Errors     []Group `json:"errors,omitempty"`
	Failures   []Group `json:"failures,omitempty"`
}

// A Name identifies a check, or with no Test, all the tests of a package.
type Name struct {
	Package string `json:"package"`
	Test    string `json:"test"`
	Number  int    `json:"check"`
}

// A Group is the shards in which a check came to the same thing.
type Group struct {
	Name
	Shards []int  `json:"shards"`
	Error  string `json:"error,omitempty"`
	// Failure and Saved are those of the smallest failure among them.
	Failure *report.Failure `json:"failure,omitempty"`
	Saved   *saved.Failure  `json:"saved,omitempty"`
}

// Complete reports whether every shard finished every check.
func (s *Summary) Complete() bool { return len(s.Missing)+len(s.Unfinished) == 0 }

// Failed reports whether any check failed or could not search.
func (s *Summary) Failed() bool { return len(s.Failures)+len(s.Errors) > 0 }

// Merge sums up the reports of a run with so many shards. With 0, they must say how
// many. A shard may have been tried more than once: it then takes one attempt to
// finish a check, and one to fail it.
func Merge(reports []Report, count int) (*Summary, error) {
	count, err := countShards(reports, count)
	if err != nil {
		return nil, err
	}
	if err := sameBuilds(reports); err != nil {
		return nil, err
	}
	s := &Summary{Format: summaryFormat, Shards: count}
	present, finished := map[int]bool{}, map[Name]map[int]bool{}
	failures, errs := groups{}, groups{}
	byShard := func(a, b Report) int { return a.Shard.Index - b.Shard.Index }
	for _, r := range slices.SortedStableFunc(slices.Values(reports), byShard) {
		present[r.Shard.Index] = true
		for _, c := range r.entries() {
			name := Name{r.Package, c.Test, c.Number}
			if finished[name] == nil {
				finished[name] = map[int]bool{}
			}
			if c.Status != Started {
				finished[name][r.Shard.Index] = true
			}
			s.Scenarios, s.Executions = s.Scenarios+c.Scenarios, s.Executions+c.Executions
			switch c.Status {
			case Failed:
				failures.add(name, signature(c), r.Shard.Index, c)
			case Broken:
				errs.add(name, number.ReplaceAllString(c.Error, "0"), r.Shard.Index, c)
			}
		}
	}
	for name := range finished {
		if name.Test != "" {
			s.Checks++
		}
	}
	s.Failures, s.Errors = failures.sorted(), errs.sorted()
	for index := range count {
		if !present[index] {
			s.Missing = append(s.Missing, index)
		}
	}
	unfinished := groups{}
	for _, index := range slices.Sorted(maps.Keys(present)) {
		for name, shards := range finished {
			if !shards[index] {
				unfinished.add(name, "", index, Check{})
			}
		}
	}
	s.Unfinished = unfinished.sorted()
	return s, nil
}

// entries returns the checks of r, and one with no name for its tests as a whole.
func (r *Report) entries() []Check {
	tests := Check{Status: r.Tests}
	switch {
	case r.Tests == "":
		return r.Checks
	case r.Tests != Failed:
	case slices.ContainsFunc(r.Checks, func(c Check) bool { return c.Status == Failed || c.Status == Broken }):
		tests.Status = Passed // that check tells more
	default:
		tests.Status, tests.Error = Broken, "a test failed outside the checks: see the shard's log"
	}
	return append(slices.Clip(r.Checks), tests)
}

// sameBuilds refuses reports that were left from other code: a failure that is since
// repaired would count, and a pass would stand in for a missing shard. Only attempts at
// one shard are compared, since shards may run on different systems.
func sameBuilds(reports []Report) error {
	type attempt struct {
		pkg   string
		index int
	}
	builds := map[attempt]string{}
	for _, r := range reports {
		key := attempt{r.Package, r.Shard.Index}
		if build, seen := builds[key]; seen && build != r.Build {
			return fmt.Errorf("shard %d has reports from two builds of %s: give each run an empty directory",
				key.index, key.pkg)
		}
		builds[key] = r.Build
	}
	return nil
}

func countShards(reports []Report, count int) (int, error) {
	if count < 0 || count > MaxCount {
		return 0, fmt.Errorf("a run has from 1 to %d shards", MaxCount)
	}
	for _, r := range reports {
		count = cmp.Or(count, r.Shard.Count)
	}
	switch {
	case count == 0 && len(reports) == 0:
		return 0, errors.New("found no reports, whose names end in " + suffix)
	case count == 0:
		return 0, errors.New("the shards were not told how many they are, so a missing one could not be noticed: " +
			"give --shards")
	}
	for _, r := range reports {
		if s := r.Shard; s.Index >= count || s.Count != 0 && s.Count != count {
			return 0, fmt.Errorf("a report of shard %s is not from a run of %s: give each run a directory of its own",
				s, report.Count(count, "shard"))
		}
	}
	return count, nil
}

type groupKey struct {
	Name
	signature string
}

type groups map[groupKey]*Group

// add must be called in the order of the shards.
func (all groups) add(name Name, signature string, index int, c Check) {
	g := all[groupKey{name, signature}]
	if g == nil {
		g = &Group{Name: name, Error: c.Error}
		all[groupKey{name, signature}] = g
	}
	if len(g.Shards) == 0 || g.Shards[len(g.Shards)-1] != index {
		g.Shards = append(g.Shards, index)
	}
	if f := c.Failure; f != nil &&
		(g.Failure == nil || cmp.Or(f.Calls-g.Failure.Calls, f.Preemptions-g.Failure.Preemptions) < 0) {
		g.Failure, g.Saved = f, c.Saved
	}
}

func (all groups) sorted() (list []Group) {
	for _, key := range slices.SortedFunc(maps.Keys(all), func(a, b groupKey) int {
		return cmp.Or(cmp.Compare(a.Package, b.Package), cmp.Compare(a.Test, b.Test), a.Number-b.Number,
			cmp.Compare(a.signature, b.signature))
	}) {
		list = append(list, *all[key])
	}
	return list
}

var (
	number = regexp.MustCompile(`0x[0-9a-f]+|\d+`)
	place  = regexp.MustCompile(`[^\s/]+\.go:\d+`)
)

// signature is the same for failures that look like one bug, whatever their values
// and whichever goroutine did what.
func signature(c Check) string {
	f := c.Failure
	var marks []string
	switch f.Kind {
	case report.DataRace:
		marks = place.FindAllString(f.Message, -1)
	case report.NotLinearizable:
		// The message has only a symptom. The bug is where the calls were cut in two.
		for _, row := range f.Rows {
			if row.Role == report.SwitchRow {
				marks = append(marks, place.FindAllString(row.Text, -1)...)
			}
		}
		if len(marks) == 0 {
			for _, call := range c.Saved.Scenario.Calls() {
				marks = append(marks, call.Method)
			}
		}
	default:
		// The innermost frame of each stack says where it panicked or stuck.
		for _, clause := range f.Cause {
			if !clause.Aside && len(clause.Stack) > 0 {
				marks = append(marks, clause.Stack[0].String())
			}
		}
		for _, paragraph := range f.Details {
			if len(f.Cause) == 0 {
				marks = append(marks, place.FindAllString(paragraph, 1)...)
			}
		}
		if len(marks) == 0 || !f.Kind.Stuck() {
			marks = slices.Concat(marks, place.FindAllString(f.Message, -1),
				[]string{number.ReplaceAllString(f.Message, "0")})
		}
	}
	slices.Sort(marks)
	return string(f.Kind) + " " + strings.Join(slices.Compact(marks), " ")
}
