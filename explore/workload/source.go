package workload

import (
	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/explore/workload/internal/expr"
	"github.com/unravel-go/unravel/explore/workload/internal/gen"
	"github.com/unravel-go/unravel/explore/workload/internal/spec"
	"github.com/unravel-go/unravel/explore/workload/internal/value"
)

const (
	counterValues = 8
	// Effects may refer to themselves, so one draw makes only so many earlier
	// inputs, nested only so deep.
	maxEarlier = 10_000
	maxDepth   = 32
)

// A draw is the state that an input shares with the earlier ones it needs.
type draw struct {
	t       *rapid.T // of the innermost rapid.Custom
	effects map[string]*spec.Effect
	choices int
	earlier int
	budget  expr.Budget
}

// touch makes a choice unless one was made since there were so many. A
// rapid.Custom that draws nothing panics.
func (d *draw) touch(choices int) {
	if d.choices == choices {
		d.choices++
		rapid.Bool().Draw(d.t, "")
	}
}

// A source leaves the choices for one input to rapid, which can then shrink them.
type source struct {
	*draw
	effect *spec.Effect
	window spec.Window // holds the input's time; a single instant once that is drawn
	later  *source     // the input that needs this one
	depth  int
	cause  *value.Input
}

var _ gen.Source = (*source)(nil)

func (s *source) Int(_ *gen.Site, lo, hi int64) int64 {
	s.choices++
	return rapid.Int64Range(lo, hi).Draw(s.t, "")
}

func (s *source) Float(_ *gen.Site, lo, hi float64) float64 {
	s.choices++
	return rapid.Float64Range(lo, hi).Draw(s.t, "")
}

// Repeat draws a slice, so that rapid can delete any one repeat. With a count
// drawn up front it could delete only the last.
func (s *source) Repeat(_ *gen.Site, lo, hi int, body func()) {
	if lo == hi {
		for range lo {
			body()
		}
		return
	}
	outer := s.t
	defer func() { s.t = outer }()
	s.choices++
	rapid.SliceOfN(rapid.Custom(func(t *rapid.T) struct{} {
		s.t = t
		choices := s.choices
		body()
		s.touch(choices)
		return struct{}{}
	}), lo, hi).Draw(outer, "")
}

func (s *source) Count(at *gen.Site, last int64) int64 {
	return s.Int(at, 0, min(last, counterValues-1, max(s.effect.Limit-1, 0)))
}

func (s *source) Now() int64 {
	if w := &s.window; w.Start < w.End {
		if s.later != nil {
			w.End = max(w.Start, min(w.End, s.later.Now()))
		}
		w.Start += s.Int(nil, 0, w.End-w.Start)
		w.End = w.Start
	}
	return s.window.Start
}

func (s *source) Earlier(_ *gen.Site, effect string, _ bool) (value.Value, bool) {
	e := s.effects[effect]
	return s.nested(e, e.Window)
}

func (s *source) Cause() (value.Input, bool) {
	if s.cause == nil {
		now := s.Now()
		data, ok := s.nested(s.effect.Cause, spec.Window{Start: now, End: now})
		if !ok {
			return value.Input{}, false
		}
		s.cause = &value.Input{ID: s.Int(nil, 1, counterValues), Effect: s.effect.Cause.Name, Time: now, Data: data}
	}
	return *s.cause, true
}

func (s *source) Budget() *expr.Budget { return &s.budget }

// nested draws the data of an input of e that comes no later than this one.
func (s *source) nested(e *spec.Effect, window spec.Window) (value.Value, bool) {
	s.earlier++
	if s.earlier > maxEarlier || s.depth == maxDepth {
		return nil, false
	}
	data, missing := e.Generator.Draw(&source{draw: s.draw, effect: e, window: window, later: s, depth: s.depth + 1})
	return data, missing == nil
}
