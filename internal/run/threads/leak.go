package threads

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/pprof"
	"strconv"
	"strings"
	"time"

	"go.uber.org/goleak"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/sim"
)

// exitTime is how long a goroutine has to exit before it is a leak.
func (r *Runner) exitTime(unsure bool) time.Duration {
	if unsure {
		return 0
	}
	return min(r.Options.Timeout, 2*time.Second)
}

// leaked returns the goroutines with this label that goleak still
// finds once they have had time to exit.
func (r *Runner) leaked(label string, before goleak.Option, unsure bool) []sim.Goroutine {
	deadline := time.Now().Add(r.exitTime(unsure))
	for len(labelledGoroutines(label)) > 0 && goleak.Find(before) != nil {
		if time.Now().After(deadline) {
			return labelledGoroutines(label)
		}
	}
	return nil
}

func labelledGoroutines(label string) (goroutines []sim.Goroutine) {
	var profile strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&profile, 1) // a Builder cannot fail
	for group := range strings.SplitSeq(profile.String(), "\n\n") {
		isCaller := strings.Contains(group, "runtime/pprof.writeGoroutine")
		if isCaller || !strings.Contains(group, fmt.Sprintf("%q:%q", labelKey, label)) {
			continue
		}
		count, addresses, _ := strings.Cut(group, " @ ")
		addresses, _, _ = strings.Cut(addresses, "\n")
		var pcs []uintptr
		for field := range strings.FieldsSeq(addresses) {
			if pc, err := strconv.ParseUint(field, 0, 64); err == nil {
				pcs = append(pcs, uintptr(pc))
			}
		}
		lines := strings.Split(count, "\n")       // the first group follows a heading
		n, _ := strconv.Atoi(lines[len(lines)-1]) // it is digits
		for range max(n, 1) {
			id := sim.ID(len(goroutines) + 1)
			goroutines = append(goroutines, sim.Goroutine{ID: id, Reason: reason(pcs), Stack: pcs})
		}
	}
	return goroutines
}

// waits has the runtime's words for a wait in each of its functions that user code calls.
var waits = map[string]string{
	"runtime.chansend1": "chan send", "runtime.chanrecv1": "chan receive", "runtime.chanrecv2": "chan receive",
	"runtime.selectgo": "select", "runtime.block": "select (no cases)",
}

// reason says what a goroutine is blocked on, which a profile does not, or is "" if it is running.
func reason(pcs []uintptr) string {
	innermost, _ := runtime.CallersFrames(pcs).Next()
	if innermost.Function != "runtime.gopark" {
		return ""
	}
	callee := report.Resolve(pcs).Callee
	return cmp.Or(waits[callee.Function], callee.QualifiedName())
}
