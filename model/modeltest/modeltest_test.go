package modeltest_test

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/model"
	"github.com/unravel-go/unravel/model/modeltest"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{
		"rapid.seed": "1", "rapid.nofailfile": "true", "rapid.shrinktime": "50ms",
	} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// A spy keeps the failures of a test to itself.
type spy struct {
	testing.TB
	log strings.Builder
}

func (s *spy) Log(...any)                        {}
func (s *spy) Logf(string, ...any)               {}
func (s *spy) Errorf(format string, args ...any) { fmt.Fprintf(&s.log, format, args...) }
func (s *spy) Fatal(args ...any)                 { fmt.Fprint(&s.log, args...); s.FailNow() }
func (s *spy) Failed() bool                      { return s.log.Len() > 0 }
func (s *spy) FailNow()                          { runtime.Goexit() }

func failureOf(t *testing.T, test func(rapid.TB)) string {
	s, done := &spy{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		test(s)
	}()
	<-done
	return s.log.String()
}

func TestEachWrongFieldIsNamed(t *testing.T) {
	type (
		in       = model.Input[int]
		out      = model.Output[int]
		register = model.Model[int, in, out]
	)
	inputs := rapid.Custom(func(t *rapid.T) in {
		return in{
			Op:    rapid.SampledFrom([]model.Op{model.Read, model.Write, model.CAS}).Draw(t, "op"),
			Value: rapid.IntRange(0, 3).Draw(t, "value"),
			Old:   rapid.IntRange(0, 3).Draw(t, "old"),
		}
	})
	for want, spoil := range map[string]func(*register){
		"":            func(*register) {},
		"wrong Query": func(m *register) { m.Query = func(i in) bool { return i.Op != model.Write } },
		"wrong ReadOnly": func(m *register) {
			m.ReadOnly = func(i in, _ out) bool { return i.Op == model.Write && i.Value == 0 }
		},
		"Overwrites: ":  func(m *register) { m.Overwrites = func(i in) bool { return i.Op != model.Read } },
		"wrong Leads":   func(m *register) { m.Leads = model.Register(0).Leads },
		"wrong Enables": func(m *register) { m.Enables = func(i, _ in, o out) bool { return i.Value == o.Value } },
		"is legal, but not in": func(m *register) { // a swap
			m.Effect, m.Allowed, m.Enables = nil, func(s int, _ in) []out { return []out{{Value: s}} }, nil
			m.Step = func(s int, i in, o out) (int, bool) {
				return map[bool]int{true: i.Value, false: s}[i.Op == model.Write], o.Value == s
			}
		},
		"wrong Effect":  func(m *register) { m.Effect = func(s int, _ in) int { return s } },
		"wrong Equal":   func(m *register) { m.Equal, m.Hash = func(a, b int) bool { return a/2 == b/2 }, nil },
		"wrong Allowed": func(m *register) { m.Allowed = func(int, in) []out { return []out{{Value: 9}} } },
		"wrong Hash": func(m *register) {
			calls := uint64(0)
			m.Hash = func(int) uint64 { calls++; return calls }
		},
		"no output leads there": func(m *register) { // a CAS that times out always succeeds
			m.Effect = func(s int, i in) int { return map[bool]int{true: s, false: i.Value}[i.Op == model.Read] }
		},
		"needs a generator": func(m *register) { m.Allowed = nil },
		"no Step":           func(m *register) { m.Step = nil },
	} {
		m := model.CASRegister(0)
		spoil(&m)
		got := failureOf(t, func(t rapid.TB) { modeltest.Check(t, m, inputs, nil) })
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("got failure %q, want %q", got, want)
		}
	}
}

func TestAStepThatChangesItsStateIsNamed(t *testing.T) {
	m := model.Model[*[1]int, int, bool]{
		Init: func() *[1]int { return new([1]int) },
		Step: func(s *[1]int, in int, _ bool) (*[1]int, bool) { s[0] += in; return s, true },
	}
	got := failureOf(t, func(t rapid.TB) { modeltest.Check(t, m, rapid.IntRange(1, 2), rapid.Bool()) })
	if !strings.Contains(got, "wrong Step") {
		t.Errorf("got failure %q", got)
	}
}
