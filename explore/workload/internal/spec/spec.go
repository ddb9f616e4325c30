// Package spec builds a spec from its files, checks it and compiles it.
package spec

import (
	"math"
	"strconv"
	"time"

	"cel.dev/cel-go/cel"

	"github.com/unravel-go/unravel/explore/workload/internal/expr"
	"github.com/unravel-go/unravel/explore/workload/internal/format"
	"github.com/unravel-go/unravel/explore/workload/internal/gen"
	"github.com/unravel-go/unravel/explore/workload/internal/tree"
	"github.com/unravel-go/unravel/explore/workload/internal/value"
)

// A Spec is a checked workload. It is never modified. Times are Unix
// milliseconds, and each list is in order of name.
type Spec struct {
	Seed     int64
	Window   Window // holds the window of each effect, but for the end of an endless one
	Effects  []*Effect
	Channels []*Channel
	Signals  []*Signal

	resolved *tree.Node
}

// A Window is a span of time that includes both of its ends.
type Window struct{ Start, End int64 }

// Endless reports whether w is that of an effect which only its limit ends.
func (w Window) Endless() bool { return w.End == maxTime }

// An Effect makes inputs.
type Effect struct {
	Name   string
	Index  int // in Spec.Effects
	Window Window
	Limit  int64

	// One of Rates and Cause is set. Each rate, in inputs a second, holds for
	// an equal part of the window.
	Rates []float64
	Cause *Effect

	Generator  gen.Generator
	Sites      []*gen.Site
	Referenced bool // by a reference generator

	Channel *Channel // nil if inputs are only logged
	Format  format.Format
}

// A Channel carries inputs to the system under test.
type Channel struct {
	Name    string
	Exec    bool
	Command string // of a stream

	format format.Format // nil for SQL, which depends on the effect
}

// A Signal is a query on the log.
type Signal struct {
	Name   string
	Query  string
	Expect *expr.Program // of result; may be nil
}

// Options says where a spec is and how to read it.
type Options struct {
	// File holds the whole spec. If it is empty, Dir is a project with .rngo.
	Dir, File string
	// Scenario, if not empty, names the scenario of the prototypes that applies.
	Scenario string
	// Now is the time of a spec that does not fix its own.
	Now time.Time
	// CheckQuery, if not nil, vets the query of each signal.
	CheckQuery func(string) error
}

// Load reads a spec. Its error has one line for each mistake.
func Load(o Options) (*Spec, error) {
	c := &compiler{
		Options:    o,
		spec:       new(Spec),
		effects:    map[string]*Effect{},
		channels:   map[string]*Channel{},
		prototypes: map[string]*prototype{},
		named:      map[string]*tree.Node{},
		used:       map[string]bool{},
		programs:   map[*tree.Node]*expr.Program{},
		patterns:   map[*tree.Node]gen.Pattern{},
		constants:  map[*tree.Node]value.Value{},
	}
	c.compile(c.read())
	if c.report.Err() == nil {
		c.try()
	}
	if err := c.report.Err(); err != nil {
		return nil, err
	}
	return c.spec, nil
}

// YAML returns the spec as one file, with its seed and now fixed.
func (s *Spec) YAML() ([]byte, error) { return s.resolved.YAML() }

// A compiler goes on after a mistake, so what it builds is valid only if its
// report is empty.
type compiler struct {
	Options
	report tree.Report
	spec   *Spec
	now    int64

	// Entries by name. One whose file is broken is known all the same, so that
	// its uses are not blamed too.
	effects    map[string]*Effect
	channels   map[string]*Channel
	named      map[string]*tree.Node
	prototypes map[string]*prototype

	used      map[string]bool // named generators
	expanded  int             // generators compiled so far
	badWindow bool
	trials    []trial

	// What the uses of a named generator share.
	programs  map[*tree.Node]*expr.Program
	patterns  map[*tree.Node]gen.Pattern
	constants map[*tree.Node]value.Value
}

func (c *compiler) compile(root *tree.Node, sections map[string][]entry) {
	allow(root, append([]string{"key", "version", "seed", "now", "start", "end"}, sectionNames...)...)
	root.Get("key").Text()
	root.Get("version").Text()
	s := c.spec
	s.Seed = root.Get("seed").Int(1, math.MaxInt64, 1)
	c.times(root)

	for _, e := range sections["channels"] {
		c.channels[e.name] = c.channel(e)
		s.Channels = append(s.Channels, c.channels[e.name])
	}
	for _, e := range sections["generators"] {
		c.declareGenerator(e)
	}
	c.readPrototypes(root, sections["prototypes"])
	for i, e := range sections["effects"] {
		c.effects[e.name] = &Effect{Name: e.name, Index: i}
		s.Effects = append(s.Effects, c.effects[e.name])
		c.inherit(c.effects[e.name], e.node)
	}
	s.Window = c.span(sections["effects"])
	for i, e := range sections["effects"] {
		c.effect(s.Effects[i], e.node)
	}
	c.checkTriggerCycles(sections["effects"])
	for _, e := range sections["generators"] {
		if !c.used[e.name] {
			(&expansion{compiler: c}).expand(e.name, e.node, "")
		}
	}
	for _, e := range sections["signals"] {
		s.Signals = append(s.Signals, c.signal(e))
	}

	root.Pin("now", "!!timestamp", string(value.Time(c.now)))
	root.Pin("seed", "!!int", strconv.FormatInt(s.Seed, 10))
	s.resolved = root
}

func (c *compiler) signal(e entry) *Signal {
	n, s := e.node, &Signal{Name: e.name}
	if !n.Map() {
		return s
	}
	allow(n, "type", "query", "expect")
	oneOf(require(n, "type"), "signal type", "sql")
	query, ok := require(n, "query").Text()
	s.Query = query
	if ok && c.CheckQuery != nil {
		if err := c.CheckQuery(query); err != nil {
			n.Get("query").Errorf("%v", err)
		}
	}
	s.Expect = c.program(n.Get("expect"), expr.Var{Name: "result", Type: cel.DynType})
	if s.Expect != nil && !s.Expect.MayGive(cel.BoolType) {
		n.Get("expect").Errorf("must be true or false, as in result == 0")
	}
	return s
}

// program compiles the expression at n, or returns nil.
func (c *compiler) program(n *tree.Node, vars ...expr.Var) *expr.Program {
	source, ok := n.Text()
	if !ok {
		return nil
	}
	p, ok := c.programs[n]
	if !ok {
		var err error
		p, err = expr.Compile(source, c.now, vars...)
		if err != nil {
			n.Errorf("%v", err)
			p = nil
		}
		c.programs[n] = p
	}
	return p
}
