package likeness

import (
	"slices"
	"testing"
	"unsafe"
)

func TestNearest(t *testing.T) {
	// A row is two words of a worker, of which the last may reach past its variable.
	type row [2]uint32
	for _, c := range []struct {
		name   string
		parent [2]uintptr
		rows   []row
		want   []int
	}{
		{"equal rows", [2]uintptr{1, 2}, []row{{1, 2}, {1, 3}, {1, 2}}, []int{0, 2}},
		{"a word that differs in each process", [2]uintptr{999, 2}, []row{{777, 3}, {888, 2}}, []int{1}},
		{"a first byte that agrees by chance", [2]uintptr{0x1101, 2}, []row{{0x2201, 2}, {0x3302, 2}}, []int{0, 1}},
		{"a neighbour in the last word", [2]uintptr{1, 0xffff0200}, []row{{1, 0x100}, {1, 0x200}, {1, 0}}, []int{1}},
		{"zero beside a neighbour", [2]uintptr{1, 0xffff0000}, []row{{1, 0x100}, {1, 0}}, []int{1}},
		{"padding that has what a longer row has", [2]uintptr{1, 7}, []row{{2, 7}, {1, 0}}, []int{1}},
		{"each is right where the other is wrong", [2]uintptr{1, 2}, []row{{1, 3}, {4, 2}}, []int{}},
	} {
		t.Run(c.name, func(t *testing.T) {
			var agreements []Agreement
			for _, r := range c.rows {
				agreements = append(agreements, Compare(unsafe.Pointer(onHeap(c.parent)), []Fact{
					{Path: []uintptr{0}, Value: uint64(r[0])},
					{Path: []uintptr{wordSize}, Value: uint64(r[1]), Doubtful: true},
				}))
			}
			if got := Nearest(agreements); !slices.Equal(got, c.want) {
				t.Errorf("nearest rows are %v, want %v", got, c.want)
			}
		})
	}
}

var kept *[2]uintptr

// onHeap returns a copy whose address stays the same.
func onHeap(words [2]uintptr) *[2]uintptr {
	kept = &words
	return kept
}
