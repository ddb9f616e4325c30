package filecheck

import (
	"errors"
	"fmt"
	"slices"

	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/linearize/historyfile"
	"github.com/unravel-go/unravel/model"
)

// fromJSON is like fromJepsen. It reads a call as encoding/json writes the ready
// models' types, and insists on each member that counts, since a default could
// decide a verdict.
func (s *source) fromJSON(ops []operation, c *linearize.Call[value, value]) ([]operation, error) {
	if s.transactions {
		return s.fromJSONSteps(c)
	}
	o, err := s.fromJSONInput(c.Input)
	if err != nil || c.TimedOut || o.Op != model.Read && !slices.Contains(givesOK, o.Op) {
		return append(ops, o), err
	}
	if _, isList := c.Output.Items(); o.Op == model.Read && s.readsAll && (isList || c.Output == historyfile.Nil) {
		o.result = c.Output
		return append(ops, o), nil
	}
	out, err := members("output", c.Output, "value", "ok")
	o.result, o.ok = out[0], out[1]
	if err == nil && o.result == "" && (o.Op == model.Read || takesOut(o.Op) && o.ok == "true") {
		err = fmt.Errorf(`the output of a %s needs a "value"`, o.Op)
	}
	return append(ops, o), err
}

func (s *source) fromJSONInput(v value) (o operation, err error) {
	in, err := members("input", v, "op", "key", "value", "old")
	if err != nil {
		return o, err
	}
	op, key := in[0], in[1]
	if op == "" {
		return o, errors.New(`the input needs an "op"`)
	}
	o.Input = model.Input[value]{Value: in[2], Old: in[3]}
	if o.Key, err = s.keyName(key); err != nil {
		return o, err
	}
	switch o.Op, err = s.op(op.Name()); {
	case o.Value == "" && slices.Contains(takesValue, o.Op):
		return o, fmt.Errorf(`the input of a %s needs a "value"`, o.Op)
	case o.Old == "" && o.Op == model.CAS:
		return o, errors.New(`the input of a cas needs an "old"`)
	}
	return o, err
}

func (s *source) fromJSONSteps(c *linearize.Call[value, value]) ([]operation, error) {
	steps, ok := c.Input.Items()
	if !ok && c.Input != historyfile.Nil {
		return nil, errors.New("the input must be a list of reads and writes")
	}
	read, _ := c.Output.Items()
	ops, reads := make([]operation, len(steps)), 0
	for i, step := range steps {
		var err error
		if ops[i], err = s.fromJSONInput(step); err != nil {
			return nil, err
		}
		if ops[i].Op == model.Read {
			if reads < len(read) {
				ops[i].result = read[reads]
			}
			reads++
		}
	}
	if !c.TimedOut && reads != len(read) {
		return nil, fmt.Errorf("the output must list a value for each of the %d reads", reads)
	}
	return ops, nil
}

// members returns those of an object that may have only the known ones, in their
// order. One that is absent is zero.
func members(what string, v value, known ...string) (found [4]value, _ error) {
	ok := v.IsMap()
	for name, member := range v.Fields {
		i := slices.Index(known, name)
		if i < 0 {
			return found, fmt.Errorf("the %s has %q, but may have only %q", what, name, slices.Clone(known))
		}
		ok, found[i] = ok && found[i] == "", member
	}
	if !ok {
		return found, fmt.Errorf("the %s must be an object with some of %q, each once", what, slices.Clone(known))
	}
	return found, nil
}
