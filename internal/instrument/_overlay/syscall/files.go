package syscall

import "unsafe"

//go:linkname unravelOnChange github.com/unravel-go/unravel/internal/instrument/hook.OnChange
var unravelOnChange func(operation, path string, follow bool) (skip bool)

// unravelFiles gives all file operations one address, so that any two conflict. Their
// paths would not tell which do: links, renames and descriptors all lead to the same file.
var unravelFiles byte

//go:linkname unravelFileStep
//go:nosplit
func unravelFileStep() {
	unravelPoint(unravelIO, uintptr(unsafe.Pointer(&unravelFiles)), unravelOnFile)
}

// unravelChange announces a change, and reports whether to leave it out.
//
//go:linkname unravelChange
func unravelChange(operation, path string, follow bool) (skip bool) {
	if unravelOnChange == nil {
		return false
	}
	unravelMute(1)
	skip = unravelOnChange(operation, path, follow)
	unravelMute(-1)
	return skip
}

// unravelOpen is unravelChange for opening a file with the given flags.
//
//go:linkname unravelOpen
func unravelOpen(path string, flags int, follow bool) {
	if flags&(O_WRONLY|O_RDWR|O_CREAT|O_TRUNC) != 0 {
		unravelChange("write", path, follow)
	}
}

// These stand in for the race detector, which this package tells about buffers.

func unravelReadRange(p unsafe.Pointer, n int)  { unravelPoint(unravelRead, uintptr(p), int64(n)) }
func unravelWriteRange(p unsafe.Pointer, n int) { unravelPoint(unravelWrite, uintptr(p), int64(n)) }
