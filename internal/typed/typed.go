// Package typed makes a subject of functions that the user writes, with a
// model.Model as its model.
package typed

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/internal/engine"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/scenario"
	"github.com/unravel-go/unravel/internal/sched"
	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/model"
)

// ErrUnknown is explore.ErrUnknown.
var ErrUnknown = errors.New("the result of the call is unknown")

// A Program has the fields of explore.Calls. It implements engine.Program.
type Program[Sys, S, I, O any] struct {
	New       func() (Sys, error)
	Inputs    *rapid.Generator[I]
	Scenarios *rapid.Generator[scenario.Of[I]]
	Do        func(ctx context.Context, sys Sys, in I) (O, error)
	Model     model.Model[S, I, O]
	Simplify  func(in I) []I
	Invariant func(sys Sys) error
	Cleanup   func(sys Sys) error

	DescribePanic func(value any) string

	Why    func(s S, in I, out O) string
	Labels func(in I, out O) []string
	Goals  []string
	First  []scenario.Of[I]
}

// Validate reports what keeps p from being used.
func (p *Program[Sys, S, I, O]) Validate() error {
	switch {
	case p.New == nil || p.Do == nil:
		return errors.New("Calls needs both New and Do")
	case (p.Inputs == nil) == (p.Scenarios == nil):
		return errors.New("Calls needs either Inputs or Scenarios")
	}
	return p.Model.Validate()
}

// Draw implements engine.Program.
func (p *Program[Sys, S, I, O]) Draw(t *rapid.T, env *engine.Env, size int) scenario.Case {
	var inputs scenario.Of[I]
	if p.Scenarios != nil {
		inputs = p.Scenarios.Draw(t, "scenario")
	} else {
		inputs = engine.Lay(t, env, size, func(t *rapid.T, _ engine.Part) I { return p.Inputs.Draw(t, "input") })
	}
	return scenario.Case{Scenario: scenario.Map(inputs, encode[I]), Seed: engine.DrawSeed(t)}
}

// Fixed returns scenario i if it is one of First.
func (p *Program[Sys, S, I, O]) Fixed(i int) (scenario.Scenario, bool) {
	if i >= len(p.First) {
		return scenario.Scenario{}, false
	}
	return scenario.Map(p.First[i], encode[I]), true
}

// encode panics, as a generator does, if the input would not come back the same.
func encode[I any](n int, in I) scenario.Call {
	text, err := json.Marshal(in)
	var back I
	if err == nil {
		err = json.Unmarshal(text, &back)
	}
	if t := reflect.TypeFor[I](); err == nil && hidesFields(t) && !reflect.DeepEqual(in, back) {
		err = errors.New("it has unexported fields")
	}
	if err != nil {
		panic(fmt.Sprintf("an input of type %T cannot be saved as JSON: %v", in, err))
	}
	return scenario.Call{Method: "call", Args: []scenario.Arg{{Value: text}}, Salt: n + 1}
}

func hidesFields(t reflect.Type) bool {
	if t.Kind() != reflect.Struct || t.Implements(reflect.TypeFor[json.Marshaler]()) {
		return false
	}
	return slices.ContainsFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool { return !f.IsExported() && !f.Anonymous && f.Name != "_" })
}

func decode[I any](c scenario.Call) (in I, err error) {
	if c.Method != "call" || len(c.Args) != 1 {
		return in, fmt.Errorf("there is no method %s to call", c.Method)
	}
	return in, json.Unmarshal(c.Args[0].Value, &in)
}

// Simpler implements engine.Program.
func (p *Program[Sys, S, I, O]) Simpler(s scenario.Scenario) iter.Seq[scenario.Scenario] {
	return func(yield func(scenario.Scenario) bool) {
		for n, call := range s.Calls() {
			in, err := decode[I](call)
			if err != nil || p.Simplify == nil {
				return
			}
			for _, simpler := range p.Simplify(in) {
				if !yield(scenario.Map(s, func(m int, c scenario.Call) scenario.Call {
					if m == n {
						c.Args = encode(n, simpler).Args
					}
					return c
				})) {
					return
				}
			}
		}
	}
}

// Alphabet implements engine.Program.
func (*Program[Sys, S, I, O]) Alphabet() []scenario.Call { return nil }

// Concurrent implements engine.Program.
func (*Program[Sys, S, I, O]) Concurrent(scenario.Call) bool { return true }

// Notes implements engine.Program.
func (*Program[Sys, S, I, O]) Notes() []string { return nil }

// Unreached returns the goals that are not among the labels, and whether that is
// all of them.
func (p *Program[Sys, S, I, O]) Unreached(labels map[string]int) (goals []string, all bool) {
	goals = slices.DeleteFunc(slices.Clone(p.Goals), func(goal string) bool { return labels[goal] > 0 })
	return goals, len(goals) == len(p.Goals)
}

// Bind implements engine.Program.
func (p *Program[Sys, S, I, O]) Bind(c scenario.Case, env *engine.Env) (engine.Script, error) {
	s := &script[Sys, S, I, O]{program: p, env: env, checker: linearize.NewChecker(p.Model)}
	for lane, calls := range c.Scenario.Lanes() {
		for _, call := range calls {
			in, err := decode[I](call)
			if err != nil {
				return nil, err
			}
			s.inputs, s.lanes = append(s.inputs, in), append(s.lanes, lane)
		}
	}
	return s, nil
}

type script[Sys, S, I, O any] struct {
	program *Program[Sys, S, I, O]
	env     *engine.Env
	inputs  []I
	lanes   []int

	checker *linearize.Checker[S, I, O]
	history linearize.History[I, O]
	numbers []int // of the calls in history
}

func (s *script[Sys, S, I, O]) Traits() engine.Traits {
	p := s.program
	return engine.Traits{Invariant: p.Invariant != nil, Cleanup: p.Cleanup != nil, DescribePanic: p.DescribePanic}
}

func (s *script[Sys, S, I, O]) Describe(n int) string {
	return s.program.Model.FormatInput(s.inputs[n])
}

func (s *script[Sys, S, I, O]) New(engine.World) (engine.Instance, error) {
	sched.Unmute()
	sys, err := s.program.New()
	sched.Mute()
	if err != nil {
		return nil, fmt.Errorf("New failed: %w", err)
	}
	return &instance[Sys, S, I, O]{s, sys, make([]output[O], len(s.inputs))}, nil
}

func (s *script[Sys, S, I, O]) Judge(h *engine.History, subject engine.Instance) (*engine.Finding, error) {
	s.env.Cost += 2 * engine.CallCost * len(h.Calls)
	s.history, s.numbers = s.history[:0], s.numbers[:0]
	for n, c := range h.Calls {
		if c.Pending() {
			return &engine.Finding{Kind: report.Deadlock, Call: n, Message: s.Describe(n) + " never returned", Mark: "never returns"}, nil
		}
		if c.Start != 0 {
			out := &subject.(*instance[Sys, S, I, O]).outputs[n]
			s.history = append(s.history, linearize.Call[I, O]{
				Client: s.lanes[n], Input: s.inputs[n], Output: out.value, Start: c.Start, End: c.End, TimedOut: out.unknown,
			})
			s.numbers = append(s.numbers, n)
		}
	}
	if h.Torn {
		return nil, nil
	}
	s.label()
	result, err := s.checker.Check(context.Background(), s.history)
	switch {
	case err != nil:
		return nil, err
	case result.Verdict == linearize.Unknown || result.Completed == 0 && result.TimedOut > 0:
		s.env.Undecided++
	case result.Verdict == linearize.Illegal:
		return &engine.Finding{Kind: report.NotLinearizable, Call: -1}, nil
	}
	return nil, nil
}

// label counts the labels of the history.
func (s *script[Sys, S, I, O]) label() {
	p := s.program
	for i := range s.history {
		if c := &s.history[i]; p.Labels != nil && !c.TimedOut {
			for _, label := range p.Labels(c.Input, c.Output) {
				s.env.Count(label)
			}
		}
	}
}

// reasons returns why the model refuses a call in the states where it could come.
func (s *script[Sys, S, I, O]) reasons(call *linearize.Call[I, O]) (reasons []string) {
	const most = 3
	m := s.program.Model
	m.Allowed = func(state S, _ I) []O {
		if why := s.program.Why(state, call.Input, call.Output); why != "" && len(reasons) < most && !slices.Contains(reasons, why) {
			reasons = append(reasons, why)
		}
		return nil
	}
	_, _, _ = linearize.Explain(context.Background(), m, s.history) // it has just been explained once
	return reasons
}

func (s *script[Sys, S, I, O]) Explain(f *engine.Finding, _ *engine.History, subject engine.Instance) error {
	if f.Kind != report.NotLinearizable {
		return nil
	}
	f.Message = "no order of these calls explains their results"
	_, violation, err := s.checker.Explain(context.Background(), s.history)
	if violation == nil {
		return err
	}
	f.Call, f.Mark = s.numbers[violation.Call], "no order explains this"
	f.Message = "no order of these calls explains " + subject.Result(f.Call)
	if s.program.Why != nil {
		switch reasons := s.reasons(&s.history[violation.Call]); len(reasons) {
		case 0:
		case 1:
			f.Details = append(f.Details, reasons[0])
		default:
			f.Details = append(f.Details, "in one order, "+strings.Join(reasons, "\nin another, "))
		}
	}
	var allowed []string
	for _, out := range violation.Allowed {
		allowed = append(allowed, s.program.Model.Format(s.inputs[f.Call], out))
	}
	if len(allowed) > 0 {
		f.Details = append(f.Details, "the model allows "+report.List(allowed, "or"))
	}
	return nil
}

type output[O any] struct {
	value   O
	unknown bool
}

type instance[Sys, S, I, O any] struct {
	*script[Sys, S, I, O]
	sys     Sys
	outputs []output[O]
}

func (*instance[Sys, S, I, O]) Skip(int) bool { return false }
func (*instance[Sys, S, I, O]) Returned(int)  {}
func (*instance[Sys, S, I, O]) Unblock()      {}

func (inst *instance[Sys, S, I, O]) Do(n int) error {
	ctx := context.Background()
	if inst.env.Stress {
		// Half, so that a call that heeds it is not taken for a deadlock.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, inst.env.Timeout/2)
		defer cancel()
	}
	// Generic code has hooks, so nothing shared is touched while unmuted.
	do, sys, in := inst.program.Do, inst.sys, inst.inputs[n]
	sched.Unmute()
	out, err := do(ctx, sys, in)
	sched.Mute()
	if errors.Is(err, ErrUnknown) || errors.Is(err, context.DeadlineExceeded) {
		inst.outputs[n].unknown = true
		return nil
	}
	inst.outputs[n].value = out
	return err
}

func (inst *instance[Sys, S, I, O]) Result(n int) string {
	if inst.outputs[n].unknown {
		return inst.Describe(n) + ", result unknown"
	}
	return inst.program.Model.Format(inst.inputs[n], inst.outputs[n].value)
}

func (inst *instance[Sys, S, I, O]) Invariant() error { return apply(inst.program.Invariant, inst.sys) }
func (inst *instance[Sys, S, I, O]) Cleanup() error   { return apply(inst.program.Cleanup, inst.sys) }

func apply[Sys any](f func(Sys) error, sys Sys) error {
	if f == nil {
		return nil
	}
	sched.Unmute()
	err := f(sys)
	sched.Mute()
	return err
}
