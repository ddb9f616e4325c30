package order

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/model"
)

const (
	// stateBytes is how much text is made of the states of one order, from the
	// last backwards. A state that grows would otherwise cost quadratic time.
	stateBytes = 8 << 20
	// stateRunes is how much of one state is kept.
	stateRunes = 400
)

// Account gives a model's side of a violation. Calls go by their indexes in h.
func Account[S, I, O any](
	ctx context.Context, m model.Model[S, I, O], h linearize.History[I, O], v *linearize.Violation[O],
) report.Account {
	format := func(outputs []O) (texts []string) {
		for _, out := range outputs {
			texts = append(texts, m.Format(h[v.Call].Input, out))
		}
		slices.Sort(texts)
		return slices.Compact(texts)
	}
	a := report.Account{Expected: format(v.Allowed)}
	turns, ok := Before(ctx, m, h, v.Call)
	if !ok {
		return a
	}
	state, shown := m.Init(), readable(reflect.TypeFor[S](), true, 0)
	if shown {
		a.Initial = shorten(describe(state))
	}
	a.Order = make([]report.Turn, len(turns), len(turns)+1)
	left := stateBytes
	for k, turn := range slices.Backward(turns) {
		a.Order[k].Call = turn.Call
		if shown && left > 0 {
			text := describe(turn.State)
			a.Order[k].State, left = shorten(text), left-len(text)
		}
	}
	if len(turns) > 0 {
		state = turns[len(turns)-1].State
	}
	last := report.Turn{Call: v.Call}
	if m.Allowed != nil {
		last.Text = report.List(format(m.Allowed(state, h[v.Call].Input)), "or")
	}
	a.Order = append(a.Order, last)
	return a
}

// readable reports whether package fmt writes values of a type as people would,
// and with no addresses. It calls no method through an unexported field.
func readable(t reflect.Type, exported bool, depth int) bool {
	const deepest = 8 // which also ends a recursive type
	if exported && t.Implements(reflect.TypeFor[fmt.Stringer]()) {
		return true
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Interface, reflect.Func, reflect.Chan, reflect.UnsafePointer:
		return false
	case reflect.Map:
		return depth < deepest && readable(t.Key(), exported, depth+1) && readable(t.Elem(), exported, depth+1)
	case reflect.Slice, reflect.Array:
		return depth < deepest && readable(t.Elem(), exported, depth+1)
	case reflect.Struct:
		for field := range t.Fields() {
			if !readable(field.Type, exported && field.IsExported(), depth+1) {
				return false
			}
		}
	}
	return true
}

func describe(state any) string {
	if text, ok := state.(string); ok {
		return strconv.Quote(text)
	}
	return fmt.Sprintf("%+v", state)
}

func shorten(text string) string {
	if len(text) <= stateRunes {
		return text
	}
	if runes := []rune(text); len(runes) > stateRunes {
		return string(runes[:stateRunes/2]) + " ... " + string(runes[len(runes)-stateRunes/2:])
	}
	return text
}
