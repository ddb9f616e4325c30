package syscall

import _ "unsafe"

//go:linkname unravelSignalsSoFar runtime.unravelSignalsSoFar
func unravelSignalsSoFar() uint32

//go:linkname unravelAwaitSignal runtime.unravelAwaitSignal
func unravelAwaitSignal(before uint32)
