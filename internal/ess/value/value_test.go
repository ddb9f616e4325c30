package value

import (
	"encoding/json"
	"math"
	"math/big"
	"testing"
	"time"

	"pgregory.net/rapid"
)

var decimals = rapid.StringMatching(`-?[0-9]{1,3}([0-9]{17})?(\.[0-9]{1,3})?(e-?[0-9])?`)

func TestNumbersAreExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x, y := decimals.Draw(t, "x"), decimals.Draw(t, "y")
		a, _ := ParseNumber(x)
		b, _ := ParseNumber(y)
		p, _ := new(big.Rat).SetString(x)
		q, _ := new(big.Rat).SetString(y)
		if order, ok := Compare(a, b); !ok || order != p.Cmp(q) || Same(a, b) != (order == 0) {
			t.Fatalf("Compare gives %d", order)
		}
		if sum := Add(a, b); sum.rat().Cmp(p.Add(p, q)) != 0 {
			t.Fatalf("Add gives %v", sum)
		}
		if back, err := From(a.Go()); err != nil || !Same(a, back) {
			t.Fatalf("it comes back from %#v as %v", a.Go(), back)
		}
	})
	if sum := Add(OfInt(math.MaxInt64), OfInt(1)); sum.String() != "9223372036854775808" {
		t.Errorf("the sum overflowed to %v", sum)
	}
}

func TestMeanRoundsTiesToEven(t *testing.T) {
	for sum, want := range map[string]string{"0.000001": "0", "0.000003": "0.000002", "-0.000003": "-0.000002",
		"0.0000031": "0.000002", "3": "1.5"} {
		if v, _ := ParseNumber(sum); Mean(v, 2).String() != want {
			t.Errorf("half of %s is %v, want %s", sum, Mean(v, 2), want)
		}
	}
}

func TestFromTakesAnyJSON(t *testing.T) {
	type state string
	v, err := From(map[string]any{"a": []state{"x"}, "b": uint8(1), "c": nil, "d": time.Unix(0, 0).UTC(),
		"e": float32(0.1), "f": (*int)(nil)})
	if want := `{a: ["x"], b: 1, d: "1970-01-01T00:00:00Z", e: 0.1}`; err != nil || v.String() != want {
		t.Errorf("got %v and %v, want %s", v, err, want)
	}
	cycle := map[string]any{}
	cycle["self"] = cycle
	for _, bad := range []any{math.NaN(), math.Inf(1), make(chan int), cycle, json.Number("1e999999999")} {
		if _, err := From(bad); err == nil {
			t.Errorf("a bad %T was accepted", bad)
		}
	}
}

func TestSymbolsSurviveJSON(t *testing.T) {
	big, _ := ParseNumber("9007199254740993")
	v := OfObject([]Member{{"list", OfList([]Value{OfRef(3), OfFromNow(-5), OfUnknown(), {}, big})}})
	data, err := json.Marshal(v)
	var back Value
	if err != nil || json.Unmarshal(data, &back) != nil || !Same(v, back) {
		t.Errorf("%v came back from %s as %v", v, data, back)
	}
}

func TestInstants(t *testing.T) {
	for text, want := range map[string]bool{
		"2030-01-01T00:00:00.123456789+01:00": true, "0000-01-01T00:00:00Z": true,
		"2030-01-01T00:00:00.1234567891Z": false, "2030-01-01T00:00:00,5Z": false, "2030-06-30T23:59:60Z": false,
		"2030-01-01": false,
	} {
		if _, ok := OfText(text).Instant(); ok != want {
			t.Errorf("%s is an instant: %t", text, ok)
		}
	}
}
