// Package workload turns the effects of a workload spec into rapid generators,
// so that the data which `unravel eval` sends to a service can also be the
// arguments of a concurrency test:
//
//	spec := workload.MustLoad(t, "testdata/shop")
//	orders := workload.MustGenerator[Order](t, spec, "order.place")
//	explore.Check(t, explore.Methods(NewShop).Args("Place", orders))
//
// A spec is a project with a .rngo directory, or one YAML file. Each of its
// effects has a generator of JSON data:
//
//	effects:
//	  order.place:
//	    generator:
//	      type: object
//	      properties:
//	        sku: {type: string, pattern: '[A-Z]{3}-\d{4}'}
//	        quantity: {type: number, minimum: 1, maximum: 9, scale: 0}
//
// [Generator] says how values shrink, and how a draw differs from an input of an
// eval. The whole format is described in docs/workloads.md. To run a spec against its channels, see
// [github.com/unravel-go/unravel/explore/workload/eval].
package workload

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/explore/workload/internal/gen"
	"github.com/unravel-go/unravel/explore/workload/internal/spec"
	"github.com/unravel-go/unravel/explore/workload/internal/value"
)

// fixedNow stands in for the clock, which would give the same rapid seed other
// values in another process or on another day.
var fixedNow = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

// A Spec is a checked workload spec. It is safe for concurrent use.
type Spec struct {
	effects map[string]*spec.Effect
}

// Load reads the spec at path, which is a directory that holds .rngo, or a
// file. It starts nothing. The error gives the file, line and cause of every
// mistake.
//
// Unless the spec sets now, now is 2030-01-01T00:00:00Z, so that a failure
// replays on any day.
func Load(path string) (*Spec, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	options := spec.Options{File: path, Now: fixedNow}
	if info.IsDir() {
		options.Dir, options.File = path, ""
	}
	s, err := spec.Load(options)
	if err != nil {
		options.Now = time.Now()
		if _, today := spec.Load(options); today == nil {
			err = fmt.Errorf("%w\nin a test, now is %s unless the spec sets now", err, fixedNow.Format(time.DateOnly))
		}
		return nil, err
	}
	loaded := &Spec{effects: map[string]*spec.Effect{}}
	for _, e := range s.Effects {
		loaded.effects[e.Name] = e
	}
	return loaded, nil
}

// MustLoad is like [Load], but an error fails the test.
func MustLoad(t testing.TB, path string) *Spec {
	t.Helper()
	s, err := Load(path)
	if err != nil {
		t.Fatalf("workload: %v", err)
	}
	return s
}

// Generator returns a generator of the data of an effect, decoded into T as
// JSON. If fields are given, it generates only the part of the data that they
// lead to. A struct must have a field for each property.
//
// Values shrink towards short strings and arrays, numbers near zero, and the
// first option of a select. Each draw stands alone, so whatever depends on
// earlier inputs in an eval is drawn too:
//
//   - A counter gives one of its first 8 values, so that calls collide.
//   - A reference, unique or not, gives data that its effect could have made,
//     and so does a triggering event.
//   - The time is any instant of the effect's window.
//
// Generator tries some values at once, and fails if they do not fit T or the
// effect never has one.
func Generator[T any](s *Spec, effect string, fields ...string) (*rapid.Generator[T], error) {
	e := s.effects[effect]
	if e == nil {
		return nil, fmt.Errorf("unknown effect %q; the spec has %s", effect,
			strings.Join(slices.Sorted(maps.Keys(s.effects)), ", "))
	}
	outcomes := rapid.Custom(func(t *rapid.T) outcome { return s.draw(t, e, fields) })
	if err := probe[T](outcomes); err != nil {
		return nil, fmt.Errorf("effect %s: %w", effect, err)
	}
	found := outcomes.Filter(func(o outcome) bool { return o.missing == nil || o.missing.Fatal })
	return rapid.Custom(func(t *rapid.T) T {
		v, err := decode[T](found.Draw(t, effect))
		if err != nil {
			t.Fatalf("workload: effect %s: %v", effect, err)
		}
		return v
	}), nil
}

// MustGenerator is like [Generator], but an error fails the test.
func MustGenerator[T any](t testing.TB, s *Spec, effect string, fields ...string) *rapid.Generator[T] {
	t.Helper()
	g, err := Generator[T](s, effect, fields...)
	if err != nil {
		t.Fatalf("workload: %v", err)
	}
	return g
}

// An outcome is data, or the reason that there is none.
type outcome struct {
	data    value.Value
	missing *gen.Missing
}

func (s *Spec) draw(t *rapid.T, e *spec.Effect, fields []string) outcome {
	d := &draw{t: t, effects: s.effects}
	data, missing := e.Generator.Draw(&source{draw: d, effect: e, window: e.Window})
	d.touch(0)
	for i := 0; i < len(fields) && missing == nil; i++ {
		var ok bool
		data, ok = value.Field(data, fields[i])
		if !ok {
			missing = &gen.Missing{Path: "data", Reason: "no field " + strings.Join(fields[:i+1], ".")}
		}
	}
	return outcome{data, missing}
}

// probe turns the mistakes that any draw would meet into one clear error.
func probe[T any](outcomes *rapid.Generator[outcome]) error {
	const tries = 64
	var missing []*gen.Missing
	for seed := range tries {
		if o := outcomes.Example(seed); o.missing != nil && !o.missing.Fatal {
			missing = append(missing, o.missing)
		} else if _, err := decode[T](o); err != nil {
			return err
		}
	}
	if len(missing) == tries {
		return fmt.Errorf("no value in %d tries: %s: %s", tries, missing[0].Path, missing[0].Reason)
	}
	return nil
}

func decode[T any](o outcome) (v T, err error) {
	if o.missing != nil {
		return v, fmt.Errorf("%s: %s", o.missing.Path, o.missing.Reason)
	}
	text := value.AppendJSON(nil, o.data)
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&v); err != nil {
		return v, fmt.Errorf("%.200s does not fit %T: %w", text, v, err)
	}
	return v, nil
}
