package search

import (
	"slices"

	"github.com/unravel-go/unravel/internal/instrument/hook"
	"github.com/unravel-go/unravel/internal/sim"
)

// A Spot is a place at which to hold a goroutine, together with the place in the main module that
// led to it. So a lock deep in database/sql is a different spot for each of the user's queries.
type Spot struct {
	Place, Caller sim.Place
}

// A Sighting is what an execution showed of a spot.
type Sighting struct {
	Spot
	Kind  hook.Kind
	Owner sim.Owner
	// Entry says that it is a goroutine's first step of synchronization since the main module's code ran.
	Entry bool
	// Shared says that another goroutine used the same object, and Reversible that it did so
	// next, and could have come first.
	Shared, Reversible bool
	// Visits counts the decisions there.
	Visits int
	// Examples has a few of them at random: reversible ones, if there are any.
	Examples []sim.Point

	candidates int // how many the examples were drawn from
}

// A Survey is what an execution showed of where to try next. It survives JSON.
type Survey struct {
	Sightings []Sighting
	Suspects  []Suspect
}

// A surveyor is an observer that makes a survey.
type surveyor struct {
	random    source
	order     order
	shadow    shadow
	races     bool
	own       ownOrder
	sightings []Sighting
	index     map[Spot]int32
	// steps has the last step of synchronization of each goroutine, by ID.
	steps []use
	users []users
}

// A use is a step on an object.
type use struct {
	at   sim.Point
	when moment
	// ownWhen is its moment in the main module's order, if that module's code took the step.
	ownWhen moment
	kind    hook.Kind
	// sighting is an index, or -1 if no decision was made at the step.
	sighting int32
	caller   sim.Place
}

// users has the last steps that wrote and read an object.
type users struct {
	addr        uintptr
	generation  uint32
	write, read use
}

const usersBits = 12

func (s *surveyor) reset(seed uint64, races bool) *surveyor {
	if s.users == nil {
		s.users, s.index = make([]users, 1<<usersBits), map[Spot]int32{}
	}
	clear(s.index)
	s.random, s.races, s.sightings, s.steps = source(seed), races, nil, s.steps[:0]
	s.order.reset(s.random.draw())
	s.own.reset(s.order.salt)
	s.shadow.suspects, s.own.shadow.suspects = nil, nil
	if races {
		s.shadow.reset()
		s.own.shadow.reset()
	}
	return s
}

func (s *surveyor) survey() *Survey {
	return &Survey{Sightings: s.sightings, Suspects: slices.Concat(s.shadow.suspects, s.own.suspects())}
}

// Observe implements sim.Observer.
func (s *surveyor) Observe(r *sim.Run, e *sim.Event) {
	t := s.order.thread(e.G)
	if e.Plain() {
		if s.races {
			s.shadow.touch(r, t, e, e.Kind == hook.Write)
			s.own.touch(r, e)
		}
		return
	}
	for len(s.steps) <= int(e.G) {
		s.steps = append(s.steps, use{sighting: -1})
	}
	step := &s.steps[e.G]
	switch {
	case e.Kind <= hook.Timer:
		s.sight(r, t, e, step)
		s.meet(e.G, step, e.Addr)
	case e.Kind == hook.Case:
		s.meet(e.G, step, e.Addr)
	case e.Kind == hook.Changed:
		s.order.changed(t, step.kind, e.Addr)
	case e.Kind == sim.Advance:
		s.shadow.tick++
	}
	if s.races && e.TouchesMemory() {
		s.order.acquire(t, e.Addr) // what it reads comes before its own access
		s.shadow.touch(r, t, e, writesMemory(e.Kind))
	}
	s.order.follow(r, t, e)
	s.own.follow(r, e)
}

// sight notes a step of synchronization.
func (s *surveyor) sight(r *sim.Run, t *thread, e *sim.Event, step *use) {
	owner, caller := r.Callers()
	entry := caller != 0 && (caller != step.caller || owner == sim.MainModule)
	*step = use{at: r.PointOf(e), when: t.now, kind: e.Kind, sighting: -1, caller: caller}
	if owner == sim.MainModule {
		step.ownWhen = s.own.order.thread(e.G).now
	}
	if !e.Decided {
		return
	}
	spot := Spot{e.Place, caller}
	at, known := s.index[spot]
	if !known {
		at = int32(len(s.sightings))
		s.index[spot] = at
		s.sightings = append(s.sightings, Sighting{Spot: spot, Kind: e.Kind, Owner: owner})
	}
	step.sighting = at
	seen := &s.sightings[at]
	seen.Visits++
	seen.Entry = seen.Entry || entry
	if !seen.Reversible {
		s.offerExample(seen, step.at)
	}
}

// offerExample keeps each of the points that it is offered with the same chance.
func (s *surveyor) offerExample(seen *Sighting, at sim.Point) {
	const most = 4
	seen.candidates++
	if len(seen.Examples) < most {
		seen.Examples = append(seen.Examples, at)
	} else if i := s.random.below(seen.candidates); i < most {
		seen.Examples[i] = at
	}
}

// meet compares a step with the last ones on the same object.
func (s *surveyor) meet(g sim.ID, step *use, addr uintptr) {
	// Holding a goroutine before it unlocks would only make the others wait.
	if addr == 0 || step.kind == hook.Unlock || step.kind == hook.RUnlock || step.kind == hook.Pool {
		return
	}
	last := &s.users[uint64(addr)*0x9e3779b97f4a7c15>>(64-usersBits)]
	if last.addr != addr || last.generation != s.order.generation {
		*last = users{addr: addr, generation: s.order.generation}
	}
	s.conflict(g, &last.write, step)
	if step.kind == hook.Load || step.kind == hook.RLock || step.kind == hook.Len {
		last.read = *step
		return
	}
	s.conflict(g, &last.read, step)
	last.write, last.read = *step, use{}
}

func (s *surveyor) conflict(g sim.ID, earlier, later *use) {
	if earlier.when.epoch == 0 || earlier.at.Goroutine == later.at.Goroutine {
		return
	}
	if later.sighting >= 0 {
		s.sightings[later.sighting].Shared = true
	}
	if earlier.sighting < 0 {
		return
	}
	seen := &s.sightings[earlier.sighting]
	seen.Shared = true
	if !s.order.thread(g).follows(earlier.when) || !s.own.order.thread(g).follows(earlier.ownWhen) {
		if !seen.Reversible {
			seen.Reversible, seen.Examples, seen.candidates = true, seen.Examples[:0], 0
		}
		s.offerExample(seen, earlier.at)
	}
}
