package explore

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/unravel-go/unravel/internal/driver"
	"github.com/unravel-go/unravel/internal/worker"
)

// fuzzSeeds is how many inputs the corpus starts with.
const fuzzSeeds = 32

// leadVariable names the file through which the fuzzer's processes hand a failure
// to their coordinator. They get only ten seconds for an input, so it does the
// shrinking.
const leadVariable = "UNRAVEL_FUZZ_FAILURE"

// Fuzz is [Check] for a fuzz test: go test -fuzz chooses the scenarios and the
// schedules to start from, and favours those that reach new steps of the subject.
//
//	func FuzzAccount(f *testing.F) {
//		explore.Fuzz(f, explore.Methods(NewAccount))
//	}
//
// A failure is shrunk, reported and saved as Check does it. Without -fuzz it runs the
// saved failures, the corpus in testdata and a few scenarios of its own. The fuzzer
// decides how long to search, so [Budget], [Scenarios] and [Seed] do not.
func Fuzz(f *testing.F, subject Subject, opts ...Option) {
	f.Helper()
	id := identify(f, subject)
	if worker.Is() {
		inWorker(f, id, subject, opts)
		f.SkipNow()
	}
	c, err := newCheck(f, id, subject, opts)
	if err == nil && (c.config.Faults != nil || c.config.Only != nil) {
		err = errors.New("Faults and Replay are for Check, and not for Fuzz")
	}
	if err != nil {
		f.Fatalf("unravel: %v", err)
	}
	c.config.Seed = 0 // no seed repeats what a fuzzer does
	z := fuzzing{c, driver.NewFuzzer(c.program, c.config, c.spawn)}
	defer z.Close()
	for n := range fuzzSeeds {
		f.Add(driver.SeedInput(n))
	}

	if testFlag("fuzzworker") == "true" {
		f.Fuzz(z.handOver)
		return
	}
	result, err := z.Rerun(c.earlier)
	z.judge(f, result, err)
	// Go's minimizer would spend a minute on each input that is kept.
	if !flagGiven("test.fuzzminimizetime") {
		_ = flag.Set("test.fuzzminimizetime", "0x") // the flag and the value are testing's
	}
	path := filepath.Join(f.TempDir(), "failure.json")
	f.Setenv(leadVariable, path)
	failed := false
	f.Fuzz(func(t *testing.T, input []byte) { // under -fuzz, this process only coordinates
		t.Helper()
		if failed {
			t.Skip("an earlier input has failed")
		}
		defer func() { failed = t.Failed() }()
		z.conclude(t, z.try(t, input))
	})
	z.conclude(f, takeOver(f, path))
}

type fuzzing struct {
	*check
	*driver.Fuzzer
}

func testFlag(name string) string { return flag.Lookup("test." + name).Value.String() }

func (z fuzzing) try(t *testing.T, input []byte) *driver.Lead {
	lead, err := z.Try(input)
	if err != nil {
		t.Fatalf("unravel: %v", err)
	}
	return lead
}

func (z fuzzing) conclude(t testing.TB, lead *driver.Lead) {
	t.Helper()
	if lead != nil {
		result, err := z.Shrink(lead)
		z.judge(t, result, err)
	}
}

// judge ends the test if there is a failure or an error.
func (z fuzzing) judge(t testing.TB, result driver.Result, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("unravel: %v", err)
	}
	if result.Failure != nil {
		t.Fatalf("\n%s", withRegression(z.report(t, result, true).Failure))
	}
}

// handOver is the fuzz function of the fuzzer's processes.
func (z fuzzing) handOver(t *testing.T, input []byte) {
	lead := z.try(t, input)
	if lead == nil {
		return
	}
	// Another process may find a failure at the same time. Either will do, if whole.
	path := os.Getenv(leadVariable)
	draft := fmt.Sprint(path, os.Getpid())
	text, err := json.Marshal(lead)
	if err := errors.Join(err, os.WriteFile(draft, text, 0o666), os.Rename(draft, path)); err != nil {
		t.Fatalf("unravel: cannot pass this failure on to be shrunk: %v\n%s", err, lead.Found.Failure)
	}
	t.Fatalf("%s; the shrunk report follows", lead.Found.Kind)
}

// takeOver returns the failure that was handed over, if any.
func takeOver(f *testing.F, path string) (lead *driver.Lead) {
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &lead)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		f.Fatalf("unravel: %v", err)
	}
	return lead
}
