// Package shard lets a run be spread over machines: it says which shard a process
// is, records what its checks came to, and merges those records.
package shard

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/unravel-go/unravel/internal/sim"
)

// The environment variables that make a process a shard. The first has precedence,
// and the second is set by a Kubernetes Indexed Job.
const (
	Variable    = "UNRAVEL_SHARD"
	jobVariable = "JOB_COMPLETION_INDEX"
)

// ReportsVariable names the directory for reports, which is otherwise DefaultReports. If it is set in
// a process that is no shard, that process is a whole run.
const (
	ReportsVariable = "UNRAVEL_REPORTS"
	DefaultReports  = "unravel-reports"
)

// MaxCount is the most shards of one run, as it is for an Indexed Job.
const MaxCount = 100_000

// A Shard is one part of a run.
type Shard struct {
	// Index counts from 0.
	Index int `json:"index"`
	// Count is the number of shards, or 0 if this one was not told.
	Count int `json:"count,omitempty"`
}

// FromEnv returns the shard that the environment names, or nil.
func FromEnv(getenv func(string) string) (*Shard, error) {
	for _, name := range []string{Variable, jobVariable} {
		text := strings.TrimSpace(getenv(name))
		if text == "" {
			continue
		}
		index, count, counted := strings.Cut(text, "/")
		var s Shard
		var err error
		if s.Index, err = strconv.Atoi(strings.TrimSpace(index)); err == nil && counted {
			s.Count, err = strconv.Atoi(strings.TrimSpace(count))
		}
		if err != nil || !s.valid() || counted && s.Count == 0 {
			return nil, fmt.Errorf("%s=%s names no shard: they count from 0, so the four of a run are 0/4 to 3/4, "+
				"and there are at most %d", name, text, MaxCount)
		}
		return &s, nil
	}
	return nil, nil
}

func (s Shard) valid() bool {
	return 0 <= s.Index && s.Index < MaxCount && s.Count <= MaxCount && (s.Count == 0 || s.Index < s.Count)
}

// Seed returns the shard's own seed, given that of the run. A shard is thus an
// ordinary check, which that seed repeats anywhere, and needs to know of no other.
// Shard 0 does what a run without shards would.
func (s Shard) Seed(run uint64) uint64 {
	if s.Index == 0 {
		return run
	}
	return max(sim.Mix(^run, uint64(s.Index))>>11, 1) // exact in any reader of JSON
}
