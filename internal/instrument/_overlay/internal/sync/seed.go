package sync

import _ "unsafe"

// unravelHashSeed is the seed of a map, which in a worker is never left to chance.
//
//go:linkname unravelHashSeed internal/runtime/maps.rand
func unravelHashSeed() uint64
