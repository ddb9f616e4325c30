package sim

// A footprint is a set of memory that may seem to hold more than it does, and never less. It saves
// comparing each step with those of all the goroutines that are paused.
//
// It has a bit for each block of memory, which blocks far apart share.
type footprint [footprintBits / 64]uint64

const (
	footprintBits  = 1024
	footprintBlock = 64 // bytes
)

// blocksOf returns the first block that a step touches, and how many bits stand for all of them.
func blocksOf(e *Event) (first, n uintptr) {
	first = e.Addr / footprintBlock
	last := (e.Addr + max(e.Size(), 1) - 1) / footprintBlock
	return first, min(last-first+1, footprintBits)
}

func (f *footprint) add(e *Event) {
	first, n := blocksOf(e)
	for block := first; block < first+n; block++ {
		f[block%footprintBits/64] |= 1 << (block % 64)
	}
}

func (f *footprint) mayOverlap(e *Event) bool {
	first, n := blocksOf(e)
	for block := first; block < first+n; block++ {
		if f[block%footprintBits/64]&(1<<(block%64)) != 0 {
			return true
		}
	}
	return false
}
