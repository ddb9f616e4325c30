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

// unravelEqual compares two keys, and takes no steps. How many keys a lookup compares depends on
// their hashes, and so on the addresses in them. The map and the key have had a step each already.
func unravelEqual(typ *abi.MapType, a, b unsafe.Pointer) bool {
	if !unravelLive() {
		return typ.Key.Equal(a, b)
	}
	wasMuted := unravelBeginAside()
	equal := typ.Key.Equal(a, b)
	unravelEndAside(wasMuted)
	return equal
}

// unravelBeginAside mutes the caller until unravelEndAside, for work that hides no synchronization.
func unravelBeginAside() (wasMuted bool) {
	wasMuted = unravel.WasMuted
	unravelMute(1)
	return wasMuted
}

func unravelEndAside(wasMuted bool) {
	unravelMute(-1)
	unravel.WasMuted = wasMuted
}
