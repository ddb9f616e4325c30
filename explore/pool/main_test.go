package pool_test

import (
	"testing"

	"github.com/unravel-go/unravel/internal/testutil/shortrun"
)

func TestMain(m *testing.M) {
	shortrun.Only("TestCorrectPoolsPass")
	m.Run()
}
