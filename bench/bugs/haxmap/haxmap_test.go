//go:build measure

package haxmap_test

import (
	"testing"

	"github.com/alphadose/haxmap"

	"github.com/unravel-go/unravel/bench/measure"
	"github.com/unravel-go/unravel/explore"
)

func TestGetOrSetTwice(t *testing.T) {
	measure.Search(t, explore.Methods(haxmap.New[int, int], "GetOrSet", "Get"))
}

func TestGetAndDelTwice(t *testing.T) {
	measure.Search(t, explore.Methods(haxmap.New[int, int], "Set", "Get", "GetAndDel"))
}

// ForEach is not named, so it need not see one instant.
func TestInsertAfterDeadNode(t *testing.T) {
	measure.Search(t, explore.Methods(func() visited { return haxmap.New[int, int]() }))
}

type visited interface {
	Set(key, value int)
	Del(keys ...int)
	ForEach(visit func(key, value int) bool)
}
