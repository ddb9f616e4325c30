package sim

import "time"

// An ID numbers a goroutine within one execution. The number of one that has exited may
// be used again once recording has stopped.
type ID int32

// Root is the goroutine that drives an execution.
const Root ID = 0

// A Name stands for a goroutine's ancestry: who started it, where, and after how many
// others from there. So it is the same under any schedule that starts that goroutine.
type Name uint32

// A Place stands for a place in the code, by its function and those that called it. Editing
// other functions leaves it as it is.
type Place uint32

// A Point names a moment at which there may be a choice: the Visit-th time, from 1, that a
// goroutine comes to a place.
type Point struct {
	Goroutine Name  `json:"goroutine"`
	Place     Place `json:"place"`
	Visit     int32 `json:"visit"`
}

// A Departure says what happens at a point in place of the default. The zero value is
// the default.
type Departure struct {
	// To is the goroutine that runs next.
	To Name `json:"to,omitempty"`
	// Case is the case that a select takes, from 1, sends before receives. Where the runtime is
	// free to drop an item of a pool or to start a function late, 2 has it do so.
	Case int32 `json:"case,omitempty"`
	// Hold keeps the goroutine back for as long as others can run.
	Hold bool `json:"hold,omitempty"`
	// Stall is time that passes before the goroutine goes on. With Hold the others
	// run meanwhile, and without it the clock jumps.
	Stall time.Duration `json:"stall,omitempty"`
}

// A Choice is a departure from the default at one point, or a fault at the point of a [Moment].
type Choice struct {
	Point
	Departure
	Fault Fault `json:"fault,omitzero"`
}

// A Schedule lists choices. One whose point is never reached, or that cannot be made
// there, is left out, and the rest still hold.
type Schedule []Choice

// A Strategy makes the decisions that a schedule leaves open. Its methods run on the
// system stack, where they must neither block nor panic.
type Strategy interface {
	// Decide is asked at each decision. The event is a step that its goroutine is about to
	// take, a Block, or a choice among [Run.Cases]. Usual is who runs next by default.
	Decide(r *Run, at *Event, usual ID) Departure
}

// An Observer sees each event, whether or not it is recorded. It runs where a [Strategy] does.
type Observer interface {
	Observe(r *Run, e *Event)
}

// A plan is a schedule laid out for looking up points.
type plan struct {
	choices Schedule
	made    []bool
	// filter has a bit for the hash of each point, which spares most lookups.
	filter [4]uint64
	// index is for schedules that are too long to search.
	index map[Point]int
}

func (p Point) filterBit() (word int, bit uint64) {
	hash := (uint32(p.Goroutine) ^ uint32(p.Place)) + uint32(p.Visit)
	return int(hash >> 6 & 3), 1 << (hash & 63)
}

func (p *plan) reset(schedule Schedule) {
	const searchable = 16
	*p = plan{choices: schedule, made: append(p.made[:0], make([]bool, len(schedule))...)}
	if len(schedule) > searchable {
		p.index = make(map[Point]int, len(schedule))
	}
	for i, c := range schedule {
		word, bit := c.filterBit()
		p.filter[word] |= bit
		if p.index != nil {
			p.index[c.Point] = i
		}
	}
}

// find returns the index of the choice at a point, or -1.
func (p *plan) find(at Point) int {
	if word, bit := at.filterBit(); p.filter[word]&bit == 0 {
		return -1
	}
	if p.index != nil {
		if i, ok := p.index[at]; ok {
			return i
		}
		return -1
	}
	for i := range p.choices {
		if p.choices[i].Point == at {
			return i
		}
	}
	return -1
}

// Missed returns the first choice of the schedule that was not made, if there is one.
func (r *Run) Missed() (Choice, bool) {
	for i, made := range r.plan.made {
		if !made {
			return r.plan.choices[i], true
		}
	}
	return Choice{}, false
}
