package sim

import (
	"math/rand/v2"
	"testing"

	"github.com/unravel-go/unravel/internal/instrument/hook"
)

func TestFootprintMissesNoOverlap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	access := func() *Event {
		size := 1 + random.Int64N(1<<random.IntN(19))
		return &Event{Kind: hook.Write, Addr: uintptr(random.IntN(1 << 18)), Arg: size}
	}
	ruledOut := 0
	for range 20_000 {
		var f footprint
		paused, other := access(), access()
		f.add(paused)
		if f.mayOverlap(other) {
			continue
		}
		ruledOut++
		if other.Overlaps(paused) {
			t.Fatalf("%+v overlaps %+v", other, paused)
		}
	}
	if ruledOut == 0 {
		t.Error("nothing was ruled out")
	}
}
