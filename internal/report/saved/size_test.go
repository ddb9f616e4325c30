package saved_test

import (
	"strings"
	"testing"

	"github.com/unravel-go/unravel/internal/report/saved"
)

func TestTooManyCallsAreRefused(t *testing.T) {
	for scenario, want := range map[string]string{
		`"prefix": [{"method": "Add", "times": 400}], "goroutines": [[{"method": "Len"}]]`: "",

		`"prefix": [{"method": "Add", "times": 2000000000}]`:         "more than 100000 calls",
		`"goroutines": [[{"times": 60000}], [{"times": 60000}]]`:     "more than 100000 calls",
		`"suffix": [{"times": 2147483647}, {"times": 2147483647}]`:   "more than 100000 calls",
		`"prefix": [{"method": "Add", "times": -7}, {"times": 400}]`: "-7 calls of Add",
	} {
		_, err := saved.Parse([]byte(`{"format": "unravel-failure/1", "scenario": {` + scenario + `}}`))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", scenario, err, want)
		}
	}
}
