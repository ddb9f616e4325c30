// Package gen holds the generators of a spec.
//
// A generator has no state and no randomness of its own: it asks a [Source] for
// every choice. An eval answers from seeded streams and rapid from its bit
// stream, so each generator is written once for both.
package gen

import (
	"errors"
	"slices"

	"cel.dev/cel-go/common/types"

	"github.com/unravel-go/unravel/explore/workload/internal/expr"
	"github.com/unravel-go/unravel/explore/workload/internal/value"
)

// A Generator makes plain values. It is safe for concurrent use.
type Generator interface {
	Draw(Source) (value.Value, *Missing)
	// Size bounds the number of values and characters that one draw makes.
	Size() float64
}

// A Site is the place of a generator within an effect. A named generator has
// one site for each use.
type Site struct {
	Index int    // from 0 within the effect
	Path  string // such as generator.properties.id
}

// Missing says why a generator had no value.
type Missing struct {
	Path   string
	Reason string
	// Fatal says that the spec has passed a limit, so that skipping the input will not do.
	Fatal bool
}

// A Source makes the choices for one effect. All bounds are inclusive.
// Generators arrange for the choice nearest to zero to give the simplest value.
type Source interface {
	Int(at *Site, lo, hi int64) int64
	Float(at *Site, lo, hi float64) float64
	// Repeat calls body between lo and hi times.
	Repeat(at *Site, lo, hi int, body func())
	// Count returns how often the site was asked before. The site has nothing
	// to give beyond last.
	Count(at *Site, last int64) int64
	// Earlier returns the data of an earlier input of an effect.
	Earlier(at *Site, effect string, unique bool) (value.Value, bool)
	// Now returns the time of the input in Unix milliseconds.
	Now() int64
	// Cause returns the input that triggered this one.
	Cause() (value.Input, bool)
	// Budget returns what the expressions of the input share.
	Budget() *expr.Budget
}

// Constant always gives Value.
type Constant struct{ Value value.Value }

// Draw implements [Generator].
func (g Constant) Draw(Source) (value.Value, *Missing) { return g.Value, nil }

// Size implements [Generator].
func (Constant) Size() float64 { return 1 }

// Object gives every property, in order.
type Object struct {
	Keys       []value.Value
	Properties []Generator
}

// Draw implements [Generator].
func (g *Object) Draw(src Source) (value.Value, *Missing) {
	values, missing := drawAll(src, g.Properties)
	return &value.Object{Keys: g.Keys, Values: values}, missing
}

// Size implements [Generator].
func (g *Object) Size() float64 { return 1 + totalSize(g.Properties) }

// Array gives between Min and Max items.
type Array struct {
	At       *Site
	Items    Generator
	Min, Max int
}

// Draw implements [Generator].
func (g *Array) Draw(src Source) (value.Value, *Missing) {
	var drawn draws
	src.Repeat(g.At, g.Min, g.Max, func() { drawn.add(g.Items.Draw(src)) })
	return value.List(drawn.values), drawn.missing
}

// Size implements [Generator].
func (g *Array) Size() float64 { return 1 + float64(g.Max)*g.Items.Size() }

// Select draws from one of its options.
type Select struct {
	At      *Site
	Options []Generator
	Totals  []int64 // the running total of the weights; the last is positive
}

// Draw implements [Generator].
func (g *Select) Draw(src Source) (value.Value, *Missing) {
	i, _ := slices.BinarySearch(g.Totals, src.Int(g.At, 1, g.Totals[len(g.Totals)-1]))
	return g.Options[i].Draw(src)
}

// Size implements [Generator].
func (g *Select) Size() (size float64) {
	for _, option := range g.Options {
		size = max(size, option.Size())
	}
	return size
}

// Function runs an expression on one draw of each variable.
type Function struct {
	At        *Site
	Program   *expr.Program
	Variables []Generator
}

// Draw implements [Generator].
func (g *Function) Draw(src Source) (value.Value, *Missing) {
	args, missing := drawAll(src, g.Variables)
	if missing != nil {
		return nil, missing
	}
	v, err := g.Program.Eval(src.Budget(), args...)
	if err == nil {
		v, err = value.Plain(v)
	}
	if err != nil {
		return nil, &Missing{Path: g.At.Path, Reason: err.Error(), Fatal: errors.Is(err, expr.ErrLimit)}
	}
	return v, nil
}

// Size implements [Generator].
func (g *Function) Size() float64 { return 1 + totalSize(g.Variables) }

// Reference gives the data of an earlier input of Effect.
type Reference struct {
	At     *Site
	Effect string
	Unique bool
}

// Draw implements [Generator].
func (g *Reference) Draw(src Source) (value.Value, *Missing) {
	if v, ok := src.Earlier(g.At, g.Effect, g.Unique); ok {
		return v, nil
	}
	return nil, &Missing{Path: g.At.Path, Reason: "no input of " + g.Effect + " to pick"}
}

// Size implements [Generator].
func (*Reference) Size() float64 { return 1 }

// Now gives the time of the input.
type Now struct{}

// Draw implements [Generator].
func (Now) Draw(src Source) (value.Value, *Missing) { return value.Time(src.Now()), nil }

// Size implements [Generator].
func (Now) Size() float64 { return 1 }

// Offset gives the whole seconds from Start to the input.
type Offset struct{ Start int64 }

// Draw implements [Generator].
func (g Offset) Draw(src Source) (value.Value, *Missing) {
	return types.Int((src.Now() - g.Start) / 1000), nil
}

// Size implements [Generator].
func (Offset) Size() float64 { return 1 }

// Cause gives the triggering input.
type Cause struct{ At *Site }

// Draw implements [Generator].
func (g Cause) Draw(src Source) (value.Value, *Missing) {
	if in, ok := src.Cause(); ok {
		return in.Object(), nil
	}
	return nil, &Missing{Path: g.At.Path, Reason: "the triggering effect has no value"}
}

// Size implements [Generator].
func (Cause) Size() float64 { return 1 }

// draws collects the values of siblings. All are drawn even after one had no
// value, so that each advances by the same amount whatever the others do.
type draws struct {
	values  []value.Value
	missing *Missing // the first, or the first that is fatal
}

func (d *draws) add(v value.Value, missing *Missing) {
	d.values = append(d.values, v)
	if d.missing == nil || missing != nil && missing.Fatal && !d.missing.Fatal {
		d.missing = missing
	}
}

func drawAll(src Source, generators []Generator) ([]value.Value, *Missing) {
	drawn := draws{values: make([]value.Value, 0, len(generators))}
	for _, g := range generators {
		drawn.add(g.Draw(src))
	}
	return drawn.values, drawn.missing
}

func totalSize(generators []Generator) (size float64) {
	for _, g := range generators {
		size += g.Size()
	}
	return size
}
