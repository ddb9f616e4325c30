package explore

import (
	"fmt"
	"maps"
	"slices"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/subject/value"
)

// watchForLitter returns a function that fails if the default strings of a [MethodSet] have
// since become files. Each execution then saw what the last had left, so no verdict holds.
func watchForLitter(subject Subject) func() error {
	if _, generates := subject.(MethodSet); !generates {
		return func() error { return nil }
	}
	before := value.WordsOnDisk()
	return func() error {
		made := slices.DeleteFunc(slices.Sorted(maps.Keys(value.WordsOnDisk())), func(name string) bool { return before[name] })
		if len(made) == 0 {
			return nil
		}
		return fmt.Errorf("a method took its string for a path, and made %s in the package's directory. Delete what it made, and leave the method out with Except, "+
			"or wrap it in an adapter that gives each instance a directory", report.List(made[:min(len(made), 8)], "and"))
	}
}
