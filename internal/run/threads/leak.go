package threads

import (
	"fmt"
	"runtime/pprof"
	"strconv"
	"strings"
	"time"

	"go.uber.org/goleak"

	"github.com/unravel-go/unravel/internal/report"
)

// exitTime is how long a goroutine has to exit before it is a leak.
func (r *Runner) exitTime(unsure bool) time.Duration {
	if unsure {
		return 0
	}
	return min(r.Options.Timeout, 2*time.Second)
}

// leaked returns the stacks of the goroutines with this label that goleak still
// finds once they have had time to exit.
func (r *Runner) leaked(label string, before goleak.Option, unsure bool) []string {
	deadline := time.Now().Add(r.exitTime(unsure))
	for len(labelledStacks(label)) > 0 && goleak.Find(before) != nil {
		if time.Now().After(deadline) {
			return labelledStacks(label)
		}
	}
	return nil
}

func labelledStacks(label string) (stacks []string) {
	var profile strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&profile, 1) // a Builder cannot fail
	for group := range strings.SplitSeq(profile.String(), "\n\n") {
		if !strings.Contains(group, fmt.Sprintf("%q:%q", labelKey, label)) {
			continue
		}
		_, addresses, _ := strings.Cut(group, " @ ")
		addresses, _, _ = strings.Cut(addresses, "\n")
		var pcs []uintptr
		for field := range strings.FieldsSeq(addresses) {
			if pc, err := strconv.ParseUint(field, 0, 64); err == nil {
				pcs = append(pcs, uintptr(pc))
			}
		}
		stacks = append(stacks, "left at"+report.Resolve(pcs).String())
	}
	return stacks
}
