// Package feedback shows Go's fuzzer what a subject did in another process.
//
// The fuzzer keeps the inputs that reach new branches of its own process, and has
// no other way in. So a worker sums its executions up as a set of features, and the
// fuzzer's process takes one branch for each.
package feedback

import (
	"math/bits"

	"github.com/unravel-go/unravel/internal/sim"
)

// A Set is a bitmap of features, by their hashes.
type Set [size / 64]uint64

// size is the number of branches under [Set.Show].
const size = 4 * 4 * 4 * 4 * 16

// Observe adds the places in the code where a run took a step, and those where a
// goroutine was preempted or blocked.
func (s *Set) Observe(run *sim.Run) {
	for i := range run.Events {
		if e := &run.Events[i]; e.Site != 0 {
			n := sim.Mix(uint64(e.Site), uint64(e.Kind)) % size
			s[n/64] |= 1 << (n % 64)
		}
	}
}

// Show takes the branch of each feature.
func (s *Set) Show() {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			fork4[struct{}](64*i + bits.TrailingZeros64(word))
		}
	}
}

// The compiler makes a copy of a generic function, with coverage counters of its
// own, for each underlying type. So each fork has four times the copies of the last.

func fork4[T any](n int) {
	[...]func(int){fork3[[0]T], fork3[[1]T], fork3[[2]T], fork3[[3]T]}[n%4](n / 4)
}

func fork3[T any](n int) {
	[...]func(int){fork2[[0]T], fork2[[1]T], fork2[[2]T], fork2[[3]T]}[n%4](n / 4)
}

func fork2[T any](n int) {
	[...]func(int){fork1[[0]T], fork1[[1]T], fork1[[2]T], fork1[[3]T]}[n%4](n / 4)
}

func fork1[T any](n int) {
	[...]func(int){leaf[[0]T], leaf[[1]T], leaf[[2]T], leaf[[3]T]}[n%4](n / 4)
}

func leaf[_ any](n int) {
	switch n {
	case 0:
	case 1:
	case 2:
	case 3:
	case 4:
	case 5:
	case 6:
	case 7:
	case 8:
	case 9:
	case 10:
	case 11:
	case 12:
	case 13:
	case 14:
	case 15:
	}
}
