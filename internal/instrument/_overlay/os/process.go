package os

import _ "unsafe"

//go:linkname unravelLeave runtime.unravelLeave
func unravelLeave() bool

//go:linkname unravelReturn runtime.unravelReturn
func unravelReturn(left bool)

//go:linkname unravelSignalsSoFar runtime.unravelSignalsSoFar
func unravelSignalsSoFar() uint32

//go:linkname unravelAwaitSignal runtime.unravelAwaitSignal
func unravelAwaitSignal(before uint32)

// unravelCountChild tells the scheduler that real time may have to pass for another process.
func unravelCountChild(delta int32) {
	if unravelLive() {
		unravel.Children = max(unravel.Children+delta, 0)
	}
}
