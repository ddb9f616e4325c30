package eval_test

import (
	"testing"

	"github.com/unravel-go/unravel/internal/testutil/shortrun"
)

func TestMain(m *testing.M) {
	shortrun.Without(
		"TestLimitHoldsWhereverAnExpressionStands", "TestExpressionsPastTheLimitAreRefused", "TestMemoryIsFlat",
		"TestFault[367].*", "TestCorpusOrders", "TestAnEvalGoesOnAfterABadInput",
		"TestExpressionsWithinTheLimitRun",
	)
	m.Run()
}
