package explore_test

import (
	"testing"

	"github.com/unravel-go/unravel/internal/testutil/short"
)

func TestMain(m *testing.M) {
	short.Only(
		"TestLostUpdateShrinksToTheSameReport", "TestPanics", "TestLeaks", "TestInvariant", "TestAssertion",
		"TestCalls", "TestWrongSetUp", "TestPassSaysWhatItCovered", "TestChanceIsSeeded",
		"TestCheckThenActAtFirstUse", "TestWorkersRunEarlierSiblings",
	)
	m.Run()
}
