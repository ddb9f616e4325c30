package check

import (
	"github.com/unravel-go/unravel/internal/check/feedback"
	"github.com/unravel-go/unravel/internal/check/serve"
	"github.com/unravel-go/unravel/internal/sim"
)

// The operations that draw scenarios, beside those of package serve.
const (
	exploreOp serve.Op = "explore" // draw scenarios First up to End, and search each
	shrinkOp  serve.Op = "shrink"  // shrink Found, which is scenario First or came of Input
	fuzzOp    serve.Op = "fuzz"    // draw a scenario from Input, and search it
)

type request struct {
	serve.Request
	Seed       uint64
	First, End int
	Input      []byte
	Found      serve.Found `json:",omitzero"`
	// Usual has the places, in order, at which the first scenarios had conflicts.
	Usual []sim.Place `json:",omitempty"`
	// NonBlocking asks for Coverage.NonBlocking.
	NonBlocking bool
	// Advise asks for advice in the report of a replay.
	Advise bool
}

func requestFor(req serve.Request) request { return request{Request: req} }

type reply struct {
	serve.Reply
	Coverage Coverage
	// Usual is to be added to that of later requests.
	Usual []sim.Place `json:",omitempty"`
	// Features is what the executions of a fuzzer's input did.
	Features *feedback.Set `json:",omitempty"`
}

func (r *reply) tally() Tally { return Tally{Counts: r.Counts, Time: r.Time, Coverage: r.Coverage} }

// stale reports whether the failure may be only what earlier executions left. One
// that was abandoned can leave a package-level lock held, or a worker without its
// timer, and the next ones then only look stuck.
func (r *reply) stale() bool { return r.Dirty && r.Found.Kind.Stuck() && !r.Found.Case.Isolated }
