package sim

import (
	"path"
	"runtime/debug"
	"strings"
	"unsafe"
)

// An Owner says whose code a function is.
type Owner uint8

// The owners, from the least to the most likely to hold a bug that the user can fix.
const (
	// Machinery is the runtime, the primitives of synchronization, and unravel itself.
	Machinery Owner = iota
	Standard
	Dependency
	MainModule
)

// A location is what is known of a return address or of a site.
type location struct {
	key   uintptr
	place Place
	owner Owner
}

// A locationTable is a cache of locations. It is consulted at every step, and on the system
// stack, so it is a hash table of its own. Key 0 marks a free entry.
type locationTable struct {
	entries []location
	used    int
}

func (t *locationTable) slot(key uintptr) *location {
	if 2*t.used >= len(t.entries) {
		t.grow()
	}
	mask := uint64(len(t.entries) - 1)
	for at := uint64(key) * golden >> 32; ; at++ {
		if entry := &t.entries[at&mask]; entry.key == key || entry.key == 0 {
			return entry
		}
	}
}

func (t *locationTable) grow() {
	old := t.entries
	t.entries = make([]location, max(4*len(old), 1024))
	for _, entry := range old {
		if entry.key != 0 {
			*t.slot(entry.key) = entry
		}
	}
}

var sites, addresses locationTable

// A frame is the part of a stack frame that its frame pointer points to.
type frame struct {
	caller *frame
	pc     uintptr
}

// stepFrame returns the innermost frame of the step in hand.
func stepFrame() *frame { return *(**frame)(unsafe.Pointer(&link.Frame)) }

// locate describes a return address.
func locate(pc uintptr) location {
	entry := addresses.slot(pc)
	if entry.key == 0 {
		function, start := link.Locate(pc)
		hash := uint64(pc - start)
		for i := range len(function) {
			hash = hash*131 + uint64(function[i])
		}
		*entry = location{key: pc, place: Place(mix(hash)), owner: ownerOf(function)}
		addresses.used++
	}
	return *entry
}

// locateStep describes the step in hand, by the frames that its site was made from. Those
// of the machinery are left out, so that a place outlasts a change to them.
func locateStep(plain bool) location {
	entry := sites.slot(link.Site | 1<<63)
	if entry.key != 0 {
		return *entry
	}
	depth := 5
	if plain {
		depth = 2
	}
	*entry = location{key: link.Site | 1<<63}
	sites.used++
	hash := uint64(link.Kind)
	for f := stepFrame(); f != nil && depth > 0; f, depth = f.caller, depth-1 {
		if at := locate(f.pc); at.owner != Machinery {
			hash = Mix(hash, uint64(at.place))
			if entry.owner == Machinery {
				entry.owner = at.owner
			}
		}
	}
	entry.place = Place(mix(hash))
	return *entry
}

// Callers looks up the stack of the step in hand, for a [Strategy] or an [Observer]. It
// returns whose code takes the step, and the innermost place in the main module that led
// to it, or 0.
func (r *Run) Callers() (direct Owner, inMain Place) {
	const mostFrames = 40
	f := stepFrame()
	for range mostFrames {
		if f == nil {
			break
		}
		at := locate(f.pc)
		if direct == Machinery {
			direct = at.owner
		}
		if at.owner == MainModule {
			return direct, at.place
		}
		f = f.caller
	}
	return direct, 0
}

// mainPackages has the import paths of the main module and of the package under test.
var mainPackages []string

func learnMainPackages() {
	if info, ok := debug.ReadBuildInfo(); ok && mainPackages == nil {
		addMainPackage("command-line-arguments")
		addMainPackage(strings.TrimSuffix(info.Path, ".test"))
		if info.Main.Path != "" {
			addMainPackage(info.Main.Path)
		}
		addresses = locationTable{} // those seen so far were not told apart
	}
}

// addMainPackage also adds the path as the names of its functions spell it, where a dot after the last
// slash is escaped.
func addMainPackage(pkg string) {
	dir, last := path.Split(pkg)
	mainPackages = append(mainPackages, pkg, dir+strings.ReplaceAll(last, ".", "%2e"))
}

func ownerOf(function string) Owner {
	const ours = "github.com/unravel-go/unravel"
	name, _, _ := strings.Cut(function, "[")
	slash := strings.LastIndexByte(name, '/') + 1
	last, _, _ := strings.Cut(name[slash:], ".")
	pkg, isTest := strings.CutSuffix(name[:slash+len(last)], "_test")
	within := func(root string) bool {
		rest, ok := strings.CutPrefix(pkg, root)
		return ok && (rest == "" || rest[0] == '/')
	}
	switch {
	case pkg == "", pkg == "runtime", pkg == "reflect", pkg == "time", pkg == "sync/atomic", within("internal"):
		return Machinery
	case pkg == "sync" && !strings.HasPrefix(name, "sync.(*Map)"):
		return Machinery
	case within(ours) && !isTest && !within(ours+"/examples") && !within(ours+"/bench"):
		return Machinery
	}
	for _, root := range mainPackages {
		if within(root) {
			return MainModule
		}
	}
	if first, _, _ := strings.Cut(pkg, "/"); strings.Contains(first, ".") || strings.Contains(first, "%2e") {
		return Dependency
	}
	return Standard
}

// visits counts how often a goroutine has come to each place. Like a locationTable, it is a
// hash table of its own. A count of 0 marks a free entry.
type visits struct {
	entries []visit
	used    int
}

type visit struct {
	place Place
	count int32
}

// add counts a visit, and returns its number.
func (v *visits) add(place Place) int32 {
	if 2*v.used >= len(v.entries) {
		v.grow()
	}
	entry := v.slot(place)
	if entry.count == 0 {
		entry.place = place
		v.used++
	}
	entry.count++
	return entry.count
}

func (v *visits) slot(place Place) *visit {
	mask := uint32(len(v.entries) - 1)
	for at := uint32(place); ; at++ {
		if entry := &v.entries[at&mask]; entry.place == place || entry.count == 0 {
			return entry
		}
	}
}

func (v *visits) grow() {
	old := v.entries
	v.entries = make([]visit, max(4*len(old), 32))
	for _, entry := range old {
		if entry.count != 0 {
			*v.slot(entry.place) = entry
		}
	}
}

// emptied returns v with no visits, and with its memory unless clearing that would be a waste.
func (v *visits) emptied() visits {
	if v.used > 0 && len(v.entries) > max(64*v.used, 512) {
		return visits{}
	}
	if v.used > 0 {
		clear(v.entries)
	}
	return visits{entries: v.entries}
}
