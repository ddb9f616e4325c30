package filecheck

import (
	"errors"
	"fmt"
	"slices"

	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/linearize/historyfile"
	"github.com/unravel-go/unravel/model"
)

// transaction is the :f of a call whose value is a list of steps.
const transaction = "txn"

type jepsenCall = linearize.Call[historyfile.Invocation, value]

// fromJepsen appends the operations of a call to ops.
func (s *source) fromJepsen(ops []operation, c *jepsenCall) ([]operation, error) {
	if s.transactions && c.Input.F == transaction {
		return s.fromSteps(c)
	}
	op, err := s.op(c.Input.F)
	if err != nil {
		return nil, err
	}
	key, argument, result := c.Input.Key, c.Input.Value, c.Output
	pair, _ := argument.Items()
	switch {
	case key == "" && s.needsKeys:
		// As jepsen.independent writes them: [key value].
		answer, _ := result.Items()
		if len(pair) != 2 || op == model.Read && !c.TimedOut && len(answer) != 2 || len(answer) == 2 && answer[0] != pair[0] {
			return nil, errors.New("the call needs a :key, or values of the form [key value] with one key")
		}
		if key, argument = pair[0], pair[1]; len(answer) == 2 {
			result = answer[1]
		}
	case op == model.Read && len(pair) == 2 && pair[1] == historyfile.Nil:
		return nil, errors.New("the values look like [key value]; try --model key-value")
	}
	o, err := s.fromValues(op, key, argument, result, c.TimedOut)
	return append(ops, o), err
}

// fromValues reads an operation from the values that it starts and ends with.
// Jepsen leaves their meaning to each test, so it refuses what it would have
// to guess at.
func (s *source) fromValues(op model.Op, key, argument, result value, timedOut bool) (o operation, err error) {
	o = operation{Input: model.Input[value]{Op: op}, result: result, ok: "true"}
	if o.Key, err = s.keyName(key); err != nil {
		return o, err
	}
	switch {
	case timedOut:
	case op == model.Read || takesOut(op):
		if result == "" {
			return o, fmt.Errorf("the %s ends with no :value", op)
		}
		if takesOut(op) && meansEmpty(result) {
			o.ok = "false"
		}
	case (result == "true" || result == "false") && slices.Contains(givesOK, op):
		o.ok = result
	case op == model.Contains || op == model.Remove:
		return o, fmt.Errorf("a %s must end with true or false, for whether the element was there", op)
	case !slices.Contains(takesValue, op) || result == argument || isBlank(result):
	case isBlank(argument): // as in Knossos
		argument = result
	case result != "true" && result != ":ok":
		return o, fmt.Errorf("the %s starts with the value %s, but ends with %s", op, argument, result)
	}

	switch {
	case !slices.Contains(takesValue, op):
	case argument == "":
		return o, fmt.Errorf("the %s starts with no :value", op)
	case op == model.CAS:
		pair, _ := argument.Items()
		if len(pair) != 2 {
			return o, fmt.Errorf("the value of a cas must be [old new], not %s", argument)
		}
		o.Old, o.Value = pair[0], pair[1]
	case (op == model.Enqueue || op == model.Push) && meansEmpty(argument):
		return o, fmt.Errorf("%s cannot be an element, since it means that there was none", argument)
	default:
		o.Value = argument
	}
	return o, nil
}

func isBlank(v value) bool { return v == "" || v == historyfile.Nil }

func meansEmpty(v value) bool { return v == historyfile.Nil || v == ":empty" }

// fromSteps reads a transaction such as [[:read :x 1] [:write :y 2]].
func (s *source) fromSteps(c *jepsenCall) ([]operation, error) {
	asked, ok := c.Input.Value.Items()
	if !ok {
		return nil, fmt.Errorf("the value of a txn must be a list of steps, not %s", c.Input.Value)
	}
	done := asked
	if !c.TimedOut {
		done, _ = c.Output.Items()
	}
	if len(done) != len(asked) {
		return nil, fmt.Errorf("the txn starts with %d steps and ends with %d", len(asked), len(done))
	}
	ops := make([]operation, len(asked))
	for i := range asked {
		step, _ := asked[i].Items()
		result, _ := done[i].Items()
		if len(step) != 3 || len(result) != 3 || result[0] != step[0] || result[1] != step[1] {
			return nil, fmt.Errorf("a step must be [operation key value] and end as it starts, unlike %s and %s", asked[i], done[i])
		}
		op, err := s.op(step[0].Name())
		if err != nil {
			return nil, err
		}
		if ops[i], err = s.fromValues(op, step[1], step[2], result[2], c.TimedOut); err != nil {
			return nil, err
		}
	}
	return ops, nil
}

func (s *source) noteFailed(n int) {
	if n > 0 {
		s.notes = append(s.notes, fmt.Sprintf("left out as having had no effect: %d that ended in :fail", n))
	}
}

// skipNilReads follows Knossos, for which a read of nil is one whose value is
// not known. But where nil is a value that a register can hold, it is checked.
func (s *source) skipNilReads() {
	canBeNil := s.initial == "" || s.initial == historyfile.Nil || s.has(model.Delete) || s.writesNil
	if s.skipsNil = s.knossos && !canBeNil && s.nilReads > 0; s.skipsNil {
		s.notes = append(s.notes, fmt.Sprintf("not checked, as in Knossos: %d that read nil", s.nilReads))
	}
}
