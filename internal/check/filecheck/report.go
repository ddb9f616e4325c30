package filecheck

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/linearize/historyfile"
)

const reportFormat = "unravel-check/1"

// A Verdict is what came of a file.
type Verdict string

// The verdicts.
const (
	Linearizable    Verdict = "linearizable"
	NotLinearizable Verdict = "not-linearizable"
	Empty           Verdict = "empty" // no call has a result
	Unknown         Verdict = "unknown"
	BadInput        Verdict = "bad-input"
)

// A Report is the outcome for one file, for people or as JSON.
type Report struct {
	Format    string  `json:"format"`
	File      string  `json:"file"`
	Model     string  `json:"model,omitempty"`
	Verdict   Verdict `json:"verdict"`
	Completed int     `json:"completed"`
	TimedOut  int     `json:"timed_out"`
	// Cause says why the verdict is Unknown or BadInput, and Line where.
	Cause     string     `json:"cause,omitempty"`
	Line      int        `json:"line,omitempty"`
	Notes     []string   `json:"notes,omitempty"`
	Violation *Violation `json:"violation,omitempty"`

	result   linearize.Result
	wording  *strings.Replacer // of the result, if the model has words of its own
	text     string
	timeline func(context.Context) *report.Timeline
}

// A Violation is the first call that no order explains.
type Violation struct {
	Call
	Allowed []string `json:"allowed"`
	// AllowedPartial means that other results may be allowed too.
	AllowedPartial bool `json:"allowed_partial,omitempty"`
	// Confirmed means that porcupine agrees.
	Confirmed bool `json:"confirmed"`
	// Reduced is a part of the history that is illegal on its own.
	Reduced []Call `json:"reduced"`
}

// A Call is one in the file. It has no End if it has no result.
type Call struct {
	Place
	Client int    `json:"client"`
	Text   string `json:"call"`
	Start  int64  `json:"start"`
	End    *int64 `json:"end,omitempty"`
}

// A Place says where a call is in its file.
type Place struct {
	Line        int    `json:"line,omitempty"`
	OperationID string `json:"operation_id,omitempty"`
}

func (p Place) String() string {
	if p.OperationID != "" {
		return "operation " + p.OperationID
	}
	return fmt.Sprint("line ", p.Line)
}

// conclude gives r the verdict of its result.
func (r *Report) conclude() {
	r.Completed, r.TimedOut = r.result.Completed, r.result.TimedOut
	switch {
	case r.result.Verdict == linearize.Unknown:
		r.Verdict, r.Cause = Unknown, r.result.Cause.Error()
	case r.result.Verdict == linearize.Illegal:
		r.Verdict = NotLinearizable
	case r.Completed == 0:
		r.Verdict = Empty
	default:
		r.Verdict = Linearizable
	}
	summary := r.result.String()
	if r.wording != nil {
		summary = r.wording.Replace(summary)
	}
	r.text = summary + r.text
}

// Refusal returns the report on a file that could not be checked.
func Refusal(name string, err error) *Report {
	r := &Report{Format: reportFormat, File: name, Verdict: BadInput, Cause: err.Error(), text: err.Error()}
	if fault, ok := errors.AsType[*historyfile.LineError](err); ok {
		r.Line, r.Cause = fault.Line, fault.Err.Error()
	}
	return r
}

// String writes the report for people. Nothing from the file can control their
// terminal, and no line fills it.
func (r *Report) String() string {
	const widest = 400
	lines := strings.Split(r.File+": "+r.text, "\n")
	lines = append(lines, r.Notes...)
	for i, line := range lines {
		if runes := []rune(line); len(runes) > widest {
			line = string(runes[:widest*3/4]) + " ... " + string(runes[len(runes)-widest/4:])
		}
		lines[i] = strings.Map(func(c rune) rune {
			if unicode.IsControl(c) {
				return unicode.ReplacementChar
			}
			return c
		}, line)
	}
	return strings.Join(lines, "\n  ")
}
