//go:build measure

package skipmap_test

import (
	"testing"

	"github.com/bytedance/gopkg/collection/skipmap"

	"github.com/unravel-go/unravel/bench/measure"
	"github.com/unravel-go/unravel/explore"
)

func TestStoreLost(t *testing.T) {
	measure.Search(t, explore.Methods(skipmap.NewInt64, "Store", "LoadAndDelete"))
}

func TestHalfLinked(t *testing.T) {
	measure.Search(t, explore.Methods(skipmap.NewInt64, "Store", "LoadOrStore", "Load"))
}
