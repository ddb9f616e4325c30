package subject

import (
	"slices"
	"testing"

	"github.com/unravel-go/unravel/internal/subject/scenario"
)

func TestTwins(t *testing.T) {
	salt := 0
	call := func(method string, args ...scenario.Arg) scenario.Call {
		salt++
		return scenario.Call{Method: method, Args: args, Salt: salt}
	}
	get := func(key int64) scenario.Call { return call("Get", scenario.Arg{N: key}) }
	acquire := call("Acquire")
	release := call("Release", scenario.Arg{From: acquire.Salt})
	for _, c := range []struct {
		name       string
		goroutines [][]scenario.Call
		want       []int
	}{
		{"other arguments", [][]scenario.Call{{get(1)}, {get(2)}}, nil},
		{"other lengths", [][]scenario.Call{{get(1)}, {get(1), get(1)}}, nil},
		{"the first and the last", [][]scenario.Call{{get(1), get(2)}, {get(1)}, {get(1), get(2)}}, []int{0, 1, 2, 3, 1, 2, 6}},
		{"three alike", [][]scenario.Call{{get(1)}, {get(1)}, {get(1)}}, []int{0, 1, 1, 1, 4}},
		{"one whose result is taken", [][]scenario.Call{{call("Acquire")}, {acquire}, {release}}, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			edge := []scenario.Call{get(1)}
			l := newLanes(scenario.Scenario{Prefix: edge, Goroutines: c.goroutines, Suffix: edge})
			if got := l.twins(); !slices.Equal(got, c.want) {
				t.Errorf("twins are %v, want %v", got, c.want)
			}
		})
	}
}
