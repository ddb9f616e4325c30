package sync

import "unsafe"

// unravelIsType reports whether the key of a Map is a reflect.Type. Such a map is a
// cache, as in encoding/json, whose steps depend on what else the process has done.
func unravelIsType(key any) bool {
	t := *(*unsafe.Pointer)(unsafe.Pointer(&key))
	return t == unravel.TypeType && t != nil
}
