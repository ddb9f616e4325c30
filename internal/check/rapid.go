package check

import (
	"context"
	"flag"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/internal/check/serve"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// withRapid has rapid draw the failing case again, and shrink it. Only rapid can
// shrink what the user's generators made. Its settings are process-wide, so this is
// for a worker.
func (sh *shrinker) withRapid(cases *rapid.Generator[scenario.Case], seed int) {
	sh.budget = rapidCost
	sh.tried = map[string]serve.Found{key(sh.best.Case): sh.best}
	for name, value := range map[string]string{
		"seed": strconv.Itoa(seed), "checks": "5", "nofailfile": "true", "failfile": "",
		"shrinktime": time.Until(sh.deadline).String(),
		"log":        "false", "v": "false", "debug": "false", "debugvis": "false",
	} {
		_ = flag.Set("rapid."+name, value) // the names and values are rapid's
	}
	rapid.Check(silent{}, func(t *rapid.T) {
		if c := cases.Draw(t, "case"); sh.retry(c, 100) {
			t.Fatal("fails")
		}
	})
}

// silent is a test that keeps nothing of what rapid says.
type silent struct{ testing.TB }

func (silent) Helper() {}

func (silent) Name() string { return "unravel" }

func (silent) Logf(string, ...any) {}

func (silent) Log(...any) {}

func (silent) Errorf(string, ...any) {}

// Context is for a generator that asks rapid.T for one.
func (silent) Context() context.Context { return context.Background() }

func (silent) Failed() bool { return false }
