package sync

import _ "unsafe"

//go:linkname unravelGoControlled runtime.unravelGoControlled
var unravelGoControlled = unravelGo

// unravelGo starts a goroutine for the runtime, whose own are never controlled.
func unravelGo(f func()) {
	go func() { f() }()
}
