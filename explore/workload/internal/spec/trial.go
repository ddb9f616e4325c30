package spec

import (
	"github.com/unravel-go/unravel/explore/workload/internal/expr"
	"github.com/unravel-go/unravel/explore/workload/internal/gen"
	"github.com/unravel-go/unravel/explore/workload/internal/tree"
	"github.com/unravel-go/unravel/explore/workload/internal/value"
)

// A trial is an effect with expressions, and where its generator was written.
type trial struct {
	effect *Effect
	at     *tree.Node
}

// try draws the simplest input of each such effect. If even that passes a limit, the
// spec is refused before anything starts. One is enough, since each takes a while.
func (c *compiler) try() {
	for _, t := range c.trials {
		_, missing := t.effect.Generator.Draw(&simplest{now: t.effect.Window.Start})
		if missing != nil && missing.Fatal {
			t.at.Errorf("%s (at %s)", missing.Reason, missing.Path)
			return
		}
	}
}

// simplest is the [gen.Source] that makes the choice nearest to zero.
type simplest struct {
	now    int64
	budget expr.Budget
}

func (*simplest) Int(_ *gen.Site, lo, hi int64) int64       { return min(max(0, lo), hi) }
func (*simplest) Float(_ *gen.Site, lo, hi float64) float64 { return min(max(0, lo), hi) }
func (*simplest) Count(*gen.Site, int64) int64              { return 0 }
func (*simplest) Cause() (value.Input, bool)                { return value.Input{}, false }
func (s *simplest) Now() int64                              { return s.now }
func (s *simplest) Budget() *expr.Budget                    { return &s.budget }

func (*simplest) Earlier(*gen.Site, string, bool) (value.Value, bool) { return nil, false }

func (*simplest) Repeat(_ *gen.Site, lo, _ int, body func()) {
	for range lo {
		body()
	}
}
