// Package historyfile reads and writes histories: in this project's JSON Lines
// format, and as Jepsen leaves them, in EDN, JSON or a text log.
package historyfile

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/unravel-go/unravel/linearize"
)

// MaxSize is the most bytes in a file.
const MaxSize = 1 << 30

// A File is a history that was read from a file.
type File[I, O any] struct {
	History linearize.History[I, O]
	// Lines holds the line of each call's result, or that of its start if the
	// file has no result. The first line is 1.
	Lines []int
	// Failed holds the calls that were left out because they had no effect.
	Failed linearize.History[I, O]
	// Skipped counts the events that are part of no call, such as the nemesis's.
	Skipped int
	// EarlyStarts holds, in order, the Start of each call that by its :time starts
	// before one that the file has already ended.
	EarlyStarts []int64
}

// A LineError is a fault in a file.
type LineError struct {
	Line int
	Err  error
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }

func (e *LineError) Unwrap() error { return e.Err }

func errorAt(line int, format string, args ...any) error {
	return &LineError{line, fmt.Errorf(format, args...)}
}

// ErrTooLarge is the error for input of more than [MaxSize] bytes.
var ErrTooLarge = errors.New("the history is larger than the limit of 1 GiB")

// content returns data, if it is within the limit, with no byte-order mark and
// with a line feed at the end of each line.
func content(data []byte) ([]byte, error) {
	if len(data) > MaxSize {
		return nil, ErrTooLarge
	}
	if returns := bytes.Count(data, []byte("\r")); returns > 0 && returns > bytes.Count(data, []byte("\r\n")) {
		data = []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)))
	}
	return bytes.TrimPrefix(data, []byte("\ufeff")), nil
}

// newFile makes room for about that many calls, if data can hold them.
func newFile[I, O any](data []byte, calls int) *File[I, O] {
	const shortestCall = 32
	n := min(calls, len(data)/shortestCall)
	return &File[I, O]{History: make(linearize.History[I, O], 0, n), Lines: make([]int, 0, n)}
}

// excerpt quotes the start of some text, for a message.
func excerpt[T ~string | ~[]byte](text T) string {
	const most = 40
	if len(text) > most {
		return fmt.Sprintf("%q...", text[:most])
	}
	return fmt.Sprintf("%q", text)
}

// cut is like excerpt, for text that is quoted already if it needs to be.
func cut(text []byte) string {
	const most = 40
	if len(text) > most {
		return strings.ToValidUTF8(string(text[:most]), "") + "..."
	}
	return string(text)
}
