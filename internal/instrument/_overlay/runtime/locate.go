package runtime

// This file lets a worker describe its memory, so that its parent can tell the rows of a table apart.

import "unsafe"

//go:linkname unravelLocate github.com/unravel-go/unravel/internal/instrument/hook.Locate
var unravelLocate func(addr uintptr) (left uintptr, hasPointers, static bool)

//go:linkname unravelEndDescribing github.com/unravel-go/unravel/internal/instrument/hook.EndDescribing
var unravelEndDescribing func()

var (
	unravelDescribing  bool // the allocator calls unravelClearBlock, if debug.malloc is set too
	unravelDebugMalloc bool // debug.malloc, as GODEBUG had it
)

func init() {
	unravelLocate = func(addr uintptr) (left uintptr, hasPointers, static bool) {
		if span := spanOfHeap(addr); span != nil {
			return unravelLeftInBlock(span, addr), !span.spanclass.noscan(), false
		}
		inBinary := firstmoduledata.text <= addr && addr < firstmoduledata.end
		return 0, false, inBinary || inPersistentAlloc(addr) // where the runtime makes method tables
	}
	unravelDebugMalloc = debug.malloc
	unravelEndDescribing = func() { unravelDescribing, debug.malloc = false, unravelDebugMalloc }
	if gogetenv("UNRAVEL_WORKER_DESCRIBE") != "" {
		unravelDescribing, debug.malloc = true, true
	}
}

func unravelLeftInBlock(span *mspan, addr uintptr) uintptr {
	return span.elemsize - (addr-span.base())%span.elemsize
}

// unravelClearBlock leaves a new object alone in a block of zeros. The allocator puts several
// small objects into one block, and clears no more of a larger block than its object needs.
func unravelClearBlock(object unsafe.Pointer) {
	switch span := spanOfHeap(uintptr(object)); {
	case span == nil || span.spanclass.sizeclass() == 0: // pages of its own
	case span.spanclass == tinySpanClass:
		mp := acquirem()
		getMCache(mp).tiny = 0
		releasem(mp)
	default:
		memclrNoHeapPointers(object, unravelLeftInBlock(span, uintptr(object)))
	}
}
