package main

import (
	"testing"

	"github.com/unravel-go/unravel/internal/testutil/shortrun"
)

func TestMain(m *testing.M) {
	shortrun.Without("TestSynthesized.*", "TestCheckEachModelOnOurOwnFormat")
	m.Run()
}
