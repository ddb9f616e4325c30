package ir

import (
	"slices"

	"github.com/unravel-go/unravel/internal/ess/value"
)

// A Binding invokes a command after an event, or periodically.
type Binding struct {
	Decl
	Event    *Message
	Where    *Predicate
	Periodic *Periodic
	// Authority, unless empty, is the outside channel that delivers Event, along
	// with the fields of Context.
	Authority string
	Context   Fields
	// Lists are where the Selections look.
	Lists      []*Source
	Selections []Selection

	Command *Command
	// Mapping has a source, or nil, for each input of Command. The variables that
	// it reads are the context, and then each selection.
	Mapping     []*Source
	AtLeastOnce bool
	// Policies say what follows a refusal. The last is for all that no other names.
	Policies []*Policy
	// Writes says that the command, or one that it sets off, can change a row.
	Writes bool

	source *node
}

// PolicyFor returns what follows a refusal of the binding's command.
func (b *Binding) PolicyFor(refusal *Outcome) *Policy {
	for _, p := range b.Policies {
		if slices.Contains(p.Refusals, refusal) {
			return p
		}
	}
	return b.Policies[len(b.Policies)-1]
}

// Repeats reports whether one event may lead to several invocations.
func (b *Binding) Repeats() bool {
	return b.AtLeastOnce || slices.ContainsFunc(b.Policies, func(p *Policy) bool { return p.Action == Retry })
}

// Escalates reports whether a failure of the binding may publish the event.
func (b *Binding) Escalates(event *Message) bool {
	return slices.ContainsFunc(b.Policies, func(p *Policy) bool { return p.Escalation == event })
}

// An Action is what a binding does when its command fails.
type Action string

// The actions.
const (
	Drop     Action = "drop"
	Retry    Action = "retry"
	Escalate Action = "escalate"
)

// A Policy is the action for some refusals.
type Policy struct {
	Action     Action
	Refusals   []*Outcome
	Escalation *Message
	// Attempts bounds a retry, unless it is 0. A Final outcome ends it.
	Attempts int
	Final    []*Outcome
}

// A Selection picks one element of a list, or none.
type Selection struct {
	// List is an index into the binding's Lists.
	List int
	// It picks the first element that Where holds of, as variable 0, and that
	// none of Excluding has picked. If Where is nil, it picks as the first of
	// FirstPresent does that picks any. Both hold indexes of earlier selections.
	Where                   *Predicate
	Excluding, FirstPresent []int
}

// Select returns what each selection picks from the lists.
func (b *Binding) Select(lists []value.Value) []value.Value {
	const none, unknown = -1, -2
	positions := make([]int, len(b.Selections))
	picked := make([]value.Value, len(b.Selections))
	first := func(s Selection) int {
		if lists[s.List].Kind() == value.Unknown {
			return unknown
		}
		for _, earlier := range s.FirstPresent {
			if positions[earlier] != none {
				return positions[earlier]
			}
		}
		if s.Where == nil {
			return none
		}
		for i, item := range lists[s.List].Items() {
			if slices.ContainsFunc(s.Excluding, func(earlier int) bool { return positions[earlier] == i }) {
				continue
			}
			holds := s.Where.Eval(&Env{Variables: []value.Value{item}})
			certain := holds == True && !slices.ContainsFunc(s.Excluding, func(e int) bool {
				return positions[e] == unknown
			})
			if certain {
				return i
			} else if holds.May() {
				return unknown
			}
		}
		return none
	}
	for i, s := range b.Selections {
		positions[i] = first(s)
		if positions[i] == unknown {
			picked[i] = value.OfUnknown()
		} else if positions[i] != none {
			picked[i] = lists[s.List].Items()[positions[i]]
		}
	}
	return picked
}

// A Periodic is a cause that recurs on a host.
type Periodic struct {
	Context, Read Fields
	// Profile is the declaration as written, which a target is handed.
	Profile value.Value
}
