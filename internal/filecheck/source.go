package filecheck

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/linearize/historyfile"
	"github.com/unravel-go/unravel/model"
)

type value = historyfile.Value

// A source is a file on its way to a model. Whatever its format, its calls are
// first put in the form of operations.
type source struct {
	*kind
	initial value

	calls linearize.History[[]operation, struct{}] // a transaction has many
	lines []int
	notes []string
	keys  map[string]value // by their names
}

// An operation is a call, or a step of a transaction, with its result. A value
// is zero if the file has none.
type operation struct {
	model.Input[value]
	result value
	ok     value
}

var (
	startOfJSON = regexp.MustCompile(`\A\s*(?:\[\s*)?\{\s*"`)
	essFormat   = regexp.MustCompile(`"format"\s*:\s*"ess-history/`)
)

func (s *source) read(data []byte) error {
	if !startOfJSON.Match(data) {
		f, err := historyfile.ParseJepsen(data)
		if err == nil {
			err = decode(s, f, s.fromJepsen)
		}
		if err == nil {
			s.noteFailed(len(f.Failed))
			s.skipNilReads()
		}
		return err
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

// decode fills s from a file.
func decode[I any](s *source, f *historyfile.File[I, value], operations func(*linearize.Call[I, value]) ([]operation, error)) error {
	s.lines, s.keys = f.Lines, make(map[string]value)
	s.calls = make(linearize.History[[]operation, struct{}], len(f.History))
	for i := range f.History {
		c := &f.History[i]
		ops, err := operations(c)
		if err != nil {
			return &historyfile.LineError{Line: f.Lines[i], Err: err}
		}
		s.calls[i] = retype(c, ops, struct{}{})
	}
	return nil
}

func retype[I, O, J, P any](c *linearize.Call[I, O], in J, out P) linearize.Call[J, P] {
	return linearize.Call[J, P]{Client: c.Client, Input: in, Output: out, Start: c.Start, End: c.End, TimedOut: c.TimedOut}
}

// convert returns the history of s in a model's own types.
func convert[I, O any](s *source, f func(ops []operation, timedOut bool) (I, O, error)) (linearize.History[I, O], error) {
	h := make(linearize.History[I, O], len(s.calls))
	for i := range s.calls {
		c := &s.calls[i]
		in, out, err := f(c.Input, c.TimedOut)
		if err != nil {
			return nil, &historyfile.LineError{Line: s.lines[i], Err: err}
		}
		h[i] = retype(c, in, out)
	}
	return h, nil
}

// holds reports whether f holds for some operation.
func (s *source) holds(f func(operation) bool) bool {
	for i := range s.calls {
		if slices.ContainsFunc(s.calls[i].Input, f) {
			return true
		}
	}
	return false
}

func (s *source) has(op model.Op) bool {
	return s.holds(func(o operation) bool { return o.Op == op })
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

// spellings are other names for operations, as Jepsen tests use them.
var spellings = map[string]model.Op{
	"r": model.Read, "get": model.Read, "w": model.Write, "put": model.Write, "set": model.Write,
	"compare-and-set": model.CAS, "compare-and-swap": model.CAS, "del": model.Delete, "contains?": model.Contains,
	"lock": model.Acquire, "unlock": model.Release,
}

// op returns the model's operation of that name.
func (s *source) op(name string) (model.Op, error) {
	op := model.Op(strings.ToLower(name))
	if usual, ok := spellings[string(op)]; ok {
		op = usual
	}
	if i := slices.Index(s.ops, op); i >= 0 {
		return s.ops[i], nil
	}
	var others []string
	for _, k := range kinds {
		if slices.Contains(k.ops, op) || op == transaction && k.transactions {
			others = append(others, k.names[0])
		}
	}
	err := fmt.Errorf("the model %s has no operation %q; it has %v", s.names[0], name, s.ops)
	if len(others) > 0 {
		err = fmt.Errorf("%w; try --model %s", err, strings.Join(others, " or "))
	}
	return "", err
}

// What each operation takes and gives.
var (
	takesValue = []model.Op{model.Write, model.CAS, model.Append, model.Add, model.Remove, model.Contains, model.Enqueue, model.Push}
	givesOK    = []model.Op{model.CAS, model.Remove, model.Contains, model.Dequeue, model.Pop, model.Acquire, model.Release}
)

func takesOut(op model.Op) bool { return op == model.Dequeue || op == model.Pop }
