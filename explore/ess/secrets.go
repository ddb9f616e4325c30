package ess

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// secrets holds the one-time values of a scenario, and finds them in whatever else
// the target shows. The zero value has none.
type secrets struct {
	mu     sync.Mutex
	issued map[string]bool
	// byEnd holds those that are long enough to look for within other texts, by
	// their last bytes.
	byEnd map[string][]string
	// sent holds the inputs of the scenario, which a target may well repeat.
	sent []value.Value
}

// shortestSecret is the length from which a value in a longer text is no accident.
const shortestSecret = 8

// hidden stands for a one-time value in reports.
const hidden = "<one-time value>"

func (s *secrets) send(inputs ...value.Value) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sent = append(s.sent, inputs...)
}

// checkAnswer notes the values that an answer issues in some fields of its
// response, and checks all the rest of it.
func (s *secrets) checkAnswer(a *interp.Answer, oneTime []string) error {
	var rest []value.Member
	for _, m := range a.Response.Members() {
		if !slices.Contains(oneTime, m.Key) || m.Value.Kind() != value.Text {
			rest = append(rest, m)
		} else if !s.issue(m.Value.Text()) {
			return fmt.Errorf("the one-time value of %s has been issued before", m.Key)
		}
	}
	for _, e := range a.Events {
		if err := s.check(e.Name, e.Payload); err != nil {
			return err
		}
	}
	if err := s.check(a.Error, a.ErrorPayload); err != nil {
		return err
	}
	return s.check("the response", value.OfObject(rest))
}

// issue reports whether a value is new.
func (s *secrets) issue(secret string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.issued[secret] {
		return false
	}
	if s.issued == nil {
		s.issued, s.byEnd = map[string]bool{}, map[string][]string{}
	}
	s.issued[secret] = true
	if start := len(secret) - shortestSecret; start >= 0 {
		s.byEnd[secret[start:]] = append(s.byEnd[secret[start:]], secret)
	}
	return true
}

// check returns an error if a text or a key within v shows a one-time value.
func (s *secrets) check(what string, v value.Value) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	discloses := func(text string) bool {
		secret, found := s.find(text)
		wasSent := func(input value.Value) bool {
			return anyText(input, func(text string) bool { return strings.Contains(text, secret) })
		}
		return found && !slices.ContainsFunc(s.sent, wasSent)
	}
	if len(s.issued) > 0 && anyText(v, discloses) {
		return fmt.Errorf("%s shows a one-time value", what)
	}
	return nil
}

func anyText(v value.Value, f func(string) bool) bool {
	return v.Contains(func(part value.Value) bool {
		return part.Kind() == value.Text && f(part.Text()) || slices.ContainsFunc(part.Keys(), f)
	})
}

// find returns a one-time value that is in a text.
func (s *secrets) find(text string) (secret string, found bool) {
	if s.issued[text] {
		return text, true
	}
	for end := shortestSecret; end <= len(text); end++ {
		for _, secret := range s.byEnd[text[end-shortestSecret:end]] {
			if strings.HasSuffix(text[:end], secret) {
				return secret, true
			}
		}
	}
	return "", false
}

// hide returns the text of a report without the one-time values that it quotes.
func (s *secrets) hide(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for secret := range s.issued {
		quoted := value.OfText(secret).String()
		text = strings.ReplaceAll(text, quoted, hidden)
	}
	for secret, found := s.find(text); found && !strings.Contains(hidden, secret); secret, found = s.find(text) {
		text = strings.ReplaceAll(text, secret, hidden)
	}
	return text
}
