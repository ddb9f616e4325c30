package maps

// A pointer hashes by its address, which differs from run to run. So keys that hold an address are
// ranked as they are first stored, and a map with more than one group of them is iterated by rank
// from a seeded start.

import (
	"internal/abi"
	"unsafe"
)

// unravelByRank, in Iter.dirIdx, says that Iter.tab points to the keys to come.
const unravelByRank = -2

// unravelHoldsAddress reports whether the hash of the value at p, of type t, depends on an address.
//
//go:linkname unravelHoldsAddress
func unravelHoldsAddress(t *abi.Type, p unsafe.Pointer) bool {
	if !t.Pointers() {
		return false
	}
	switch t.Kind() {
	case abi.Pointer, abi.UnsafePointer, abi.Chan:
		return true
	case abi.Interface:
		dynamic, data := unravelUnpack(t, p)
		return dynamic != nil && (dynamic.IsDirectIface() || unravelHoldsAddress(dynamic, data))
	case abi.Array:
		array := t.ArrayType()
		for i := range array.Len {
			if unravelHoldsAddress(array.Elem, unsafe.Add(p, i*array.Elem.Size_)) {
				return true
			}
		}
	case abi.Struct:
		for _, field := range t.StructType().Fields {
			if unravelHoldsAddress(field.Typ, unsafe.Add(p, field.Offset)) {
				return true
			}
		}
	}
	return false
}

// unravelUnpack returns the dynamic type and the data of the interface at p, of type t.
func unravelUnpack(t *abi.Type, p unsafe.Pointer) (*abi.Type, unsafe.Pointer) {
	empty := (*abi.EmptyInterface)(p)
	if empty.Type == nil || len(t.InterfaceType().Methods) == 0 {
		return empty.Type, empty.Data
	}
	return (*abi.NonEmptyInterface)(p).ITab.Type, empty.Data
}

// unravelStoring ranks the key at p, if it needs a rank.
func unravelStoring(typ *abi.MapType, p unsafe.Pointer) {
	if !unravelLive() || !unravelHoldsAddress(typ.Key, p) {
		return
	}
	hash := typ.Hasher(p, 0) // it may panic, as the store would
	wasMuted := unravelBeginAside()
	unravel.Rank(hash)
	unravelEndAside(wasMuted)
}

func (it *Iter) Init(typ *abi.MapType, m *Map) {
	it.unravelRealInit(typ, m)
	if it.m == nil || it.dirIdx < 0 || !typ.Key.Pointers() || typ.Key.Kind() == abi.String || !unravelLive() {
		return
	}
	wasMuted := unravelBeginAside()
	if unravelNeedsRanks(*it) {
		keys := unravelRankedKeys(*it)
		start := int(it.entryOffset % uint64(len(keys)))
		rest := new([]unsafe.Pointer)
		*rest = append(keys[start:], keys[:start]...)
		it.dirIdx, it.tab = unravelByRank, (*table)(unsafe.Pointer(rest))
	}
	unravelEndAside(wasMuted)
}

// unravelNeedsRanks reports whether some key holds an address, and all can be looked up. A NaN cannot.
// It gives up after some keys without one, since a loop may want only the first of very many.
func unravelNeedsRanks(it Iter) (needs bool) {
	const mostWithoutAddress = 64
	seen := 0
	for it.Next(); it.key != nil; it.Next() {
		if !it.typ.Key.Equal(it.key, it.key) || !needs && seen == mostWithoutAddress {
			return false
		}
		seen++
		needs = needs || unravelHoldsAddress(it.typ.Key, it.key)
	}
	return needs
}

// unravelRankedKeys returns pointers to copies of the keys, in order. One that holds no address goes by its hash.
func unravelRankedKeys(it Iter) []unsafe.Pointer {
	typ, n := it.typ, int(it.m.used)
	copies := newarray(typ.Key, n)
	keys, ranks := make([]unsafe.Pointer, 0, n), make([]uintptr, 0, n)
	for it.Next(); it.key != nil; it.Next() {
		key := unsafe.Add(copies, uintptr(len(keys))*typ.Key.Size_)
		typedmemmove(typ.Key, key, it.key)
		rank := typ.Hasher(key, 0)
		if unravelHoldsAddress(typ.Key, key) {
			rank = uintptr(unravel.Rank(rank))
		}
		keys, ranks = append(keys, key), append(ranks, rank)
	}
	for gap := len(keys); gap > 1; { // Shell sort: this package can import no other
		gap = gap/3 + 1
		for i := gap; i < len(keys); i++ {
			for j := i; j >= gap && ranks[j] < ranks[j-gap]; j -= gap {
				keys[j], keys[j-gap], ranks[j], ranks[j-gap] = keys[j-gap], keys[j], ranks[j-gap], ranks[j]
			}
		}
	}
	return keys
}

func (it *Iter) unravelNext() {
	keys := (*[]unsafe.Pointer)(unsafe.Pointer(it.tab))
	for it.key, it.elem = nil, nil; it.key == nil && len(*keys) > 0; *keys = (*keys)[1:] {
		it.key, it.elem, _ = it.m.getWithKey(it.typ, (*keys)[0])
	}
}
