package ess_test

import (
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/unravel-go/unravel/explore/ess"
	"github.com/unravel-go/unravel/internal/ess/gen"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/suite"
	"github.com/unravel-go/unravel/internal/testutil/esstest"
	"github.com/unravel-go/unravel/model/spec"
)

// A faulty target is a mirror with a mutant in it.
type faulty struct {
	*mirror
	mutant mutant
}

func (f faulty) ExecuteCommand(r ess.CommandRequest) (ess.CommandResult, error) {
	result, err := f.mirror.ExecuteCommand(r)
	if f.mutant.answer != nil {
		f.mutant.answer(r, &result)
	}
	return result, err
}

func (f faulty) QueryView(r ess.ViewRequest) (ess.ViewResult, error) {
	result, err := f.mirror.QueryView(r)
	if f.mutant.rows != nil {
		result.Rows = f.mutant.rows(r, result.Rows)
	}
	return result, err
}

// A twin passes requests to a correct mirror and to a faulty one, and notes whether
// anything that they show ever differs. It asks no model what is right.
type twin struct {
	*mirror
	other   faulty
	differs *bool
}

func (t twin) compare(a, b any) { *t.differs = *t.differs || !reflect.DeepEqual(a, b) }

func (t twin) ExecuteCommand(r ess.CommandRequest) (ess.CommandResult, error) {
	result, err := t.mirror.ExecuteCommand(r)
	other, _ := t.other.ExecuteCommand(r)
	t.compare(result, other)
	return result, err
}

func (t twin) QueryView(r ess.ViewRequest) (ess.ViewResult, error) {
	result, err := t.mirror.QueryView(r)
	other, _ := t.other.QueryView(r)
	t.compare(result, other)
	return result, err
}

func (t twin) ConfigureExternalOutcome(c ess.ExternalOutcomeControl) error {
	_ = t.other.ConfigureExternalOutcome(c) // a mirror cannot fail to
	return t.mirror.ConfigureExternalOutcome(c)
}

func (t twin) RedeliverEvent(r ess.RedeliveryRequest) error {
	_ = t.other.RedeliverEvent(r)
	return t.mirror.RedeliverEvent(r)
}

func (t twin) DeliverEvent(r ess.EventDeliveryRequest) error {
	_ = t.other.DeliverEvent(r)
	return t.mirror.DeliverEvent(r)
}

func (t twin) HoldNow(hold ess.NowHold) error {
	_ = t.other.HoldNow(hold)
	return t.mirror.HoldNow(hold)
}

func (t twin) EndScenario(ess.ScenarioContext) error {
	t.compare(t.log, t.other.log)
	t.compare(t.invocations, t.other.invocations)
	return nil
}

// A score counts mutants. Those that are equivalent were not caught, and showed no
// difference from a correct mirror in a run three times as long.
type score struct{ bySuite, byExplore, equivalent, missed int }

// mutate runs the default suite and sequences against the mutants of a specification:
// those of one kind, or all if that is empty.
func mutate(t testing.TB, name, kind string, scores map[string]*score) {
	s := load(t, name)
	owed := suite.Synthesize(gen.New((*ir.Handle)(s).Spec()))
	for i, listed := range mutantsOf((*ir.Handle)(s).Spec()) {
		if kind != "" && listed.kind != kind {
			continue
		}
		edited := load(t, name)
		newMirror := mirrorOf(edited, "")
		m := mutantsOf((*ir.Handle)(edited).Spec())[i]
		if m.edit != nil {
			m.edit()
		}
		newTarget := func() ess.Target { return faulty{newMirror().(*mirror), m} }
		if scores[m.kind] == nil {
			scores[m.kind] = new(score)
		}
		switch count := scores[m.kind]; {
		case ess.Fails(owed, newTarget):
			count.bySuite++
		case explored(t, s, newTarget, ess.ExploreOptions{}).Failure != nil:
			count.byExplore++
		case differs(t, s, newTarget):
			count.missed++
			t.Logf("missed in %s: %s", name, m.name)
		default:
			count.equivalent++
			t.Logf("equivalent in %s: %s", name, m.name)
		}
	}
}

func differs(t testing.TB, s *spec.Spec, newFaulty func() ess.Target) (differs bool) {
	newMirror := mirrorOf(s, "")
	newTwin := func() ess.Target { return twin{newMirror().(*mirror), newFaulty().(faulty), &differs} }
	for _, opts := range []ess.ExploreOptions{{Seeds: 500}, {Seeds: 20, Steps: 300, PlainValues: true}} {
		if !differs {
			explored(t, s, newTwin, opts)
		}
	}
	return differs
}

// BenchmarkMutants reports, for each kind of mutant, how many the default runs catch.
// Give it -benchtime 1x, and -v for the names of the others.
func BenchmarkMutants(b *testing.B) {
	for _, name := range esstest.All {
		b.Run(name, func(b *testing.B) {
			scores := map[string]*score{}
			mutate(b, name, "", scores)
			for _, kind := range slices.Sorted(maps.Keys(scores)) {
				b.Logf("%s: %+v", kind, *scores[kind])
			}
		})
	}
}

func TestSomeMutantsOfEachKindAreCaught(t *testing.T) {
	scores := map[string]*score{}
	for _, name := range []string{"library", "register", "set-effects", "tasks"} {
		mutate(t, name, "", scores)
	}
	mutate(t, "billing", "binding", scores)
	for _, kind := range []string{"guard", "value", "event", "response", "binding", "view"} {
		if got := scores[kind]; got == nil || got.missed > 0 || got.bySuite+got.byExplore == 0 {
			t.Errorf("%s: %+v", kind, got)
		}
	}
}
