package report

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// A Timeline is an execution or a recorded history in full, for a reader who can
// scroll. The rows of a [Failure] are the part of it that fits a terminal.
type Timeline struct {
	// Lanes names the goroutines or clients.
	Lanes []string `json:"lanes"`
	Calls []Call   `json:"calls,omitempty"`
	// Steps run down in time. If there are any, the times of Calls are indexes
	// into them.
	Steps []Step `json:"steps,omitempty"`
	Account
	// Private says that the subject keeps its data out of reports, so that the
	// literals and comments in its source must stay out too.
	Private bool `json:"private,omitempty"`
}

// A Call is an interval in a lane. Equal times are concurrent.
type Call struct {
	Lane  int    `json:"lane"`
	Text  string `json:"text"`
	Start int64  `json:"start"`
	End   int64  `json:"end"`
	// Open says that it has no result. End is then the last that is known of it.
	Open bool `json:"open,omitempty"`
	// Phase is 0 for a call of the prefix, 1 for a concurrent one, and 2 for one of the suffix.
	Phase int `json:"phase,omitempty"`
	// Origin says where it is in a file.
	Origin string `json:"origin,omitempty"`
	// Evidence puts it among the few results that cannot all be right.
	Evidence bool `json:"evidence,omitempty"`
	// Supports says that the evidence rests on its effect, though not on its result.
	Supports bool `json:"supports,omitempty"`
	// Mark is set on the call at fault, and says what is wrong with it.
	Mark string `json:"mark,omitempty"`
}

// Failed is the mark of a call at fault of which there is no more to say.
const Failed = "failed"

// The roles that only a [Step] has.
const (
	ReturnRow  Role = "return"  // a call returns
	EndRow     Role = "end"     // a goroutine ends
	GapRow     Role = "gap"     // steps are left out
	VerdictRow Role = "verdict" // a failure that shows in no goroutine
)

// The weights that divide steps. Those of weight 0 have no known bearing on the failure.
const (
	// Conflicting is the least weight of a step that conflicts with another across a preemption.
	Conflicting = 100
	// Essential steps are in every view: calls, preemptions, other choices and faults.
	Essential = 1000
)

// A Step is what one goroutine did on one line of source, or the edge of a call.
type Step struct {
	Role Role `json:"role"`
	// Lane and Call are indexes, or -1 if it has none.
	Lane int    `json:"lane"`
	Call int    `json:"call"`
	Text string `json:"text"`
	// Object is what the source calls the lock, channel or variable, if that is known.
	Object string `json:"object,omitempty"`
	// Time is virtual, from the start of the execution.
	Time time.Duration `json:"time,omitempty"`
	// Weight says how much it bears on the failure.
	Weight int `json:"weight,omitempty"`
	// Plain says that it only reads or writes, without synchronization.
	Plain bool `json:"plain,omitempty"`
	// Stack has the user's frames, innermost first, without those of a dependency that is folded.
	Stack []Place `json:"stack,omitempty"`
	// Alone says that it touched nothing that another goroutine contended for.
	Alone bool `json:"alone,omitempty"`
	// Preempted says that the goroutine could have gone on.
	Preempted bool `json:"preempted,omitempty"`
	// Fault says that the failure shows here.
	Fault bool `json:"fault,omitempty"`
	// Span is the same at the beginning and at the end of an injected fault that lasts, and otherwise 0.
	Span int `json:"span,omitempty"`
	// Message says that it is one between hosts.
	Message bool `json:"message,omitempty"`
}

// Merge adds to a step one that follows it. Plain accesses are named only where there is nothing else,
// and a package's function only where nothing is done to an object.
func (s *Step) Merge(next Step) {
	s.Weight, s.Alone = max(s.Weight, next.Weight), s.Alone && next.Alone
	const longestText = 60
	incidental := func(a, b *Step) bool {
		callsFunction := a.Object == "" && strings.Contains(a.Text, ".") && !strings.HasPrefix(a.Text, "select")
		return a.Plain && !b.Plain || callsFunction && b.Object != "" && !b.Plain
	}
	switch {
	case incidental(&next, s), next.Text == "select" && strings.HasPrefix(s.Text, "select "):
	case incidental(s, &next), s.Text == "select" && strings.HasPrefix(next.Text, "select "):
		s.Text, s.Object, s.Stack, s.Plain = next.Text, next.Object, next.Stack, false
	case len(s.Text) > longestText:
	case s.Object != next.Object && s.Object != "" && next.Object != "":
		if part := next.Object + ": " + next.Text; !strings.Contains(s.Text, part) {
			s.Text += "; " + part
		}
	default:
		s.Object = cmp.Or(s.Object, next.Object)
		for name := range strings.SplitSeq(next.Text, ", ") {
			if !slices.Contains(strings.Split(strings.ReplaceAll(s.Text, ";", ","), ", "), name) {
				s.Text += ", " + name
			}
		}
	}
}

// An Account is the model's side of a history that is not linearizable.
type Account struct {
	// Expected has what some order would have explained in place of the call at fault.
	Expected []string `json:"expected,omitempty"`
	// Order explains each call on the same object that returned before the call at
	// fault, and ends with that call. It is empty if none was found in time.
	Order []Turn `json:"order,omitempty"`
	// Initial is the state before Order, if it can be shown.
	Initial string `json:"initial,omitempty"`
}

// A Turn is the place of a call in an order.
type Turn struct {
	// Call is an index, or -1 for a turn that is no call's.
	Call int `json:"call"`
	// Text is what the model does here, unless that is the text of the call.
	Text string `json:"text,omitempty"`
	// State is the model's afterwards, if it can be shown.
	State string `json:"state,omitempty"`
}
