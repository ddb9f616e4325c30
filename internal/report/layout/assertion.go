package layout

// This file shortens what assertions say.

import (
	"regexp"
	"strings"

	"github.com/unravel-go/unravel/internal/report"
)

var (
	// asserted matches the message of a failed assertion, which starts with its line.
	asserted = regexp.MustCompile(`^\s*([^\s/]+\.go):(\d+):\s*(.*)`)
	// testifyField matches a labelled part of testify's message, with the lines that go on with it.
	testifyField = regexp.MustCompile(`(?m)^[ \t]*(Error Trace|Error|Test|Messages): *\t(.*(?:\n *\t +\t.*)*)\n?`)
)

// assertionLine returns the message of an assertion as one line. Of testify's that is the user's own
// message, and then testify's.
func assertionLine(message string) string {
	const longest = 240
	fields := map[string]string{}
	for _, match := range testifyField.FindAllStringSubmatch(message, -1) {
		fields[match[1]] = match[2]
	}
	if fields["Error Trace"] != "" {
		lead, _, _ := strings.Cut(message, "Error Trace:")
		cause, _, _ := strings.Cut(fields["Error"], "Diff:")
		if own := fields["Messages"]; own != "" {
			cause = own + ": " + cause
		}
		message = lead + cause
	} else if !strings.Contains(message, "\n") {
		return message
	}
	line := []rune(strings.Join(strings.Fields(message), " "))
	if len(line) > longest {
		return string(line[:longest]) + "…"
	}
	return string(line)
}

// brief returns a paragraph without testify's stack, and without its middle if it is long.
func brief(paragraph string) string {
	const first, last = 9, 6
	paragraph = testifyField.ReplaceAllStringFunc(paragraph, func(field string) string {
		if strings.HasPrefix(strings.TrimSpace(field), "Error Trace:") {
			return ""
		}
		return field
	})
	lines := strings.Split(strings.TrimRight(paragraph, "\n"), "\n")
	if left := len(lines) - first - last; left > 1 {
		gap := "~~ " + report.Count(left, "line") + " left out ~~"
		lines = append(append(lines[:first], gap), lines[len(lines)-last:]...)
	}
	return strings.Join(lines, "\n")
}
