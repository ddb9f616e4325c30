package historyfile

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/unravel-go/unravel/linearize"
)

// format is the name and version of the JSON Lines format.
const format = "unravel-history/1"

// A header is the first line. Calls, which may be left out, shows whether the
// file was cut off at the end of a line.
type header struct {
	Format string `json:"format"`
	Calls  *int   `json:"calls,omitempty"`
}

// A record is each line after the header. It is for writing: see parseCall.
type record[I, O any] struct {
	Client   int    `json:"client"`
	Start    *int64 `json:"start"`
	End      *int64 `json:"end,omitempty"`
	Input    *I     `json:"input"`
	Output   *O     `json:"output,omitempty"`
	TimedOut bool   `json:"timed_out,omitempty"`
}

// strictDecoder refuses unknown members, since a misspelled one would leave a
// zero that could decide a verdict.
func strictDecoder(r io.Reader) *json.Decoder {
	d := json.NewDecoder(r)
	d.DisallowUnknownFields()
	return d
}

// Write writes h as JSON Lines: a header, and then a line for each call, whose
// input and output are as package encoding/json writes them.
func Write[I, O any](w io.Writer, h linearize.History[I, O]) error {
	buffered := bufio.NewWriter(w)
	out := json.NewEncoder(buffered)
	if err := out.Encode(header{format, new(len(h))}); err != nil {
		return err
	}
	for i := range h {
		c := &h[i]
		r := record[I, O]{Client: c.Client, Start: &c.Start, Input: &c.Input, TimedOut: c.TimedOut}
		if !c.TimedOut {
			r.End, r.Output = &c.End, &c.Output
		}
		if err := out.Encode(r); err != nil {
			return fmt.Errorf("call %d: %w", i, err)
		}
	}
	return buffered.Flush()
}

// Parse reads what [Write] wrote. A call with no output gets the zero O. The calls of a
// long file are decoded on several goroutines.
func Parse[I, O any](data []byte) (*File[I, O], error) {
	data, err := content(data)
	if err != nil {
		return nil, err
	}
	text := bytes.TrimLeftFunc(data, unicode.IsSpace)
	if len(text) == 0 {
		return nil, &LineError{1, errNoHeader}
	}
	last := 1 + bytes.Count(data[:len(data)-len(text)], []byte("\n"))
	first, calls, _ := bytes.Cut(text, []byte("\n"))
	head, err := parseHeader(first)
	if err != nil {
		return nil, onLine(last, err)
	}
	f := newFile[I, O](data, 1+bytes.Count(calls, []byte("\n")))
	err = inChunks(scanCalls[I, O])(calls, last+1, func(c *numberedCall[I, O]) error {
		f.History, f.Lines, last = append(f.History, c.call), append(f.Lines, c.line), c.line
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case head.Calls != nil && *head.Calls != len(f.History):
		return nil, errorAt(last, "the file ends after %d calls, but its header says %d", len(f.History), *head.Calls)
	}
	return f, nil
}

type numberedCall[I, O any] struct {
	call linearize.Call[I, O]
	line int
}

func scanCalls[I, O any](text []byte, first int, visit func(*numberedCall[I, O]) error) error {
	r, c, number := newCallReader(), new(numberedCall[I, O]), first-1
	for line := range bytes.Lines(text) {
		number++
		line = bytes.TrimSpace(line)
		if len(line) == 0 {
			continue
		}
		*c = numberedCall[I, O]{line: number}
		if err := parseCall(r, line, &c.call); err != nil {
			return onLine(number, err)
		}
		if err := visit(c); err != nil {
			return err
		}
	}
	return nil
}

// onLine gives an error its line, in place of any from a parser that saw only that line.
func onLine(line int, err error) error {
	if fault, ok := errors.AsType[*LineError](err); ok {
		err = fault.Err
	}
	return &LineError{line, err}
}

var errNoHeader = fmt.Errorf(`the first line must be {"format": %q}`, format)

func parseHeader(line []byte) (*header, error) {
	var h header
	switch err := json.Unmarshal(line, &h); {
	case err != nil:
		return nil, fmt.Errorf("%w: %w", errNoHeader, err)
	case h.Format == "":
		return nil, errNoHeader
	case h.Format != format:
		return nil, fmt.Errorf("the format is %s, and this version reads %q", excerpt(h.Format), format)
	}
	if _, err := parseOne(line, true); err != nil {
		return nil, err
	}
	return &h, strictDecoder(bytes.NewReader(line)).Decode(&h)
}

// A callReader reads the lines after the header.
type callReader struct {
	parser *parser
	// decoder reads each input and output that is not a [Value] from member.
	decoder *json.Decoder
	member  bytes.Reader
}

func newCallReader() *callReader {
	r := &callReader{parser: newParser(nil, 1, true)}
	r.decoder = strictDecoder(&r.member)
	return r
}

// A callMembers says which members a line has had, and which of them were not null.
type callMembers struct{ seen, given uint8 }

// The members of a call, as bits.
const (
	hasClient = 1 << iota
	hasStart
	hasEnd
	hasInput
	hasOutput
	hasTimedOut
)

func parseCall[I, O any](r *callReader, line []byte, c *linearize.Call[I, O]) error {
	p := r.parser
	p.restart(line, 1)
	if !p.skip('{') {
		return fmt.Errorf("a call must be an object, not %s", p.rest())
	}
	var members callMembers
	err := p.jsonMembers(func(name []byte) error { return parseMember(r, name, c, &members) })
	switch {
	case err != nil:
		return err
	case p.flaw != nil:
		return p.flaw
	case p.more():
		return errors.New("the line goes on after its call")
	case members.given&hasStart == 0:
		return errors.New(`the call has no "start"`)
	case members.given&hasInput == 0:
		return errors.New(`the call has no "input"`)
	case c.TimedOut:
		var none O
		c.End, c.Output = 0, none
	case members.given&hasEnd == 0:
		return errors.New(`the call has neither "end" nor "timed_out": true`)
	case c.End < c.Start:
		return fmt.Errorf("the call ends at %d, before it starts at %d", c.End, c.Start)
	}
	return nil
}

func parseMember[I, O any](r *callReader, name []byte, c *linearize.Call[I, O], members *callMembers) (err error) {
	var bit uint8
	given := true
	switch string(name) {
	case "client":
		var client int64
		bit = hasClient
		client, given, err = r.integer(name)
		c.Client = int(client)
	case "start":
		bit = hasStart
		c.Start, given, err = r.integer(name)
	case "end":
		bit = hasEnd
		c.End, given, err = r.integer(name)
	case "input":
		bit, err = hasInput, r.decode(name, &c.Input)
	case "output":
		bit, err = hasOutput, r.decode(name, &c.Output)
	case "timed_out":
		bit, err = hasTimedOut, r.decode(name, &c.TimedOut)
	default:
		if lower := bytes.ToLower(name); !bytes.Equal(lower, name) { // as package encoding/json would take it
			return parseMember(r, lower, c, members)
		}
		return fmt.Errorf("json: unknown field %s", excerpt(name))
	}
	if members.seen&bit != 0 {
		return fmt.Errorf("the call has %q twice", name)
	}
	members.seen |= bit
	if given {
		members.given |= bit
	}
	return err
}

// integer reads a member that is an integer, or else null.
func (r *callReader) integer(name []byte) (n int64, given bool, err error) {
	n, given, err = r.parser.integer()
	if found := r.parser.out; err == nil && !given && Value(found) != Nil {
		return 0, false, fmt.Errorf("%q must be of type int64, not %s", name, cut(found))
	}
	return n, given, err
}

// decode reads a member into what target points to.
func (r *callReader) decode(name []byte, target any) error {
	p := r.parser
	start := p.at
	v, err := p.value()
	if err != nil {
		return err
	}
	if value, ok := target.(*Value); ok {
		*value = v
		return nil
	}
	text := p.text[start:p.at]
	if !utf8.Valid(text) { // of which the decoder would make U+FFFD, whatever it was
		return fmt.Errorf("%q is not valid UTF-8", name)
	}
	r.member.Reset(text)
	err = r.decoder.Decode(target)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		path := strings.TrimSuffix(string(name)+"."+mistyped.Field, ".")
		return fmt.Errorf("%q must be of type %v, not %s", path, mistyped.Type, mistyped.Value)
	}
	return err
}
