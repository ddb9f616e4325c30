package overlay

// The wrapper adds this file to each patched package but the runtime. It has the steps
// of packages that the compiler does not instrument.

import "unsafe"

// unravelAccess takes the step of a plain read or write of all of *p.
func unravelAccess[T any](kind unravelKind, p *T) {
	unravelPoint(kind, uintptr(unsafe.Pointer(p)), int64(unsafe.Sizeof(*p)))
}

// unravelAccessBytes takes the step of a plain read or write of b.
func unravelAccessBytes(kind unravelKind, b []byte) {
	if len(b) > 0 {
		unravelPoint(kind, uintptr(unsafe.Pointer(&b[0])), int64(len(b)))
	}
}
