package main

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/unravel-go/unravel/bench/measure"
)

// searchLong looks for bugs deep in long executions, and measures how their cost grows.
func searchLong(here *checkout, wanted *regexp.Regexp) error {
	b, err := here.build("long", "", "")
	if err != nil {
		return err
	}
	measure.Header("Long execution", "Right verdict", "Executions", "CPU", "Most CPU", "Shrinking", "MiB")
	var wrong []string
	for _, row := range []struct{ test, verdict string }{
		{"LostAfterRequests", "assertion"}, {"RaceAfterRequests", "data race"}, {"CorrectAfterRequests", ""},
		{"LostAmongGoroutines", "assertion"}, {"RaceAmongGoroutines", "data race"}, {"CorrectAmongGoroutines", ""},
	} {
		if wanted.MatchString(row.test) && !searchLongRow(b, row.test, row.verdict) {
			wrong = append(wrong, row.test)
		}
	}
	fmt.Println()
	measure.Header("Steps", "Executions", "CPU", "Nanoseconds a step", "MiB")
	for steps := 1_000_000; steps <= 100_000_000 && wanted.MatchString("Steps"); steps *= 10 {
		r := b.search("TestSteps", *first, 0, fmt.Sprint("-size=", steps))
		if r.Report != "" {
			return fmt.Errorf("with %d steps: %s", steps, r.Report)
		}
		each := float64(r.Search) / float64(steps) / float64(r.Executions)
		measure.Row(fmt.Sprint(steps), fmt.Sprint(r.Executions), measure.Short(r.Search), fmt.Sprintf("%.0f", each),
			fmt.Sprint(b.peak>>10))
	}
	if len(wrong) > 0 {
		return fmt.Errorf("a wrong verdict on some seeds: %v", wrong)
	}
	return nil
}

// searchLongRow reports whether each seed gives that kind of failure, or none if it is "".
func searchLongRow(b *binary, test, verdict string) bool {
	var right int
	var executions []int
	var times, shrinks []time.Duration
	var peak int64
	for seed := *first; seed < *first+*seeds; seed++ {
		r := b.search("Test"+test, seed, 0)
		if kind, _, _ := strings.Cut(r.Report, ":"); kind == verdict {
			right++
		}
		executions = append(executions, r.Executions)
		times, shrinks = append(times, r.Search), append(shrinks, r.Shrink)
		peak = max(peak, b.peak)
	}
	measure.Row(test, fmt.Sprintf("%d/%d", right, *seeds), fmt.Sprint(median(executions)), measure.Short(median(times)),
		measure.Short(largest(times)), measure.Short(largest(shrinks)), fmt.Sprint(peak>>10))
	return right == *seeds
}
