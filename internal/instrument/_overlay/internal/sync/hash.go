package sync

// The hashes of its keys give a HashTrieMap its shape, and so decide the steps of each operation and
// the order of Range. An address differs from run to run, so in a worker a key that holds one hashes
// by a number instead, which the map gives out as it first meets each.

import (
	"internal/abi"
	"unsafe"
)

//go:linkname unravelHoldsAddress internal/runtime/maps.unravelHoldsAddress
//go:noescape
func unravelHoldsAddress(t *abi.Type, p unsafe.Pointer) bool

//go:linkname unravelPin runtime.procPin
func unravelPin() int

//go:linkname unravelUnpin runtime.procUnpin
func unravelUnpin()

// unravelHasher returns the hash function for one map.
//
//go:norace
func unravelHasher(typ *abi.MapType) hashFunc {
	if unravel.Step == nil { // this is no worker
		return typ.Hasher
	}
	return (&unravelNumbering{typ: typ}).hash
}

type unravelNumbering struct {
	typ *abi.MapType
	// numbers goes by the real hash, so that it keeps no key alive.
	numbers map[uintptr]uint64
}

//go:norace
func (n *unravelNumbering) hash(key unsafe.Pointer, seed uintptr) uintptr {
	hash := n.typ.Hasher(key, seed)
	if !unravelHoldsAddress(n.typ.Key, key) {
		return hash
	}
	const golden = 0x9e3779b97f4a7c15 // it spreads numbers over the high bits, which the trie looks at first
	return uintptr((n.number(hash) + uint64(seed)) * golden)
}

func (n *unravelNumbering) number(hash uintptr) uint64 {
	unravelMute(1)
	unravelPin() // a worker has one P, so this keeps out the goroutines that are not controlled
	number, known := n.numbers[hash]
	if !known {
		if n.numbers == nil {
			n.numbers = map[uintptr]uint64{}
		}
		number = uint64(len(n.numbers))
		n.numbers[hash] = number
	}
	unravelUnpin()
	unravelMute(-1)
	return number
}
