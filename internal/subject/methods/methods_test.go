package methods

import (
	"context"
	"encoding/json"
	"io"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// These tests need no scheduler: they probe on real threads, and judge histories that are written out.
// Package explore has those that search.

func newProgram(t *testing.T, s Setup) (*Program, *subject.Env) {
	t.Helper()
	p, err := New(s)
	if err != nil {
		t.Fatal(err)
	}
	return p, &subject.Env{Settings: subject.Settings{Options: run.Defaults(), Stress: true}}
}

// A set has names that say nothing, or the wrong thing.
type set struct {
	mu     sync.Mutex
	has    map[int]bool
	visits int
}

func newSet() *set { return &set{has: map[int]bool{}} }

func (s *set) with(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *set) Put(key int)             { s.with(func() { s.has[key] = true }) }
func (s *set) Holds(key int) (ok bool) { s.with(func() { ok = s.has[key] }); return ok }
func (s *set) HowMany() (n int)        { s.with(func() { n = len(s.has) }); return n }
func (s *set) Wipe()                   { s.with(func() { clear(s.has) }) }
func (s *set) VisitCount() (n int)     { s.with(func() { s.visits++; n = s.visits }); return n }
func (s *set) Serial() int64           { return serials.Add(1) }

func (s *set) Contents() (keys []int) {
	s.with(func() {
		for key := range s.has {
			keys = append(keys, key)
		}
	})
	return keys
}

var serials atomic.Int64

func TestContractsFollowFromBehaviour(t *testing.T) {
	p, env := newProgram(t, Setup{Constructor: newSet})
	all := p.infer(env).contracts
	for name, want := range map[string][]Term{
		"Put": nil, "Holds": nil, "VisitCount": nil,
		"HowMany": {Gradual}, "Wipe": {Gradual}, "Contents": {AnyOrder, Gradual}, "Serial": {Fresh},
	} {
		if got := all.of(p.byName[name]).terms(); !slices.Equal(got, want) {
			t.Errorf("%s has the terms %q, want %q", name, got, want)
		}
	}
}

func TestContractsSurviveACaseAndYieldToTheSetUp(t *testing.T) {
	first, env := newProgram(t, Setup{Constructor: newSet})
	encoded := first.infer(env).contracts.encoded
	p, _ := newProgram(t, Setup{
		Constructor: newSet, Include: []string{"Wipe"}, Contracts: map[string][]Term{"Put": {MayRefuse}, "HowMany": {}},
	})
	all, err := p.contractsOf(encoded)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string][]Term{
		"Contents": {AnyOrder, Gradual}, "Wipe": nil, "HowMany": nil, "Put": {MayRefuse},
	} {
		if got := all.of(p.byName[name]).terms(); !slices.Equal(got, want) {
			t.Errorf("%s has the terms %q, want %q", name, got, want)
		}
	}
	if _, err := p.contractsOf(json.RawMessage(`{"methods": 3}`)); err == nil {
		t.Error("contracts that make no sense were accepted")
	}
}

type everything struct{}

func (everything) Plain(int)                 {}
func (everything) Stop(int)                  {}
func (everything) Close() error              { return nil }
func (everything) Shutdown(context.Context)  {}
func (everything) Feed(chan int)             {}
func (everything) Fatal()                    {}
func (everything) Open() io.Closer           { return nil }
func (everything) Watch(func(int)) chan bool { return nil }

func TestEveryMethodIsCalledOrListed(t *testing.T) {
	p, _ := newProgram(t, Setup{Constructor: func() everything { return everything{} }})
	outline := p.Outline()
	for m := range reflect.TypeFor[everything]().Methods() {
		listed := strings.Contains(outline.Notes[0], m.Name+" (")
		if listed == slices.Contains(outline.Methods, m.Name) {
			t.Errorf("%s must be either among %q or in %q", m.Name, outline.Methods, outline.Notes)
		}
	}
	for _, name := range []string{"Open.Close", "Watch.receive", "Watch.heard"} {
		if p.byName[name] == nil {
			t.Errorf("there is no follow-up %s", name)
		}
	}
}

func TestLoanSavedByItsSalt(t *testing.T) {
	p, env := newProgram(t, Setup{Constructor: func() everything { return everything{} }})
	var c scenario.Case
	const saved = `{"scenario": {"prefix": [{"method": "Open", "salt": 4},
		{"method": "Open.Close", "args": [{"n": 4}], "salt": 5}]}}`
	if err := json.Unmarshal([]byte(saved), &c); err != nil {
		t.Fatal(err)
	}
	s, err := p.Bind(c, env)
	if err != nil || s.Describe(1) != "r1.Close()" {
		t.Fatalf("got %v and %v", s, err)
	}
}

// A written call is one of a history, with its stamps and its result.
type written struct {
	method     string
	key        int64
	start, end int64
	result     string
}

func judgeWritten(t *testing.T, setup Setup, calls ...written) verdict {
	t.Helper()
	p, env := newProgram(t, setup)
	for _, c := range p.infer(env).contracts.byNumber {
		c.Delegates = false // which real threads cannot rule out
	}
	var c scenario.Case
	h := &subject.History{Last: 100}
	var results []result
	for _, w := range calls {
		call := p.byName[w.method].plainCall()
		for i := range call.Args {
			call.Args[i].N = w.key
		}
		c.Scenario.Goroutines = append(c.Scenario.Goroutines, []scenario.Call{call})
		h.Calls = append(h.Calls, subject.Record{Start: w.start, End: w.end})
		results = append(results, result{text: w.result, succeeded: w.result != "false"})
	}
	s, err := p.Bind(c, env)
	if err != nil {
		t.Fatal(err)
	}
	v, err := s.(*script).judgeFor(h, &instance{results: results}).verdict()
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestVerdicts(t *testing.T) {
	plain, named := Setup{Constructor: newSet}, Setup{Constructor: newSet, Include: []string{"Contents", "Wipe"}}
	loose := Setup{Constructor: newSet, Loose: []string{"Put"}}
	sawOnlyLater := []written{{"Contents", 0, 1, 6, "[2]"}, {"Put", 1, 2, 3, ""}, {"Put", 2, 4, 5, ""}}
	halfWiped := []written{
		{"Put", 1, 1, 2, ""}, {"Put", 2, 3, 4, ""}, {"Wipe", 0, 5, 10, ""},
		{"Holds", 1, 6, 7, "false"}, {"Holds", 2, 8, 9, "true"},
	}
	cameBack := []written{
		{"Put", 1, 1, 2, ""}, {"Wipe", 0, 5, 10, ""}, {"Holds", 1, 6, 7, "false"}, {"Holds", 1, 8, 9, "true"},
	}
	missedOld := []written{{"Put", 1, 1, 2, ""}, {"HowMany", 0, 3, 6, "0"}, {"Put", 2, 4, 5, ""}}
	sameSerial := []written{{"Serial", 0, 1, 4, "-7"}, {"Serial", 0, 2, 3, "-7"}}
	lost := []written{{"Put", 1, 1, 4, ""}, {"Put", 2, 2, 3, ""}, {"Holds", 1, 5, 6, "false"}}
	for name, test := range map[string]struct {
		setup Setup
		calls []written
		want  string
	}{
		"a reader sees a subset":     {plain, sawOnlyLater, "legal"},
		"but not if it is named":     {named, sawOnlyLater, "illegal"},
		"a reader misses an old one": {plain, missedOld, "illegal"},
		"a count of no subset":       {plain, []written{{"HowMany", 0, 1, 4, "-1"}, {"Put", 1, 2, 3, ""}}, "illegal"},
		"a sweep over two keys":      {plain, halfWiped, "not judged"},
		"a named sweep":              {named, halfWiped, "illegal"},
		"a sweep over one key":       {plain, cameBack, "illegal"},
		"a lost write":               {plain, lost, "illegal"},
		"a loose write":              {loose, lost, "not judged"},
		"two fresh values":           {plain, []written{{"Serial", 0, 1, 4, "-7"}, {"Serial", 0, 2, 3, "-8"}}, "legal"},
		"one fresh value twice":      {plain, sameSerial, "illegal"},
	} {
		got := "legal"
		if v := judgeWritten(t, test.setup, test.calls...); v.failure != "" {
			got = "illegal"
		} else if v.notJudged != "" {
			got = "not judged"
		}
		if got != test.want {
			t.Errorf("%s: %s, want %s", name, got, test.want)
		}
	}
}

func TestThresholds(t *testing.T) {
	repeats := func(change func(o *outcome)) findings {
		found := findings{complete: true, repeats: make([]outcome, 30)}
		for n := range found.repeats {
			found.repeats[n] = outcome{result: result{succeeded: true}, work: 40}
		}
		change(&found.repeats[20])
		return found
	}
	for name, test := range map[string]struct {
		change func(o *outcome)
		want   []int
	}{
		"none":          {func(*outcome) {}, nil},
		"a refusal":     {func(o *outcome) { o.result.succeeded = false }, []int{20, 19}},
		"another text":  {func(o *outcome) { o.result.text = "full" }, []int{20, 19}},
		"another path":  {func(o *outcome) { o.work = 42 }, []int{20, 19}},
		"far more work": {func(o *outcome) { o.work = 900 }, []int{20}},
	} {
		if got := thresholds(repeats(test.change), true); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

func TestSubsets(t *testing.T) {
	got, want := slices.Collect(callSet(0b1010).subsets), []callSet{0, 0b10, 0b1000, 0b1010}
	if !slices.Equal(got, want) {
		t.Errorf("got %b, want %b", got, want)
	}
}
