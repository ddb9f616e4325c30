// Package filecheck checks history files against ready models and ESS
// specifications, for the command unravel check.
package filecheck

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/linearize/historyfile"
	"github.com/unravel-go/unravel/model/spec"
)

// A Checker checks files against one model. Make it with [ForModel] or
// [ForSpec].
type Checker struct {
	load func(data []byte) (job, error)
}

// ForModel returns a checker for the ready model of that name. The initial
// value is zero if the user gave none.
func ForModel(name string, initial historyfile.Value) (*Checker, error) {
	k, err := findKind(name)
	if err != nil {
		return nil, err
	}
	if _, err := k.build(&source{kind: k, initial: initial}); err != nil {
		return nil, err
	}
	return &Checker{func(data []byte) (job, error) {
		src, large := &source{kind: k, initial: initial}, len(data) > largeFile
		if err := src.read(data); err != nil {
			return nil, err
		}
		if large {
			runtime.GC() // so that the model's form of the history takes the place of the text
		}
		return k.build(src)
	}}, nil
}

// ForSpec returns a checker of ESS histories. For settle, see
// [spec.Spec.ReadHistory].
func ForSpec(s *spec.Spec, settle int) *Checker {
	return &Checker{func(data []byte) (job, error) {
		if err := checkSyntax(data); err != nil {
			return nil, err
		}
		ops, err := s.ReadHistory(data, settle)
		if err != nil {
			return nil, err
		}
		h := make(linearize.History[spec.Call, spec.Answer], len(ops))
		for i, op := range ops {
			if !op.TimedOut && op.End < op.Start {
				return nil, fmt.Errorf("operation %q returns at %d, before it is invoked at %d", op.ID, op.End, op.Start)
			}
			h[i] = linearize.Call[spec.Call, spec.Answer]{
				Client: op.Client, Input: op.Input, Output: op.Output, Start: op.Start, End: op.End, TimedOut: op.TimedOut,
			}
		}
		return newJob(s.Model(), h, func(i int) Place { return Place{OperationID: ops[i].ID} }, nil), nil
	}}
}

// checkSyntax names the line on which data stops being one JSON value.
func checkSyntax(data []byte) error {
	err := json.Unmarshal(data, new(struct{}))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		before := bytes.TrimRight(data[:syntax.Offset], " \t\r\n")
		return &historyfile.LineError{Line: 1 + bytes.Count(before, []byte("\n")), Err: fmt.Errorf("not an ESS history: %w", err)}
	}
	return nil
}

// largeFile is the size from which it pays to collect garbage more often.
const largeFile = 32 << 20

// Check reads a history and checks it. The report holds any error.
func (c *Checker) Check(ctx context.Context, name string, file io.Reader, opts ...linearize.Option) *Report {
	r := &Report{Format: reportFormat, File: name}
	data, err := readText(file)
	if len(data) > largeFile {
		// Nearly all the heap is then the history, in one form after another.
		defer debug.SetGCPercent(debug.SetGCPercent(20))
	}
	suspect := unfinishedLine(data)
	var check job
	if err == nil {
		check, err = c.load(data)
	}
	if err == nil {
		err = check(ctx, r, opts)
	}
	if err != nil {
		return Refusal(name, err)
	}
	if suspect > 0 && r.Violation != nil && r.Violation.Line == suspect {
		r.Notes = append(r.Notes, fmt.Sprintf("line %d has no line end: if the file was cut off there, its value is incomplete", suspect))
	}
	return r
}

// readText returns all of a file in UTF-8. If it is an [fs.File], that takes no more
// memory than its size.
func readText(file io.Reader) ([]byte, error) {
	var text bytes.Buffer
	if f, ok := file.(fs.File); ok {
		if info, err := f.Stat(); err == nil && info.Size() > historyfile.MaxSize {
			return nil, historyfile.ErrTooLarge
		} else if err == nil {
			text.Grow(int(info.Size()) + bytes.MinRead)
		}
	}
	_, err := text.ReadFrom(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), historyfile.MaxSize+1))
	if text.Len() > historyfile.MaxSize {
		return nil, historyfile.ErrTooLarge
	}
	return text.Bytes(), err
}

// unfinishedLine returns the number of the last line if data ends in a word or a
// number, which may have been longer, and else zero. Such a file cannot be
// refused, since that is how many editors save one.
func unfinishedLine(data []byte) int {
	if len(data) == 0 || bytes.ContainsAny(data[len(data)-1:], " \t\r\n)]}\"") {
		return 0
	}
	return 1 + bytes.Count(data, []byte("\n"))
}

// ParseInitial reads an initial value as people type it: in JSON or EDN, or as
// a string whose quotes the shell took.
func ParseInitial(text string) (historyfile.Value, error) {
	if bareWord.MatchString(text) && !slices.Contains([]string{"nil", "null", "true", "false"}, text) {
		text = strconv.Quote(text)
	}
	v, err := historyfile.ParseValue(text)
	if fault, ok := errors.AsType[*historyfile.LineError](err); ok {
		return "", fault.Err
	}
	return v, err
}

var bareWord = regexp.MustCompile(`\A(?:\pL[\pL\pN _.-]*)?\z`)
