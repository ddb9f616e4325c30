// Package shortrun keeps go test -short ./... quick enough to run after each edit. A package whose tests
// search at length names, in its TestMain, those to run then. With -run, the contributor's choice stands.
package shortrun

import (
	"flag"
	"strings"
	"testing"
)

// Only has -short run just the tests whose names match one of the patterns.
func Only(patterns ...string) { choose("test.run", patterns) }

// Without has -short leave out the tests whose names match one of the patterns.
func Without(patterns ...string) { choose("test.skip", patterns) }

func choose(name string, patterns []string) {
	flag.Parse()
	given := func(name string) bool { return flag.Lookup(name).Value.String() != "" }
	if testing.Short() && !given("test.run") && !given("test.skip") {
		_ = flag.Set(name, "^("+strings.Join(patterns, "|")+")$") // the flag is testing's, and takes any text
	}
}
