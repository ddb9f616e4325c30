package main

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/unravel-go/unravel/bench/bugs"
	"github.com/unravel-go/unravel/bench/measure"
)

// A sample is the searches for one bug, under several seeds.
type sample struct {
	found, others int
	// times has the CPU time of each search; the rest are of those that found it.
	times, shrinks                 []time.Duration
	executions, calls, preemptions []int
}

func take(b *binary, bug bugs.Bug, first, seeds, repeats int) (s sample) {
	symptom := regexp.MustCompile(bug.Symptom)
	for seed := first; seed < first+seeds; seed++ {
		r := b.search(bug.Test, seed, repeats)
		// The baseline is not shrunk, so it gets the credit for any failure.
		switch {
		case symptom.MatchString(r.Report), repeats > 0 && r.Report != "":
			s.found++
			s.times, s.shrinks = append(s.times, min(r.Search, measure.Limit)), append(s.shrinks, r.Shrink)
			s.executions, s.calls = append(s.executions, r.Executions), append(s.calls, r.Calls)
			s.preemptions = append(s.preemptions, r.Preemptions)
		case repeats > 0: // it may have spent its time waiting
			s.times = append(s.times, min(r.Search, measure.Limit))
		default:
			s.times = append(s.times, measure.Limit)
			if r.Report != "" {
				s.others++
			}
		}
	}
	return s
}

// bestRepeats tries the baseline under seeds that are not measured.
func bestRepeats(b *binary, bug bugs.Bug) (repeats int) {
	best := time.Duration(math.MaxInt64)
	for _, n := range []int{100, 10, 1000} {
		trial := take(b, bug, 1001, 1, n)
		if trial.times[0] < time.Second {
			trial = take(b, bug, 1001, 5, n)
		}
		if t := measure.Mean(trial.times); t < best {
			best, repeats = t, n
		}
	}
	return repeats
}

func compareBugs(here *checkout, wanted *regexp.Regexp) error {
	measure.Header("Bug", "Found", "Executions", "CPU", "Calls", "Preemptions", "Shrinking", "Fixed release",
		"Earlier release", "Stress found", "Repeats", "Stress CPU", "Ratio")
	var ours, earlier, theirs []time.Duration
	var missed []string
	for _, bug := range bugs.All {
		if !wanted.MatchString(bug.Name) {
			continue
		}
		dir := filepath.Join("bugs", bug.Package)
		b, err := here.build(dir, bug.Module, bug.Faulty)
		if err != nil {
			return err
		}
		s := take(b, bug, *first, *seeds, 0)
		ours = append(ours, measure.Mean(s.times))
		if s.found*10 < *seeds*9 {
			missed = append(missed, bug.Name)
		}
		found := fmt.Sprintf("%d/%d", s.found, *seeds)
		if s.others > 0 {
			found += fmt.Sprintf(" (%d other)", s.others)
		}
		repair := "none known"
		if bug.Fixed != "" && *fixed {
			repaired, err := here.build(dir, bug.Module, bug.Fixed)
			if err != nil {
				return err
			}
			switch after := take(repaired, bug, *first, min(*seeds, 2), 0); {
			case after.found > 0:
				repair = "FOUND"
			case after.others > 0:
				repair = "another failure"
			default:
				repair = "passes"
			}
		}
		cells := []string{
			bug.Name, found, fmt.Sprint(median(s.executions)), measure.Short(measure.Mean(s.times)),
			fmt.Sprintf("%d (%d)", largest(s.calls), bug.Calls),
			fmt.Sprintf("%d (%d)", largest(s.preemptions), bug.Preemptions),
			measure.Short(largest(s.shrinks)), repair, "", "", "", "", "",
		}
		if here.earlier != nil {
			old, err := here.earlier.build(dir, bug.Module, bug.Faulty)
			if err != nil {
				return err
			}
			took := measure.Mean(take(old, bug, *first, *seeds, 0).times)
			earlier, cells[8] = append(earlier, took), measure.Short(took)
		}
		if *baseline {
			repeats := bestRepeats(b, bug)
			stress := take(b, bug, *first, *seeds, repeats)
			theirs = append(theirs, measure.Mean(stress.times))
			copy(cells[9:], []string{
				fmt.Sprintf("%d/%d", stress.found, *seeds), fmt.Sprint(repeats),
				measure.Short(measure.Mean(stress.times)), measure.Ratio(measure.Mean(stress.times), measure.Mean(s.times)),
			})
		}
		measure.Row(cells...)
	}
	fmt.Printf("\nGeometric mean of CPU time to the first failure: %s", measure.Short(measure.Mean(ours)))
	if *baseline {
		fmt.Printf(", against %s for stress: %s less",
			measure.Short(measure.Mean(theirs)), measure.Ratio(measure.Mean(theirs), measure.Mean(ours)))
	}
	fmt.Println(".")
	if here.earlier != nil {
		fmt.Printf("The earlier release takes %s.\n", measure.Short(measure.Mean(earlier)))
	}
	if len(missed) > 0 {
		return fmt.Errorf("found on fewer than 9 seeds in 10: %v", missed)
	}
	return nil
}

func median[T cmp.Ordered](values []T) (middle T) {
	if len(values) > 0 {
		middle = slices.Sorted(slices.Values(values))[len(values)/2]
	}
	return middle
}

func largest[T cmp.Ordered](values []T) (most T) {
	if len(values) > 0 {
		most = slices.Max(values)
	}
	return most
}
