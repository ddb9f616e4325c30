package report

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
	// Origin says where it is in a file.
	Origin string `json:"origin,omitempty"`
	// Evidence puts it among the few results that cannot all be right.
	Evidence bool `json:"evidence,omitempty"`
	// Mark is set on the call at fault, and says what is wrong with it.
	Mark string `json:"mark,omitempty"`
}

// ReturnRow is the role of a [Step] at which a call returns.
const ReturnRow Role = "return"

// A Step is what one goroutine did on one line of source, or the edge of a call.
type Step struct {
	Role Role `json:"role"`
	// Lane and Call are indexes, or -1 if it has none.
	Lane int    `json:"lane"`
	Call int    `json:"call"`
	Text string `json:"text"`
	// Stack has the user's frames, innermost first.
	Stack []Place `json:"stack,omitempty"`
	// Alone says that it touched nothing that another goroutine contended for.
	Alone bool `json:"alone,omitempty"`
	// Preempted says that the goroutine could have gone on.
	Preempted bool `json:"preempted,omitempty"`
	// Fault says that the failure shows here.
	Fault bool `json:"fault,omitempty"`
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
