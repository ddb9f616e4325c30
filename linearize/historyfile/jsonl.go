package historyfile

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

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

// A record is each line after the header. Pointers tell zero from absent.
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

// Parse reads what [Write] wrote. A call with no output gets the zero O.
func Parse[I, O any](data []byte) (*File[I, O], error) {
	data, err := content(data)
	if err != nil {
		return nil, err
	}
	var head *header
	f, calls := newFile[I, O](data, `"start"`), newLineDecoder()
	number, last := 0, 1
	for line := range bytes.Lines(data) {
		if number++; len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		last = number
		if head == nil {
			head, err = parseHeader(line)
		} else {
			var c linearize.Call[I, O]
			c, err = parseCall[I, O](calls, line)
			f.History, f.Lines = append(f.History, c), append(f.Lines, number)
		}
		if err != nil {
			return nil, &LineError{number, err}
		}
	}
	switch {
	case head == nil:
		return nil, &LineError{last, errNoHeader}
	case head.Calls != nil && *head.Calls != len(f.History):
		return nil, errorAt(last, "the file ends after %d calls, but its header says %d", len(f.History), *head.Calls)
	}
	return f, nil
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
	return &h, strictDecoder(bytes.NewReader(line)).Decode(&h)
}

// A lineDecoder is a strict decoder that is given one line at a time.
type lineDecoder struct {
	*json.Decoder
	line bytes.Reader
}

func newLineDecoder() *lineDecoder {
	d := &lineDecoder{}
	d.Decoder = strictDecoder(&d.line)
	return d
}

func parseCall[I, O any](in *lineDecoder, line []byte) (c linearize.Call[I, O], err error) {
	var r record[I, O]
	line = bytes.TrimSpace(line)
	in.line.Reset(line)
	end := in.InputOffset() + int64(len(line))
	err = in.Decode(&r)
	if err == nil && (r.Input == nil || r.Output == nil && !r.TimedOut) {
		err = r.readNulls(line)
	}
	mistyped, _ := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return c, errors.New("the line ends in the middle of a call")
	case mistyped != nil && mistyped.Field == "":
		return c, fmt.Errorf("a call must be an object, not %s", mistyped.Value)
	case mistyped != nil:
		return c, fmt.Errorf("%q must be of type %v, not %s", mistyped.Field, mistyped.Type, mistyped.Value)
	case err != nil:
		return c, err
	case in.InputOffset() != end:
		return c, errors.New("the line goes on after its call")
	case r.Start == nil:
		return c, errors.New(`the call has no "start"`)
	case r.Input == nil:
		return c, errors.New(`the call has no "input"`)
	}
	c = linearize.Call[I, O]{Client: r.Client, Input: *r.Input, Start: *r.Start, TimedOut: r.TimedOut}
	switch {
	case r.TimedOut:
	case r.End == nil:
		return c, errors.New(`the call has neither "end" nor "timed_out": true`)
	case *r.End < *r.Start:
		return c, fmt.Errorf("the call ends at %d, before it starts at %d", *r.End, *r.Start)
	case r.Output == nil:
		c.End = *r.End
	default:
		c.End, c.Output = *r.End, *r.Output
	}
	return c, nil
}

// readNulls sets the input and the output if they are null in line, which a pointer
// does not tell from absent.
func (r *record[I, O]) readNulls(line []byte) error {
	var raw struct{ Input, Output json.RawMessage }
	if err := json.Unmarshal(line, &raw); err != nil {
		return err
	}
	return errors.Join(readNull(&r.Input, raw.Input), readNull(&r.Output, raw.Output))
}

func readNull[T any](member **T, raw json.RawMessage) error {
	if *member != nil || raw == nil {
		return nil
	}
	*member = new(T)
	return json.Unmarshal(raw, *member)
}
