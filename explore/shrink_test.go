package explore_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/explore"
)

type threshold struct{}

func (threshold) Pass(values [3]int) {
	if values[1] >= 1000 {
		panic("too high")
	}
}

func TestGeneratorThatAsksForAContextIsShrunk(t *testing.T) {
	values := rapid.Custom(func(t *rapid.T) (values [3]int) {
		if t.Context().Err() != nil {
			panic("the context is over")
		}
		for i := range values {
			values[i] = rapid.IntRange(0, 1<<30).Draw(t, "value")
		}
		return values
	})
	subject := explore.Methods(func() threshold { return threshold{} }).Args("Pass", values)
	fails(t, subject, explore.Panic, says("0, 1000, 0"))
}
