package ess_test

import (
	"encoding/json"
	"maps"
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

func TestPlainValuesAreNarrow(t *testing.T) {
	s := inline(t, parrotSpec)
	narrow := func() ess.Target { return garbling("times", func(n int64) any { return int32(n) }) }
	ess.AssertExplored(t, explored(t, s, narrow, ess.ExploreOptions{PlainValues: true}), ess.AssertOptions{})
	passes(t, ess.Subject(s, narrow, ess.PlainValues()))
	if explore.Find(t, ess.Subject(s, narrow), explore.Seed(1)).Failure == nil {
		t.Error("a subject draws no wide values by default")
	}
}
