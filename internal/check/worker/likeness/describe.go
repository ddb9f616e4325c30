package likeness

import (
	"math/bits"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"unsafe"

	"github.com/unravel-go/unravel/internal/instrument/hook"
)

const (
	typeHashOffset = unsafe.Offsetof(typeHeader{}.hash)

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
}

type description struct {
	root  unsafe.Pointer
	facts []Fact
	queue []object
	seen  map[uintptr]bool
}

// Describe lists facts about the object on the heap that root points to, nearest first. It does not look
// into the object at the address ignored. Only a worker that was started with [hook.DescribeVariable]
// can call it, since no other can tell an object from its neighbours and from what was there before.
func Describe(root unsafe.Pointer, ignored uintptr) []Fact {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	d := description{root: root, queue: []object{{addr: uintptr(root)}}, seen: map[uintptr]bool{ignored: true}}
	for i := 0; i < len(d.queue) && len(d.facts) < maxFacts; i++ {
		d.object(d.queue[i])
	}
	return d.facts
}

func (d *description) object(o object) {
	left, _, static := hook.Locate(o.addr)
	if static {
		// Nothing says where a package-level variable or a constant ends.
		d.word(o, 0, wordAt(o.addr+wordSize), true)
		return
	}
	size := min(left, maxBytes)
	// The block's last word that is not zero may be the object's last, or hold its last bytes.
	last := uintptr(0)
	for offset := uintptr(0); offset+wordSize <= size; offset += wordSize {
		if wordAt(o.addr+offset) != 0 {
			last = offset
		}
	}
	for offset := uintptr(0); offset+wordSize <= size; offset += wordSize {
		next := uintptr(0)
		if offset+2*wordSize <= left {
			next = wordAt(o.addr + offset + wordSize)
		}
		d.word(o, offset, next, offset >= last)
	}
}

// word describes one word of an object. The next word tells a string from a plain pointer.
func (d *description) word(o object, offset, next uintptr, doubtful bool) {
	place := below(o.path, offset)
	addr := wordAt(o.addr + offset)
	left, hasPointers, static := hook.Locate(addr)
	if left == 0 && !static {
		d.add(Fact{Path: place, Kind: word, Doubtful: doubtful})
		return
	}
	if runtime.FuncForPC(addr) != nil {
		d.add(Fact{Path: place, Kind: function})
		return
	}
	d.add(Fact{Path: place, Kind: pointer})
	if addr == sizeless { // what lies there belongs to other variables
		return
	}
	isClosure := runtime.FuncForPC(wordAt(addr)) != nil
	nextIsLength := 0 < next && next <= maxBytes && (static || next <= left)
	switch {
	case static && isClosure:
		d.add(Fact{Path: below(place, 0), Kind: function})
	case isType(addr):
		d.add(Fact{Path: below(place, typeHashOffset), Kind: typeHash})
	case static && isType(wordAt(addr)) && isType(wordAt(addr+wordSize)):
		// A method table starts with its interface and its type.
		d.add(Fact{Path: below(below(place, wordSize), typeHashOffset), Kind: typeHash})
	case nextIsLength && !hasPointers && !isClosure:
		d.add(Fact{Path: below(place, 0), Kind: text, Size: next})
	case !d.seen[addr] && len(place) < maxDepth:
		d.seen[addr] = true
		d.queue = append(d.queue, object{addr, place})
	}
}

// A typeHeader is how the runtime's description of each type starts.
type typeHeader struct {
	size, pointerBytes             uintptr
	hash                           uint32
	flags, align, fieldAlign, kind uint8
}

// isType reports whether an address is that of a type, by its looks. Nothing else tells one from the constants around it.
func isType(addr uintptr) bool {
	if _, _, static := hook.Locate(addr); !static {
		return false
	}
	header := (*typeHeader)(unsafe.Pointer(&bytesAt(addr, unsafe.Sizeof(typeHeader{}))[0]))
	aligned := bits.OnesCount8(header.align) == 1 && header.align == header.fieldAlign
	return aligned && header.kind != 0 && header.hash != 0 && header.pointerBytes <= header.size
}

// below returns a new path that is one offset longer.
func below(path []uintptr, offset uintptr) []uintptr { return append(slices.Clip(path), offset) }

// add gives a fact its value, and lists it.
func (d *description) add(fact Fact) {
	if value, ok := fact.read(d.root); ok {
		fact.Value = value
		d.facts = append(d.facts, fact)
	}
}
