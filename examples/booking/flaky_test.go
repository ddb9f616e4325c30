//go:build flaky

package booking_test

import (
	"testing"

	"github.com/unravel-go/unravel/examples/booking"
)

// In plain Go this fails very rarely. The build tag keeps it from failing the repository's own tests.
func TestOneSeatOneWinner(t *testing.T) { oneSeatOneWinner(t, booking.New()) }
