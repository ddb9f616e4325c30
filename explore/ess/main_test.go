package ess_test

import (
	"testing"

	"github.com/unravel-go/unravel/internal/testutil/short"
)

func TestMain(m *testing.M) {
	short.Only(
		"TestExternalOutcomesAreReached", "TestRestarts", "TestUnreachedOutcomesFail", "TestPagesAreChecked",
		"TestSteps", "TestVerdicts", "TestReportKeepsStatusesApart", "TestResponsesAndBindingsAreChecked",
		"TestSuitesThatESSWrote",
	)
	m.Run()
}
