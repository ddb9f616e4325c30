package channel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"
)

const (
	// settle is how long a stream that only prints runs on after the others,
	// to report what the last inputs caused.
	settle = 250 * time.Millisecond
	// maxPipe is the most that a pipe can hold under Linux's default limits.
	maxPipe = 1 << 20
)

// ErrNotSent is returned by [Stream.Send] when the eval was ending and no byte
// of the input was written.
var ErrNotSent = errors.New("the input was not sent")

// A Stream is a command that takes inputs on its stdin. Only one goroutine at
// a time may call its methods.
type Stream struct {
	*process
	timeout time.Duration
	// The stream keeps both ends of the pipe, so that it can count the bytes
	// that the command never read.
	r, w *os.File

	written int64
	recent  []Receipt // of the inputs that could still be in the pipe
	broken  error     // why an input could not be written

	closing atomic.Bool
	early   bool // the command exited before closing; set before watched
	watched chan struct{}
}

// A Receipt identifies an input that was written to a stream.
type Receipt struct {
	ID     int64
	Effect int
	end    int64 // the offset in the stream just past the input
}

// Start starts a stream. If its command exits before Close, Start calls exited.
// A Send that is waiting gives way when running ends.
func Start(running context.Context, c Config, command string, exited func()) (*Stream, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p, err := start(c, command, nil, r, 0)
	if err != nil {
		return nil, errors.Join(err, r.Close(), w.Close())
	}
	s := &Stream{process: p, timeout: c.Timeout, r: r, w: w, watched: make(chan struct{})}
	go func() {
		defer close(s.watched)
		unhook := context.AfterFunc(running, func() { s.deadline(0) })
		defer unhook()
		<-p.exited
		s.early = !s.closing.Load()
		if s.early {
			exited()
			s.deadline(0)
		}
	}()
	return s, nil
}

func (s *Stream) deadline(d time.Duration) {
	_ = s.w.SetWriteDeadline(time.Now().Add(d)) // fails only once w is closed
}

// Send writes line, which ends in a newline. Running is the context given to
// Start. After an error other than [ErrNotSent] the stream is broken.
func (s *Stream) Send(running context.Context, line []byte, receipt Receipt) error {
	// In this order, the deadline set when running ends cannot be overwritten.
	s.deadline(s.timeout)
	if running.Err() != nil {
		return ErrNotSent
	}
	n, err := s.w.Write(line)
	if err != nil && running.Err() != nil {
		if n == 0 {
			return ErrNotSent
		}
		// Half a statement could do harm, so try to finish it.
		for until := time.Now().Add(grace); err != nil && !s.hasExited() && time.Now().Before(until); {
			s.deadline(50 * time.Millisecond)
			var more int
			more, err = s.w.Write(line[n:])
			n += more
		}
	}
	s.written += int64(n)
	if err != nil {
		s.broken = errors.New("the command stopped reading its input")
		return s.broken
	}
	receipt.end = s.written
	s.recent = append(s.recent, receipt)
	for s.recent[0].end < s.written-maxPipe {
		s.recent = s.recent[1:]
	}
	return nil
}

func (s *Stream) hasExited() bool {
	select {
	case <-s.exited:
		return true
	default:
		return false
	}
}

// Fed reports whether anything was written to the stream.
func (s *Stream) Fed() bool { return s.written > 0 || s.broken != nil }

// Close ends the stream and drains its output. It waits for a command that was
// fed to exit, for a few seconds only if ctx ends, and stops any other. It
// returns the inputs that were written and never read.
func (s *Stream) Close(ctx context.Context) (unread []Receipt, err error) {
	if !s.Fed() && within(s.exited, settle) || s.hasExited() {
		<-s.watched
	}
	s.closing.Store(true)
	if s.Fed() && s.broken == nil {
		s.w.Close()
		err = s.await(ctx, s.timeout)
		err = cmp.Or(err, s.err, s.abandoned)
	} else {
		// Stop it first: at the end of its input it would act on half a line.
		s.stop()
		s.w.Close()
		err = s.broken
	}
	<-s.watched
	if s.early {
		err = fmt.Errorf("the command exited early: %w", cmp.Or(s.err, errors.New("exit status 0")))
	}

	left, _ := io.Copy(io.Discard, s.r) // with no writer left, this cannot block or fail
	s.r.Close()
	unread = s.recent
	for len(unread) > 0 && unread[0].end <= s.written-left {
		unread = unread[1:]
	}
	if len(unread) > 0 && err == nil {
		err = errors.New("the command exited early, with inputs unread")
	}
	return unread, err
}
