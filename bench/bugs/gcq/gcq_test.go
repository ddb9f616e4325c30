//go:build measure

package gcq_test

import (
	"testing"

	"github.com/enriquebris/goconcurrentqueue"

	"github.com/unravel-go/unravel/bench/measure"
	"github.com/unravel-go/unravel/explore"
)

func newQueue() *goconcurrentqueue.FixedFIFO { return goconcurrentqueue.NewFixedFIFO(8) }

func TestLostWakeUp(t *testing.T) {
	measure.Search(t, explore.Methods(newQueue, "Enqueue", "DequeueOrWaitForNextElement"))
}

func TestGetLen(t *testing.T) {
	measure.Search(t, explore.Methods(newQueue, "Enqueue", "GetLen"))
}
