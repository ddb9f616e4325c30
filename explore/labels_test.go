package explore_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/model"
)

// doubler is a subject that should return twice its input.
func doubler(factor int) explore.Calls[int, int, int, int] {
	return explore.Calls[int, int, int, int]{
		New:    func() (int, error) { return factor, nil },
		Inputs: rapid.IntRange(1, 2),
		Do:     func(_ context.Context, factor, in int) (int, error) { return factor * in, nil },
		Model:  model.Model[int, int, int]{Init: func() int { return 0 }, Step: func(s, in, out int) (int, bool) { return s, out == 2*in }},
		Why:    func(_, in, out int) string { return fmt.Sprintf("%d is not twice %d", out, in) },
		Labels: func(_, out int) []string { return []string{fmt.Sprint(out)} },
		Goals:  []string{"2", "4", "6"},
	}
}

func TestCallsReportGoalsNeverReached(t *testing.T) {
	r := explore.Find(t, doubler(2), explore.Scenarios(20))
	if r.Failure != nil || r.Labels["2"] == 0 || r.Labels["4"] == 0 || !slices.Contains(r.Notes, "never reached: 6") {
		t.Errorf("got %v with the labels %v", r, r.Labels)
	}
}

func TestCallsSayWhy(t *testing.T) {
	if r := explore.Find(t, doubler(3)); r.Failure == nil || !strings.Contains(r.Failure.Text, "is not twice") {
		t.Errorf("got %v", r)
	}
}

func TestCallsSearchFirstScenariosFirst(t *testing.T) {
	c := doubler(2)
	c.First = []explore.Scenario[int]{{Prefix: []int{1}, Goroutines: [][]int{{3}, {1}}}}
	if r := explore.Find(t, c, explore.Scenarios(1)); r.Labels["6"] == 0 || r.Labels["4"] != 0 {
		t.Errorf("got the labels %v", r.Labels)
	}
}
