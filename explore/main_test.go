package explore_test

import (
	"testing"

	"github.com/unravel-go/unravel/internal/testutil/shortrun"
)

func TestMain(m *testing.M) {
	shortrun.Only(
		"TestLostUpdateShrinksToTheSameReport", "TestPanics", "TestLeaks", "TestInvariant", "TestAssertion",
		"TestCalls", "TestWrongSetUp", "TestPassSaysWhatItCovered", "TestChanceIsSeeded",
		"TestCheckThenActAtFirstUse", "TestWorkersRunEarlierSiblings",
	)
	m.Run()
}
