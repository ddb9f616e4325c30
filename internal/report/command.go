package report

import (
	"fmt"
	"regexp"
	"strings"
)

// GoTest returns the shell command that runs one test of a package.
func GoTest(test, pkg string) string {
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(test), "/", "$/^") + "$"
	return fmt.Sprintf("go test -run '%s' %s", strings.ReplaceAll(pattern, "'", `'\''`), pkg)
}
