package serve

import (
	"fmt"
	"os"
	"time"

	"github.com/unravel-go/unravel/internal/check/worker"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/sim"
)

// runawayHeap is the most memory that a worker may use, lest a subject that allocates
// without end take the machine with it.
const runawayHeap = 6 << 30

// watchdog returns a function, to be called at each beat, that ends the worker if
// an execution is stuck where the scheduler cannot see. It counts beats and not
// time, which also passes while the machine is busy with other things.
func watchdog() func() {
	var last sim.Pulse
	beats := 0
	return func() {
		pulse := sim.TakePulse()
		beats++
		if pulse != last || !pulse.Inside {
			last, beats = pulse, 0
		}
		if pulse.Inside && sim.Heap() > runawayHeap {
			giveUp(fmt.Sprintf("an execution has taken more than %d GiB of memory", runawayHeap>>30))
		}
		const limit = 10 * time.Second
		cause := "has taken no step: it loops without touching shared memory, " +
			"or runs code that the scheduler cannot see"
		if pulse.Waiting != "" {
			cause = fmt.Sprintf("has waited (%s) for something beyond the scheduler's control", pulse.Waiting)
		}
		if time.Duration(beats)*worker.Beat > limit {
			giveUp(fmt.Sprintf("for %v a goroutine %s; %s", limit, cause, run.UseStress))
		}
	}
}

func giveUp(message string) {
	message += report.Resolve(sim.Stuck()).String()
	_ = worker.Reply(Reply{Err: message}) // if it fails, so does the parent's read
	os.Exit(1)
}
