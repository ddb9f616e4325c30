package ess

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/suite"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// checkPeriodic watches a host just before its first tick and at the first,
// second and fourth, and for a period after it has stopped.
func (r *runner) checkPeriodic(st *suite.Step) error {
	l := &ledger{ticks: map[uint64]string{}, invocations: map[string]bool{}, stopped: math.MaxUint64}
	if err := json.Unmarshal(st.Check, &l.check); err != nil {
		return fmt.Errorf("the check: %w", err)
	}
	seconds, ok := ir.ParsePeriod(l.check.Periodic.Every)
	if !ok {
		return fmt.Errorf("the period %q is not written like PT5S", l.check.Periodic.Every)
	}
	host, errHost := optional[PeriodicTarget](r.target)
	clock, errClock := optional[Clock](r.target)
	if err := errors.Join(errHost, errClock); err != nil {
		return err
	}
	open := PeriodicOpen{Mark: InstantMark{"periodic-anchor", r.correlation}}
	if err := errors.Join(json.Unmarshal(st.Check, &open.Check), clock.MarkInstant(open.Mark)); err != nil {
		return err
	}
	opened, err := host.OpenPeriodic(open)
	if err != nil {
		return err
	}
	l.period = uint64(seconds) * 1000
	watch := func(until uint64) error {
		hold := (until + 999) / 1000
		seen, err := host.ObservePeriodic(PeriodicObserve{l.scope,
			ElapsedRequest{Instant: open.Mark.Instant, Hold: int(hold), Correlation: r.correlation}, l.cursor})
		if err != nil {
			return err
		}
		return l.observe(seen, hold*1000)
	}
	err = l.open(opened, r.correlation)
	for _, after := range []uint64{l.period - 1000, l.period, 2 * l.period, 4 * l.period} {
		if err == nil {
			err = watch(l.anchor + after)
		}
	}
	closed, errClose := host.ClosePeriodic(opened.Scope)
	if err := errors.Join(err, errClose); err != nil {
		return err
	}
	l.stopped = closed.AtMillis
	if closed.Scope != l.scope || l.stopped < l.through {
		return violationf("the host says that %v stopped at %d ms, after it was seen at %d ms", closed.Scope, l.stopped,
			l.through)
	}
	return watch(l.stopped + l.period)
}

// A ledger holds the facts of a periodic host to its profile and fixture.
type ledger struct {
	check          PeriodicCheck
	scope          PeriodicScope
	context        value.Value
	anchor, period uint64

	// ticks holds the kind of the last fact about each tick, and busy the tick
	// that is being worked on, or 0.
	ticks       map[uint64]string
	busy        uint64
	invocations map[string]bool
	// The facts so far are cursor in number, and complete up to through.
	cursor, through, lastAt, stopped uint64
}

func (l *ledger) open(opened PeriodicOpened, correlation string) (err error) {
	l.scope, l.anchor, l.through = opened.Scope, opened.AnchorMillis, opened.AnchorMillis
	if l.scope.Correlation != correlation || l.scope.Binding != l.check.Binding || l.scope.Lifetime == "" {
		return violationf("the host has the scope %v, not one of %s in %s", l.scope, l.check.Binding, correlation)
	}
	if l.anchor%1000 != 0 {
		return fmt.Errorf("%w: the host did not start on a whole second", ErrUnsupported)
	}
	l.context, err = supplied("context", l.check.Periodic.Host.ContextFields, opened.Context)
	return err
}

func supplied(what string, declared []PeriodicField, values map[string]Node) (value.Value, error) {
	for _, f := range declared {
		if _, ok := values[f.Name]; !ok {
			return value.Value{}, violationf("the host's %s lacks %s", what, f.Name)
		}
	}
	return value.From(values)
}

func (l *ledger) due(tick uint64) uint64 { return l.anchor + tick*l.period }

func (l *ledger) first(fixture string, tick uint64) bool {
	return l.check.Fixture == fixture && tick == 1
}

// delayed reports whether a tick falls due while the slow first read goes on.
func (l *ledger) delayed(tick uint64) bool {
	return l.check.Fixture == "slow_first_read" && (tick == 2 || tick == 3)
}

func (l *ledger) observe(seen PeriodicObservation, until uint64) error {
	through := seen.CompleteThroughMillis
	if through < max(until, l.through) || through > seen.ElapsedMillis ||
		seen.Cursor != l.cursor+uint64(len(seen.Records)) {
		return violationf("the host was watched until %d ms after %d facts, and reports %d more, the cursor %d, "+
			"and %d of %d ms as complete",
			until, l.cursor, len(seen.Records), seen.Cursor, through, seen.ElapsedMillis)
	}
	for _, record := range seen.Records {
		f := record.Fact
		switch {
		case record.Scope != l.scope:
			return violationf("a fact has the scope %v, not %v", record.Scope, l.scope)
		case f.AtMillis < l.lastAt || f.AtMillis <= l.through || f.AtMillis > through:
			return violationf("a fact at %d ms is out of order", f.AtMillis)
		case f.AtMillis >= l.stopped && f.Kind != "independent":
			return violationf("the loop went on at %d ms, after it had stopped", f.AtMillis)
		}
		if err := l.fact(f); err != nil {
			return err
		}
		l.lastAt = f.AtMillis
	}
	l.cursor, l.through = seen.Cursor, through
	return l.live((min(through, l.stopped-1) - l.anchor) / l.period)
}

func (l *ledger) fact(f PeriodicFact) error {
	tick, before := f.Ordinal, l.ticks[f.Ordinal]
	eligible := !l.first("initially_inactive", tick)
	var allowed bool
	switch f.Kind {
	case "received":
		onTime := f.AtMillis == l.due(tick) || l.delayed(tick) && f.AtMillis > l.due(tick)
		allowed = before == "" && l.busy == 0 && f.DueMillis == l.due(tick) && onTime && f.Eligible == eligible
		l.busy = tick
	case "read_failed":
		allowed = before == "received" && l.first("first_read_fails", tick)
	case "invoked":
		allowed = before == "received" && eligible && !l.first("first_read_fails", tick)
		if allowed {
			if err := l.invoked(f); err != nil {
				return err
			}
		}
	case "completed":
		attempted := before == "invoked" || before == "read_failed" || before == "received" && !eligible
		allowed = attempted && (!l.first("slow_first_read", tick) || f.AtMillis > l.due(3))
		l.busy = 0
	case "dropped":
		tick, before = f.First, l.ticks[f.First]
		allowed = f.First == f.Last && l.delayed(tick) && before == "" && l.busy != 0 && f.AtMillis >= l.due(tick)
	case "independent":
		return l.invocation(f)
	}
	if !allowed {
		return violationf("tick %d, due at %d ms, may not be %q at %d ms after %q on a host that is %s", tick,
			l.due(tick), f.Kind, f.AtMillis, before, l.check.Fixture)
	}
	l.ticks[tick] = f.Kind
	return nil
}

func (l *ledger) invocation(f PeriodicFact) error {
	if f.Command != l.check.Command || f.Invocation == "" || l.invocations[f.Invocation] {
		return violationf("the invocation %q of %q is not a new one of %s", f.Invocation, f.Command, l.check.Command)
	}
	l.invocations[f.Invocation] = true
	return nil
}

func (l *ledger) invoked(f PeriodicFact) error {
	read, errRead := supplied("read", l.check.Periodic.Host.ReadFields, f.Read)
	input, errInput := value.From(f.Input)
	want := fields{}
	for name, source := range l.check.Mapping {
		want[name] = read.Get(source.Field)
		if source.Kind == "context" {
			want[name] = l.context.Get(source.Field)
		}
	}
	return errors.Join(errRead, errInput, l.invocation(f),
		want.differ(fmt.Sprint("the input of tick ", f.Ordinal), input))
}

// live requires that the ticks that have fallen due were dealt with.
func (l *ledger) live(due uint64) error {
	slow := l.check.Fixture == "slow_first_read"
	for tick := uint64(1); tick <= due; tick++ {
		if state := l.ticks[tick]; state != "completed" && !l.delayed(tick) && (!slow || due >= 4 || state == "") {
			return violationf("tick %d was due at %d ms, and has not completed by %d ms", tick, l.due(tick), l.through)
		}
	}
	if pair := l.ticks[2] + " " + l.ticks[3]; slow && due >= 4 && pair != "completed dropped" &&
		pair != "dropped completed" {
		return violationf("of the two ticks that fell due during a slow read, one must run and one be dropped")
	}
	return nil
}
