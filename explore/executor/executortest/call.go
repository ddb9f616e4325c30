package executortest

import (
	"fmt"
	"strings"

	"github.com/unravel-go/unravel/explore/executor"
	"github.com/unravel-go/unravel/explore/executor/internal/redact"
)

// The engine sees only calls and results, and they hold no case data: a call
// names its commands, and a result has digests. So nothing that the engine
// prints or saves can hold any.

// A call is an input of the subject. It means the same whatever came before.
type call struct {
	Op op
	batch
	// Forged puts another command under the batch's first key.
	Forged bool `json:",omitempty"`
}

type op string

const (
	opLoad    op = "Load"
	opExecute op = "Execute"
	// opInterrupt commits a batch's first envelope and then loads the case. It
	// is skipped unless it is the first call.
	opInterrupt op = "Interrupt"
)

// A batch stands for an executor.Batch. Equal batches have the same keys, and
// others share none.
type batch struct {
	// Turn tells apart batches that are otherwise the same.
	Turn string `json:",omitempty"`
	// Base is the revision that the batch expects, counted in commits, since the
	// numbers are the executor's choice. Base 0 is the seeded revision, and base
	// n+1 is the first that a batch of base n reached. A call is skipped if no
	// caller has seen its base yet, so none expects a future revision.
	Base int `json:",omitempty"`
	// Commands holds the names of the commands, with ", " between them.
	Commands string `json:",omitempty"`
}

// The names of the factory's commands.
const (
	first   = "first"
	second  = "second"
	refused = "refused"
)

func join(commands ...string) string { return strings.Join(commands, ", ") }

// commands returns the names of the commands that the call sends.
func (c call) commands() []string {
	names := strings.Split(c.Commands, ", ")
	if c.Forged && names[0] == second {
		names[0] = first
	} else if c.Forged {
		names[0] = second
	}
	return names
}

func (c call) String() string {
	if c.Op == opLoad {
		return "Load()"
	}
	base := "seed"
	if c.Base > 0 {
		base = fmt.Sprint("commit ", c.Base)
	}
	text := fmt.Sprintf("%s(%s: [%s] at %s", c.Op, c.Turn, join(c.commands()...), base)
	if c.Forged {
		text += fmt.Sprintf(", with the keys of [%s]", c.Commands)
	}
	return text + ")"
}

// A result is an output of the subject. Fields that its kind lacks are zero.
type result struct {
	Kind kind
	// Revision is the one loaded or committed, or the current one of a conflict.
	Revision executor.Revision `json:",omitempty"`
	// Expected is the revision that a conflict says the batch expected.
	Expected executor.Revision `json:",omitempty"`
	State    string            `json:",omitempty"` // digest
	Events   string            `json:",omitempty"` // digests, end to end
	Replay   bool              `json:",omitempty"`
	// Retried says that an earlier attempt may have committed, which leaves
	// Replay without meaning.
	Retried bool `json:",omitempty"`
	// Detail is the digest of a rejection's code, or the redacted text of an
	// answer that is never legal.
	Detail string `json:",omitempty"`
}

type kind string

const (
	loaded     kind = "loaded"
	committed  kind = "committed"
	conflicted kind = "conflict"
	rejected   kind = "rejected"
	mismatched kind = "mismatch"
	skipped    kind = "skipped"
	illegal    kind = "illegal"
)

func (r result) String() string {
	switch r.Kind {
	case loaded:
		return fmt.Sprintf("rev %d, state %s", r.Revision, redact.Short(r.State))
	case committed:
		verb := "committed"
		if r.Replay {
			verb = "replayed"
		}
		var events []string
		for i := 0; i < len(r.Events); i += digestLength {
			events = append(events, redact.Short(r.Events[i:])[:5])
		}
		return fmt.Sprintf("%s rev %d, state %s, events %v", verb, r.Revision, redact.Short(r.State), events)
	case conflicted:
		return fmt.Sprintf("conflict (expected rev %d, current %d)", r.Expected, r.Revision)
	case rejected:
		return "rejected " + redact.Short(r.Detail)
	case illegal:
		return r.Detail
	}
	return string(r.Kind)
}
