package sim

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/unravel-go/unravel/explore/workload/internal/expr"
	"github.com/unravel-go/unravel/explore/workload/internal/gen"
	"github.com/unravel-go/unravel/explore/workload/internal/value"
)

// newStream returns the random stream of one place in one effect. No stream
// depends on any other, so a change to a spec disturbs only what it touches.
func newStream(seed int64, effect, path string) *rand.Rand {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %q %s", seed, effect, path))
	return rand.New(rand.NewPCG(binary.LittleEndian.Uint64(sum[:]), binary.LittleEndian.Uint64(sum[8:])))
}

// A site is the state of a [gen.Site].
type site struct {
	random *rand.Rand
	count  int64 // of a counter's draws, or of the inputs that a unique reference has seen
	unused []int // the inputs that a unique reference has seen and not picked
}

var _ gen.Source = (*effect)(nil)

func (e *effect) Int(at *gen.Site, lo, hi int64) int64 {
	random := e.sites[at.Index].random
	if n := uint64(hi-lo) + 1; n != 0 {
		return lo + int64(random.Uint64N(n))
	}
	return int64(random.Uint64())
}

func (e *effect) Float(at *gen.Site, lo, hi float64) float64 {
	u := float64(e.Int(at, 0, 1<<53)) / (1 << 53)
	// hi-lo could overflow. The conversions forbid fused multiply-adds, which
	// round differently on some processors.
	return math.Min(math.Max(float64(lo*(1-u))+float64(hi*u), lo), hi)
}

func (e *effect) Repeat(at *gen.Site, lo, hi int, body func()) {
	for range e.Int(at, int64(lo), int64(hi)) {
		body()
	}
}

func (e *effect) Count(at *gen.Site, _ int64) int64 {
	s := &e.sites[at.Index]
	s.count++
	return s.count - 1
}

func (e *effect) Earlier(at *gen.Site, effect string, unique bool) (value.Value, bool) {
	s, history := &e.sites[at.Index], e.all[effect].history
	if !unique {
		if len(history) == 0 {
			return nil, false
		}
		return history[s.random.IntN(len(history))], true
	}
	for ; s.count < int64(len(history)); s.count++ {
		s.unused = append(s.unused, int(s.count))
	}
	if len(s.unused) == 0 {
		return nil, false
	}
	i, last := s.random.IntN(len(s.unused)), len(s.unused)-1
	picked := s.unused[i]
	s.unused[i] = s.unused[last]
	s.unused = s.unused[:last]
	return history[picked], true
}

func (e *effect) Now() int64 { return e.now }

func (e *effect) Cause() (value.Input, bool) { return e.causes[0], true }

func (e *effect) Budget() *expr.Budget { return &e.budget }
