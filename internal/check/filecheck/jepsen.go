package filecheck

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/linearize/historyfile"
	"github.com/unravel-go/unravel/model"
)

// transaction is the :f of a call whose value is a list of steps.
const transaction = "txn"

type jepsenCall = linearize.Call[historyfile.Invocation, value]

func surveyJepsen(h []jepsenCall) *survey {
	s := new(survey)
	s.notePairs(h)
	for i := range h {
		c := &h[i]
		if isTransaction(c) {
			s.noteSteps(c)
			continue
		}
		if s.noteOp(c.Input.F) != model.Read || c.TimedOut {
			continue
		}
		if pair, n := tuple(c.Output); s.independent && n == 2 {
			s.noteRead(pair[1])
		} else {
			s.noteRead(c.Output)
		}
	}
	return s
}

// failedInputs returns calls that failed without their outputs, which may be any error.
func failedInputs(failed []jepsenCall) []jepsenCall {
	failed = slices.Clone(failed)
	for i := range failed {
		failed[i].TimedOut = true
	}
	return failed
}

func (s *survey) noteSteps(c *jepsenCall) {
	s.transactions = true
	_, steps := splitTransaction(c.Input.Value)
	if !c.TimedOut {
		_, steps = splitTransaction(c.Output)
	}
	for step := range steps.Elements {
		parts, n := tuple(step)
		if n > 0 && s.noteOp(parts[0].Name()) == model.Read && !c.TimedOut {
			s.noteRead(parts[2])
		}
	}
}

// isTransaction reports whether the value of a call is a list of steps. Some tests name one
// that only reads, or only writes, after what it does.
func isTransaction(c *jepsenCall) bool {
	if c.Input.F == transaction {
		return true
	}
	if !strings.HasSuffix(string(c.Input.Value), "]]") {
		return false
	}
	_, steps := splitTransaction(c.Input.Value)
	for step := range steps.Elements {
		parts, n := tuple(step)
		return n == 3 && slices.Contains([]model.Op{read, write, model.Append}, usualName(parts[0].Name()))
	}
	return false
}

// splitTransaction takes the key off [key steps], as jepsen.independent writes a transaction.
// The key is zero if there is none.
func splitTransaction(v value) (key, steps value) {
	if strings.HasPrefix(string(v), "[[") {
		return "", v
	}
	if pair, n := tuple(v); n == 2 && isList(pair[1]) {
		return pair[0], pair[1]
	}
	return "", v
}

// notePairs finds out whether each value is [key value], where a pair might also be what
// the object holds. A call that takes no value settles that: it starts with nil, or else
// with [key nil].
func (s *survey) notePairs(h []jepsenCall) {
	allPairs, needlessPair := len(h) > 0, false
	for i := range h {
		in := &h[i].Input
		if in.Key != "" {
			return
		}
		if !isList(in.Value) {
			allPairs = false
			continue
		}
		op := usualName(in.F)
		parts, n := tuple(in.Value)
		switch {
		case n == 2 && !takesValue(op) && parts[1] == historyfile.Nil:
			s.independent = true
			return
		case op == model.CAS:
			_, inner := tuple(parts[1])
			allPairs = allPairs && (n == 3 || n == 2 && inner == 2 && !isBlank(parts[0]) && !isList(parts[0]))
		default:
			allPairs, needlessPair = allPairs && n == 2, needlessPair || !takesValue(op)
		}
	}
	s.independent, s.ambiguousPairs = allPairs && !needlessPair, allPairs && needlessPair
}

// checkPairs refuses a file whose values are all pairs, if the verdict might depend on
// whether the first of each is a key.
func checkPairs(f *historyfile.File[historyfile.Invocation, value]) error {
	first, _ := tuple(f.History[0].Input.Value)
	for i := range f.History {
		if pair, _ := tuple(f.History[i].Input.Value); pair[0] != first[0] {
			err := errors.New("each value is a pair, which may or may not be [key value]: " +
				"start a call that takes no value with [key nil] if it is, and with nil if not")
			return &historyfile.LineError{Line: f.Lines[i], Err: err}
		}
	}
	return nil
}

// fromJepsen appends the operations of a call to ops.
func (s *source) fromJepsen(ops []operation, c *jepsenCall) ([]operation, error) {
	if s.kind.transactions && isTransaction(c) {
		return s.fromSteps(ops, c)
	}
	op, err := s.kind.op(c.Input.F)
	if err != nil {
		return nil, err
	}
	key, argument, result := c.Input.Key, c.Input.Value, c.Output
	if key == "" && (s.kind.needsKeys || s.survey.independent) {
		var resultKey value
		key, argument = splitKey(op, argument)
		resultKey, result = splitKey(op, result)
		foundNothing := takesOut(op) && s.meansEmpty(result)
		needsResultKey := !c.TimedOut && givesValue(op) && !foundNothing
		if key == "" || resultKey != key && (resultKey != "" || needsResultKey) {
			return nil, errors.New("the call needs a :key, or values of the form [key value] with one key")
		}
	}
	ops = append(ops, operation{Input: model.Input[value]{Op: op}})
	return ops, s.fromValues(&ops[len(ops)-1], key, argument, result, c.TimedOut)
}

// splitKey takes the key off [key value], or off [key old new]. The key is zero if there is none.
func splitKey(op model.Op, v value) (key, rest value) {
	switch parts, n := tuple(v); {
	case n == 2:
		return parts[0], parts[1]
	case n == 3 && op == model.CAS:
		return parts[0], "[" + parts[1] + " " + parts[2] + "]"
	}
	return "", v
}

// fromValues fills in an operation from the values that it starts and ends with.
// Jepsen leaves their meaning to each test, so it refuses what it would have
// to guess at.
func (s *source) fromValues(o *operation, key, argument, result value, timedOut bool) (err error) {
	op := o.Op
	o.result, o.ok = result, "true"
	o.Key, err = s.keyName(key)
	switch {
	case err != nil:
		return err
	case timedOut:
	case givesValue(op):
		if result == "" {
			return fmt.Errorf("the %s ends with no :value", op)
		}
		if takesOut(op) && s.meansEmpty(result) {
			o.ok = "false"
		}
	case (result == "true" || result == "false") && givesOK(op):
		o.ok = result
	case op == model.Contains || op == model.Remove:
		return fmt.Errorf("a %s must end with true or false, for whether the element was there", op)
	case !takesValue(op) || result == argument || isBlank(result):
	case isBlank(argument): // as in Knossos
		argument = result
	case result != "true" && !s.isKeyword(result, "ok"):
		return fmt.Errorf("the %s starts with the value %s, but ends with %s", op, argument, result)
	}

	switch {
	case !takesValue(op):
	case argument == "":
		return fmt.Errorf("the %s starts with no :value", op)
	case op == model.CAS:
		pair, n := tuple(argument)
		if n != 2 {
			return fmt.Errorf("the value of a cas must be [old new], not %s", argument)
		}
		o.Old, o.Value = pair[0], pair[1]
	case (op == model.Enqueue || op == model.Push) && s.meansEmpty(argument):
		return fmt.Errorf("%s cannot be an element, since it means that there was none", argument)
	default:
		o.Value = argument
	}
	return nil
}

func (s *source) meansEmpty(v value) bool { return v == historyfile.Nil || s.isKeyword(v, "empty") }

// isKeyword reports whether v is the keyword of that name, which JSON writes as a string.
func (s *source) isKeyword(v value, name string) bool {
	return v != "" && (v[0] == ':' || v[0] == '"' && s.file.isJSON) && strings.TrimPrefix(v.Name(), ":") == name
}

// fromSteps reads a transaction such as [[:read :x 1] [:write :y 2]].
func (s *source) fromSteps(ops []operation, c *jepsenCall) ([]operation, error) {
	object, steps := splitTransaction(c.Input.Value)
	asked, ok := steps.Items()
	if !ok {
		return nil, fmt.Errorf("the value of a txn must be a list of steps, not %s", c.Input.Value)
	}
	done := asked
	if !c.TimedOut {
		endObject, endSteps := splitTransaction(c.Output)
		if endObject != object {
			return nil, errors.New("the values of the txn must be of the form [key steps] with one key, or neither")
		}
		done, _ = endSteps.Items()
	}
	if len(done) != len(asked) {
		return nil, fmt.Errorf("the txn starts with %d steps and ends with %d", len(asked), len(done))
	}
	if c.Input.Key != "" {
		object = c.Input.Key
	}
	for i := range asked {
		step, n := tuple(asked[i])
		result, _ := tuple(done[i])
		if n == 0 || result[0] != step[0] || result[1] != step[1] {
			return nil, fmt.Errorf("a step must be [operation key value] and end as it starts, unlike %s and %s",
				asked[i], done[i])
		}
		op, err := s.kind.op(step[0].Name())
		if err != nil {
			return nil, err
		}
		o := operation{Input: model.Input[value]{Op: op}}
		if err := s.fromValues(&o, step[1], step[2], result[2], c.TimedOut); err != nil {
			return nil, err
		}
		o.Key, err = s.keyWithin(object, o.Key)
		if err != nil {
			return nil, err
		}
		ops = append(ops, o)
	}
	return ops, nil
}

// skipNilReads follows Knossos, for which a read of nil is one whose value is
// not known. But where nil is a value that a register can hold, it is checked.
func (s *source) skipNilReads() {
	if !s.kind.knossos || isBlank(s.initial) || !s.survey.readsNil && !s.kind.needsKeys {
		return
	}
	nilReads := 0
	for i := range s.lines {
		c, _ := s.call(i) // convert reports any error
		for _, o := range c.Input {
			if o.Op != model.Read && o.Value == historyfile.Nil {
				return
			}
			if !c.TimedOut && o.readsNil() {
				nilReads++
			}
		}
	}
	if nilReads > 0 {
		s.skipsNil = true
		s.note("not checked, as in Knossos: %d that read nil", nilReads)
	}
}
