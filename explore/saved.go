package explore

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/check"
	"github.com/unravel-go/unravel/internal/check/worker"
	"github.com/unravel-go/unravel/internal/instrument"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/report/saved"
)

func savedFailures(id checkID) ([]saved.Failure, error) {
	failures, err := saved.List(instrument.Dir, id.Test, id.Number)
	// The flag may as well name a file of rapid's own, for another test.
	if path := rapidFlag[string]("failfile"); strings.EqualFold(filepath.Ext(path), ".json") && err == nil {
		var named saved.Failure
		named, err = saved.Read(instrument.Dir, path)
		if named.Check == id.Number {
			failures = slices.Insert(failures, 0, named)
		}
	}
	return failures, err
}

// maySave reports whether failures are saved. The schedules of an unoptimized build would fit no other.
// What one shard saved would run first in those that share its checkout, in place of their own work.
func maySave() bool {
	s, _ := thisShard() // configure has seen any error
	return s == nil && !worker.Debugged() && !rapidFlag[bool]("nofailfile")
}

// footer saves the failure if it should, and says how to see it again.
func (c *preparedCheck) footer(result check.Result, save bool) string {
	id, config, f, record := c.id, &c.config, result.Failure, result.Record
	if config.Only != nil {
		return "replay: " + report.GoTest(id.Test, instrument.RelativePackage())
	}
	var b strings.Builder
	fmt.Fprintf(&b, "found in %s", report.Count(record.Executions, "execution"))
	switch {
	case c.program.Outline().Function:
	case f.Calls < record.Calls:
		fmt.Fprintf(&b, "; shrunk from %d calls to %d", record.Calls, f.Calls)
	default:
		b.WriteString("; " + report.Count(f.Calls, "call"))
	}
	if config.Stress {
		b.WriteString(", on real threads\n")
	} else {
		b.WriteString(", with ")
		if f.Faults > 0 {
			b.WriteString(report.Count(f.Faults, "fault") + " and ")
		}
		b.WriteString(report.Count(f.Preemptions, "preemption") + "\n")
	}
	record.Check = id.Number
	if save && (record.Path == "" || result.Changed) {
		if err := record.Write(instrument.Dir, id.Test); err != nil {
			fmt.Fprintf(&b, "not saved: %v\n", err)
			record.Path = ""
		}
	}
	flags := ""
	if record.Path != "" {
		fmt.Fprintf(&b, "saved to %s; it runs first from now on\n", filepath.ToSlash(record.Path))
	} else if config.Seed != 0 {
		flags = fmt.Sprintf(" -rapid.seed=%d", config.Seed)
		if config.Scenarios > 0 {
			flags += fmt.Sprintf(" -rapid.checks=%d", config.Scenarios)
		}
	}
	b.WriteString("replay: " + report.GoTest(id.Test, instrument.RelativePackage()) + flags)
	return b.String()
}
