package check

import (
	"sync"

	"github.com/unravel-go/unravel/internal/check/serve"
	"github.com/unravel-go/unravel/internal/check/worker"
)

// A block is a run of scenarios that one worker searches.
type block struct {
	request request
	reply   reply
	err     error
}

// search searches scenarios from the first that has not been, until one fails or until there have
// been enough. Blocks count in their own order, whenever they finish, so the result is the same for
// any number of workers. The last scenario counted in d.tally is the one that failed.
func (d *driver) search() (last reply, err error) {
	todo, done := make(chan block), make(chan block)
	var pool sync.WaitGroup
	var set workerSet
	defer func() {
		close(todo)
		// A test has not passed until TestMain has seen what each of its workers has left.
		testPassed := d.outline.Test && last.Found.Kind == "" && err == nil
		set.dismiss(d.config.Exhaustive || d.pace.Long && !testPassed)
		go func() {
			pool.Wait()
			close(done)
		}()
		for range done {
			continue
		}
	}()

	from := d.tally.Scenarios
	// One worker does the first blocks, since many bugs need no more, and since the rest go by what they show.
	alone := from + 1
	if d.local.choosesDepth() {
		alone = max(alone, usualScenarios)
	}
	finished := map[int]block{}
	workers, busy := 0, 0
	for next, counted := from, from; ; {
		var b block
		var offer chan block
		mayStart := next == counted || counted >= alone
		if next < d.config.maxScenarios() && mayStart && len(finished) <= 4*d.config.Workers {
			offer, b = todo, d.blockFrom(next)
		} else if busy == 0 {
			return reply{}, nil
		}
		if offer != nil && busy == workers && workers < d.config.Workers {
			workers++
			pool.Go(func() { d.work(&set, todo, done) })
		}
		select {
		case offer <- b:
			next = b.request.End
			busy++
		case b := <-done:
			finished[b.request.First] = b
			busy--
		}
		for b, ok := finished[counted]; ok; b, ok = finished[counted] {
			delete(finished, counted)
			if counted == from {
				d.pace = b.reply.Found.Case.Pace
			}
			d.tally.add(b.reply.tally())
			d.usual = union(d.usual, b.reply.Usual)
			counted = b.request.End
			if b.err != nil || b.reply.Found.Kind != "" || d.enough() || d.late() {
				return b.reply, b.err
			}
		}
	}
}

// blockFrom returns the block that starts with a scenario. The seed of a function's is drawn
// here, so that its workers need not be able to draw.
func (d *driver) blockFrom(first int) block {
	req := request{Seed: d.config.Seed, First: first, Usual: d.usual, NonBlocking: d.config.Race}
	req.End = first + min(d.budget.block(), d.config.maxScenarios()-first)
	req.Op, req.Effort.Deadline = exploreOp, d.searchDeadline
	if d.outline.Function {
		req.Op, req.Effort = serve.Search, effortFor(d.budget, first, d.pace, d.searchDeadline)
		req.Case, _ = d.local.draw(req.Seed, first) // only a generator of the user's can fail
		req.Case.Pace, req.Case.Isolated = d.pace, d.isolated
		req.Case.Pace.AnyLeaks = d.besidesLeaks
	}
	return block{request: req}
}

func (d *driver) work(set *workerSet, todo <-chan block, done chan<- block) {
	s := d.venue.open(set)
	defer s.close()
	for b := range todo {
		if req := b.request; req.Case.Isolated {
			b.reply, b.err = d.searchIsolated(req.Case, req.Effort, set)
		} else {
			b.reply, b.err = s.serve(req)
		}
		if d.outline.Function {
			b.reply.Coverage.count(b.request.Case, b.reply.Found.Outcome, b.request.NonBlocking)
		}
		done <- b
	}
}

// A workerSet is the workers of one search.
type workerSet struct {
	mu      sync.Mutex
	members map[*worker.Process]bool
	over    bool
}

func (s *workerSet) join(p *worker.Process) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.members == nil {
		s.members = map[*worker.Process]bool{}
	}
	s.members[p] = true
	if s.over { // it was still starting
		p.Dismiss()
	}
}

func (s *workerSet) leave(p *worker.Process) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.members, p)
}

// dismiss ends the search. Workers finish the execution or the block that they are on, unless that
// could take very long.
func (s *workerSet) dismiss(kill bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.over = true
	for p := range s.members {
		if kill {
			p.Interrupt()
		} else {
			p.Dismiss()
		}
	}
}

func (s *workerSet) dismissed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.over
}
