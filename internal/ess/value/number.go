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

// Mul returns the exact product of two Numbers.
func Mul(a, b Value) Value { return ofRat(new(big.Rat).Mul(a.rat(), b.rat())) }

// A Rounding says which way a number goes that lies between two others.
type Rounding string

// The roundings. HalfUp takes a tie away from zero, and Down everything towards it.
const (
	HalfEven Rounding = "half_even"
	HalfUp   Rounding = "half_up"
	Down     Rounding = "down"
)

// QuotientPlaces is how many decimal places a mean or a quotient has, unless it
// is rounded otherwise.
const QuotientPlaces = 6

// Divide returns the Number a divided by the Number b, rounded to so many decimal
// places. It is absent if b is zero.
func Divide(a, b Value, places int, mode Rounding) Value {
	if b.rat().Sign() == 0 {
		return Value{}
	}
	scale := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(places)), nil)
	scaled := new(big.Rat).Quo(a.rat(), b.rat())
	scaled.Mul(scaled, new(big.Rat).SetInt(scale))
	whole, rest := new(big.Int).QuoRem(new(big.Int).Abs(scaled.Num()), scaled.Denom(), new(big.Int))
	pastHalf := rest.Lsh(rest, 1).Cmp(scaled.Denom())
	if mode != Down && (pastHalf > 0 || pastHalf == 0 && (mode == HalfUp || whole.Bit(0) == 1)) {
		whole.Add(whole, big.NewInt(1))
	}
	if scaled.Sign() < 0 {
		whole.Neg(whole)
	}
	return ofRat(new(big.Rat).SetFrac(whole, scale))
}

// Mean returns the Number sum divided by count, which is not 0.
func Mean(sum Value, count int) Value {
	return Divide(sum, OfInt(int64(count)), QuotientPlaces, HalfEven)
}
