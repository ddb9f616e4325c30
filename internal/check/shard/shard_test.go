package shard

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/report/saved"
)

func TestFromEnv(t *testing.T) {
	for text, want := range map[string]string{
		"0/1": "0/1", " 03 / 8\r\n": "3/8", "7": "7",
		"8/8": "", "-1/8": "", "0/0": "", "0/-1": "", "1/": "", "/2": "", "1/2/3": "", "one": "", "1/100001": "",
	} {
		s, err := FromEnv(func(name string) string { return map[string]string{Variable: text, jobVariable: "5"}[name] })
		if (err != nil) != (want == "") || err == nil && s.String() != want {
			t.Errorf("%q gave %v, %v; want %q", text, s, err, want)
		}
	}
}

func TestNoTwoShardsShareASeed(t *testing.T) {
	seen := map[uint64]bool{}
	for run := range uint64(100) {
		for index := range 1000 {
			seen[Shard{Index: index}.Seed(run+1)] = true
		}
	}
	if len(seen) != 100*1000 || seen[0] {
		t.Errorf("%d different seeds", len(seen))
	}
}

func failed(f report.Failure) Check {
	return Check{Test: "TestX", Number: 1, Status: Failed, Failure: &f, Saved: &saved.Failure{}}
}

// A run passes if and only if each shard finished each check, and none failed.
func TestMergeVerdict(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.IntRange(1, 3).Draw(t, "shards")
		var reports []Report
		complete, failure := true, false
		for index := range count {
			for _, pkg := range []string{"a", "b"} {
				finished, ended := false, false
				// The first of each package is there, or none would know of it.
				statuses := rapid.SampledFrom([]Status{Passed, Passed, Found, Started, Failed, Broken})
				for _, status := range rapid.SliceOfN(statuses, max(1-index, 0), 2).Draw(t, "attempts") {
					c := failed(report.Failure{})
					c.Status = status
					tests := rapid.SampledFrom([]Status{Passed, Passed, Started, Failed}).Draw(t, "tests")
					reports = append(reports,
						Report{Package: pkg, Shard: Shard{index, count}, Tests: tests, Checks: []Check{c}})
					finished, ended = finished || status != Started, ended || tests != Started
					failure = failure || status == Failed || status == Broken || tests == Failed
				}
				complete = complete && finished && ended
			}
		}
		s, err := Merge(rapid.Permutation(reports).Draw(t, "order"), 0)
		if err != nil || s.Complete() != complete || s.Failed() != failure ||
			strings.HasPrefix(s.String(), "passed") != (complete && !failure) {
			t.Fatalf("want complete %v and failed %v, got %v:\n%s", complete, failure, err, s)
		}
	})
}

func TestGroups(t *testing.T) {
	cut := func(message, at string, calls int) report.Failure {
		return report.Failure{Kind: report.NotLinearizable, Message: message, Calls: calls,
			Rows: []report.Row{{Role: report.SwitchRow, Text: "preempted before " + at}}}
	}
	var reports []Report
	for index, f := range []report.Failure{
		cut("Balance() returned 1", "a.go:1", 4), cut("Total() returned 2", "a.go:1", 3),
		cut("Balance() returned 1", "a.go:9", 3),
		{Kind: report.DataRace, Message: "the read at a.go:1 and the write at a.go:2"},
		{Kind: report.DataRace, Message: "the write at a.go:2 and the read at a.go:1"},
		{Kind: report.DataRace, Message: "the read at a.go:1 and the write at a.go:3"},
		{Kind: report.Panic, Message: "index 3 out of range", Details: []string{"at a.go:4 b.go:1"}},
		{Kind: report.Panic, Message: "index 5 out of range", Details: []string{"at a.go:4 b.go:2"}},
		{Kind: report.Panic, Message: "index 5 out of range", Details: []string{"at a.go:5"}},
		{Kind: report.Invariant, Message: "too long"}, {Kind: report.Invariant, Message: "unsorted"},
	} {
		reports = append(reports, Report{Shard: Shard{Index: index}, Checks: []Check{failed(f)}})
	}
	s, err := Merge(reports, len(reports))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, g := range s.Failures {
		got = append(got, list(g.Shards))
		if g.Shards[0] == 0 && g.Failure.Calls != 3 {
			t.Error("the smaller failure was not kept")
		}
	}
	slices.Sort(got)
	want := "shard 10;shard 2;shard 5;shard 8;shard 9;shards 0-1;shards 3-4;shards 6-7"
	if strings.Join(got, ";") != want {
		t.Errorf("got groups %q, want %s", got, want)
	}
}

func TestOtherRunsAreRefused(t *testing.T) {
	for _, shards := range [][]Shard{{}, {{0, 0}}, {{0, 2}, {1, 3}}, {{0, 2}, {2, 0}}} {
		var reports []Report
		for _, s := range shards {
			reports = append(reports, Report{Shard: s})
		}
		if s, err := Merge(reports, 0); err == nil {
			t.Errorf("%v gave %s", shards, s)
		}
	}
}

func TestLoad(t *testing.T) {
	dir := t.TempDir()
	w, err := NewWriter(dir, "example.com/p", Shard{1, 2})
	if err != nil {
		t.Fatal(err)
	}
	w.StartTests()
	at, err := w.Start("TestX", 1)
	if err != nil {
		t.Fatal(err)
	}
	if err := w.End(at, failed(report.Failure{Rows: []report.Row{{Role: report.CallRow}}})); err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(w.path)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ old, new, want string }{
		{"\n", "\r\n", ""},
		{"{\n  \"format", "\uFEFF\n{\n  \"format", ""},
		{"report/1", "report/2", `its format is "unravel-report/2"`},
		{"\n}", "", "unexpected end"},
		{`"index": 1,`, "", "lacks a shard"},
		{`"failed"`, `"passed"`, `the status "passed"`},
		{`"failed"`, `"fine"`, `the status "fine"`},
		{`"started"`, `"over"`, `unknown status "over"`},
		{`"column": 0`, `"column": 1`, "does not go with"},
	} {
		err := os.WriteFile(filepath.Join(dir, "copy"+suffix),
			bytes.ReplaceAll(text, []byte(c.old), []byte(c.new)), 0o666)
		if err != nil {
			t.Fatal(err)
		}
		reports, err := Load([]string{dir, w.path})
		if c.want == "" && (err != nil || len(reports) != 1) ||
			c.want != "" && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("with %q for %q: %d reports and %v, want %q", c.new, c.old, len(reports), err, c.want)
		}
	}
}
