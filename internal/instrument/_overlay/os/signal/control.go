package signal

import _ "unsafe"

//go:linkname unravelControl runtime.unravelControl
func unravelControl(on bool) (was bool)
