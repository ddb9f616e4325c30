package likeness

import (
	"fmt"
	"math/bits"
	"runtime/debug"
	"slices"
	"unsafe"
)

// An Agreement says how well each fact about a worker's value holds of the parent's.
type Agreement []finding

// A finding is how well one fact holds.
type finding struct {
	Fact
	place string
	// bytes is wordSize if the fact holds. If it holds but for zeros at the end of
	// a word, it is the number of bytes that agree, and otherwise it is 0.
	bytes uintptr
}

func (f finding) holds() bool { return f.bytes == wordSize }

// Compare tests facts on what root points to.
func Compare(root unsafe.Pointer, facts []Fact) Agreement {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	agreement := make(Agreement, len(facts))
	for i, fact := range facts {
		agreement[i] = finding{Fact: fact, place: fmt.Sprint(fact.Path, fact.Size)}
		if value, ok := fact.read(root); ok {
			agreement[i].bytes = fact.bytesThatAgree(value)
		}
	}
	return agreement
}

// bytesThatAgree takes a word's low bytes to come first, as they do wherever workers run.
func (f Fact) bytesThatAgree(value uint64) uintptr {
	if value == f.Value {
		return wordSize
	}
	agreeing := bits.TrailingZeros64(value^f.Value) / 8
	if f.Kind != word || f.Value>>(8*agreeing) != 0 {
		return 0
	}
	return uintptr(agreeing)
}

// Exact reports whether every fact holds.
func (a Agreement) Exact() bool {
	return !slices.ContainsFunc(a, func(f finding) bool { return !f.holds() })
}

// Nearest returns the indexes of the values that may be the parent's: those that no other does
// better than at any place. It returns none if each is wrong where another is right, since
// one of the differences is then chance, and nothing says which.
func Nearest(agreements []Agreement) []int {
	left := make([]int, len(agreements))
	for i := range left {
		left[i] = i
	}
	// The surest evidence goes first. Values whose functions or types differ have other things at one place.
	for _, isWorse := range []func(f finding, best uintptr) bool{hasOtherShape, isWrong, agreesLess} {
		best := map[string]uintptr{}
		for _, i := range left {
			for _, f := range agreements[i] {
				best[f.place] = max(best[f.place], f.bytes)
			}
		}
		left = slices.DeleteFunc(left, func(i int) bool {
			return slices.ContainsFunc(agreements[i], func(f finding) bool { return isWorse(f, best[f.place]) })
		})
	}
	return left
}

// Each of these says whether a finding rules its value out, given the most bytes that agree at its place in any value.

func hasOtherShape(f finding, best uintptr) bool {
	return (f.Kind == function || f.Kind == typeHash) && isWrong(f, best)
}

// isWrong spares a doubtful word that is right but for the zeros at its end.
func isWrong(f finding, best uintptr) bool {
	mayBeRight := f.Doubtful && (f.bytes > 0 || f.Value == 0)
	return best == wordSize && !f.holds() && !mayBeRight
}

func agreesLess(f finding, best uintptr) bool { return f.bytes < best }
