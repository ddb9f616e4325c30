package sim

import (
	"math"
	"math/rand/v2"

	"github.com/unravel-go/unravel/explore/workload/internal/spec"
)

// A clock fires as a Poisson process whose rate changes in steps.
type clock struct {
	window spec.Window
	rates  []float64
	random *rand.Rand
	step   int
	now    int64
}

// next returns the time of the next firing, if the window holds one.
func (c *clock) next() (int64, bool) {
	// A gap that overshot a step has ruled out the half millisecond that rounds
	// down to the step's end. Drawing for that again would inflate the rate.
	for ruledOut := 0.0; c.step < len(c.rates); c.step, ruledOut = c.step+1, 0.5 {
		end := c.window.Step(c.step+1, len(c.rates))
		if rate := c.rates[c.step]; rate > 0 {
			gap := math.Round(ruledOut - math.Log(1-c.random.Float64())*1000/rate)
			if gap <= float64(end-c.now) {
				c.now += int64(gap)
				return c.now, true
			}
		}
		c.now = end
	}
	return 0, false
}
