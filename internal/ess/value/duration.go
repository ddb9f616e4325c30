package value

import (
	"regexp"
	"strings"
)

// durationSyntax is ISO 8601 without years and months, which have no fixed length.
var durationSyntax = regexp.MustCompile(`^(-?)P(?:(-?\d+)D)?(?:T(?:(-?\d+)H)?(?:(-?\d+)M)?(?:(-?\d+(?:\.\d+)?)S)?)?$`)

// OfDuration returns a Number of seconds as text, such as PT90S.
func OfDuration(seconds Value) Value {
	digits, negative := strings.CutPrefix(seconds.decimal(), "-")
	if negative {
		return OfText("-PT" + digits + "S")
	}
	return OfText("PT" + digits + "S")
}

// Elapsed returns the Number of seconds that a text such as PT1M30S names.
func (v Value) Elapsed() (seconds Value, ok bool) {
	m := durationSyntax.FindStringSubmatch(v.Text())
	if m == nil {
		return Value{}, false
	}
	seconds = OfInt(0)
	for i, unit := range []int64{24 * 3600, 3600, 60, 1} {
		if count, given := ParseNumber(m[2+i]); given {
			seconds, ok = Add(seconds, Mul(count, OfInt(unit))), true
		}
	}
	if m[1] == "-" {
		seconds = seconds.Neg()
	}
	return seconds, ok
}
