package gen

import (
	"slices"
	"sync"

	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/ess/ir"
)

// A Generator draws steps for one specification. It is safe for concurrent use.
type Generator struct {
	Spec *ir.Spec
	// Plain keeps values short and small, unless a guard asks for others. Set it
	// before any draw.
	Plain bool

	hints *hints
	start *interp.World
	// identified holds the entities that each declared type identifies.
	identified map[*ir.Type][]*ir.Entity
	// These say, by entity, who chooses the identity of a row. If neither does,
	// no command creates one.
	chosenByTarget, chosenByCaller []bool
	creators                       [][]*ir.Outcome
	// commands are those that can be sent or awaited.
	commands []*ir.Command
	// barren holds the types of which a long search found no value.
	barren map[*ir.Type]bool

	// deliveries are the bindings whose events come from outside.
	deliveries []*ir.Binding

	witnesses witnesses
	reachable func() []interp.Outcomes
}

// New returns a generator for s.
func New(s *ir.Spec) *Generator {
	n := len(s.Entities)
	g := &Generator{
		Spec: s, hints: analyse(s), start: interp.Init(s)[0].Settle(), identified: map[*ir.Type][]*ir.Entity{},
		chosenByTarget: make([]bool, n), chosenByCaller: make([]bool, n), creators: make([][]*ir.Outcome, n),
	}
	for _, e := range s.Entities {
		if t := e.Identity().Type; t.Kind >= ir.Newtype {
			g.identified[t] = append(g.identified[t], e)
		}
	}
	for _, cmd := range s.Commands {
		if !slices.ContainsFunc(cmd.Outcomes, func(o *ir.Outcome) bool { return Excluded(o) == "" }) {
			continue
		}
		g.commands = append(g.commands, cmd)
		for _, o := range cmd.Outcomes {
			if o.Effect == ir.Creates {
				i, supplied := o.Entity.Index, o.SuppliedIdentity() != nil
				g.chosenByCaller[i], g.chosenByTarget[i] = g.chosenByCaller[i] || supplied, g.chosenByTarget[i] ||
					!supplied
				g.creators[i] = append(g.creators[i], o)
			}
			for _, ch := range o.Affects {
				if i := ch.Entity.Index; ch.Each != nil {
					g.chosenByCaller[i], g.creators[i] = true, append(g.creators[i], o)
				}
			}
		}
	}
	for _, b := range s.Bindings {
		if b.Authority != "" {
			g.deliveries = append(g.deliveries, b)
		}
	}
	g.findBarren()
	g.addSamples()
	g.reachable = sync.OnceValue(func() []interp.Outcomes {
		return interp.Reachable(s, func(e *ir.Entity) bool { return len(g.creators[e.Index]) == 0 })
	})
	return g
}

// Unreachable reports whether the specification itself keeps an outcome from ever answering.
func (g *Generator) Unreachable(o *ir.Outcome) bool { return !g.reachable()[o.Command.Index].Has(o) }

// Excluded says why no test can bring an outcome about, or returns "".
func Excluded(o *ir.Outcome) string {
	switch cmd := o.Command; {
	case cmd.Forbidden:
		return "its component checks grants, and no actor has one for it"
	case !cmd.Awaited:
	case cmd.Subject == nil || !cmd.Subject.Key.Whole():
		return "the system sends the command itself, and it addresses no row on which to await it"
	case !o.Addresses() && o.External == "":
		return "the system sends the command itself, and does not send what it would refuse"
	}
	return ""
}
