package ess

import (
	"context"
	"fmt"
	"strconv"
	"sync/atomic"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/internal/ess/gen"
	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/model"
	"github.com/unravel-go/unravel/model/spec"
)

// An Option changes how a [Subject] is tested.
type Option func(*subject)

// LinearizableViews holds every read of a view to be one snapshot of the present
// state, whatever consistency the view declares.
func LinearizableViews() Option { return func(s *subject) { s.linearizableViews = true } }

// Inject loses some answers, sends some of those commands again, and delivers
// some events twice to bindings that are at_least_once. A command that declares
// replays is retried under the same Correlation, and must take effect only once.
func Inject() Option { return func(s *subject) { s.shape.Inject = true } }

// PlainValues keeps inputs to short texts, small numbers and whole hours, unless a
// guard asks for others. It is for a system that takes less than its types say.
func PlainValues() Option { return func(s *subject) { s.plainValues = true } }

// Clients sets the most goroutines in a scenario, and the most commands of each.
// The default is 3 and 2.
func Clients(goroutines, calls int) Option {
	return func(s *subject) { s.shape.Clients, s.shape.Calls = goroutines, calls }
}

// Subject returns a subject for [explore.Check] that sends commands to a new
// target from several goroutines, with the specification as the model.
//
// Commands must be linearizable, with their outcomes, errors, events and the rows
// that they leave. A view is judged row by row: one that is read_your_writes must
// be as fresh as the token that it is given, and an eventual one must catch up
// once no command runs. By then each binding must have made its invocations. A pass
// names the outcomes that it never reached, what
// the target did not support, and whether some histories could not be judged.
func Subject(s *spec.Spec, newTarget func() Target, opts ...Option) explore.Subject {
	return newCalls(s, newTarget, opts)
}

type calls = explore.Calls[*session, interp.State, gen.Step, *result]

type subject struct {
	*plan
	shape       gen.Shape
	plainValues bool
	// sessions tells the correlations of executions on real threads apart.
	sessions atomic.Int64
}

// These labels, and one for each outcome, say what calls came to.
const (
	labelLost          = "lost answer"
	labelRetry         = "retry"
	labelRedelivery    = "redelivery"
	labelIndeterminate = "indeterminate"
	labelUnsupported   = "not checked: unsupported "
)

// labelUndetermined is the label that a check gives a history that the model could not judge.
var labelUndetermined = "not checked: " + interp.ErrUndetermined.Error()

func newCalls(s *spec.Spec, newTarget func() Target, opts []Option) calls {
	sub := &subject{plan: &plan{}, shape: gen.Shape{Clients: 3, Calls: 2}}
	g, err := generator(s, newTarget)
	if err == nil {
		sub.plan = newPlan(g, newTarget)
	}
	for _, opt := range opts {
		opt(sub)
	}
	if n, calls := sub.shape.Clients, sub.shape.Calls; err == nil && (n < 2 || calls < 1 || n > 24/calls) {
		err = fmt.Errorf("%d clients with %d calls each: there must be two clients or more, and at most 24 calls", n,
			calls)
	}
	sub.concurrent, sub.inject = true, sub.shape.Inject
	c := calls{
		New:       sub.open,
		Scenarios: rapid.Custom(sub.draw),
		Do:        func(_ context.Context, s *session, st gen.Step) (*result, error) { return s.do(&st) },
		Cleanup:   (*session).close,
		Model:     sub.model(),
		Why:       why,
		Labels:    sub.labels,
	}
	if err != nil {
		c.New = func() (*session, error) { return nil, err }
		c.Scenarios = rapid.Just(explore.Scenario[gen.Step]{})
		return c
	}
	const duels = 48
	g.Plain = sub.plainValues
	c.Simplify, c.Fits, c.First = sub.Simpler, sub.Fits, sub.Duels(duels)
	for _, cmd := range sub.Spec.Commands {
		for _, o := range cmd.Outcomes {
			if gen.Excluded(o) == "" && !sub.Unreachable(o) {
				c.Goals = append(c.Goals, o.String())
			}
		}
	}
	return c
}

func (sub *subject) open() (*session, error) {
	sim.Mute()
	n := int64(1) // under the scheduler an execution must repeat exactly
	if !sim.Available() {
		n = sub.sessions.Add(1)
	}
	scenario := ScenarioContext{"concurrent/" + strconv.FormatInt(n, 10), correlation(sub.Spec.System, int(n))}
	sim.Unmute()
	return sub.plan.open(scenario)
}

func (sub *subject) draw(t *rapid.T) explore.Scenario[gen.Step] {
	return sub.Scenario(gen.FromRapid(t), sub.shape)
}

// model takes all that it needs from a result.
func (sub *subject) model() model.Model[interp.State, gen.Step, *result] {
	return model.Model[interp.State, gen.Step, *result]{
		Init: func() interp.State { return sub.initial },
		Step: func(state interp.State, _ gen.Step, r *result) (interp.State, bool) {
			return interp.Verdict(r.step(state))
		},
		Equal:         interp.State.Equal,
		Hash:          interp.State.Hash,
		Describe:      func(st gen.Step, r *result) string { return r.describe(&st) },
		DescribeInput: func(st gen.Step) string { return sub.describe(&st) },
	}
}

func why(state interp.State, _ gen.Step, r *result) string {
	if _, err := r.step(state); err != nil {
		return r.explain(err)
	}
	return ""
}

func (sub *subject) labels(st gen.Step, r *result) (labels []string) {
	switch cmd := r.call.Command; {
	case r.status == declined && r.unforced:
		labels = append(labels, labelUnsupported+st.Command+"/"+st.Force)
	case r.status == declined:
		labels = append(labels, labelUnsupported+st.Name())
	case r.status == lost:
		labels = append(labels, labelLost)
	case r.status == indeterminate:
		labels = append(labels, labelIndeterminate)
	case r.status == answered && cmd != nil && cmd.Outcome(r.answer.Outcome) != nil:
		labels = append(labels, cmd.Name+"/"+r.answer.Outcome)
	}
	if st.RetryOf != 0 {
		labels = append(labels, labelRetry)
	}
	if len(r.redelivered) > 0 {
		labels = append(labels, labelRedelivery)
	} else if st.Redeliver && r.status == answered && r.gap != "" {
		labels = append(labels, labelUnsupported+"RedeliverEvent")
	}
	return labels
}
