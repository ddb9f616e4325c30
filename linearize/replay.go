package linearize

import (
	"math"
	"slices"
)

// replay reports whether order is a linearization of h. It trusts nothing
// about order.
func (c *Checker[S, I, O]) replay(h History[I, O], order []int, completed int) (ok bool, err error) {
	if !c.respectsRealTime(h, order, completed) {
		return false, nil
	}
	defer recoverInto(&err)
	m := &c.model
	var objects map[string]S
	if m.Partition != nil {
		objects = make(map[string]S)
	}
	state := m.Init()
	for n, i := range order {
		if n%firstPoll == firstPoll-1 {
			if err := c.budget.poll(); err != nil {
				return false, err
			}
		}
		call := &h[i]
		var key string
		if m.Partition != nil {
			key = m.Partition(call.Input)
			state, ok = objects[key]
			if !ok {
				state = m.Init()
			}
		}
		if call.TimedOut {
			state = m.Effect(state, call.Input)
		} else {
			state, ok = m.Step(state, call.Input, call.Output)
			if !ok {
				return false, nil
			}
		}
		if m.Partition != nil {
			objects[key] = state
		}
	}
	return true, nil
}

// respectsRealTime reports whether order holds each completed call, holds no
// call twice, and puts no call after one that started when it had returned.
func (c *Checker[S, I, O]) respectsRealTime(h History[I, O], order []int, completed int) bool {
	c.seen = slices.Grow(c.seen[:0], len(h))[:len(h)]
	clear(c.seen)
	latestStart := int64(math.MinInt64)
	for _, i := range order {
		if i < 0 || i >= len(h) || c.seen[i] {
			return false
		}
		c.seen[i] = true
		if !h[i].TimedOut {
			if h[i].End < latestStart {
				return false
			}
			completed--
		}
		latestStart = max(latestStart, h[i].Start)
	}
	return completed == 0
}
