// Command compare measures unravel beside a stress baseline, and prints Markdown.
// Run it in the directory of its module:
//
//	go run ./compare
//
// The baseline is explore.Stress: the same scenarios and checker on real threads
// behind a spin barrier, at the repeat count that a trial shows to be its best.
package main

import (
	"flag"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/unravel-go/unravel/bench/measure"
)

var (
	parts    = flag.String("parts", "bugs,kernels,races,long,rate,power", "which tables to make")
	seeds    = flag.Int("seeds", 10, "searches for each bug")
	first    = flag.Int("first", 1, "the first seed")
	baseline = flag.Bool("baseline", true, "run the baseline, which takes most of the time")
	fixed    = flag.Bool("fixed", true, "search the releases that fix the bugs too")
	release  = flag.String("release", "", "measure the checkout of an earlier release in this `directory` too")
	verbose  = flag.Bool("v", false, "print each report")
)

func main() { measure.Main(run) }

func run(scratch string, wanted *regexp.Regexp) error {
	root, err := filepath.Abs("..")
	if err != nil {
		return err
	}
	here, err := newCheckout(root, scratch)
	if err != nil {
		return err
	}
	if *release != "" {
		if here.earlier, err = newCheckout(*release, scratch); err != nil {
			return err
		}
	}
	tables := map[string]func(*checkout, *regexp.Regexp) error{
		"bugs": compareBugs, "kernels": findKernels, "races": findRaces, "long": searchLong, "rate": compareRates,
		"power": guardPower,
	}
	for part := range strings.SplitSeq(*parts, ",") {
		table, ok := tables[part]
		if !ok {
			return fmt.Errorf("there is no table %q", part)
		}
		if err := table(here, wanted); err != nil {
			return err
		}
		fmt.Println()
	}
	return nil
}
