//go:build measure

package xsync_test

import (
	"testing"

	"github.com/puzpuzpuz/xsync/v3"

	"github.com/unravel-go/unravel/bench/measure"
	"github.com/unravel-go/unravel/explore"
)

func TestResize(t *testing.T) {
	measure.Search(t, explore.Methods(xsync.NewMapOf[int, int], "Store", "Load", "Delete"))
}

func TestShrink(t *testing.T) {
	measure.Search(t, explore.Methods(xsync.NewMapOf[int, int], "Store", "Load", "Delete"))
}
