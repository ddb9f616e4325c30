package eval

import (
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/unravel-go/unravel/explore/workload/internal/evallog"
	"github.com/unravel-go/unravel/explore/workload/internal/gen"
	"github.com/unravel-go/unravel/explore/workload/internal/spec"
)

// A Summary says what an eval did. Each list is in order of name.
type Summary struct {
	Dir      string // holds spec.yml and log.sqlite
	Elapsed  time.Duration
	Effects  []EffectSummary
	Channels []ChannelSummary // those that were opened
	Signals  []SignalSummary  // those that were evaluated
}

// An EffectSummary counts the inputs of an effect.
type EffectSummary struct {
	Name         string
	Inputs       int64
	Sent, Failed int64 // the other inputs had no channel
	Skipped      int64 // firings for which a generator had no value
	FirstSkip    string
}

// A ChannelSummary counts what went through a channel.
type ChannelSummary struct {
	Name       string
	Sent       int64
	Outputs    int64
	Errors     int64 // the outputs of level error
	FirstError string
	Err        error // why the channel failed, if it did
}

// A SignalSummary holds the result of a signal.
type SignalSummary struct {
	Name    string
	Value   json.RawMessage
	Checked bool // the signal has an expect
	Passed  bool
	Err     error // why the query or the expect could not be evaluated
}

func newSummary(dir string, s *spec.Spec) *Summary {
	summary := &Summary{Dir: dir}
	for _, e := range s.Effects {
		summary.Effects = append(summary.Effects, EffectSummary{Name: e.Name})
	}
	return summary
}

func (e *EffectSummary) count(status evallog.Status) {
	e.Inputs++
	switch status {
	case evallog.Sent:
		e.Sent++
	case evallog.Failed:
		e.Failed++
	}
}

func (e *EffectSummary) skip(why *gen.Missing) {
	e.Skipped++
	if e.Skipped == 1 {
		e.FirstSkip = why.Path + ": " + why.Reason
	}
}

// String returns a table each for the effects, channels and signals.
func (s *Summary) String() string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	table := func(header string, rows int, row func(i int) (cells, note string)) {
		if rows == 0 {
			return
		}
		fmt.Fprintln(w, header)
		var notes strings.Builder
		for i := range rows {
			cells, note := row(i)
			fmt.Fprintln(w, cells)
			notes.WriteString(note)
		}
		fmt.Fprintln(w, notes.String())
	}
	// Commands print what they like, so their text is cut short and quoted.
	note := func(what, name, text string) string {
		if text == "" {
			return ""
		}
		return fmt.Sprintf("  first %s of %s: %.160q\n", what, name, text)
	}

	var inputs int64
	table("effect\tinputs\tsent\tfailed\tskipped", len(s.Effects), func(i int) (string, string) {
		e := s.Effects[i]
		inputs += e.Inputs
		return fmt.Sprintf("%s\t%d\t%d\t%d\t%d", e.Name, e.Inputs, e.Sent, e.Failed, e.Skipped),
			note("skip", e.Name, e.FirstSkip)
	})
	table("channel\tsent\toutputs\terrors\tresult", len(s.Channels), func(i int) (string, string) {
		c, result := s.Channels[i], "ok"
		if c.Err != nil {
			result = "FAILED"
		}
		return fmt.Sprintf("%s\t%d\t%d\t%d\t%s", c.Name, c.Sent, c.Outputs, c.Errors, result),
			note("error", c.Name, c.FirstError)
	})
	table("signal\tvalue\tresult", len(s.Signals), func(i int) (string, string) {
		signal := s.Signals[i]
		return fmt.Sprintf("%s\t%.60s\t%s", signal.Name, signal.Value, signal.result()), ""
	})
	fmt.Fprintf(w, "%d inputs in %v, logged in %s", inputs, s.Elapsed.Round(time.Millisecond), s.Dir)
	w.Flush()
	return text.String()
}

func (s SignalSummary) result() string {
	switch {
	case s.Err != nil:
		return "BROKEN"
	case !s.Checked:
		return "-"
	case s.Passed:
		return "passed"
	}
	return "FAILED"
}
