package methods

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/subject"
)

// ExpectsPanic implements subject.PanicJudge. Made-up calls break preconditions, so a panic that the
// type also has sequentially is a result like any other. One that follows from the user's own
// arguments, or that the user's model has to answer for, is not.
func (s *script) ExpectsPanic(f *subject.Finding, h *subject.History, made subject.Instance) (bool, error) {
	inst, p := made.(*instance), s.program
	suspects := s.calls
	if f.Call >= 0 {
		suspects = s.calls[f.Call : f.Call+1]
	}
	hasArgs := slices.ContainsFunc(suspects, func(c call) bool { return c.method != nil && c.method.has(generated) })
	if hasArgs || !p.ownModel() {
		return false, nil
	}
	s.noteCalls(h, inst)
	j := s.judgeFor(h, inst)
	exempt, readers, observers := j.classify()
	q := question{uncompared: exempt | readers | observers, mayReturn: true, panic: f, optional: j.pending}
	if j.looseOverlap() != "" {
		q.uncompared = everyCall
	}
	q.cleanUp = inst.cleaning.Load() && !p.subject.cleanup.IsValid() && !s.cleanupAlwaysPanics()
	ok, err := j.holdsSomehow(q)
	if !ok && err == nil {
		ok, err = j.breaksPreconditionByTiming(q)
	}
	if errors.Is(err, errUndecided) {
		j.model.err = nil
		s.env.NotJudged(errUndecided.Error())
		return true, nil
	}
	ok = ok && !s.spoiledProcess(f)
	if ok {
		s.env.Remarks.Add("panics that also happen sequentially count as results", s.whatPanicked(f))
	}
	return ok, err
}

// spoiledProcess reports whether the model panics only because of the execution. A panic cuts calls short, and
// the package-level state that they leave half changed is the model's too. So the subject is probed
// afresh, once for each kind of panic, to see whether calls now panic that did not before.
func (s *script) spoiledProcess(f *subject.Finding) bool {
	p := s.program
	kind := s.whatPanicked(f) + ": " + panicKind(f.Panic)
	if spoiled, known := p.spoiledBy[kind]; known {
		return spoiled
	}
	again, _ := New(p.setup) // it has been accepted once
	now := again.infer(s.env)
	newlyPanics := func(m *method) bool { return now.of(m).Panics && !s.contracts.of(m).Panics }
	// A guess says nothing of what went before, but a method that only ever panics would have been refused.
	spoiled := now.err != nil || !s.contracts.guessed && slices.ContainsFunc(again.callable, newlyPanics)
	p.spoiledBy[kind] = spoiled
	return spoiled
}

// panicKind returns what two panics with one cause have in common: the first line, without its numbers.
func panicKind(text string) string {
	first, _, _ := strings.Cut(text, "\n")
	return numbers.ReplaceAllString(first, "")
}

// numbers matches what differs between two panics of one kind, such as an index.
var numbers = regexp.MustCompile(`0x[0-9a-f]+|\d+`)

func (s *script) whatPanicked(f *subject.Finding) string {
	switch {
	case f.Call >= 0:
		return s.calls[f.Call].Method
	case f.InCleanup:
		return "the clean-up"
	}
	return "a goroutine"
}

// cleanupAlwaysPanics reports whether the clean-up does so on an instance that has had no call.
func (s *script) cleanupAlwaysPanics() bool {
	n := s.judge.model.next(&s.judge.model.root, step{kind: cleanUp})
	return n.effect.dead
}

// addresses matches what differs between two panics that have the same cause.
var addresses = regexp.MustCompile(`0x[0-9a-f]+|\S+\.(go|s):\d+`)

// explainsPanic reports whether the model has died at n as the execution did. A finding with no text stands for any panic.
func explainsPanic(n *node, f *subject.Finding) bool {
	if n.parent == nil || f.Call >= 0 && (!n.begun.has(f.Call) || n.parent.result(f.Call) != nil) {
		return false
	}
	if n.effect.panic == "" {
		return false
	}
	return f.Panic == "" || addresses.ReplaceAllString(n.effect.panic, "") == addresses.ReplaceAllString(f.Panic, "")
}
