package sync

import "unsafe"

// A WaitGroup tells the race detector of its first Add and its first Wait as a read
// and a write, since those two must not be concurrent.

func unravelReadAt(p unsafe.Pointer)  { unravelPoint(unravelRead, uintptr(p), 1) }
func unravelWriteAt(p unsafe.Pointer) { unravelPoint(unravelWrite, uintptr(p), 1) }
