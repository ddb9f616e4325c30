package value

import (
	"cmp"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// The exponent has at most three digits, which bounds what a number can cost.
var decimalSyntax = regexp.MustCompile(`^[-+]?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]{1,3})?$`)

const maxNumberLength = 1000

// ParseNumber reads a decimal number exactly.
func ParseNumber(s string) (Value, bool) {
	if n, err := strconv.ParseInt(s, 10, 64); err == nil {
		return OfInt(n), true
	}
	if len(s) > maxNumberLength || !decimalSyntax.MatchString(s) {
		return Value{}, false
	}
	r, ok := new(big.Rat).SetString(s)
	if !ok {
		return Value{}, false
	}
	return ofRat(r), true
}

// ofRat returns r, which must have a finite decimal form.
func ofRat(r *big.Rat) Value {
	if r.IsInt() && r.Num().IsInt64() {
		return OfInt(r.Num().Int64())
	}
	digits, _ := r.FloatPrec()
	return Value{kind: Number, s: r.FloatString(digits)}
}

func (v Value) rat() *big.Rat {
	if v.s == "" {
		return new(big.Rat).SetInt64(v.n)
	}
	r, _ := new(big.Rat).SetString(v.s)
	return r
}

func (v Value) decimal() string {
	if v.s == "" {
		return strconv.FormatInt(v.n, 10)
	}
	return v.s
}

// Int returns v if it is a whole number of 64 bits.
func (v Value) Int() (int64, bool) { return v.n, v.kind == Number && v.s == "" }

// Floor returns the greatest whole number that is not above the Number v.
func (v Value) Floor() Value {
	r := v.rat()
	return ofRat(new(big.Rat).SetInt(new(big.Int).Div(r.Num(), r.Denom())))
}

// Compare orders two numbers by value or two texts by bytes. It reports false
// for anything else.
func Compare(a, b Value) (order int, ok bool) {
	switch {
	case a.kind == Text && b.kind == Text:
		return strings.Compare(a.s, b.s), true
	case a.kind != Number || b.kind != Number:
		return 0, false
	case a.s == "" && b.s == "":
		return cmp.Compare(a.n, b.n), true
	}
	return compareDecimals(a.decimal(), b.decimal()), true
}

// compareDecimals orders two numbers in their shortest decimal forms.
func compareDecimals(a, b string) int {
	a, negativeA := strings.CutPrefix(a, "-")
	b, negativeB := strings.CutPrefix(b, "-")
	wholeA, _, _ := strings.Cut(a, ".")
	wholeB, _, _ := strings.Cut(b, ".")
	switch size := cmp.Or(cmp.Compare(len(wholeA), len(wholeB)), strings.Compare(a, b)); {
	case negativeA && negativeB:
		return -size
	case negativeA:
		return -1
	case negativeB:
		return 1
	default:
		return size
	}
}

// Add returns the exact sum of two numbers. The sum with anything else is
// absent if that is absent, and otherwise unknown.
func Add(a, b Value) Value {
	if a.kind == Absent || b.kind == Absent {
		return Value{}
	}
	if a.kind != Number || b.kind != Number {
		return OfUnknown()
	}
	if sum := a.n + b.n; a.s == "" && b.s == "" && (sum > a.n) == (b.n > 0) {
		return OfInt(sum)
	}
	return ofRat(new(big.Rat).Add(a.rat(), b.rat()))
}

// Neg returns the Number v with the other sign.
func (v Value) Neg() Value { return ofRat(new(big.Rat).Neg(v.rat())) }

// Mean returns the Number sum divided by count, rounded to six places with
// ties to even.
func Mean(sum Value, count int) Value {
	const scale = 1_000_000
	r := new(big.Rat).Mul(sum.rat(), big.NewRat(scale, int64(count)))
	q, rest := new(big.Int).DivMod(r.Num(), r.Denom(), new(big.Int))
	if c := rest.Lsh(rest, 1).Cmp(r.Denom()); c > 0 || c == 0 && q.Bit(0) == 1 {
		q.Add(q, big.NewInt(1))
	}
	return ofRat(new(big.Rat).SetFrac(q, big.NewInt(scale)))
}
