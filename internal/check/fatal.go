package check

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/unravel-go/unravel/internal/check/worker"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

var frame = regexp.MustCompile(`(?m)^(\S.*)\(.*\)\n\t(.+):(\d+)`)

// fatal describes the fatal error in the output of a worker, if there is one.
func (d *driver) fatal(output string, c scenario.Case) *report.Failure {
	at := worker.FatalLine.FindStringIndex(output)
	if at == nil {
		return nil
	}
	f := &report.Failure{
		Kind: report.Panic, Message: strings.TrimPrefix(output[at[0]:at[1]], "panic: "),
		Calls: len(c.Scenario.Calls()), Preemptions: len(c.Schedule),
	}
	_, traceback, _ := strings.Cut(output[at[1]:], "\ngoroutine ")
	traceback, _, _ = strings.Cut(traceback, "\n\n")
	var frames []report.Place
	for _, match := range frame.FindAllStringSubmatch(traceback, -1) {
		line, _ := strconv.Atoi(match[3]) // it is digits
		frames = append(frames, report.Place{Function: match[1], File: match[2], Line: line})
	}
	stack := report.Split(frames)
	f.Details = []string{"the process died at" + stack.String()}
	if seen, err := d.subject.Inspect(c, d.config.Settings); err == nil && len(stack.User) > 0 {
		dies := report.Step{
			Role: report.SwitchRow, Call: -1, Text: "ends the process", Stack: slices.Compact(stack.User), Fault: true,
		}
		f.Timeline = &report.Timeline{Lanes: []string{"a goroutine"}, Steps: []report.Step{dies}, Private: seen.Private}
	}
	if d.outline.Function {
		return f
	}
	// The order of the steps died with the process, so each lane stands whole.
	for lane, calls := range d.describe(c).Scenario.Lanes() {
		column := 0
		if 0 < lane && lane <= len(c.Scenario.Goroutines) {
			column = lane - 1
			f.Columns = append(f.Columns, fmt.Sprintf("goroutine %d", lane))
		}
		if len(f.Rows) > 0 && len(calls) > 0 && column == 0 {
			f.Rows = append(f.Rows, report.Row{Role: report.RuleRow})
		}
		for _, call := range calls {
			f.Rows = append(f.Rows, report.Row{Role: report.CallRow, Column: column, Text: call.Text})
		}
	}
	return f
}
