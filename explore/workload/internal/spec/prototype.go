package spec

import (
	"cmp"
	"math"
	"slices"

	"github.com/unravel-go/unravel/explore/workload/internal/tree"
)

const noLimit = math.MaxInt64

// A prototype holds the defaults of the effects that name it.
type prototype struct {
	window  Window
	limit   int64
	channel *Channel
}

// inherited lists the keys that a prototype gives, and that its scenarios replace.
var inherited = []string{"channel", "start", "end", "limit"}

// readPrototypes writes the chosen scenario into each prototype, so that the resolved
// spec repeats the eval by itself, and then reads them.
func (c *compiler) readPrototypes(root *tree.Node, entries []entry) {
	var scenarios []string
	for _, e := range entries {
		if e.node.Map() {
			allow(e.node, append([]string{"scenarios"}, inherited...)...)
		}
		for _, scenario := range e.node.Get("scenarios").Entries() {
			scenarios = append(scenarios, scenario.Key)
			c.scenario(e.node, scenario)
		}
		c.prototypes[e.name] = c.prototype(e.node)
	}
	if c.Scenario != "" && !slices.Contains(scenarios, c.Scenario) {
		slices.Sort(scenarios)
		unknown(cmp.Or(root.Get("prototypes"), root), "scenario", c.Scenario, slices.Compact(scenarios))
	}
}

// scenario checks a scenario of the prototype at n, and applies it if it was chosen.
func (c *compiler) scenario(n, scenario *tree.Node) {
	allow(scenario, inherited...)
	for _, key := range []string{"start", "end"} {
		c.time(scenario.Get(key), namedWindows{"simulation": c.spec.Window})
	}
	scenario.Get("limit").Int(0, noLimit, noLimit)
	find(scenario.Get("channel"), "channel", c.channels)
	for _, key := range inherited {
		if override := scenario.Get(key); override != nil && scenario.Key == c.Scenario {
			n.Set(override)
		}
	}
}

// prototype reads the prototype at n. Its window is endless if it gives no end.
func (c *compiler) prototype(n *tree.Node) *prototype {
	p := &prototype{
		limit:   n.Get("limit").Int(0, noLimit, noLimit),
		channel: find(n.Get("channel"), "channel", c.channels),
	}
	window, ok := c.window(n, Window{minTime, maxTime}, namedWindows{"simulation": c.spec.Window}, nil)
	if n.Get("start") == nil { // its effects may have their own, so this need not precede the end
		window.Start = c.spec.Window.Start
	}
	p.window, c.badWindow = window, c.badWindow || !ok
	return p
}

// inherit reads the keys of the effect at n that may come from its prototype. Without
// one, the spec's own window is the default, and the effect must keep within it.
func (c *compiler) inherit(e *Effect, n *tree.Node) {
	p, outer := &prototype{window: c.spec.Window, limit: noLimit}, &c.spec.Window
	if name := n.Get("prototype"); name != nil {
		p, outer = find(name, "prototype", c.prototypes), nil
	}
	if p == nil {
		p = &prototype{window: Window{minTime, maxTime}} // blames nothing more
	}
	e.Limit = n.Get("limit").Int(0, noLimit, p.limit)
	e.Channel = cmp.Or(find(n.Get("channel"), "channel", c.channels), p.channel)

	bounded := p.window
	if bounded.Endless() {
		bounded.End = c.spec.Window.End
	}
	defaults := p.window
	if e.Limit == noLimit {
		defaults = bounded
	}
	e.Window, _ = c.window(n, defaults, namedWindows{"simulation": c.spec.Window, "prototype": bounded}, outer)
}

// span returns the window of the whole eval, from whose start offsets count. An effect
// without a prototype brings the spec's own window into it, and any other its own.
func (c *compiler) span(entries []entry) Window {
	if len(entries) == 0 {
		return c.spec.Window
	}
	span := Window{maxTime, minTime}
	for i, e := range entries {
		w := c.spec.Effects[i].Window
		if e.node.Get("prototype") == nil {
			w = c.spec.Window
		} else if w.Endless() {
			w.End = max(w.Start+1, c.spec.Window.End)
		}
		span = Window{min(span.Start, w.Start), max(span.End, w.End)}
	}
	return span
}
