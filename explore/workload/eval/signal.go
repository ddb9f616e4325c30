package eval

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"cel.dev/cel-go/common/types"

	"github.com/unravel-go/unravel/explore/workload/internal/expr"
	"github.com/unravel-go/unravel/explore/workload/internal/spec"
	"github.com/unravel-go/unravel/explore/workload/internal/value"
)

// signal adds a signal to the summary, and returns an error unless it holds.
func (r *runner) signal(ctx context.Context, s *spec.Signal) error {
	tally := SignalSummary{Name: s.Name, Value: json.RawMessage("null"), Checked: s.Expect != nil}
	tally.Err = r.measure(ctx, s, &tally)
	r.summary.Signals = append(r.summary.Signals, tally)
	switch {
	case tally.Err != nil:
		return fmt.Errorf("signal %s: %w", s.Name, tally.Err)
	case tally.Checked && !tally.Passed:
		return fmt.Errorf("signal %s: expect is false for the result %.100s", s.Name, tally.Value)
	}
	return nil
}

func (r *runner) measure(ctx context.Context, s *spec.Signal, tally *SignalSummary) error {
	cell, err := r.log.Query(ctx, s.Query)
	if err != nil {
		return err
	}
	result, err := value.Plain(types.DefaultTypeAdapter.NativeToValue(cell))
	if err != nil {
		return err
	}
	tally.Value = value.AppendJSON(nil, result)
	if s.Expect == nil {
		return nil
	}
	verdict, err := s.Expect.Eval(new(expr.Budget), result)
	if err != nil {
		return fmt.Errorf("expect: %w", err)
	}
	if verdict.Type() != types.BoolType {
		return errors.New("expect gave " + verdict.Type().TypeName() + ", not true or false")
	}
	tally.Passed = verdict == types.True
	return nil
}

// logSignals comes after every query, so that no signal sees another.
func (r *runner) logSignals() {
	type verdict struct {
		Passed bool `json:"passed"`
	}
	for _, s := range r.summary.Signals {
		record := struct {
			Key   string          `json:"key"`
			Value json.RawMessage `json:"value"`
			Eval  *verdict        `json:"eval,omitempty"`
			Error string          `json:"error,omitempty"`
		}{Key: s.Name, Value: s.Value}
		if s.Checked || s.Err != nil {
			record.Eval = &verdict{s.Passed}
		}
		if s.Err != nil {
			record.Error = s.Err.Error()
		}
		data, _ := json.Marshal(record) // Value is valid JSON
		r.log.Metadata("signal", string(data))
	}
}
