package run

import (
	"cmp"
	"slices"

	"github.com/unravel-go/unravel/internal/report"
)

// stacks returns what is known, without a trace, of where a finding shows.
func (res *Result) stacks(f *Finding) []string {
	const most = 6
	paragraphs := slices.Clone(f.Details)
	if f.Kind == report.DataRace && res.Trace == nil {
		for _, a := range res.Race.Accesses {
			paragraphs = append(paragraphs, accessName(a, res.Race.Channel)+report.Resolve(a.Stack).String())
		}
	}
	for _, g := range f.Remaining {
		stack := report.Resolve(g.Stack)
		paragraph := "a goroutine is in " + cmp.Or(g.Reason, "a loop") + stack.String()
		if len(stack.User) > 0 && len(paragraphs) < most && !slices.Contains(paragraphs, paragraph) {
			paragraphs = append(paragraphs, paragraph)
		}
	}
	return paragraphs
}
