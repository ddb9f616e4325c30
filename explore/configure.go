package explore

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/unravel-go/unravel/internal/check"
	"github.com/unravel-go/unravel/internal/check/worker"
	runs "github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/subject"
)

// configure combines the defaults, the options and the flags, in rising order.
func configure(t testing.TB, function bool, opts []Option) (check.Config, error) {
	o := options{Config: check.Config{
		Settings:   subject.Settings{Options: runs.Defaults()},
		Repeats:    100,
		Short:      testing.Short(),
		ShrinkTime: rapidFlag[time.Duration]("shrinktime"),
		Workers:    runtime.GOMAXPROCS(0),
		Race:       raceDetector(),
	}}
	for _, opt := range opts {
		opt(&o)
	}
	o.require(!o.Stress || !o.Exhaustive, "Exhaustive needs the scheduler, which Stress does without")
	o.require(o.Stress || o.Faults == nil, "Faults needs Stress")
	o.require(o.Inject == 0 || !o.Stress, "Inject needs the scheduler, which Stress does without; see Faults")
	o.require(o.Inject == 0 || !o.Exhaustive, "Inject samples faults, so it cannot be Exhaustive")
	if text := strings.TrimSpace(os.Getenv("UNRAVEL_SCENARIOS")); text != "" {
		n, err := strconv.Atoi(text)
		o.require(err == nil && n > 0, "UNRAVEL_SCENARIOS="+text+" is not a positive number")
		o.Scenarios = n
	}
	if os.Getenv("RAPID_CHECKS") != "" || flagGiven("rapid.checks") {
		o.Scenarios = rapidFlag[int]("checks")
		o.require(o.Scenarios > 0, fmt.Sprintf("-rapid.checks=%d would execute nothing", o.Scenarios))
	}
	if seed := rapidFlag[uint64]("seed"); seed != 0 {
		o.Seed = seed
	}
	s, err := thisShard()
	if err != nil {
		return o.Config, err
	}
	if function && o.Exhaustive && s != nil && s.Count > 1 {
		// There is just one search to do, so the shards share it, and its seed.
		o.Seed, o.Part, o.Parts = max(o.Seed, 1), s.Index, s.Count
	}
	for o.Seed == 0 {
		o.Seed = uint64(rand.Uint32())
	}
	if s != nil && o.Parts == 0 {
		o.Seed = s.Seed(o.Seed)
	}
	if !worker.Debugged() { // there the test's clock is not the real one
		o.Deadline, _ = deadline(t)
	}
	return o.Config, o.err
}

func flagGiven(name string) (given bool) {
	flag.Visit(func(f *flag.Flag) { given = given || f.Name == name })
	return given
}

func rapidFlag[T any](name string) T {
	return flag.Lookup("rapid." + name).Value.(flag.Getter).Get().(T)
}

// raceDetector reports whether the test's own process has the race detector.
func raceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
