//go:build measure

package otter_test

import (
	"context"
	"testing"

	"github.com/maypok86/otter/v2"

	"github.com/unravel-go/unravel/bench/measure"
	"github.com/unravel-go/unravel/explore"
)

type cache struct{ *otter.Cache[int, int] }

func unbounded() cache { return cache{otter.Must(&otter.Options[int, int]{})} }
func bounded() cache   { return cache{otter.Must(&otter.Options[int, int]{MaximumSize: 100})} }

// LoadValue is Get, with a loader that gives the value.
func (c cache) LoadValue(key, value int) (int, error) {
	return c.Get(context.Background(), key, otter.LoaderFunc[int, int](func(context.Context, int) (int, error) { return value, nil }))
}

// Load always gives the same value, and Drop nothing. That keeps the double load,
// which both releases have, from ending the search for their other bugs.
func (c cache) Load(key int) (int, error) { return c.LoadValue(key, 100) }
func (c cache) Drop(key int)              { c.Invalidate(key) }

func TestGetZeroValue(t *testing.T) {
	measure.Search(t, explore.Methods(unbounded, "Load", "Drop"))
}

// InvalidateAll is not atomic, and does not claim to be.
func TestNegativeSize(t *testing.T) {
	measure.Search(t, explore.Methods(bounded, "Set", "Invalidate", "InvalidateAll"), explore.Ignore(explore.NotLinearizable))
}

func TestLoadOverwritesSet(t *testing.T) {
	measure.Search(t, explore.Methods(unbounded, "Load", "Set", "GetIfPresent"))
}

func TestDoubleLoad(t *testing.T) {
	measure.Search(t, explore.Methods(unbounded, "LoadValue", "GetIfPresent"))
}
