package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/unravel-go/unravel/bench/measure"
	"github.com/unravel-go/unravel/internal"
	"github.com/unravel-go/unravel/internal/check/agent"
	"github.com/unravel-go/unravel/internal/check/serve"
	"github.com/unravel-go/unravel/internal/check/worker"
	"github.com/unravel-go/unravel/internal/instrument"
	runs "github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/sim/search"
)

// suites has packages, each with the version of its module unless it is standard.
var suites = []struct{ pkg, version string }{
	{"database/sql", ""},
	{"net/http", ""},
	{"github.com/gorilla/websocket", "v1.5.3"},
	{"github.com/hashicorp/yamux", "v0.1.2"},
	{"github.com/hashicorp/raft", "v1.8.0"},
	{"google.golang.org/grpc/internal/transport", "v1.86.0"},
}

// This test of net/http runs the go command on all of that package.
const skip = "TestOmitHTTP2"

func compareSuites(scratch string, wanted *regexp.Regexp) error {
	measure.Header("Package", "Pass in plain Go", "Explored", "Failed", "Skipped", "Replay",
		"Wall time", "Plain wall time", "CPU", "Plain CPU", "CPU with races", "CPU of -race")
	for _, s := range suites {
		if !wanted.MatchString(s.pkg) {
			continue
		}
		dir, err := os.MkdirTemp(scratch, "")
		if err != nil {
			return err
		}
		if _, err := output(dir, "go", "mod", "init", "suite"); err != nil {
			return err
		}
		if s.version != "" {
			if _, err := output(dir, "go", "get", "-t", s.pkg+"@"+s.version); err != nil {
				return err
			}
		}
		if err := compareSuite(scratch, dir, s.pkg); err != nil {
			return err
		}
	}
	return nil
}

func compareSuite(scratch, dir, pkg string) error {
	source, err := output(dir, "go", "list", "-f", "{{.Dir}}", pkg)
	if err != nil {
		return err
	}
	plain, err := runPlainly(dir, source, pkg)
	if err != nil {
		return err
	}
	withRaces, err := runPlainly(dir, source, pkg, "-race")
	if err != nil {
		return err
	}
	// This budget gives each test one execution.
	explored, err := results(scratch, dir, unravel, "explore", "-json", "-short", "-skip="+skip, "-seed=1",
		"-budget=1ns", "-shrinktime=0", pkg)
	if err != nil {
		return err
	}
	counts := map[string]int{}
	var passed []string
	for _, test := range plain.passed {
		counts[explored[test].action]++
		if explored[test].action == "pass" {
			passed = append(passed, test)
		}
	}
	one, err := measureExecutions(dir, source, pkg, passed)
	if err != nil {
		return err
	}
	measure.Row(pkg, fmt.Sprint(len(plain.passed)), fmt.Sprint(counts["pass"]+counts["fail"]),
		fmt.Sprint(counts["fail"]),
		fmt.Sprint(counts["skip"]), fmt.Sprintf("%d/%d", one.replayed, len(passed)),
		measure.Short(explored[""].elapsed), measure.Short(plain.wall),
		measure.Short(one.cpu), measure.Short(plain.cpu),
		measure.Short(one.cpuWithRaces), measure.Short(withRaces.cpu))
	return nil
}

type plainRun struct {
	passed    []string
	wall, cpu time.Duration
}

var passLine = regexp.MustCompile(`(?m)^--- PASS: (Test\w*) `)

// runPlainly runs all of a package's tests in one process.
func runPlainly(dir, source, pkg string, flags ...string) (plainRun, error) {
	binary := filepath.Join(dir, "plain.test")
	build := append([]string{"go", "test", "-c", "-vet=off", "-o", binary}, flags...)
	if _, err := output(dir, append(build, pkg)...); err != nil {
		return plainRun{}, err
	}
	cmd := exec.Command(binary, "-test.v", "-test.short", "-test.run=^Test", "-test.skip="+skip, "-test.timeout=10m")
	cmd.Dir = source
	began := time.Now()
	out, err := cmd.Output()
	if cmd.ProcessState == nil { // some tests may fail
		return plainRun{}, err
	}
	r := plainRun{wall: time.Since(began), cpu: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}
	for _, match := range passLine.FindAllStringSubmatch(string(out), -1) {
		if !slices.Contains(r.passed, match[1]) {
			r.passed = append(r.passed, match[1])
		}
	}
	return r, nil
}

// executions sums up one execution of each test.
type executions struct {
	cpu, cpuWithRaces time.Duration
	// replayed counts the tests that took the same steps under one random schedule in two processes.
	replayed int
}

func measureExecutions(dir, source, pkg string, tests []string) (sum executions, err error) {
	tc, err := instrument.Prepare(nil)
	if err == nil {
		tc, err = tc.WithAgent(internal.AgentSource)
	}
	if err != nil {
		return sum, err
	}
	binary := filepath.Join(dir, "worker.test")
	if _, err := output(dir, tc.Go, "test", "-c", "-vet=off", "-o", binary, tc.Flag(), pkg); err != nil {
		return sum, err
	}
	random := search.Sample{Seed: 1, Chance: 1, Shuffle: true, Preempt: 64}
	for _, test := range tests {
		// The later executions are warm, as nearly all of a search's are.
		first, err := sample(binary, source, test, random, search.Sample{Seed: 1})
		if err != nil {
			return sum, err
		}
		survey := search.Sample{Seed: 1, Survey: true, Races: true, Accesses: true}
		second, err := sample(binary, source, test, random, survey)
		if err != nil {
			return sum, err
		}
		if first[0].Counts.Cost == second[0].Counts.Cost && first[0].Found.Kind == second[0].Found.Kind &&
			first[0].Counts.Cost > 0 {
			sum.replayed++
		}
		sum.cpu, sum.cpuWithRaces = sum.cpu+first[1].Time, sum.cpuWithRaces+second[1].Time
	}
	return sum, nil
}

// sample runs executions of a test in a new process. The reply is empty for one that ends the process.
func sample(binary, dir, test string, samples ...search.Sample) ([]serve.Reply, error) {
	cmd := exec.Command(binary, "-test.short")
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), agent.Variable+"=1")
	p, err := worker.StartCommand(cmd)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	worker.Send(p, agent.Greeting{Test: test, Options: runs.ExistingTestDefaults()})
	if _, err := worker.Read[serve.Reply](p); err != nil {
		return nil, err
	}
	replies := make([]serve.Reply, len(samples))
	for i, s := range samples {
		req := serve.Request{Op: serve.Sample, Sample: s}
		// No limit of steps is to cut it short, and what it leaves behind is not looked into.
		req.Case.Pace = runs.Pace{Known: true, Steps: 1 << 31, Ticks: 1 << 20, AnyLeaks: true}
		worker.Send(p, req)
		replies[i], _ = worker.Read[serve.Reply](p)
	}
	return replies, nil
}
