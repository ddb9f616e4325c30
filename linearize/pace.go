package linearize

import "time"

const (
	// A search looks at its budget after this many steps of the model at first,
	// and then about once a pollInterval. The counts are powers of two.
	firstPoll, mostSteps = 64, 4096

	pollInterval = time.Millisecond
)

// tick counts a step of the model, or a like amount of other work.
func (s *search[S, I, O]) tick() {
	s.steps++
	if s.steps&(s.pace-1) == 0 {
		s.adjustPace()
		s.poll()
	}
}

// adjustPace polls more often if the model is slow, and less if it is quick.
func (s *search[S, I, O]) adjustPace() {
	now := time.Now()
	if s.steps > firstPoll && now.Sub(s.polled) < pollInterval {
		s.pace = min(2*s.pace, mostSteps)
	} else {
		s.pace = max(s.pace/16, 1)
	}
	s.polled = now
}

// poll ends the search with a halt if it has to stop.
func (s *search[S, I, O]) poll() {
	s.budget.done.Add(int64(s.furthest - s.reported))
	s.reported = s.furthest
	err := s.budget.poll()
	if err == nil && s.onPoll != nil {
		err = s.onPoll()
	}
	if err != nil {
		panic(halt{err})
	}
}
