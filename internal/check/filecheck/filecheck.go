// Package filecheck checks history files against ready models and ESS
// specifications, for the command unravel check.
package filecheck

import (
	"bytes"
	"cmp"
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

	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/linearize/historyfile"
	"github.com/unravel-go/unravel/model/spec"
)

// A Checker checks files against one model. Make it with [ForModel] or
// [ForSpec].
type Checker struct {
	load func(data []byte) (job, error)
}

// ForModel returns a checker for the ready model of that name or, if the name is empty,
// for the one that the operations of each file call for. The initial value is zero if the
// user gave none.
func ForModel(name string, initial historyfile.Value) (*Checker, error) {
	var named *kind
	if name != "" {
		var err error
		named, err = findKind(name)
		if err != nil {
			return nil, err
		}
		// A first value that the model cannot have is refused before any file is read.
		if _, err := load(file{}, new(survey), named, initial); err != nil {
			return nil, err
		}
	}
	return &Checker{func(data []byte) (job, error) { return loadFile(data, named, initial) }}, nil
}

// loadFile returns the check of a file against the model that the user named, which may be nil.
func loadFile(data []byte, named *kind, initial value) (job, error) {
	large := len(data) > largeFile
	f, err := parse(data)
	if err != nil {
		return nil, err
	}
	if large {
		runtime.GC() // so that the model's form of the history takes the place of the text
	}
	survey := f.survey()
	inferred, err := survey.inferKind()
	k := cmp.Or(named, inferred)
	if k == nil {
		return nil, err
	}
	check, err := load(f, survey, k, initial)
	switch {
	case err != nil && named == nil:
		return nil, withAdvice(err, "the operations are those of the model "+k.name())
	case err != nil && inferred != nil && inferred != named:
		// Advice is given only if it works.
		if _, other := load(f, survey, inferred, initial); other == nil {
			err = withAdvice(err, "leave out --model, or give --model "+inferred.name())
		}
		return nil, err
	case err != nil:
		return nil, err
	}

	var earlyStarts []int64
	if f.jepsen != nil {
		earlyStarts = f.jepsen.EarlyStarts
	}
	return func(ctx context.Context, r *Report, opts []linearize.Option) error {
		r.Model = k.name()
		if named == nil {
			r.Notes = append(r.Notes, fmt.Sprintf("the model is %s, going by the operations", k.name()))
		}
		err := check(ctx, r, opts)
		if r.Violation != nil {
			r.Notes = append(r.Notes, doubtOrder(r.Violation, earlyStarts)...)
		}
		return err
	}, nil
}

// doubtOrder returns a note if a violation rests on a call whose :time puts it earlier than
// the file does.
func doubtOrder(v *Violation, earlyStarts []int64) []string {
	for _, c := range v.Reduced {
		if _, early := slices.BinarySearch(earlyStarts, c.Start); early {
			return []string{fmt.Sprintf("by its :time, the call on %v starts before an earlier one ends; "+
				":time is ignored, so if the file is out of order, sort it or give its events an :index", c.Place)}
		}
	}
	return nil
}

// withAdvice adds to an error, and keeps its line.
func withAdvice(err error, advice string) error {
	if fault, ok := errors.AsType[*historyfile.LineError](err); ok {
		return &historyfile.LineError{Line: fault.Line, Err: withAdvice(fault.Err, advice)}
	}
	return fmt.Errorf("%w; %s", err, advice)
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
		if len(ops) == 0 {
			return nil, errNoEvents
		}
		h := make(linearize.History[spec.Call, spec.Answer], len(ops))
		for i, op := range ops {
			if !op.TimedOut && op.End < op.Start {
				return nil, fmt.Errorf("operation %q returns at %d, before it is invoked at %d",
					op.ID, op.End, op.Start)
			}
			h[i] = linearize.Call[spec.Call, spec.Answer]{
				Client: op.Client, Input: op.Input, Output: op.Output,
				Start: op.Start, End: op.End, TimedOut: op.TimedOut,
			}
		}
		return newJob(s.Model(), h, func(i int) Place { return Place{OperationID: ops[i].ID} }, nil), nil
	}}
}

// checkSyntax names the line on which data stops being one JSON value with one meaning.
func checkSyntax(data []byte) error {
	err := json.Unmarshal(data, new(struct{}))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		before := bytes.TrimRight(data[:syntax.Offset], " \t\r\n")
		line := 1 + bytes.Count(before, []byte("\n"))
		return &historyfile.LineError{Line: line, Err: fmt.Errorf("not an ESS history: %w", err)}
	}
	_, err = historyfile.ParseValue(string(data))
	return err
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
	r.conclude()
	if suspect > 0 && r.Violation != nil && r.Violation.Line == suspect {
		r.Notes = append(r.Notes,
			fmt.Sprintf("line %d has no line end: if the file was cut off there, its value is incomplete", suspect))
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
			text = *bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
		}
	}
	if _, err := text.ReadFrom(io.LimitReader(file, historyfile.MaxSize+1)); err != nil {
		return nil, err
	}
	data := text.Bytes()
	if len(data) > historyfile.MaxSize {
		return nil, historyfile.ErrTooLarge
	}
	if !bytes.HasPrefix(data, []byte("\xff\xfe")) && !bytes.HasPrefix(data, []byte("\xfe\xff")) {
		return bytes.TrimPrefix(data, []byte("\ufeff")), nil
	}
	data, err := unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Bytes(data)
	// The decoder puts this in the place of any unpaired surrogate, so two would be equal.
	if before, _, found := bytes.Cut(data, []byte("\ufffd")); found {
		err := errors.New("the text has something that is no character in UTF-16, such as an unpaired surrogate")
		return nil, &historyfile.LineError{Line: 1 + bytes.Count(before, []byte("\n")), Err: err}
	}
	return data, err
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
