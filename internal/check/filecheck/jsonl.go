package filecheck

import (
	"errors"
	"fmt"
	"slices"

	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/linearize/historyfile"
	"github.com/unravel-go/unravel/model"
)

// mostInputs is how many inputs are remembered, of which most histories repeat a few.
const mostInputs = 4096

func surveyJSON(h []linearize.Call[value, value]) *survey {
	s := new(survey)
	opOf := func(input value) model.Op { return s.noteOp(member(input, "op").Name()) }
	for i := range h {
		switch c := &h[i]; {
		case isList(c.Input):
			s.transactions = true
			for step := range c.Input.Elements {
				opOf(step)
			}
			for result := range c.Output.Elements {
				s.noteRead(result)
			}
		case c.Input == historyfile.Nil || opOf(c.Input) != model.Read || c.TimedOut:
		case c.Output.IsMap():
			s.readsOther = true // and not a whole set, which is a list by itself
		default:
			s.noteRead(c.Output)
		}
	}
	return s
}

func member(object value, name string) value {
	for key, v := range object.Fields {
		if key == name {
			return v
		}
	}
	return ""
}

// fromJSON is like fromJepsen. It reads a call as encoding/json writes the ready
// models' types, and insists on each member that counts, since a default could
// decide a verdict.
func (s *source) fromJSON(ops []operation, c *linearize.Call[value, value]) ([]operation, error) {
	if s.kind.transactions {
		return s.fromJSONSteps(ops, c)
	}
	in, err := s.fromJSONInput(c.Input)
	ops = append(ops, operation{Input: in})
	o := &ops[len(ops)-1]
	if err != nil || c.TimedOut || !givesValue(o.Op) && !givesOK(o.Op) {
		return ops, err
	}
	if (o.Op == drain || o.Op == model.Read && s.kind.readsAll) && (isList(c.Output) || c.Output == historyfile.Nil) {
		o.result = c.Output
		return ops, nil
	}
	out, err := members("output", c.Output, "value", "ok")
	o.result, o.ok = out[0], out[1]
	if err == nil && o.result == "" && givesValue(o.Op) && (!takesOut(o.Op) || o.ok == "true") {
		err = fmt.Errorf(`the output of a %s needs a "value"`, o.Op)
	}
	return ops, err
}

func (s *source) fromJSONInput(v value) (in model.Input[value], err error) {
	if known, ok := s.inputs[v]; ok {
		return known, nil
	}
	found, err := members("input", v, "op", "key", "value", "old")
	if err != nil {
		return in, err
	}
	op, key := found[0], found[1]
	if op == "" {
		return in, errors.New(`the input needs an "op"`)
	}
	in = model.Input[value]{Value: found[2], Old: found[3]}
	in.Key, err = s.keyName(key)
	if err != nil {
		return in, err
	}
	in.Op, err = s.kind.op(op.Name())
	switch {
	case err != nil:
		return in, err
	case in.Value == "" && takesValue(in.Op):
		return in, fmt.Errorf(`the input of a %s needs a "value"`, in.Op)
	case in.Old == "" && in.Op == model.CAS:
		return in, errors.New(`the input of a cas needs an "old"`)
	case len(s.inputs) < mostInputs:
		s.inputs[v] = in
	}
	return in, nil
}

func (s *source) fromJSONSteps(ops []operation, c *linearize.Call[value, value]) ([]operation, error) {
	if !isList(c.Input) && c.Input != historyfile.Nil {
		return nil, errors.New("the input must be a list of steps")
	}
	results, _ := c.Output.Items()
	reads := 0
	for step := range c.Input.Elements {
		in, err := s.fromJSONInput(step)
		if err != nil {
			return nil, err
		}
		o := operation{Input: in}
		if in.Op == model.Read {
			if reads < len(results) {
				o.result = results[reads]
			}
			reads++
		}
		ops = append(ops, o)
	}
	if !c.TimedOut && reads != len(results) {
		return nil, fmt.Errorf("the output must list a value for each of the %d reads", reads)
	}
	return ops, nil
}

// members returns those of an object that may have only the known ones, in their
// order. One that is absent is zero.
func members(what string, v value, known ...string) (found [4]value, _ error) {
	if !v.IsMap() {
		return found, fmt.Errorf("the %s must be an object with some of %q", what, slices.Clone(known))
	}
	for name, member := range v.Fields {
		i := slices.Index(known, name)
		if i < 0 {
			return found, fmt.Errorf("the %s has %q, but may have only %q", what, name, slices.Clone(known))
		}
		found[i] = member
	}
	return found, nil
}
