package filecheck

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/linearize/historyfile"
	"github.com/unravel-go/unravel/model"
)

type value = historyfile.Value

// A file is a history as it was parsed, in one of two forms.
type file struct {
	jepsen *historyfile.File[historyfile.Invocation, value]
	own    *historyfile.File[value, value] // unravel-history/1
	isJSON bool
}

var (
	startOfJSON = regexp.MustCompile(`\A\s*(?:\[\s*)?\{\s*"`)
	jepsenType  = regexp.MustCompile(`":?type"\s*:\s*":?(?:invoke|ok|fail|info)"`)
	essFormat   = regexp.MustCompile(`"format"\s*:\s*"ess-history/`)

	errNoEvents = errors.New("the history is empty, so nothing was checked")
)

// parse tells the format of a file from its content.
func parse(data []byte) (f file, err error) {
	f.isJSON = startOfJSON.Match(data)
	start := data[:min(len(data), 64<<10)]
	if !f.isJSON || !bytes.Contains(start, []byte(`"unravel-history/`)) && jepsenType.Match(start) {
		f.jepsen, err = historyfile.ParseJepsen(data)
		if err == nil && len(f.jepsen.History)+len(f.jepsen.Failed)+f.jepsen.Skipped == 0 {
			return f, errNoEvents
		}
		return f, err
	}
	f.own, err = historyfile.Parse[value, value](data)
	switch {
	case err != nil && essFormat.Match(data):
		return f, errors.New("this is an ESS history, whose model is its specification: give --spec, and no --model")
	case err == nil && len(f.own.History) == 0:
		return f, errNoEvents
	}
	return f, err
}

func (f file) survey() *survey {
	if f.jepsen != nil {
		s := surveyJepsen(f.jepsen.History)
		if len(s.ops) == 1 {
			s.failedOps = surveyJepsen(failedInputs(f.jepsen.Failed)).ops
		}
		return s
	}
	return surveyJSON(f.own.History)
}

// A source is a file on its way to a model. Whatever its format, its calls are seen as
// operations, one call at a time: to keep that form would double the memory that a long
// history takes.
type source struct {
	file    file
	survey  *survey
	kind    *kind
	initial value

	// call returns call i, with operations that are valid until the next one. A
	// transaction has many.
	call  func(i int) (linearize.Call[[]operation, struct{}], error)
	lines []int
	notes []string

	keys      map[string]value             // by their names
	innerKeys map[string]innerKey          // see keyWithin
	inputs    map[value]model.Input[value] // some that have been read
	// skipsNil means that reads of nil are left out.
	skipsNil bool
}

// load returns the check of a file against a model.
func load(f file, survey *survey, k *kind, initial value) (job, error) {
	s := &source{
		file: f, survey: survey, kind: k, initial: initial,
		keys: make(map[string]value), innerKeys: make(map[string]innerKey),
		inputs: make(map[value]model.Input[value]),
	}
	switch {
	case f.own != nil:
		readCalls(s, f.own, s.fromJSON)
	case f.jepsen != nil:
		if survey.ambiguousPairs && !k.needsKeys && !survey.transactions {
			if err := checkPairs(f.jepsen); err != nil {
				return nil, err
			}
		}
		readCalls(s, f.jepsen, s.fromJepsen)
		if n := len(f.jepsen.Failed); n > 0 {
			s.note("left out as having had no effect: %d that ended in :fail", n)
		}
		if survey.independent && !k.needsKeys {
			s.note("values were read as [key value], with an object for each key")
		}
		s.skipNilReads()
	}
	return k.build(s)
}

func (s *source) note(format string, args ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, args...))
}

// readCalls sets s to give the calls of a file.
func readCalls[I any](
	s *source, f *historyfile.File[I, value],
	operations func([]operation, *linearize.Call[I, value]) ([]operation, error),
) {
	var ops []operation
	s.lines = f.Lines
	s.call = func(i int) (_ linearize.Call[[]operation, struct{}], err error) {
		ops, err = operations(ops[:0], &f.History[i])
		return retype(&f.History[i], ops, struct{}{}), err
	}
}

func retype[I, O, J, P any](c *linearize.Call[I, O], in J, out P) linearize.Call[J, P] {
	return linearize.Call[J, P]{
		Client: c.Client, Input: in, Output: out, Start: c.Start, End: c.End, TimedOut: c.TimedOut,
	}
}

// convert returns the history of s in a model's own types, and leaves its lines in s. The
// function fills in the input and the output of each call.
func convert[I, O any](
	s *source, fill func([]operation, *linearize.Call[I, O]) error,
) (linearize.History[I, O], error) {
	h, lines, kept := make(linearize.History[I, O], len(s.lines)), s.lines, 0
	if s.skipsNil {
		s.lines = slices.Clone(lines) // the file's own may yet be read for another model
	}
	for i, line := range lines {
		c, err := s.call(i)
		if err == nil && s.skipsNil && !c.TimedOut && len(c.Input) > 0 {
			c.Input = slices.DeleteFunc(c.Input, operation.readsNil)
			if len(c.Input) == 0 {
				continue
			}
		}
		call := &h[kept]
		call.Client, call.Start, call.End, call.TimedOut = c.Client, c.Start, c.End, c.TimedOut
		if err == nil {
			err = fill(c.Input, call)
		}
		if err != nil {
			return nil, &historyfile.LineError{Line: line, Err: err}
		}
		s.lines[kept] = line
		kept++
	}
	s.lines = s.lines[:kept]
	return h[:kept], nil
}

// keyName returns the name by which a model knows a key.
func (s *source) keyName(key value) (string, error) {
	if key == "" {
		return "", nil
	}
	name := key.Name()
	switch other, seen := s.keys[name]; {
	case !seen:
		s.keys[name] = key
	case other != key:
		return "", fmt.Errorf("the keys %s and %s may or may not be the same; spell them one way, or rename one",
			other, key)
	}
	return name, nil
}

// An innerKey is a key of a transaction that itself has a key, and so an object of its own.
type innerKey struct{ object, key string }

// keyWithin returns the name by which a model knows a key of an object, which may be zero.
func (s *source) keyWithin(object value, key string) (string, error) {
	if object == "" {
		return key, nil
	}
	objectName, err := s.keyName(object)
	name, inner := objectName+"/"+key, innerKey{objectName, key}
	if other, seen := s.innerKeys[name]; seen && other != inner {
		return "", fmt.Errorf("two keys are both called %s; rename one", name)
	}
	s.innerKeys[name] = inner
	return name, err
}
