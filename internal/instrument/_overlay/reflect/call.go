package reflect

import (
	"internal/abi"
	"unsafe"
)

//go:linkname unravelDisarm runtime.unravelDisarm
func unravelDisarm() bool

// unravelCall lets the engine take steps in a function that it calls through
// reflection, and none in reflection itself, whose caches fill as they are used.
//
//go:norace
func unravelCall(t *abi.Type, f, args unsafe.Pointer, argsSize, retOffset, frameSize uint32, regs *abi.RegArgs) {
	armed := unravelDisarm()
	if armed {
		unravelMute(-1)
	}
	call(t, f, args, argsSize, retOffset, frameSize, regs)
	if armed {
		unravelMute(1)
	}
}
