package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"

	"github.com/unravel-go/unravel/bench/measure"
)

// mostExecutions is about twenty times what Stress usually takes on two idle cores.
const mostExecutions = 200

// guardPower measures how soon Stress makes two calls meet within a few nanoseconds. No test shows a loss of
// that, and as little as a larger stack frame can cause one.
func guardPower(here *checkout, _ *regexp.Regexp) error {
	if !*baseline {
		return errors.New("the power of Stress needs -baseline")
	}
	b, err := here.build(filepath.Join("bugs", "syncmap"), "", "")
	if err != nil {
		return err
	}
	const searches, repeats = 51, 1000
	var executions []int
	for seed := range searches {
		r := b.search("TestNarrowWindow", 1+seed, repeats, "-test.cpu=2")
		if r.Report == "" {
			return errors.New("real threads did not lose an update")
		}
		executions = append(executions, r.Executions)
	}
	measure.Header("Executions until Stress loses an update", "Median", "Most")
	measure.Row("A load and then a store", fmt.Sprint(median(executions)), fmt.Sprint(largest(executions)))
	if median(executions) > mostExecutions {
		return fmt.Errorf("the median is over %d: Stress has lost power, or the cores are busy", mostExecutions)
	}
	return nil
}
