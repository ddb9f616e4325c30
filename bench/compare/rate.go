package main

import (
	"fmt"
	"path/filepath"
	"regexp"
	"time"
)

// compareRates measures checked executions a second on a subject with no bug.
func compareRates(scratch string, _ *regexp.Regexp) error {
	b, err := build(scratch, filepath.Join("bugs", "syncmap"), "", "")
	if err != nil {
		return err
	}
	header("sync.Map, 3 goroutines of 3 calls", "Executions", "A second", "A CPU second")
	measure := func(name string, repeats int, flags ...string) {
		var perSecond, perCPU, executions []int
		for seed := *first; seed < *first+min(*seeds, 3); seed++ {
			start := time.Now()
			r := b.search("TestThreeByThree", seed, repeats, flags...)
			executions = append(executions, r.Executions)
			perSecond = append(perSecond, int(float64(r.Executions)/time.Since(start).Seconds()))
			perCPU = append(perCPU, int(float64(r.Executions)/r.Search.Seconds()))
		}
		row(name, fmt.Sprint(median(executions)), fmt.Sprint(median(perSecond)), fmt.Sprint(median(perCPU)))
	}
	measure("One worker", 0, "-rapid.checks=2000", "-test.cpu=1")
	measure("Two workers", 0, "-rapid.checks=2000", "-test.cpu=2")
	for _, repeats := range []int{100, 1000} {
		if *baseline {
			measure(fmt.Sprintf("Stress on two cores, %d repeats", repeats), repeats, fmt.Sprint("-rapid.checks=", 100_000/repeats), "-test.cpu=2")
		}
	}
	return nil
}
