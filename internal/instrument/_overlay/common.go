package overlay

// The wrapper adds this file to each patched package but the runtime.

import _ "unsafe"

//go:linkname unravel runtime.unravel
var unravel unravelLink

//go:linkname unravelLive runtime.unravelLive
func unravelLive() bool

//go:linkname unravelNode runtime.unravelNode
func unravelNode() uint32

//go:linkname unravelMute runtime.unravelMute
func unravelMute(delta int32)

//go:linkname unravelPoint runtime.unravelPoint
func unravelPoint(kind unravelKind, addr uintptr, arg int64)

//go:linkname unravelChooseRare runtime.unravelChooseRare
func unravelChooseRare() bool
