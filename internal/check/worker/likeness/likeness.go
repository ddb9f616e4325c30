// Package likeness tells whether a value in a worker is like one in its parent, down to the
// variables that its functions have captured.
//
// The rows of a table differ only in those, and if the table is a map, the two processes meet them
// in different orders. Reflection cannot see into a closure. So the worker, whose runtime says what
// is a pointer, describes its value as facts about memory, and the parent tests these on its own.
// Some facts differ between any two processes, such as a time or a seed, so what counts is
// which of several values is at the least [Distance].
package likeness

import (
	"fmt"
	"hash/crc32"
	"path"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"unsafe"

	"github.com/unravel-go/unravel/internal/instrument/hook"
)

// A Fact is what lies at one place below a value.
type Fact struct {
	// Path has an offset into the value, then one into what the pointer there points to, and so on.
	Path []uintptr
	Kind kind
	// Size is the number of bytes, for plain data.
	Size  uintptr
	Value uint32
	// Doubtful says that the path may lead through padding, which holds what was there before.
	Doubtful bool `json:",omitempty"`
}

type kind int

const (
	data     kind = iota // a checksum of bytes
	pointer              // 1, unless it is nil
	function             // a checksum of its file and line, which two builds agree on
)

const (
	wordSize = unsafe.Sizeof(uintptr(0))
	// typeHashOffset is where a type and an interface's method table both keep the hash of the type.
	typeHashOffset = 2 * wordSize
	// tinySize is the size of the blocks that small variables share.
	tinySize = 16

	maxDepth = 6
	maxFacts = 1000
	maxBytes = 512 // of one object
)

// sizeless has the address that all values of no size share.
var sizeless = reflect.New(reflect.TypeFor[struct{}]()).Pointer()

// An object is memory that is yet to be described.
type object struct {
	addr uintptr
	path []uintptr // leads to the pointer to it
	// doubtful is as in a [Fact].
	doubtful bool
}

type description struct {
	root  unsafe.Pointer
	facts []Fact
	queue []object
	seen  map[uintptr]bool
	// doubtful says so of the word in hand.
	doubtful bool
}

// Describe lists facts about the object on the heap that root points to, nearest first. It does
// not look into the object at the address ignored. Only a worker can call it.
func Describe(root unsafe.Pointer, ignored uintptr) []Fact {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	d := description{root: root, queue: []object{{addr: uintptr(root)}}, seen: map[uintptr]bool{ignored: true}}
	for i := 0; i < len(d.queue) && len(d.facts) < maxFacts; i++ {
		d.object(d.queue[i])
	}
	return d.facts
}

func (d *description) object(o object) {
	left, hasPointers, _ := hook.Locate(o.addr)
	d.doubtful = o.doubtful
	if !hasPointers && left <= tinySize {
		d.add(o.path, 0, data, 1) // this much is surely not a neighbour's
		if left < tinySize {
			return
		}
	}
	for offset := uintptr(0); offset+wordSize <= min(left, maxBytes); offset += wordSize {
		next := uintptr(0)
		if offset+2*wordSize <= left {
			next = wordAt(o.addr + offset + wordSize)
		}
		d.doubtful = o.doubtful || offset >= left-mostPadding(left)
		d.word(o.path, offset, wordAt(o.addr+offset), next)
	}
}

// mostPadding is how many whole words at the end of a block may lie beyond its object, in bytes. The
// allocator rounds sizes up in steps of 8, 16 and 32, and clears no more than the object.
func mostPadding(blockSize uintptr) uintptr {
	switch {
	case blockSize <= 32:
		return 0
	case blockSize <= 256:
		return wordSize
	}
	return 3 * wordSize
}

// word describes one word of an object. The next word tells a string or an interface from a plain pointer.
func (d *description) word(parent []uintptr, offset, word, next uintptr) {
	left, hasPointers, static := hook.Locate(word)
	if left == 0 && !static {
		d.add(parent, offset, data, wordSize)
		return
	}
	if runtime.FuncForPC(word) != nil {
		d.add(parent, offset, function, 0)
		return
	}
	d.add(parent, offset, pointer, 0)
	if word == sizeless { // what lies there belongs to other variables
		return
	}
	target := append(slices.Clip(parent), offset)
	nextLeft, _, nextStatic := hook.Locate(next)
	isClosure := runtime.FuncForPC(wordAt(word)) != nil
	nextIsLength := 0 < next && next <= maxBytes && (static || next <= left)
	switch {
	case static && isClosure:
		d.add(target, 0, function, 0)
	case nextIsLength && !hasPointers && !isClosure:
		d.add(target, 0, data, next)
	case static && (nextLeft > 0 || nextStatic):
		d.add(target, typeHashOffset, data, 4)
	case static:
		d.add(target, 0, data, 1)
	case !d.seen[word] && len(target) < maxDepth:
		d.seen[word] = true
		d.queue = append(d.queue, object{word, target, d.doubtful})
	}
}

func (d *description) add(parent []uintptr, offset uintptr, kind kind, size uintptr) {
	fact := Fact{Path: append(slices.Clip(parent), offset), Kind: kind, Size: size, Doubtful: d.doubtful}
	if value, ok := fact.read(d.root); ok {
		fact.Value = value
		d.facts = append(d.facts, fact)
	}
}

// A Distance says which facts do not hold of a value. It is zero if all do.
type Distance struct {
	// counts has the number of those facts, by the length of their paths, and last the doubtful ones.
	counts [maxDepth + 2]int
	// places is a checksum of the paths of those that are not doubtful.
	places uint32
}

// Compare orders distances by the differences that are nearest the root. Otherwise a value that holds
// many times or seeds would be further from its twin than from a nil pointer. Two distances that
// compare as equal may yet differ in their places.
func (d Distance) Compare(other Distance) int { return slices.Compare(d.counts[:], other.counts[:]) }

// DistanceOf tests facts on what root points to.
func DistanceOf(root unsafe.Pointer, facts []Fact) (d Distance) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	for _, fact := range facts {
		switch value, ok := fact.read(root); {
		case ok && value == fact.Value:
		case fact.Doubtful:
			d.counts[len(d.counts)-1]++
		default:
			d.counts[len(fact.Path)-1]++
			d.places = crc32.Update(d.places, crc32.IEEETable, fmt.Append(nil, fact.Path))
		}
	}
	return d
}

// read returns the value that f would have below root. A value of another shape may have no such place.
func (f Fact) read(root unsafe.Pointer) (value uint32, ok bool) {
	defer func() { _ = recover() }() // of a fault, after which ok is false
	addr := uintptr(root) + f.Path[0]
	for _, offset := range f.Path[1:] {
		addr = wordAt(addr) + offset
	}
	switch f.Kind {
	case pointer:
		return uint32(min(wordAt(addr), 1)), true
	case function:
		fn := runtime.FuncForPC(wordAt(addr))
		if fn == nil {
			return 0, false
		}
		file, line := fn.FileLine(fn.Entry())
		return crc32.ChecksumIEEE(fmt.Append(nil, path.Base(file), line)), true
	}
	bytes := make([]byte, f.Size)
	for i := range f.Size {
		bytes[i] = byteAt(addr + i)
	}
	return crc32.ChecksumIEEE(bytes), true
}

// Other goroutines may be writing to what these two read, which then only counts as a difference.

//go:norace
//go:nocheckptr
func wordAt(addr uintptr) uintptr { return *(*uintptr)(unsafe.Add(nil, addr)) }

//go:norace
//go:nocheckptr
func byteAt(addr uintptr) byte { return *(*byte)(unsafe.Add(nil, addr)) }
