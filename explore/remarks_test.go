package explore_test

import (
	"crypto/rand"
	"strings"
	"sync"
	"testing"

	"github.com/unravel-go/unravel/explore"
)

// A loginTable has a method that shows its effect only to a call with the same token.
type loginTable struct{ tokens sync.Map }

func (l *loginTable) Login() string {
	token := rand.Text()
	l.tokens.Store(token, true)
	return token
}

func (l *loginTable) Logout(token string) { l.tokens.Delete(token) }

func (l *loginTable) Knows(token string) bool {
	_, known := l.tokens.Load(token)
	return known
}

func TestEffectOnATokenIsSeen(t *testing.T) {
	report := passes(t, explore.Methods(newOf[loginTable]), explore.Scenarios(20))
	if strings.Contains(report.String(), "never seen") {
		t.Errorf("a method is called idle:\n%s", report)
	}
}

type (
	draftBox struct{}
	draft    struct{}
)

func (*draftBox) Begin() *draft { return new(draft) }
func (*draft) Set(string)       {}
func (*draft) Commit() error    { return nil }

func TestPassNamesMethodsOfResults(t *testing.T) {
	report := passes(t, explore.Methods(newOf[draftBox]), explore.Scenarios(4))
	contains(t, report.String(), "methods of results that only an adapter can call: Begin (Set)")
}
