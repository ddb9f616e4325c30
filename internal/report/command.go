package report

import (
	"fmt"
	"regexp"
	"strings"
)

// GoTest returns the shell command that runs one test of a package.
func GoTest(test, pkg string) string {
	return fmt.Sprintf("go test -run %s %s", ShellWord(TestPattern(test)), pkg)
}

// TestPattern returns the value of -run that selects one test or subtest.
func TestPattern(test string) string {
	return "^" + strings.ReplaceAll(regexp.QuoteMeta(test), "/", "$/^") + "$"
}

var plainWord = regexp.MustCompile(`^[\w./=:,@+-]+$`)

// ShellWord quotes text for a POSIX shell, if it needs that.
func ShellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
