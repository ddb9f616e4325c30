package linearize_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/unravel-go/unravel/internal/testutil/historytest"
	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/model"
)

func TestAPorcupineModelIsAcceptedAsItIs(t *testing.T) {
	for _, name := range []string{"c01-ok", "c01-bad", "c10-ok", "c10-bad"} {
		m, ops := historytest.Plain(model.Strings(), historytest.ReadKeyValueLog(t, name))
		got, err := linearize.CheckPorcupine(t.Context(), m, ops)
		if err != nil || got.Verdict == linearize.Unknown ||
			(got.Verdict == linearize.Ok) != strings.HasSuffix(name, "ok") {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestPorcupineEvents(t *testing.T) {
	swap := porcupine.Model{
		Init: func() any { return nil },
		Step: func(s, in, out any) (bool, any) { return s == out, in },
	}
	call := func(id int, v any) porcupine.Event {
		return porcupine.Event{Kind: porcupine.CallEvent, Id: id, Value: v}
	}
	ret := func(id int, v any) porcupine.Event {
		return porcupine.Event{Kind: porcupine.ReturnEvent, Id: id, Value: v}
	}
	for want, events := range map[string][]porcupine.Event{
		"linearizable":     {call(0, "a"), call(1, "b"), ret(0, "b"), ret(1, nil)},
		"not linearizable": {call(0, "a"), ret(0, "b"), call(1, "b"), ret(1, nil)},
		"a call has no":    {call(0, "a")},
		"the return with":  {ret(0, "a")},
		"two calls":        {call(0, "a"), call(0, "a")},
	} {
		m, h, err := linearize.FromPorcupineEvents(t.Context(), swap, events)
		var r linearize.Result
		if err == nil {
			r, err = linearize.Check(t.Context(), m, h)
		}
		if err == nil && !strings.HasPrefix(r.String(), want) || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, %v; want %q", r, err, want)
		}
	}
}

func TestAnInterruptedStepIsNotARefusal(t *testing.T) {
	m := porcupine.Model{
		Init:        func() any { return 0 },
		StepContext: func(ctx context.Context, s, _, _ any) (bool, any) { <-ctx.Done(); return false, s },
	}
	r, err := linearize.CheckPorcupine(t.Context(), m, []porcupine.Operation{{}}, linearize.Timeout(time.Millisecond))
	if r.Verdict != linearize.Unknown || !errors.Is(r.Cause, linearize.ErrTimeout) {
		t.Errorf("got %v, %v", r, err)
	}
}

func TestPorcupineStatesThatCannotBeComparedAreAnError(t *testing.T) {
	m := porcupine.Model{
		Init: func() any { return []int{} },
		Step: func(s, in, _ any) (bool, any) { return in == nil, s },
	}
	_, err := linearize.CheckPorcupine(t.Context(), m, []porcupine.Operation{{}, {}, {Input: 1}})
	if _, ok := errors.AsType[*linearize.PanicError](err); !ok {
		t.Errorf("got error %v", err)
	}
}
