package hook

import _ "unsafe"

//go:linkname link runtime.unravel
var link Link

func init() { Runtime = &link }
