package check

import (
	"errors"
	"sync"
	"time"

	"github.com/unravel-go/unravel/internal/check/worker"
)

// A block is a run of scenarios that one worker searches.
type block struct {
	first, end int
	reply      reply
	err        error
}

// search searches scenarios from the given one, until the first that fails or until
// there have been enough. Blocks count in their own order, whenever they finish, so
// the result is the same for any number of workers. The last scenario counted in
// d.tally is the one that failed.
func (d *driver) search(from int) (reply, error) {
	todo, done := make(chan block), make(chan block)
	var pool sync.WaitGroup
	var crew crew
	defer func() {
		close(todo)
		crew.dismiss(d.Exhaustive)
		go func() { pool.Wait(); close(done) }()
		for range done {
			continue
		}
	}()

	finished := map[int]block{}
	workers, busy := 0, 0
	for next, counted := from, from; ; {
		offer, b := todo, block{first: next, end: next + min(d.block(), d.maxScenarios()-next)}
		// One worker does the first block, since many bugs need no more.
		if b.end == b.first || counted == from && next > from || len(finished) > 4*d.Workers {
			offer = nil
		} else if busy == workers && workers < d.Workers {
			workers++
			pool.Go(func() { d.work(&crew, todo, done) })
		}
		select {
		case offer <- b:
			next = b.end
			busy++
		case b := <-done:
			finished[b.first] = b
			busy--
		}
		for b, ok := finished[counted]; ok; b, ok = finished[counted] {
			delete(finished, counted)
			d.tally.add(b.reply.Tally)
			if counted = b.end; b.err != nil || b.reply.Found.Kind != "" || d.enough(d.tally, time.Since(d.started)) || d.late() {
				return b.reply, b.err
			}
		}
	}
}

func (d *driver) late() bool { return !d.searchDeadline.IsZero() && time.Now().After(d.searchDeadline) }

func (d *driver) work(crew *crew, todo <-chan block, done chan<- block) {
	s := seat{driver: d, crew: crew}
	defer s.leave()
	for b := range todo {
		req := request{Op: exploreOp, Seed: d.Seed, First: b.first, End: b.end, Prompt: d.Race}
		req.Effort.Deadline = d.searchDeadline
		b.reply, b.err = s.serve(req)
		done <- b
	}
}

// A seat is the place of one worker, which is replaced when it wears out or dies.
type seat struct {
	*driver
	crew *crew
	p    *worker.Process
}

func (s *seat) serve(req request) (rep reply, err error) {
	if s.local != nil {
		return s.inProcess(req)
	}
	if s.p == nil {
		if s.p, err = s.start(); err != nil {
			return rep, err
		}
		s.crew.join(s.p)
	}
	if rep, err = s.ask(s.p, req); err != nil || rep.Worn {
		s.leave()
	}
	if exit := new(worker.ExitError); errors.As(err, &exit) && !s.crew.dismissed() {
		req.Announce = true
		if again, err := s.fresh(req); again.Found.Kind != "" || errors.As(err, &exit) {
			return again, err
		}
	}
	return rep, err
}

func (s *seat) leave() {
	if s.p != nil {
		s.crew.leave(s.p)
		s.retire(s.p)
		s.p = nil
	}
}

// A crew is the workers of one search.
type crew struct {
	mu      sync.Mutex
	members map[*worker.Process]bool
	over    bool
}

func (c *crew) join(p *worker.Process) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.members == nil {
		c.members = map[*worker.Process]bool{}
	}
	c.members[p] = true
}

func (c *crew) leave(p *worker.Process) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.members, p)
}

// dismiss ends the search. Workers finish the block that they are on, unless that
// could take very long.
func (c *crew) dismiss(kill bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.over = true
	for p := range c.members {
		if kill {
			p.Kill()
		}
	}
}

func (c *crew) dismissed() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.over
}
