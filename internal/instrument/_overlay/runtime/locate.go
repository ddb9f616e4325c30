package runtime

import _ "unsafe"

//go:linkname unravelLocate github.com/unravel-go/unravel/internal/instrument/hook.Locate
var unravelLocate func(addr uintptr) (left uintptr, hasPointers, static bool)

func init() {
	unravelLocate = func(addr uintptr) (left uintptr, hasPointers, static bool) {
		if span := spanOfHeap(addr); span != nil {
			return span.elemsize - (addr-span.base())%span.elemsize, !span.spanclass.noscan(), false
		}
		return 0, false, firstmoduledata.text <= addr && addr < firstmoduledata.end
	}
}
