// Package likeness tells which of a worker's values is like one in its parent, down to the
// variables that their functions have captured.
//
// The rows of a table differ only in those, and if the table is a map, the two processes meet them
// in different orders. Reflection cannot see into a closure. So the worker, whose runtime says what
// is a pointer, describes each of its values as facts about memory, and the parent tests these on
// its own value. A fact about a time or a seed holds of no row, so it is not how many facts hold
// that counts, but whether one row is right at a place where another is wrong. See [Nearest].
package likeness

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"path"
	"runtime"
	"unsafe"
)

// A Fact is what lies at one place below a value.
type Fact struct {
	// Path has an offset into the value, then one into what the pointer there points to, and so on.
	Path []uintptr
	Kind kind
	// Size is the number of bytes of a text.
	Size  uintptr
	Value uint64
	// Doubtful says that the word may reach past the end of its variable. There a worker has
	// zeros, and its parent has another variable, or what was there before.
	Doubtful bool `json:",omitempty"`
}

type kind int

const (
	word     kind = iota // the word itself
	pointer              // 1, unless it is nil
	text                 // a checksum of bytes
	function             // a checksum of its file and line, which two builds agree on
	typeHash             // the hash that the compiler gives a type
)

const wordSize = unsafe.Sizeof(uintptr(0))

// read returns the value that f would have below root. A value of another shape may have no such
// place. The caller must have faults turned into panics.
func (f Fact) read(root unsafe.Pointer) (value uint64, ok bool) {
	defer func() { _ = recover() }() // of a fault, after which ok is false
	addr := uintptr(root) + f.Path[0]
	for _, offset := range f.Path[1:] {
		addr = wordAt(addr) + offset
	}
	switch f.Kind {
	case pointer:
		return uint64(min(wordAt(addr), 1)), true
	case text:
		return uint64(crc32.ChecksumIEEE(bytesAt(addr, f.Size))), true
	case function:
		fn := runtime.FuncForPC(wordAt(addr))
		if fn == nil {
			return 0, false
		}
		file, line := fn.FileLine(fn.Entry())
		return uint64(crc32.ChecksumIEEE(fmt.Append(nil, path.Base(file), line))), true
	case typeHash:
		return uint64(binary.LittleEndian.Uint32(bytesAt(addr, 4))), true
	}
	return uint64(wordAt(addr)), true
}

// Other goroutines may be writing to what these two read, which then only counts as a difference.

//go:norace
//go:nocheckptr
func wordAt(addr uintptr) uintptr { return *(*uintptr)(unsafe.Add(nil, addr)) }

//go:norace
//go:nocheckptr
func bytesAt(addr, size uintptr) []byte {
	bytes := make([]byte, size)
	for i := range size {
		bytes[i] = *(*byte)(unsafe.Add(nil, addr+i))
	}
	return bytes
}
