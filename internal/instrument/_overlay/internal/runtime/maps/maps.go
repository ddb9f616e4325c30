package maps

import (
	"internal/abi"
	"unsafe"
)

func unravelReadPC(p unsafe.Pointer, _, _ uintptr)  { unravelPoint(unravelRead, uintptr(p), 1) }
func unravelWritePC(p unsafe.Pointer, _, _ uintptr) { unravelPoint(unravelWrite, uintptr(p), 1) }

func unravelReadObjectPC(t *abi.Type, p unsafe.Pointer, _, _ uintptr) {
	unravelPoint(unravelRead, uintptr(p), int64(t.Size_))
}

// A pointer hashes by its address, which differs from run to run. So pointer
// keys are ranked as they are first stored, and a map with more than one group
// of them is iterated by rank from a seeded start.

// unravelByRank, in Iter.dirIdx, says that Iter.tab points to the keys to come.
const unravelByRank = -2

func unravelRank(key unsafe.Pointer) int {
	if !unravelLive() {
		return 0
	}
	unravelMute(1)
	rank := unravel.Rank(key)
	unravelMute(-1)
	return rank
}

func (it *Iter) Init(typ *abi.MapType, m *Map) {
	it.unravelRealInit(typ, m)
	if kind := typ.Key.Kind(); it.m == nil || it.dirIdx < 0 || kind != abi.Pointer && kind != abi.Chan || !unravelLive() {
		return
	}
	unravelMute(1)
	keys, ranks := make([]unsafe.Pointer, 0, m.used), make([]int, 0, m.used)
	for it.Next(); it.key != nil; it.Next() {
		keys = append(keys, *(*unsafe.Pointer)(it.key))
		ranks = append(ranks, unravel.Rank(keys[len(keys)-1]))
	}
	for gap := len(keys); gap > 1; { // Shell sort: this package can import no other
		gap = gap/3 + 1
		for i := gap; i < len(keys); i++ {
			for j := i; j >= gap && ranks[j] < ranks[j-gap]; j -= gap {
				keys[j], keys[j-gap], ranks[j], ranks[j-gap] = keys[j-gap], keys[j], ranks[j-gap], ranks[j]
			}
		}
	}
	start := int(it.entryOffset % uint64(len(keys)))
	rest := new([]unsafe.Pointer)
	*rest = append(keys[start:], keys[:start]...)
	it.dirIdx, it.tab = unravelByRank, (*table)(unsafe.Pointer(rest))
	unravelMute(-1)
}

func (it *Iter) unravelNext() {
	keys := (*[]unsafe.Pointer)(unsafe.Pointer(it.tab))
	for it.key, it.elem = nil, nil; it.key == nil && len(*keys) > 0; *keys = (*keys)[1:] {
		it.key, it.elem, _ = it.m.getWithKey(it.typ, unsafe.Pointer(&(*keys)[0]))
	}
}
