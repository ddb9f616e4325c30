package search

// This file suspects data races by happens-before, as Go's race detector does. A suspect is only
// ever reported once a schedule has put its two accesses side by side.

import (
	"time"

	"github.com/unravel-go/unravel/internal/instrument/hook"
	"github.com/unravel-go/unravel/internal/sim"
)

// A Suspect is two accesses that nothing seemed to order.
type Suspect struct {
	// First is where to hold a goroutine, and Wait for how long, until the second has come.
	First sim.Point
	Wait  time.Duration
	// Second is the place of the other, and Owner whose code that is.
	Second sim.Place
	Owner  sim.Owner
}

// A shadow has the last accesses to each word of memory. It is a cache: a word may push out another.
type shadow struct {
	cells      []shadowCell
	evictions  int
	generation uint32
	// collections is sim.Collections as of that generation.
	collections uint32
	// tick counts the moves of the clock.
	tick     uint16
	suspects []Suspect
}

type shadowCell struct {
	word       uintptr
	generation uint32
	write      access
	reads      [2]access
}

type access struct {
	epoch  uint32
	slot   uint8
	bytes  uint8 // a bit for each byte of the word
	atomic bool
	tick   uint16
	at     sim.Point
}

const (
	minCells    = 1 << 12
	maxCells    = 1 << 19
	maxSuspects = 256
	// Of a longer access than this many words, about as many are looked at.
	sampledWords = 1024
)

func (s *shadow) reset() {
	if s.cells == nil {
		s.cells = make([]shadowCell, minCells)
	}
	s.generation++
	s.evictions, s.collections, s.suspects = 0, sim.Collections(), nil
}

// touch adds a step of t that touches memory.
func (s *shadow) touch(r *sim.Run, t *thread, e *sim.Event, writes bool) {
	if now := sim.Collections(); now != s.collections {
		s.generation, s.collections = s.generation+1, now
	}
	var a access // a literal would be built and then copied, which stalls the CPU
	a.epoch, a.slot, a.atomic, a.tick = t.now.epoch, t.now.slot, !e.Plain(), s.tick
	a.at.Goroutine, a.at.Place, a.at.Visit = r.Name(e.G), e.Place, e.Visit
	end := e.Addr + e.Size()
	stride := uintptr(8)
	if words := e.Size() >> 3; words > sampledWords {
		stride *= words / sampledWords
	}
	for from := e.Addr; from < end; from = from&^7 + stride {
		a.bytes = uint8(1<<min(end-from&^7, 8) - 1<<(from&7))
		s.touchWord(r, t, s.cell(from>>3), &a, writes)
	}
}

func (s *shadow) touchWord(r *sim.Run, t *thread, c *shadowCell, a *access, writes bool) {
	s.check(r, t, &c.write, a)
	if !writes {
		// Keep the older read too, unless this one follows it.
		if last := &c.reads[0]; !t.follows(moment{last.epoch, last.slot}) || last.bytes&^a.bytes != 0 {
			c.reads[1] = *last
		}
		c.reads[0] = *a
		return
	}
	for i := range c.reads {
		if read := &c.reads[i]; read.bytes&a.bytes != 0 {
			s.check(r, t, read, a)
			read.epoch, read.bytes = 0, 0
		}
	}
	c.write = *a
}

func (s *shadow) check(r *sim.Run, t *thread, earlier, later *access) {
	conflicts := earlier.bytes&later.bytes != 0 && (!earlier.atomic || !later.atomic)
	if conflicts && !t.follows(moment{earlier.epoch, earlier.slot}) {
		s.suspect(r, earlier, later)
	}
}

func (s *shadow) suspect(r *sim.Run, earlier, later *access) {
	if earlier.at.Visit == 0 || len(s.suspects) == maxSuspects {
		return
	}
	for _, known := range s.suspects {
		if known.First.Place == earlier.at.Place && known.Second == later.at.Place {
			return
		}
	}
	suspect := Suspect{First: earlier.at, Second: later.at.Place}
	suspect.Owner, _ = r.Callers()
	if earlier.tick != s.tick {
		suspect.Wait = time.Duration(r.Now() - r.Start)
	}
	s.suspects = append(s.suspects, suspect)
}

func (s *shadow) cell(word uintptr) *shadowCell {
	// Neighbouring words get neighbouring cells, for the CPU's cache.
	c := &s.cells[(word+word>>9*0x9e3779b1)&uintptr(len(s.cells)-1)]
	if c.generation == s.generation {
		if c.word == word {
			return c
		}
		s.evictions++
		if s.evictions > len(s.cells)/16 && len(s.cells) < maxCells {
			s.grow()
			return s.cell(word)
		}
	}
	*c = shadowCell{word: word, generation: s.generation}
	return c
}

func (s *shadow) grow() {
	old := s.cells
	s.cells, s.evictions = make([]shadowCell, 4*len(old)), -len(old)
	for i := range old {
		if c := &old[i]; c.generation == s.generation {
			*s.cell(c.word) = *c
		}
	}
	s.evictions = 0
}

// writesMemory reports whether a step that touches memory may change it.
func writesMemory(kind hook.Kind) bool { return kind != hook.Read && kind != hook.Load }
