package golden

import (
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestValues(t *testing.T) {
	for _, c := range []struct {
		value any
		want  string
	}{
		{true, "true"},
		{int32(-7), "-7"},
		{uint64(math.MaxUint64), "18446744073709551615"},
		{math.Copysign(0, -1), "-0.0"},
		{0.1, "0.1"},
		{float32(0.1), "0.1"},
		{1e21, "1e+21"},
		{math.NaN(), "NaN"},
		{math.Inf(-1), "-Inf"},
		{[]byte(nil), "x''"},
		{time.Date(2024, 1, 1, 1, 0, 0, 1, time.FixedZone("", 3600)), "2024-01-01T00:00:00.000000001Z"},
	} {
		if got, err := appendValue(nil, c.value); err != nil || string(got) != c.want {
			t.Errorf("%#v: got %s and %v, want %s", c.value, got, err, c.want)
		}
	}
	if _, err := appendValue(nil, []int{1}); err == nil || !strings.Contains(err.Error(), "[]int") {
		t.Errorf("got %v, want an error that names the type", err)
	}
}

func TestStringsAreQuotedToASCII(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := string(rapid.SliceOf(rapid.Byte()).Draw(t, "s"))
		if got, want := string(appendString(nil, s)), strconv.QuoteToASCII(s); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}

func TestNoTextBreaksAStanza(t *testing.T) {
	text := rapid.StringMatching(`(\n|\r|=== |PLAN: |"|a){1,6}a`)
	rapid.Check(t, func(t *rapid.T) {
		var w writer
		w.header(Scenario{Name: text.Draw(t, "name"), Tables: []string{text.Draw(t, "table")}})
		w.plan(text.Draw(t, "query"), []string{text.Draw(t, "plan")})
		w.buf = append(w.buf, rowsHeading(0, []string{text.Draw(t, "column")})...)
		if d := parse(string(w.buf)); len(d.header) != 2 || len(d.stanzas) != 1 || len(d.stanzas[0].lines) != 2 {
			t.Fatalf("%s\nwas read as %q", w.buf, d)
		}
	})
}
