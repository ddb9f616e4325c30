// Package workertest lets a test run executions itself, with no check around them.
package workertest

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/unravel-go/unravel/internal/instrument"
	"github.com/unravel-go/unravel/internal/sim"
)

// Run calls f as the root of executions. It runs the test again in a process that is under the
// scheduler, and calls f there.
func Run(t *testing.T, f func()) {
	t.Helper()
	if sim.Controlled() {
		sim.Drive(f)
		return
	}
	binary, err := instrument.TestBinary(nil)
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(binary, "-test.run=^"+t.Name()+"$", "-test.v", "-test.timeout=0",
		fmt.Sprint("-test.short=", testing.Short()))
	cmd.Env = append(os.Environ(), instrument.WorkerVariable+"=debug", "GOMAXPROCS=1")
	output, err := cmd.CombinedOutput()
	t.Logf("\n%s", output)
	if err != nil {
		t.Fail()
	}
}
