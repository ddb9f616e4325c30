package check

import (
	"github.com/unravel-go/unravel/internal/check/feedback"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

type operation string

const (
	exploreOp  operation = "explore"   // draw scenarios First up to End, and search each
	replayOp   operation = "replay"    // run Found.Case once, and describe its failure
	retryOp    operation = "retry"     // search Found.Case for a failure of its kind
	firstUseOp operation = "first use" // list schedules of Found.Case that interrupt a lazy set-up
	shrinkOp   operation = "shrink"    // shrink Found, which is scenario First or came of Input
	fuzzOp     operation = "fuzz"      // draw a scenario from Input, and search it
)

type request struct {
	Op         operation
	Seed       uint64
	First, End int
	Input      []byte
	Found      subject.Outcome
	Effort     subject.Effort
	// Announce asks to be told of each execution before it runs, in case it
	// ends the process.
	Announce bool
	// Prompt asks for Tally.Prompt.
	Prompt bool
}

type reply struct {
	Tally
	Found     subject.Outcome
	Schedules []sim.Schedule `json:",omitempty"`
	Err       string
	// Dirty says that goroutines had been left behind in the process.
	Dirty bool
	// Worn says that the process should be replaced.
	Worn bool
	// Features is what the executions of a fuzzer's input did.
	Features *feedback.Set `json:",omitempty"`
	// Announced, if set, is all there is to this reply, and another follows.
	Announced *scenario.Case `json:",omitempty"`
}

// stale reports whether the failure may be only what earlier executions left. One
// that was abandoned can leave a package-level lock held, or a worker without its
// timer, and the next ones then only look stuck.
func (r *reply) stale() bool { return r.Dirty && r.Found.Kind.Stuck() }
