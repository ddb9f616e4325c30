package page

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/unravel-go/unravel/internal/report"
)

// data is a failure as page.js reads it.
type data struct {
	Title       string      `json:"title"`
	Kind        report.Kind `json:"kind"`
	Message     string      `json:"message"`
	Cause       []clause    `json:"cause,omitempty"`
	Details     []string    `json:"details,omitempty"`
	Preemptions int         `json:"preemptions"`
	Faults      int         `json:"faults,omitempty"`

	Lanes []string `json:"lanes,omitempty"`
	Calls []call   `json:"calls,omitempty"`
	Steps []step   `json:"steps,omitempty"`
	report.Account
	Frames  []frameData `json:"frames,omitempty"`
	Sources []*excerpts `json:"sources,omitempty"`
	Private bool        `json:"private,omitempty"`
}

// A call has slots for its times: each edge and step has one, and they count up
// from zero. A number in JavaScript cannot hold a clock's nanoseconds.
type call struct {
	report.Call
	// Time is the interval on the history's own clock, if it has one.
	Time string `json:"time,omitempty"`
}

// A step has indexes into data.Frames for its stack.
type step struct {
	report.Step
	Stack []int `json:"stack,omitempty"`
	// Time is the virtual time as text, if any passes in the execution.
	Time string `json:"time,omitempty"`
}

// A clause has indexes into data.Frames for its stack.
type clause struct {
	report.Clause
	Stack []int `json:"stack,omitempty"`
}

type frameData struct {
	Function string `json:"function"`
	Place    string `json:"place"`
	Source   int    `json:"source"`
	Line     int    `json:"line"`
}

func (p Page) data() *data {
	f := p.Failure
	d := &data{Title: p.Title, Kind: f.Kind, Message: f.Message, Details: f.Details, Preemptions: f.Preemptions}
	d.Faults = f.Faults
	t := f.Timeline
	if t == nil {
		return d
	}
	d.Lanes, d.Account, d.Private = t.Lanes, t.Account, t.Private
	d.Calls = make([]call, len(t.Calls))
	for i, c := range t.Calls {
		d.Calls[i].Call = c
	}
	if len(t.Steps) == 0 {
		assignSlots(d.Calls)
	}

	frames, files := map[report.Place]int{}, map[string]int{}
	indexes := func(places []report.Place) (stack []int) {
		for _, place := range places {
			if _, ok := files[place.File]; !ok {
				files[place.File] = len(d.Sources)
				d.Sources = append(d.Sources, readExcerpts(place.File, p.Dir, t.Private))
			}
			if _, ok := frames[place]; !ok {
				frames[place] = len(d.Frames)
				file := files[place.File]
				d.Frames = append(d.Frames, frameData{place.ShortFunction(), place.String(), file, place.Line})
				d.Sources[file].include(place.Line)
			}
			stack = append(stack, frames[place])
		}
		return stack
	}
	for _, s := range t.Steps {
		shown := step{Step: s, Stack: indexes(s.Stack)}
		if t.Steps[len(t.Steps)-1].Time > 0 {
			shown.Time = report.RoundTime(s.Time).String()
		}
		d.Steps = append(d.Steps, shown)
	}
	for _, c := range f.Cause {
		d.Cause = append(d.Cause, clause{c, indexes(c.Stack)})
	}
	return d
}

// assignSlots replaces times by slots. At equal times starts come first, so that
// calls overlap on the page exactly if they are concurrent.
func assignSlots(calls []call) {
	type edge struct {
		time int64
		end  int // 0 or 1
		call int
	}
	edges := make([]edge, 0, 2*len(calls))
	for i := range calls {
		c := &calls[i]
		edges = append(edges, edge{c.Start, 0, i}, edge{c.End, 1, i})
		if c.Open {
			c.Time = fmt.Sprintf("%d..", c.Start)
		} else {
			c.Time = fmt.Sprintf("%d..%d", c.Start, c.End)
		}
	}
	slices.SortFunc(edges, func(a, b edge) int {
		return cmp.Or(cmp.Compare(a.time, b.time), a.end-b.end, a.call-b.call)
	})
	for slot, e := range edges {
		if e.end == 0 {
			calls[e.call].Start = int64(slot)
		} else {
			calls[e.call].End = int64(slot)
		}
	}
}
