package explore

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/unravel-go/unravel/internal/check"
	"github.com/unravel-go/unravel/internal/check/worker"
	"github.com/unravel-go/unravel/internal/fileutil/atomicfile"
)

// fuzzSeeds is how many inputs the corpus starts with. The fuzzer gives each entry the
// same time, so more would starve those that it finds.
const fuzzSeeds = 8

// leadsVariable names the directory through which the fuzzer's processes hand a
// failure to their coordinator, which has the time to shrink it.
const leadsVariable = "UNRAVEL_FUZZ_LEADS"

// Fuzz is [Check] for a fuzz test. It does what Check does, and if that passes, goes on
// with the inputs of go test -fuzz, or without that flag those in testdata/fuzz.
//
//	func FuzzAccount(f *testing.F) {
//		explore.Fuzz(f, explore.Methods(NewAccount))
//	}
//
// The fuzzer chooses scenarios and the schedules to start from, and favours those that
// reach new steps of the subject. A failure is shrunk, reported and saved as Check does it.
func Fuzz(f *testing.F, subject Subject, opts ...Option) {
	f.Helper()
	id := identify(f, subject)
	if worker.Is() {
		inWorker(f, id, subject, opts, false)
		f.SkipNow()
	}
	c, err := newCheck(f, id, subject, opts)
	if err == nil && (c.config.Faults != nil || c.config.Only != nil) {
		err = errors.New("Faults and Replay are for Check, and not for Fuzz")
	}
	if err == nil && testFlag("fuzzworker") == "true" {
		s := scout{
			fuzzer: check.NewFuzzer(c.program, c.config, c.spawn),
			path:   filepath.Join(os.Getenv(leadsVariable), fmt.Sprint(os.Getpid())),
		}
		defer s.close()
		f.Fuzz(s.try)
		return
	}
	report, err := recorded(f, id, true, func() (Report, check.Result, error) {
		f.Helper()
		if err != nil {
			return Report{}, check.Result{}, err
		}
		result, err := c.fuzz(f)
		if err != nil {
			return Report{}, result, err
		}
		return c.report(f, result, true), result, nil
	})
	switch {
	case err != nil:
		f.Fatalf("unravel: %v", err)
	case report.Failure != nil:
		f.Fatalf("\n%s%s", withRegression(report.Failure), pageHint())
	case !f.Failed():
		f.Log(report)
	}
}

func testFlag(name string) string { return flag.Lookup("test." + name).Value.String() }

// fuzz starts with an ordinary search, which does what no input can: it runs the saved
// failures, the listed scenarios and first uses, and tells if nothing is being checked.
func (c *preparedCheck) fuzz(f *testing.F) (check.Result, error) {
	f.Helper()
	c.keepDrafts()
	result, err := check.Run(c.program, c.config, c.earlier, c.spawn)
	if err == nil && result.Failure == nil {
		err = c.workers.failure()
	}
	if result.Failure != nil || err != nil {
		return result, err
	}
	z := check.NewFuzzer(c.program, c.config, c.spawn)
	defer z.Close()
	if testFlag("fuzz") != "" {
		for n := range fuzzSeeds {
			f.Add(check.SeedInput(n))
		}
	}
	// Go's minimizer would spend a minute on each input that is kept.
	if !flagGiven("test.fuzzminimizetime") {
		_ = flag.Set("test.fuzzminimizetime", "0x") // the flag and the value are testing's
	}
	dir := f.TempDir()
	f.Setenv(leadsVariable, dir)
	var lead *check.Lead
	f.Fuzz(func(t *testing.T, input []byte) { // under -fuzz, this process only coordinates
		if lead != nil || err != nil {
			t.Skip("an earlier input has failed")
		}
		if lead, err = z.Try(input); lead != nil || err != nil {
			t.Fail()
		}
	})
	if lead == nil && err == nil {
		lead, err = takeOver(z, dir)
	}
	if lead == nil || err != nil {
		return result, err
	}
	c.config.Seed = 0 // no seed repeats what a fuzzer does
	return z.Shrink(lead)
}

// A scout tries inputs in one of the fuzzer's processes. Go takes ten seconds on an
// input for a hang, and gives the last input of a run one second, but a deadlock can take
// longer to tell. So a slow search goes on in place of the inputs that follow, and its
// input is left for the coordinator in case this process does not see it through.
type scout struct {
	fuzzer  *check.Fuzzer
	path    string     // of the files that it leaves, less their extension
	pending chan error // the verdict on the input in hand, if there is one
}

const (
	slowInput  = 500 * time.Millisecond
	scoutLimit = 5 * time.Second
)

func (s *scout) try(t *testing.T, input []byte) {
	if s.pending == nil {
		s.pending = make(chan error, 1)
		go func(verdict chan<- error, input []byte) {
			verdict <- s.search(input)
		}(s.pending, append([]byte{}, input...))
	}
	select {
	case err := <-s.pending:
		if s.pending = nil; err != nil {
			t.Fatal(err)
		}
	case <-time.After(scoutLimit):
	}
}

func (s *scout) search(input []byte) error {
	left := make(chan error, 1)
	slow := time.AfterFunc(slowInput, func() { left <- s.leave(".input", input) })
	lead, err := s.fuzzer.Try(input)
	if lead != nil {
		text, _ := json.Marshal(lead) // its parts have come through JSON, or could
		if err = s.leave(".failure", text); err != nil {
			return fmt.Errorf("unravel: cannot pass this failure on to be shrunk: %w\n%s", err, lead.Found.Failure)
		}
		return fmt.Errorf("%s; the shrunk report follows", lead.Found.Kind)
	}
	if !slow.Stop() {
		err = errors.Join(err, <-left, os.Remove(s.path+".input"))
	}
	if err != nil {
		return fmt.Errorf("unravel: %w", err)
	}
	return nil
}

// leave makes a file appear whole, since this process may be killed at any time.
func (s *scout) leave(extension string, content []byte) error {
	return atomicfile.Write(s.path+extension, content)
}

func (s *scout) close() {
	if s.pending == nil { // otherwise its workers end soon after this process does
		s.fuzzer.Close()
	}
}

// takeOver returns a failure that a scout has left in dir, or else one of an input that
// a scout did not finish.
func takeOver(z *check.Fuzzer, dir string) (lead *check.Lead, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, extension := range []string{".failure", ".input"} {
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) != extension {
				continue
			}
			content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			if err == nil && extension == ".failure" {
				err = json.Unmarshal(content, &lead)
			} else if err == nil {
				lead, err = z.Try(content)
			}
			if lead != nil || err != nil {
				return lead, err
			}
		}
	}
	return nil, nil
}
