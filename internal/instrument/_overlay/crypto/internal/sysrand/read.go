package sysrand

import _ "unsafe"

//go:linkname unravelRandRead runtime.unravelRandRead
//go:noescape
func unravelRandRead(b []byte) bool
