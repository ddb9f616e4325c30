package spec

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"

	"github.com/unravel-go/unravel/explore/workload/internal/expr"
	"github.com/unravel-go/unravel/explore/workload/internal/gen"
	"github.com/unravel-go/unravel/explore/workload/internal/tree"
	"github.com/unravel-go/unravel/explore/workload/internal/value"
)

// Limits on generators, with the named ones expanded.
const (
	maxGenerators = 500_000
	maxDepth      = 100
)

// builtins holds the keys of each built-in type.
var builtins = map[string][]string{
	"constant":  {"type", "value"},
	"number":    {"type", "minimum", "maximum", "scale", "step"},
	"string":    {"type", "pattern"},
	"object":    {"type", "properties"},
	"array":     {"type", "items", "minItems", "maxItems"},
	"select":    {"type", "options"},
	"function":  {"type", "expression", "variables"},
	"reference": {"type", "effect", "cursor"},
	"context":   {"type", "path"},
}

// invalid stands in for a generator with a mistake.
var invalid gen.Generator = gen.Constant{Value: types.NullValue}

var defaultPattern, _ = gen.ParsePattern(".{0,64}")

func (c *compiler) declareGenerator(e entry) {
	c.named[e.name] = nil
	if !e.node.Map() {
		return
	}
	if builtins[e.name] != nil {
		e.node.Errorf("%q is the name of a built-in generator", e.name)
	}
	allow(e.node, "generator")
	c.named[e.name] = require(e.node, "generator")
}

// An expansion compiles the generator of one effect.
type expansion struct {
	*compiler
	onClock     bool
	hasFunction bool
	sites       []*gen.Site
	open        []string // the named generators being expanded
	depth       int
}

func (x *expansion) site(path string) *gen.Site {
	x.sites = append(x.sites, &gen.Site{Index: len(x.sites), Path: path})
	return x.sites[len(x.sites)-1]
}

// generator compiles n. The path seeds the generator's random stream, so it
// must not depend on anything beside the way down to n.
func (x *expansion) generator(n *tree.Node, path string) gen.Generator {
	if !n.Map() {
		return invalid
	}
	x.expanded++
	if x.expanded > maxGenerators {
		if x.expanded == maxGenerators+1 {
			n.Errorf("the spec expands to more than %d generators", maxGenerators)
		}
		return invalid
	}
	if x.depth == maxDepth {
		n.Errorf("generators nest more than %d deep", maxDepth)
		return invalid
	}
	x.depth++
	defer func() { x.depth-- }()

	kind, ok := require(n, "type").Text()
	if !ok {
		return invalid
	}
	if builtins[kind] == nil {
		if _, ok := x.named[kind]; !ok {
			unknownEntry(n.Get("type"), "generator type", kind, x.named, slices.Sorted(maps.Keys(builtins))...)
			return invalid
		}
		allow(n, "type")
		return x.expand(kind, n.Get("type"), path)
	}
	allow(n, builtins[kind]...)
	switch kind {
	case "constant":
		return x.constant(n)
	case "number":
		return x.number(n, path)
	case "string":
		return x.string(n.Get("pattern"), path)
	case "object":
		names, properties := x.members(require(n, "properties"), path)
		return &gen.Object{Keys: value.Keys(names...), Properties: properties}
	case "array":
		return x.array(n, path)
	case "select":
		return x.choice(require(n, "options"), path)
	case "function":
		return x.function(n, path)
	case "reference":
		return x.reference(n, path)
	}
	return x.context(require(n, "path"), path)
}

// expand compiles the named generator for its use at n.
func (x *expansion) expand(name string, n *tree.Node, path string) gen.Generator {
	if i := slices.Index(x.open, name); i >= 0 {
		n.Errorf("generators form a cycle: %s → %s", strings.Join(x.open[i:], " → "), name)
		return invalid
	}
	x.used[name] = true
	x.open = append(x.open, name)
	defer func() { x.open = x.open[:len(x.open)-1] }()
	return x.generator(x.named[name], path)
}

func (x *expansion) constant(n *tree.Node) gen.Generator {
	v := n.Lookup("value")
	if v == nil {
		require(n, "value")
		return invalid
	}
	if x.constants[v] == nil {
		x.constants[v] = v.Value()
	}
	return gen.Constant{Value: x.constants[v]}
}

func (x *expansion) number(n *tree.Node, path string) gen.Generator {
	options := gen.Number{
		Min:   n.Get("minimum").Number(),
		Max:   n.Get("maximum").Number(),
		Step:  n.Get("step").Number(),
		Scale: int(n.Get("scale").Int(0, gen.MaxScale, gen.NoScale)),
	}
	g, err := options.Generator(x.site(path))
	if err != nil {
		n.Errorf("%v", err)
		return invalid
	}
	return g
}

func (x *expansion) string(n *tree.Node, path string) gen.Generator {
	source, ok := n.Text()
	if !ok {
		return &gen.String{At: x.site(path), Pattern: defaultPattern}
	}
	if x.patterns[n] == nil {
		pattern, err := gen.ParsePattern(source)
		if err != nil {
			n.Errorf("%v", err)
			pattern = defaultPattern
		}
		x.patterns[n] = pattern
	}
	return &gen.String{At: x.site(path), Pattern: x.patterns[n]}
}

// members compiles a map from names to generators.
func (x *expansion) members(n *tree.Node, path string) (names []string, generators []gen.Generator) {
	for _, member := range n.Entries() {
		segment := member.Key
		if strings.ContainsAny(segment, `."`) {
			segment = strconv.Quote(segment)
		}
		names = append(names, member.Key)
		generators = append(generators, x.generator(member, path+"."+n.Key+"."+segment))
	}
	return names, generators
}

func (x *expansion) array(n *tree.Node, path string) gen.Generator {
	lo := n.Get("minItems").Int(0, maxSize, 0)
	hi := n.Get("maxItems").Int(lo, maxSize, lo+16)
	return &gen.Array{
		At: x.site(path), Items: x.generator(require(n, "items"), path+".items"), Min: int(lo), Max: int(hi),
	}
}

func (x *expansion) choice(n *tree.Node, path string) gen.Generator {
	options, ok := n.Items()
	g := &gen.Select{At: x.site(path)}
	var total int64
	for _, option := range options {
		total += option.Get("weight").Int(0, math.MaxUint32, 1)
		if option.Map() {
			allow(option, "generator", "weight")
			g.Options = append(g.Options, x.generator(require(option, "generator"), path+".options."+option.Key))
			g.Totals = append(g.Totals, total)
		}
	}
	if ok && total == 0 {
		n.Errorf("the weights must add up to more than 0")
	}
	return g
}

func (x *expansion) function(n *tree.Node, path string) gen.Generator {
	x.hasFunction = true
	names, variables := x.members(n.Get("variables"), path)
	vars := make([]expr.Var, len(names))
	for i, name := range names {
		vars[i] = expr.Var{Name: name, Type: cel.DynType}
	}
	return &gen.Function{At: x.site(path), Program: x.program(require(n, "expression"), vars...), Variables: variables}
}

func (x *expansion) reference(n *tree.Node, path string) gen.Generator {
	cursor := oneOf(n.Get("cursor"), "cursor", "random", "unique")
	target := find(require(n, "effect"), "effect", x.effects)
	if target == nil {
		return invalid
	}
	target.Referenced = true
	return &gen.Reference{At: x.site(path), Effect: target.Name, Unique: cursor == "unique"}
}

func (x *expansion) context(n *tree.Node, path string) gen.Generator {
	items, ok := n.Items()
	if !ok {
		return invalid
	}
	var names []string
	for _, item := range items {
		name, _ := item.Text()
		names = append(names, name)
	}
	switch name := "[" + strings.Join(names, ", ") + "]"; name {
	case "[clock, now]":
		return gen.Now{}
	case "[sim, start]":
		return gen.Constant{Value: value.Time(x.spec.Window.Start)}
	case "[sim, end]":
		return gen.Constant{Value: value.Time(x.spec.Window.End)}
	case "[sim, offset]":
		return gen.Offset{Start: x.spec.Window.Start}
	case "[trigger, event]":
		if x.onClock {
			n.Errorf("%s needs a trigger of type effect", name)
		}
		return gen.Cause{At: x.site(path)}
	default:
		unknown(n, "context", name,
			[]string{"[clock, now]", "[sim, start]", "[sim, end]", "[sim, offset]", "[trigger, event]"})
		return invalid
	}
}
