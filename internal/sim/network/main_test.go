package network_test

import (
	"testing"

	"github.com/unravel-go/unravel/internal/testutil/shortrun"
)

func TestMain(m *testing.M) {
	shortrun.Only(
		"TestAddresses", "TestBuffersFill", "TestHTTP", "TestDelaySplitsAMessage", "TestCrashEndsAllOfANode",
		"TestPauseStopsANode", "TestWrongSetUpOfNodes",
	)
	m.Run()
}
