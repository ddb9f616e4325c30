package linearize

import (
	"testing"

	"github.com/unravel-go/unravel/model"
)

func TestLostUpdateIsExplained(t *testing.T) {
	// An input is an amount to add, and an output the sum before it.
	m := model.Model[int, int, int]{
		Init:    func() int { return 0 },
		Step:    func(s, in, out int) (int, bool) { return s + in, out == s },
		Allowed: func(s, _ int) []int { return []int{s} },
	}
	h := History[int, int]{
		{Input: 5, Output: 2, Start: 0, End: 2},
		{Input: 2, Output: 0, Start: 1, End: 3},
		{Input: 0, Output: 7, Start: 4, End: 5},
	}
	c := NewChecker(m)
	orders := [][]int{nil, {1, 0, 2}, {0, 1, 2}}
	allocs := testing.AllocsPerRun(10, func() {
		for _, order := range orders {
			if r, err := c.CheckOrder(t.Context(), h, order); r.Verdict != Ok {
				t.Fatalf("order %v: got %v, %v", order, r, err)
			}
		}
	})
	if allocs > 0 {
		t.Errorf("an easy history took %v allocations", allocs)
	}

	h[2].Output = 5
	r, v, err := c.Explain(t.Context(), h)
	const want = "no order explains 0 = 5; the model allows 0 = 7"
	if r.Verdict != Illegal || v.Call != 2 || v.String() != want {
		t.Errorf("got %v, %v, %v; want %s", r, v, err, want)
	}
}
