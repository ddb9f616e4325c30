package main

import (
	"fmt"
	"log"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/unravel-go/unravel/bench/measure"
)

// compareRates measures checked executions a second on a subject with no bug.
func compareRates(here *checkout, _ *regexp.Regexp) error {
	b, err := here.build(filepath.Join("bugs", "syncmap"), "", "")
	if err != nil {
		return err
	}
	measure.Header("sync.Map, 3 goroutines of 3 calls", "Executions", "A second", "A CPU second")
	rate(b, "One worker", "TestThreeByThree", 0, "-rapid.checks=2000", "-test.cpu=1")
	rate(b, "Two workers", "TestThreeByThree", 0, "-rapid.checks=2000", "-test.cpu=2")
	if here.earlier != nil {
		old, err := here.earlier.build(filepath.Join("bugs", "syncmap"), "", "")
		if err != nil {
			return err
		}
		rate(old, "Two workers of the earlier release", "TestThreeByThree", 0, "-rapid.checks=2000", "-test.cpu=2")
	}
	if *baseline {
		const repeats = 1000
		rate(b, "Stress on two cores", "TestThreeByThree", repeats, "-rapid.checks=100", "-test.cpu=2")
		rate(b, "A lean loop on two cores", "TestLeanLoop", repeats, "-test.cpu=2")
	}

	fmt.Println()
	measure.Header("Memory of the largest process", "Executions", "MiB")
	for _, scenarios := range []int{500, 5000} {
		r := b.search("TestThreeByThree", *first, 0, fmt.Sprint("-rapid.checks=", scenarios), "-test.cpu=1")
		measure.Row("One worker", fmt.Sprint(r.Executions), fmt.Sprint(b.peak>>10))
	}

	fmt.Println()
	measure.Header("Plain go test, with a warm build cache", "Time in the test")
	rows := [][]string{{"Start-up: one scenario", "-rapid.checks=1"}, {"A passing check at default settings"}}
	for _, flags := range rows {
		var times []time.Duration
		for range 4 { // the first warms the cache
			args := []string{"test", "./bugs/syncmap", "-count=1", "-run=TestDefault", "-tags=measure"}
			output, err := exec.Command("go", append(args, flags[1:]...)...).Output()
			fields := strings.Fields(string(output))
			if err != nil {
				return fmt.Errorf("go test: %w\n%s", err, output)
			}
			took, err := time.ParseDuration(fields[len(fields)-1])
			if err != nil {
				return err
			}
			times = append(times, took)
		}
		measure.Row(flags[0], measure.Short(median(times[1:])))
	}
	return nil
}

// rate prints the median of a few searches.
func rate(b *binary, name, test string, repeats int, flags ...string) {
	var perSecond, perCPU, executions []int
	for seed := *first; seed < *first+min(*seeds, 3); seed++ {
		start := time.Now()
		r := b.search(test, seed, repeats, flags...)
		if r.Report != "" {
			log.Fatalf("%s failed under seed %d, so it has no rate:\n%s", test, seed, r.Report)
		}
		executions = append(executions, r.Executions)
		perSecond = append(perSecond, int(float64(r.Executions)/time.Since(start).Seconds()))
		perCPU = append(perCPU, int(float64(r.Executions)/r.Search.Seconds()))
	}
	measure.Row(name, fmt.Sprint(median(executions)), fmt.Sprint(median(perSecond)), fmt.Sprint(median(perCPU)))
}
