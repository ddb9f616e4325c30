package ess_test

import (
	"testing"

	"github.com/unravel-go/unravel/explore/ess"
)

// BenchmarkExplore is ESS's default run: 200 sequences of 60 commands, with
// every view read and checked after each.
func BenchmarkExplore(b *testing.B) {
	for _, name := range []string{"library", "shelves", "seat-cap", "set-effects", "billing"} {
		b.Run(name, func(b *testing.B) {
			s := load(b, name)
			b.ReportAllocs()
			for b.Loop() {
				if result := explored(b, s, with(name, ""), ess.ExploreOptions{}); result.Failure != nil ||
					result.Executed != 200*60 {
					b.Fatal(result.Executed, result.Failure)
				}
			}
		})
	}
}
