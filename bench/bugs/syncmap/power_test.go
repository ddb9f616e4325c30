//go:build measure

package syncmap_test

import (
	"sync/atomic"
	"testing"

	"github.com/unravel-go/unravel/bench/measure"
	"github.com/unravel-go/unravel/explore"
)

// A counter loses an update only if two calls come within a few nanoseconds of each other.
type counter struct{ n atomic.Int64 }

func (c *counter) Add() int64 {
	n := c.n.Load() + 1
	c.n.Store(n)
	return n
}

func TestNarrowWindow(t *testing.T) {
	measure.Search(t, explore.Methods(func() *counter { return new(counter) }), explore.Size(2, 1))
}
