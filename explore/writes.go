package explore

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/unravel-go/unravel/internal/check/serve"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/sim/fileguard"
)

// AllowWrites lets generated calls change what is in these directories. Without it they may change
// only temporary files, and what the constructor has made; under the scheduler, anything else
// ends the check before it happens. Workers run side by side, so give each instance a directory of
// its own. A program can change anything, so a call may start one only if "/" is allowed.
func AllowWrites(dirs ...string) Option {
	return func(o *options) {
		o.require(!slices.Contains(dirs, ""), "AllowWrites needs a directory, not an empty string")
		o.writable = append(o.writable, dirs...)
	}
}

// fileRules returns the rules for a subject. A function of the user's own may do as it likes.
func fileRules(generated bool, opts []Option) fileguard.Rules {
	if !generated {
		return fileguard.Rules{}
	}
	var o options
	for _, opt := range opts {
		opt(&o)
	}
	return fileguard.Rules{Refuse: refuseChange, Allowed: o.writable}
}

// refuseChange ends the worker, and with it the check. An error that was
// returned to the subject could be ignored, or be taken for its result.
func refuseChange(change fileguard.Refusal) {
	var pcs [128]uintptr
	stack := report.Resolve(pcs[:runtime.Callers(1, pcs[:])])
	caller := "a call"
	if len(stack.User) > 0 {
		caller = stack.User[len(stack.User)-1].ShortFunction()
	}
	remedy := "keep its files under t.TempDir() or a directory that you give to explore.AllowWrites"
	if change.Operation == "start" {
		remedy = `let it change anything with explore.AllowWrites("/")`
	}
	message := fmt.Sprintf("%s was about to %v, and was stopped: generated calls may change only temporary files. "+
		"Leave the method out with Except, or %s%v", caller, change, remedy, stack)
	_ = serve.Refuse(errors.New(message)) // if it fails, so does the parent's read
	os.Exit(1)
}
