package ess_test

import (
	"testing"

	"github.com/unravel-go/unravel/internal/testutil/shortrun"
)

func TestMain(m *testing.M) {
	shortrun.Only(
		"TestExternalOutcomesAreReached", "TestRestarts", "TestUnreachedOutcomesFail", "TestPagesAreChecked",
		"TestSteps", "TestVerdicts", "TestReportKeepsStatusesApart", "TestResponsesAndBindingsAreChecked",
		"TestSuitesThatESSWrote",
	)
	m.Run()
}
