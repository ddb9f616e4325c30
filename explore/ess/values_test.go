package ess_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/explore/ess"
	"github.com/unravel-go/unravel/model/spec"
)

func inline(t *testing.T, text string) *spec.Spec {
	t.Helper()
	return must(spec.LoadFS(fstest.MapFS{"system.yaml": {Data: []byte(text)}}, "."))
}

const parrotSpec = `
format: ess/27
system: parrot
version: v1
domain: parrot.cage
events:
  - name: parrot.cage.Said
    fields: &fields
      - {name: word, type: String}
      - {name: times, type: Integer}
      - {name: pitch, type: Decimal}
      - {name: at, type: Timestamp}
      - {name: tune, type: List<Boolean>}
commands:
  - name: parrot.cage.Say
    input: *fields
    outcomes:
      - name: said
        emits: [parrot.cage.Said]
        payload:
          parrot.cage.Said: {word: input.word, times: input.times, pitch: input.pitch, at: input.at, tune: input.tune}
`

// A parrot repeats its input, but for one field that passes through garble.
type parrot struct {
	ess.Base
	field  string
	garble func(ess.Node) ess.Node
}

func (p parrot) ExecuteCommand(r ess.CommandRequest) (ess.CommandResult, error) {
	said := maps.Clone(r.Input)
	said[p.field] = p.garble(said[p.field])
	events := []ess.ObservedEvent{{Event: "parrot.cage.Said", Payload: said}}
	return ess.CommandResult{Outcome: "said", Consistency: "1", DirectEvents: events}, nil
}

func garbling[T any](field string, garble func(T) any) parrot {
	return parrot{field: field, garble: func(n ess.Node) ess.Node {
		var v T
		if err := json.Unmarshal(must(json.Marshal(n)), &v); err != nil {
			panic(err)
		}
		return garble(v)
	}}
}

func TestNarrowValuesAreCaughtAndShrunk(t *testing.T) {
	s := inline(t, parrotSpec)
	for name, test := range map[string]struct {
		target parrot
		shrunk string
	}{
		"int32":       {garbling("times", func(n int64) any { return int32(n) }), "214748364"},
		"unsigned":    {garbling("times", func(n int64) any { return max(n, 0) }), "times: -"},
		"float64":     {garbling("times", func(n int64) any { return float64(n) }), `word: "a"`},
		"32 bytes":    {garbling("word", func(s string) any { return s[:min(32, len(s))] }), "times: 1,"},
		"255 bytes":   {garbling("word", func(s string) any { return s[:min(255, len(s))] }), "times: 1,"},
		"trims":       {garbling("word", func(s string) any { return strings.TrimSpace(s) }), "times: 1,"},
		"trims right": {garbling("word", func(s string) any { return strings.TrimRight(s, " ") }), `word: " "`},
		"folds case":  {garbling("word", func(s string) any { return strings.ToLower(s) }), "times: 1,"},
		"escapes":     {garbling("word", func(s string) any { return strings.ReplaceAll(s, "'", "''") }), `word: "'"`},
		"ASCII": {garbling("word", func(s string) any {
			return strings.Map(func(r rune) rune { return r & 127 }, s)
		}), ""},
		"float32": {garbling("pitch", func(f float64) any { return float32(f) }), `word: "a"`},
		"seconds": {garbling("at", func(at time.Time) any { return at.Truncate(time.Second) }), `word: "a"`},
		"2038": {garbling("at", func(at time.Time) any {
			return time.Unix(int64(int32(at.Unix())), int64(at.Nanosecond())).UTC()
		}), ""},
		"ten items": {garbling("tune", func(l []bool) any { return l[:min(10, len(l))] }), `word: "a"`},
	} {
		t.Run(name, func(t *testing.T) {
			got := explored(t, s, func() ess.Target { return test.target }, ess.ExploreOptions{}).Failure
			if got == nil || len(got.Trace) != 1 || !strings.Contains(got.Trace[0], test.shrunk) {
				t.Errorf("want one call with %s, got %v", test.shrunk, got)
			}
		})
	}
}

func TestWideValuesFailNoCorrectTarget(t *testing.T) {
	exact := func() ess.Target { return parrot{field: "word", garble: func(n ess.Node) ess.Node { return n }} }
	ess.AssertExplored(t, explored(t, inline(t, parrotSpec), exact, ess.ExploreOptions{}), ess.AssertOptions{})
}

func TestPlainValuesAreNarrow(t *testing.T) {
	s := inline(t, parrotSpec)
	narrow := func() ess.Target { return garbling("times", func(n int64) any { return int32(n) }) }
	ess.AssertExplored(t, explored(t, s, narrow, ess.ExploreOptions{PlainValues: true}), ess.AssertOptions{})
	passes(t, ess.Subject(s, narrow, ess.PlainValues()))
	if explore.Find(t, ess.Subject(s, narrow), explore.Seed(1)).Failure == nil {
		t.Error("a subject draws no wide values by default")
	}
}

func TestOnlyOutcomesThatNothingReachesAreExcused(t *testing.T) {
	const head = `
format: ess/27
system: door
version: v1
domain: door.bell
errors: [{name: door.bell.No}]
types: [{name: door.bell.Tone, kind: enum, variants: [Ding, Dong]}]
commands:
  - name: door.bell.Ring
    input: [{name: a, type: Integer}, {name: b, type: Integer}, {name: tone, type: door.bell.Tone}, {name: who, type: String}]
    outcomes:
`
	for _, test := range []struct {
		first, second string
		unreachable   bool
	}{
		{"a < 5", "a < 1", true},
		{"a > 0", "{all: [b > 3, b < 4]}", true},
		{"{any: [a < 0, a > 9]}", "{all: [a > 20, b == 1]}", true},
		{"{all: [tone != Ding, a > 0]}", "{all: [tone == Dong, a > 7]}", true},
		{"a < 5", "a < 6", false},
		{"a < 0", `sha256(ascii(who)) == sha256(ascii("a word that no test guesses"))`, false},
	} {
		s, err := spec.LoadFS(fstest.MapFS{"system.yaml": {Data: []byte(head +
			"      - {name: first, error: door.bell.No, when: " + test.first + "}\n" +
			"      - {name: second, error: door.bell.No, when: " + test.second + "}\n" +
			"      - {name: rung, accepts: nothing}\n")}}, ".")
		if err != nil {
			t.Fatal(err)
		}
		result := explored(t, s, mirrorOf(s, ""), ess.ExploreOptions{Seeds: 10})
		named := slices.Equal(result.Unreachable, []string{"door.bell.Ring/second"})
		said := complaints(result, ess.AssertOptions{})
		if named != test.unreachable || (said == "") != (len(result.Unreached) == 0) || named && said != "" {
			t.Errorf("%v: unreachable are %v, and the complaint is %q", test, result.Unreachable, said)
		}
	}
}
