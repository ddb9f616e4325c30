package search

import (
	"time"

	"github.com/unravel-go/unravel/internal/sim"
)

// A Switch is a choice as the format unravel-failure/1 has it: made at the Step-th decision, from
// 1, that goroutine G comes to. It sets one of To, Case and Stall.
type Switch struct {
	G     sim.ID        `json:"goroutine"`
	Step  int32         `json:"step"`
	To    sim.ID        `json:"to,omitempty"`
	Case  int32         `json:"case,omitempty"`
	Stall time.Duration `json:"stall,omitempty"`
}

// Numbered returns a strategy that makes switches in their order, up to the first that does not
// fit. Only running them can tell their places, so this is how they become a [sim.Schedule].
func Numbered(switches []Switch) sim.Strategy {
	return &numbered{left: switches, decisions: map[sim.ID]int32{}}
}

type numbered struct {
	left      []Switch
	decisions map[sim.ID]int32
}

// Decide implements sim.Strategy.
func (n *numbered) Decide(r *sim.Run, at *sim.Event, _ sim.ID) sim.Departure {
	n.decisions[at.G]++
	if len(n.left) == 0 || n.left[0].G != at.G || n.left[0].Step != n.decisions[at.G] {
		return sim.Departure{}
	}
	s := n.left[0]
	n.left = n.left[1:]
	departure := sim.Departure{Case: s.Case, Stall: s.Stall}
	if sim.Root < s.To && int(s.To) < r.Goroutines() {
		departure.To = r.Name(s.To)
	}
	return departure
}
