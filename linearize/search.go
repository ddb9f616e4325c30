package linearize

import (
	"slices"
	"time"

	"github.com/unravel-go/unravel/model"
)

// A search decides one partition.
//
// It follows the obvious order until that fails, and then explores a window for
// a way past the failure, from a checkpoint a little before it. If there is
// none it goes back twice as far. Checkpoints are reachable, so reaching the
// goal proves Ok. Illegal takes an exhausted window that began at the start of
// the history, or at a config that stands for all others.
type search[S, I, O any] struct {
	timeline[I, O]
	model   *model.Model[S, I, O]
	budget  *budget
	onPoll  func() error // a further reason to stop; may be nil
	probe   *probe[S]    // may be nil
	records bool         // keep the trail of each config
	found   *trail       // of the config that reached the goal

	part     []int32
	goal     int32 // the position to reach; later calls are optional
	furthest int32 // the highest position that is known to be reachable
	reported int32 // how much of that the budget has been told
	steps    int
	pace     int // steps between polls
	polled   time.Time
	initial  S

	// Calls are tried in the order of their returns, unless one of these is set.
	byStart bool
	shuffle uint64 // seeds a random order

	// These are set by choosePruning. The lists have an element for each completed call.
	manyOverlap      bool
	delaysOverwrites bool
	alwaysComparable bool // inputs and outputs
	equalCalls       []int32
	enablers         []enablers

	checkpoints []config[S] // along the current order, the first at its start
	dead        table[S]    // shared by the windows that follow the true rules
	scratch     table[S]    // of one window that does not, or of a plain search
	cut         int32       // where a refutation starts, or noCut

	window  window[S]
	untried []move[S] // the stack of the window
	list    []*entry  // scratch space of candidates
	waiting []waiting // scratch space of searchPlainly
}

const noCut = -1

// A probe is told each state in which a call is tried.
type probe[S any] struct {
	call  int32
	visit func(S)
}

// run reports whether some order explains the calls of a partition that return
// no later than upTo.
func (s *search[S, I, O]) run(h History[I, O], part []int32, upTo moment) (ok bool, err error) {
	defer recoverInto(&err)
	s.part = part
	s.furthest, s.reported, s.steps, s.pace, s.cut = 0, 0, 0, firstPoll, noCut
	layOut(&s.timeline, s.model, h, part)
	s.assignSlots(s.tick)
	s.choosePruning()
	s.initial = s.model.Init()
	s.checkpoints = s.checkpoints[:0]
	ok = s.solve(upTo)
	if ok && len(h) >= parallelCalls { // which may be many short partitions
		s.poll()
	}
	return ok, nil
}

// solve is run, on from the last checkpoint if there is one.
func (s *search[S, I, O]) solve(upTo moment) bool {
	s.goal = int32(len(s.returns))
	if upTo != everything {
		goal, found := slices.BinarySearchFunc(s.returns, upTo, moment.compare)
		s.goal = int32(goal)
		if found {
			s.goal++
		}
	}
	s.dead.reset()
	c := config[S]{state: s.initial}
	if len(s.checkpoints) == 0 {
		s.takeReads(&c)
		s.checkpoints = append(s.checkpoints, c)
	}
	c = s.checkpoints[len(s.checkpoints)-1]
	s.furthest = c.pos

	s.byStart = s.hintsSayLittle() && len(s.calls) >= int(s.budget.opts.long)
	s.follow(&c)
	if c.pos < s.goal && len(s.slots) == 1 && len(s.timedOut) == 0 { // there is no other order
		return false
	}
	if c.pos < s.goal && s.hintsSayLittle() && !s.byStart && upTo == everything {
		if outcome := s.searchPlainly(); outcome != abandoned {
			return outcome == reached
		}
	}
	for c.pos < s.goal {
		repaired, ok := s.repair(c.pos)
		if !ok {
			return false
		}
		c = repaired
		s.follow(&c)
	}
	s.found = c.trail
	return true
}

// rewind drops the checkpoints from position pos on.
func (s *search[S, I, O]) rewind(pos int32) {
	s.checkpoints = slices.DeleteFunc(s.checkpoints, func(c config[S]) bool { return c.pos >= pos })
}

func (s *search[S, I, O]) advance(pos int32) {
	s.furthest = max(s.furthest, pos)
}

// checkpoint notes that c is on the current order. Old checkpoints are thinned
// out, so their number stays small however long the history is.
func (s *search[S, I, O]) checkpoint(c *config[S]) {
	const most = 512
	if c.pos < s.checkpoints[len(s.checkpoints)-1].pos+s.budget.opts.stride {
		return
	}
	if len(s.checkpoints) == most {
		for i := range most / 4 {
			s.checkpoints[i] = s.checkpoints[2*i]
		}
		s.checkpoints = slices.Delete(s.checkpoints, most/4, most/2)
	}
	s.checkpoints = append(s.checkpoints, *c)
}
