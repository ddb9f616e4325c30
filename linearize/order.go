package linearize

import (
	"context"
	"fmt"
	"slices"
)

// OrderBefore returns a legal order that leads up to a call, such as that of a
// [Violation]. It holds the indexes of all the calls on the same object that returned
// before that call, and of some that overlap it or timed out. The error says that there
// is no such order, or why the search ended early.
func (c *Checker[S, I, O]) OrderBefore(ctx context.Context, h History[I, O], call int) ([]int, error) {
	if call < 0 || call >= len(h) || h[call].TimedOut {
		return nil, fmt.Errorf("the history has no call %d with a result", call)
	}
	if _, err := c.begin(ctx, h); err != nil {
		return nil, err
	}
	parts, err := c.partition(h)
	if err != nil {
		return nil, err
	}
	part := parts[max(0, slices.IndexFunc(parts, func(p []int32) bool { return slices.Contains(p, int32(call)) }))]
	s := &search[S, I, O]{model: &c.model, budget: &c.budget, records: true}
	found, err := s.run(h, part, moment{h[call].End, int32(call) - 1})
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, fmt.Errorf("no order explains the calls that returned before call %d", call)
	}
	return s.found.order(), nil
}

// A trail is the calls that a config has taken, the latest first.
type trail struct {
	call     *entry
	skipped  bool // an overwrite that came, unseen, just before the last one that was taken
	previous *trail
}

// record adds e to the trail of c, if the search keeps trails.
func (s *search[S, I, O]) record(c *config[S], e *entry, skipped bool) {
	if s.records {
		c.trail = &trail{e, skipped, c.trail}
	}
}

// order returns the calls of t from the first on, with each skipped one in its place.
func (t *trail) order() []int {
	var order, skipped []int
	for ; t != nil; t = t.previous {
		if t.skipped {
			skipped = append(skipped, int(t.call.call))
			continue
		}
		order = append(order, int(t.call.call))
		if t.call.overwrites {
			order, skipped = append(order, skipped...), skipped[:0]
		}
	}
	slices.Reverse(order)
	return order
}
