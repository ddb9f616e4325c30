package gen

import (
	"encoding/base64"
	"fmt"
	"math"
	"strings"
	"time"
	"unicode"

	"github.com/google/uuid"
	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// This file draws values from the whole of a type. The rest of the package draws
// plain ones: short texts and small numbers, which collide and read well.

// An extent is how much of its type a field is drawn from. What the specification
// computes must stay within its type, since it says nothing of an overflow.
type extent uint8

const (
	whole    extent = iota
	summable        // small enough to add up, and an instant in whole seconds
	plain
)

// A palette holds the values that collide in one scenario, if those are not plain.
type palette struct {
	used bool
	// pairs holds, by kind, a value and one that a careless target takes for the same.
	pairs [ir.JSON][]value.Value
}

// widen has w draw from whole types from now on.
func (w *Walk) widen() {
	if !w.Plain {
		w.wide = &palette{used: oneIn(w.src, 2)}
	}
}

// widened draws from the whole of a primitive kind, or reports false to ask for a
// plain value. Where a guard reads them, most values still come from just two.
func (w *Walk) widened(kind ir.Kind, at site) (value.Value, bool) {
	switch {
	case w.wide == nil || at.within == plain || domains[at.within][kind] == nil:
	case at.guarded && !oneIn(w.src, 4):
		if w.wide.used && at.within == whole {
			return pick(w.src, w.pair(kind)), true
		}
	case oneIn(w.src, 2):
		return w.src.Draw(domains[at.within][kind]), true
	}
	return value.Value{}, false
}

func (w *Walk) pair(kind ir.Kind) []value.Value {
	if w.wide.pairs[kind] == nil {
		v := w.src.Draw(domains[whole][kind])
		w.wide.pairs[kind] = []value.Value{v, w.nearMiss(v, kind)}
	}
	return w.wide.pairs[kind]
}

// mayMiss mostly returns v, and now and then a near miss of it.
func (w *Walk) mayMiss(v value.Value, kind ir.Kind, at site) value.Value {
	if w.wide == nil || at.within != whole || kind != ir.String && kind != ir.Integer || v.Symbolic() ||
		!oneIn(w.src, 8) {
		return v
	}
	return w.nearMiss(v, kind)
}

// nearMiss returns another value, which is the same as v once both are folded,
// trimmed, cut short or rounded.
func (w *Walk) nearMiss(v value.Value, kind ir.Kind) value.Value {
	switch kind {
	case ir.String:
		s := v.Text()
		return value.OfText(pick(w.src, []string{swapCase(s), " " + s, s + " ", s + "a"}))
	case ir.Integer:
		n, _ := v.Int()
		return value.OfInt(n ^ pick(w.src, []int64{1, 1 << 32}))
	case ir.Decimal:
		return value.Add(v, scaled(1, 3*(1+w.src.IntN(4))))
	case ir.Timestamp:
		instant, _ := v.Instant()
		return value.OfTime(instant.Add(pick(w.src, []time.Duration{time.Nanosecond, time.Millisecond})))
	}
	return w.src.Draw(domains[whole][kind])
}

func swapCase(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsUpper(r) {
			return unicode.ToLower(r)
		}
		return unicode.ToUpper(r)
	}, s)
}

// mayRespell now and then writes an instant with an offset from UTC.
func (w *Walk) mayRespell(v value.Value) value.Value {
	instant, ok := v.Instant()
	if w.wide == nil || !ok || v.Symbolic() || instant.Year() < 2 || instant.Year() > 9998 || !oneIn(w.src, 3) {
		return v
	}
	return spelled(instant, pick(w.src, offsets))
}

// offsets are from UTC, in minutes.
var offsets = []int{0, 60, -5 * 60, 5*60 + 45, -12 * 60, 14 * 60}

func spelled(instant time.Time, offset int) value.Value {
	return value.OfText(instant.In(time.FixedZone("", offset*60)).Format(time.RFC3339Nano))
}

// scaled returns n with its last digits after the decimal point.
func scaled(n int64, digits int) value.Value {
	v, _ := value.ParseNumber(fmt.Sprintf("%de-%d", n, digits)) // that is a number
	return v
}

var (
	// longCollections are the lengths of a list or map, beside the usual few.
	longCollections = []int64{10, 32, 100}
	// longTexts are lengths that a buffer or a column may be cut to.
	longTexts = []int{32, 64, 256, 1024, 4096}
	// bitWidths are those of the integers and floats that a target may keep a number in.
	bitWidths = []int{31, 32, 53, 63, 24, 15, 16, 7, 8}
	// awkwardTexts mean something else to a parser, or change when they are normalized.
	awkwardTexts = []string{"null", "007", "1e3", "true", "a'b", `a"b`, `a\b`, "%s%", "<a>&", "a,b", "../a", "a\r\nb",
		"e\u0301", "ß", "😀"}

	wideInteger = rapid.OneOf(rapid.Int64(), rapid.Custom(func(t *rapid.T) int64 {
		edge := int64(uint64(1)<<rapid.SampledFrom(bitWidths).Draw(t, "bits") - 1)
		n := edge + min(math.MaxInt64-edge, rapid.Int64Range(0, 2).Draw(t, "past"))
		if rapid.Bool().Draw(t, "negative") {
			return -n - 1
		}
		return n
	}))
	summableInteger = rapid.Map(wideInteger, func(n int64) int64 { return n % (1 << 40) })

	wideText = rapid.Custom(func(t *rapid.T) string {
		space := rapid.SampledFrom([]string{"", "", "", " ", "\t", "\n"})
		return space.Draw(t, "before") + textBody.Draw(t, "text") + space.Draw(t, "after")
	})
	textBody = rapid.OneOf(
		rapid.StringOfN(rapid.RuneFrom([]rune("aAbBzZ09 -_.@")), 1, 12, -1),
		rapid.String(),
		rapid.Custom(func(t *rapid.T) string {
			length := rapid.SampledFrom(longTexts).Draw(t, "length")
			return strings.Repeat(rapid.SampledFrom([]string{"a", "é"}).Draw(t, "letter"), length) + "z"
		}),
		rapid.SampledFrom(awkwardTexts),
	)
)

func decimals(digits *rapid.Generator[int64], mostPlaces int) *rapid.Generator[value.Value] {
	return rapid.Custom(func(t *rapid.T) value.Value {
		return scaled(digits.Draw(t, "digits"), rapid.IntRange(0, mostPlaces).Draw(t, "places"))
	})
}

// instants draws from the years given, in steps of so many nanoseconds.
func instants(first, last int, step int64) *rapid.Generator[value.Value] {
	start := func(year int) int64 { return time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC).Unix() }
	return rapid.Custom(func(t *rapid.T) value.Value {
		seconds := rapid.Int64Range(start(first), start(last)).Draw(t, "seconds")
		nanoseconds := rapid.Int64Range(0, 1e9/step-1).Draw(t, "fraction") * step
		return spelled(time.Unix(seconds, nanoseconds), rapid.SampledFrom(offsets).Draw(t, "offset"))
	})
}

func ofFloat(f float64) value.Value {
	v, _ := value.From(f) // rapid draws neither NaN nor an infinity
	return v
}

var (
	wideTexts = rapid.Map(wideText, value.OfText)
	wideUUIDs = rapid.Map(rapid.SliceOfN(rapid.Byte(), 16, 16), func(b []byte) value.Value {
		b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80 // of version 4, which every parser takes
		return value.OfText(uuid.UUID(b).String())
	})
	wideBytes = rapid.Map(rapid.OneOf(rapid.SliceOf(rapid.Byte()), rapid.SliceOfN(rapid.Byte(), 33, 300)),
		func(b []byte) value.Value {
			return value.OfText(base64.StdEncoding.EncodeToString(b))
		})
	wideDurations = rapid.Map(rapid.Int64Range(0, 1<<33), func(seconds int64) value.Value {
		return value.OfDuration(value.OfInt(seconds))
	})
)

// domains holds a generator by extent and kind, where that has more than plain values.
var domains = [plain][ir.JSON]*rapid.Generator[value.Value]{
	whole: {
		ir.String: wideTexts, ir.UUID: wideUUIDs, ir.Bytes: wideBytes, ir.Duration: wideDurations,
		ir.Integer:   rapid.Map(wideInteger, value.OfInt),
		ir.Decimal:   decimals(wideInteger, 18),
		ir.Binary64:  rapid.Map(rapid.Float64(), ofFloat),
		ir.Timestamp: instants(2, 9998, 1),
	},
	summable: {
		ir.String:    wideTexts,
		ir.Integer:   rapid.Map(summableInteger, value.OfInt),
		ir.Decimal:   decimals(summableInteger, 4),
		ir.Timestamp: instants(1950, 2100, 1e9),
	},
}
