package filecheck

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/linearize/historyfile"
	"github.com/unravel-go/unravel/model"
)

type value = historyfile.Value

// A source is a file on its way to a model. Whatever its format, its calls are
// seen as operations: once to learn what the file has, and again to convert them.
// To keep that form would double the memory that a long history takes.
type source struct {
	*kind
	initial value

	// call returns call i, with operations that are valid until the next one. A
	// transaction has many.
	call  func(i int) (linearize.Call[[]operation, struct{}], error)
	lines []int
	notes []string
	keys  map[string]value // by their names

	present   []model.Op
	hasKeys   bool
	writesNil bool
	nilReads  int
	// skipsNil means that reads of nil are left out.
	skipsNil bool
}

var (
	startOfJSON = regexp.MustCompile(`\A\s*(?:\[\s*)?\{\s*"`)
	essFormat   = regexp.MustCompile(`"format"\s*:\s*"ess-history/`)
)

func (s *source) read(data []byte) error {
	if !startOfJSON.Match(data) {
		f, err := historyfile.ParseJepsen(data)
		if err != nil {
			return err
		}
		s.noteFailed(len(f.Failed))
		f.Failed = nil
		if err := decode(s, f, s.fromJepsen); err != nil {
			return err
		}
		s.skipNilReads()
		return nil
	}
	f, err := historyfile.Parse[value, value](data)
	switch {
	case err == nil:
		return decode(s, f, s.fromJSON)
	case essFormat.Match(data):
		return errors.New("this is an ESS history, whose model is its specification: give --spec in place of --model")
	}
	return err
}

// decode sets s to give the calls of a file, and looks through them.
func decode[I any](s *source, f *historyfile.File[I, value], operations func([]operation, *linearize.Call[I, value]) ([]operation, error)) error {
	var ops []operation
	s.lines, s.keys = f.Lines, make(map[string]value)
	s.call = func(i int) (_ linearize.Call[[]operation, struct{}], err error) {
		ops, err = operations(ops[:0], &f.History[i])
		return retype(&f.History[i], ops, struct{}{}), err
	}
	for i, line := range s.lines {
		c, err := s.call(i)
		if err != nil {
			return &historyfile.LineError{Line: line, Err: err}
		}
		for _, o := range c.Input {
			if !s.has(o.Op) {
				s.present = append(s.present, o.Op)
			}
			s.hasKeys = s.hasKeys || o.Key != ""
			s.writesNil = s.writesNil || o.Op != model.Read && o.Value == historyfile.Nil
			if !c.TimedOut && o.readsNil() {
				s.nilReads++
			}
		}
	}
	return nil
}

func (s *source) has(op model.Op) bool { return slices.Contains(s.present, op) }

func retype[I, O, J, P any](c *linearize.Call[I, O], in J, out P) linearize.Call[J, P] {
	return linearize.Call[J, P]{Client: c.Client, Input: in, Output: out, Start: c.Start, End: c.End, TimedOut: c.TimedOut}
}

// convert returns the history of s in a model's own types, and leaves its lines in s.
func convert[I, O any](s *source, f func(ops []operation, timedOut bool) (I, O, error)) (linearize.History[I, O], error) {
	h := make(linearize.History[I, O], 0, len(s.lines))
	for i, line := range s.lines {
		c, _ := s.call(i) // decode has seen any error
		if s.skipsNil && !c.TimedOut && len(c.Input) > 0 {
			if c.Input = slices.DeleteFunc(c.Input, operation.readsNil); len(c.Input) == 0 {
				continue
			}
		}
		in, out, err := f(c.Input, c.TimedOut)
		if err != nil {
			return nil, &historyfile.LineError{Line: line, Err: err}
		}
		s.lines[len(h)] = line
		h = append(h, retype(&c, in, out))
	}
	s.lines = s.lines[:len(h)]
	return h, nil
}

// keyName returns the name by which a model knows a key.
func (s *source) keyName(key value) (string, error) {
	name := key.Name()
	switch other, seen := s.keys[name]; {
	case key == "":
	case !seen:
		s.keys[name] = key
	case other != key:
		return "", fmt.Errorf("the keys %s and %s may or may not be the same; spell them one way, or rename one", other, key)
	}
	return name, nil
}
