//go:build !linux

package os

// These systems have no one function that all system calls go through, so
// file operations are seen here, by their names.

import (
	"internal/filepathlite"
	_ "unsafe"
)

//go:linkname unravelFileStep syscall.unravelFileStep
func unravelFileStep()

//go:linkname unravelChange syscall.unravelChange
func unravelChange(operation, path string, follow bool) (skip bool)

//go:linkname unravelOpen syscall.unravelOpen
func unravelOpen(path string, flags int, follow bool)

// unravelPath returns the path of a file within r.
func (r *Root) unravelPath(name string) string {
	if filepathlite.IsAbs(name) {
		return name
	}
	return r.Name() + string(PathSeparator) + name
}

// unravelStep takes the step of an operation on f, unless that is where logs go.
func (f *File) unravelStep() {
	unravelMute(1)
	logs := f == Stdout || f == Stderr
	unravelMute(-1)
	if !logs {
		unravelFileStep()
	}
}
