package gen

import (
	"errors"
	"math"
	"math/big"
	"strconv"

	"cel.dev/cel-go/common/types"

	"github.com/unravel-go/unravel/explore/workload/internal/value"
)

const (
	// NoScale is the scale of a number that may have any decimals.
	NoScale = -1
	// MaxScale is the greatest scale: 10^22 is the last power of ten that a
	// double holds exactly.
	MaxScale = 22

	maxExact = 1 << 53 // a double holds every integer up to here
)

// Number describes a number generator. Nil stands for an absent option. The
// options are exact, so that three steps of 0.1 make 0.3.
type Number struct {
	Min, Max, Step *big.Rat
	Scale          int
}

// Generator returns the generator that n describes.
func (n Number) Generator(at *Site) (Generator, error) {
	if n.Min != nil && n.Max != nil && n.Min.Cmp(n.Max) > 0 {
		return nil, errors.New("minimum is greater than maximum")
	}
	if n.Step != nil {
		return n.counter(at)
	}
	lo, hi, err := n.bounds()
	if err != nil {
		return nil, err
	}
	if n.Scale == NoScale {
		return &doubles{at, float(lo), float(hi), NoScale}, nil
	}
	first, last := floor(lo, n.unit()), floor(hi, n.unit())
	if lo.Cmp(n.units(first)) != 0 {
		first.Add(first, big.NewInt(1))
	}
	switch exact := big.NewInt(maxExact); {
	case first.Cmp(last) > 0:
		return nil, errors.New("no number of this scale lies between minimum and maximum")
	case n.Scale == 0 || first.CmpAbs(exact) <= 0 && last.CmpAbs(exact) <= 0:
		return &decimals{at, first.Int64(), last.Int64(), n.Scale}, nil
	}
	return &doubles{at, float(n.units(first)), float(n.units(last)), n.Scale}, nil
}

// bounds fills in the defaults.
func (n Number) bounds() (lo, hi *big.Rat, err error) {
	hi = new(big.Rat).SetFloat64(math.MaxFloat64)
	if n.Scale == 0 {
		hi.SetInt64(maxExact)
		for _, bound := range []*big.Rat{n.Min, n.Max} {
			if bound == nil {
				continue
			}
			if bound.Cmp(big.NewRat(math.MinInt64, 1)) < 0 || bound.Cmp(big.NewRat(math.MaxInt64, 1)) > 0 {
				return nil, nil, errors.New("the bounds of an integer must fit in 64 bits")
			}
			if math.Abs(float(bound)) >= maxExact {
				hi.SetInt64(math.MaxInt64) // the default would lie on the wrong side
			}
		}
	}
	lo = new(big.Rat).Neg(hi)
	if n.Min != nil {
		lo = n.Min
	}
	if n.Max != nil {
		hi = n.Max
	}
	return lo, hi, nil
}

// unit returns the distance between neighbouring numbers of n's scale.
func (n Number) unit() *big.Rat {
	return new(big.Rat).Inv(new(big.Rat).SetFloat64(math.Pow10(n.Scale)))
}

func (n Number) units(k *big.Int) *big.Rat {
	return new(big.Rat).Mul(new(big.Rat).SetInt(k), n.unit())
}

// floor returns x/y rounded down.
func floor(x, y *big.Rat) *big.Int {
	q := new(big.Rat).Quo(x, y)
	return new(big.Int).Div(q.Num(), q.Denom())
}

func float(x *big.Rat) float64 {
	f, _ := x.Float64()
	return f
}

// decimals gives k/10^scale for lo ≤ k ≤ hi.
type decimals struct {
	at     *Site
	lo, hi int64
	scale  int
}

func (*decimals) Size() float64 { return 1 }

func (g *decimals) Draw(src Source) (value.Value, *Missing) {
	k := src.Int(g.at, g.lo, g.hi)
	if g.scale == 0 {
		return types.Int(k), nil
	}
	return types.Double(float64(k) / math.Pow10(g.scale)), nil
}

// doubles serves ranges with no scale, or with too many numbers to count.
type doubles struct {
	at     *Site
	lo, hi float64
	scale  int
}

func (*doubles) Size() float64 { return 1 }

func (g *doubles) Draw(src Source) (value.Value, *Missing) {
	f := src.Float(g.at, g.lo, g.hi)
	if g.scale != NoScale {
		f, _ = strconv.ParseFloat(strconv.FormatFloat(f, 'f', g.scale, 64), 64)
	}
	if f == 0 {
		f = 0 // not -0
	}
	return types.Double(f), nil
}

// counter gives from + i×step for 0 ≤ i ≤ last.
type counter struct {
	at         *Site
	from, step *big.Rat
	last       int64
	scale      int
}

func (n Number) counter(at *Site) (Generator, error) {
	from := n.Min
	switch sign := n.Step.Sign(); {
	case sign == 0:
		return nil, errors.New("step must not be 0")
	case sign > 0 && n.Min == nil:
		return nil, errors.New("a positive step needs a minimum to count from")
	case sign < 0 && n.Max == nil:
		return nil, errors.New("a negative step needs a maximum to count from")
	case sign < 0:
		from = n.Max
	}
	if n.Scale == NoScale && from.IsInt() && n.Step.IsInt() {
		n.Scale = 0
	}
	if n.Scale != NoScale {
		for _, x := range []*big.Rat{from, n.Step} {
			if n.units(floor(x, n.unit())).Cmp(x) != 0 {
				return nil, errors.New("the step and the bound that it counts from have more decimals than " +
					"scale allows")
			}
		}
	}
	lo, to, err := n.bounds()
	if err != nil {
		return nil, err
	}
	if n.Step.Sign() < 0 {
		to = lo
	}
	g := &counter{at, from, n.Step, math.MaxInt64, n.Scale}
	if last := floor(new(big.Rat).Sub(to, from), n.Step); last.IsInt64() {
		g.last = last.Int64()
	}
	return g, nil
}

func (*counter) Size() float64 { return 1 }

func (g *counter) Draw(src Source) (value.Value, *Missing) {
	i := src.Count(g.at, g.last)
	if i > g.last {
		return nil, &Missing{Path: g.at.Path, Reason: "the count has passed its bound"}
	}
	if g.scale == 0 && g.step.Num().IsInt64() {
		// The product may wrap around, but the sum lies within the bounds.
		return types.Int(g.from.Num().Int64() + i*g.step.Num().Int64()), nil
	}
	x := big.NewRat(i, 1)
	x.Add(g.from, x.Mul(x, g.step))
	if g.scale == 0 {
		return types.Int(x.Num().Int64()), nil
	}
	return types.Double(float(x)), nil
}
