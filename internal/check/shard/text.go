package shard

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/unravel-go/unravel/internal/report"
)

// String writes s as it is set.
func (s Shard) String() string {
	if s.Count == 0 {
		return strconv.Itoa(s.Index)
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}

// String names the package and the test, and the check if it is not the first.
func (n Name) String() string {
	if n.Number > 1 {
		return fmt.Sprintf("%s %s (check %d)", n.Package, n.Test, n.Number)
	}
	return strings.TrimSpace(n.Package + " " + n.Test)
}

// String describes each failure once, then what is missing, then the totals.
func (s *Summary) String() string {
	var b strings.Builder
	for _, g := range s.Failures {
		fmt.Fprintf(&b, "FAIL %s, in %s\n%s\n", g.Name, list(g.Shards), g.Failure)
		if g.Saved.Path != "" {
			fmt.Fprintf(&b, "saved to %s\nreplay: %s\n\n", g.Saved.Path, report.GoTest(g.Test, g.Package))
		} else {
			fmt.Fprintf(&b, "replay: run this report with --save in a checkout, and then %s\n\n",
				report.GoTest(g.Test, g.Package))
		}
	}
	for _, g := range s.Errors {
		fmt.Fprintf(&b, "ERROR %s, in %s\n%s\n\n", g.Name, list(g.Shards), g.Error)
	}
	for _, g := range s.Unfinished {
		fmt.Fprintf(&b, "UNFINISHED %s, in %s\n", g.Name, list(g.Shards))
	}
	if len(s.Missing) > 0 {
		fmt.Fprintf(&b, "MISSING %s\n", list(s.Missing))
	}
	verdict := "passed"
	if s.Failed() {
		verdict = report.Count(len(s.Failures), "distinct failure")
		if len(s.Errors) > 0 {
			verdict += " and " + report.Count(len(s.Errors), "error")
		}
	} else if !s.Complete() {
		verdict = "incomplete"
	}
	fmt.Fprintf(&b, "%s: %d of %s, %s, %s of %s", verdict, s.Shards-len(s.Missing), report.Count(s.Shards, "shard"),
		report.Count(s.Checks, "check"), report.Count(s.Executions, "execution"), report.Count(s.Scenarios, "scenario"))
	return b.String()
}

// list writes rising indexes, as in "shards 0-3, 7".
func list(indexes []int) string {
	if len(indexes) == 1 {
		return fmt.Sprint("shard ", indexes[0])
	}
	var runs []string
	for len(indexes) > 0 {
		n := 1
		for n < len(indexes) && indexes[n] == indexes[0]+n {
			n++
		}
		run := strconv.Itoa(indexes[0])
		if n > 1 {
			run += "-" + strconv.Itoa(indexes[n-1])
		}
		runs, indexes = append(runs, run), indexes[n:]
	}
	return "shards " + strings.Join(runs, ", ")
}
