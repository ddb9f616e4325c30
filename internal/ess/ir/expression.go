package ir

import (
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/unravel-go/unravel/internal/ess/value"
)

// An Expression computes a value. It is absent if an argument is, and unknown if
// the model cannot predict an argument.
type Expression struct {
	// Function is an operator, the name of a function, "if" or "holds".
	Function  string
	Arguments []*Operand
	// Condition is that of "if" and "holds".
	Condition *Predicate
	// Places and Rounding are those of "/", which round is compiled to.
	Places   int
	Rounding value.Rounding
	rounded  bool // by round, and not by default
}

// eval returns the value of e, which has type t.
func (e *Expression) eval(env *Env, t *Type) value.Value {
	if e.Condition != nil {
		return e.choose(env)
	}
	arguments := make([]value.Value, len(e.Arguments))
	for i, o := range e.Arguments {
		arguments[i] = o.Eval(env)
		if e.Function == "coalesce" && !arguments[i].IsAbsent() {
			return arguments[i]
		}
	}
	switch {
	case slices.ContainsFunc(arguments, value.Value.IsAbsent):
		return value.Value{}
	case slices.ContainsFunc(arguments, func(v value.Value) bool { return v.Kind() == value.Unknown || v.Symbolic() }):
		return value.OfUnknown()
	case functions[e.Function].apply != nil:
		return functions[e.Function].apply(arguments)
	case t.Base().Kind == String:
		return value.OfText(arguments[0].Text() + arguments[1].Text())
	}
	for i, o := range e.Arguments {
		var ok bool
		arguments[i], ok = toNumber(arguments[i], o.Type)
		if !ok {
			return value.OfUnknown()
		}
	}
	return fromNumber(e.calculate(arguments), t)
}

func (e *Expression) choose(env *Env) value.Value {
	switch holds := e.Condition.Eval(env); {
	case holds == Undefined:
		return value.Value{}
	case holds != True && holds != False:
		return value.OfUnknown()
	case e.Function == "holds":
		return value.OfBool(holds == True)
	case holds == True:
		return e.Arguments[0].Eval(env)
	}
	return e.Arguments[1].Eval(env)
}

func (e *Expression) calculate(numbers []value.Value) value.Value {
	a, b := numbers[0], numbers[len(numbers)-1]
	switch e.Function {
	case "+":
		return value.Add(a, b)
	case "-":
		return value.Add(a, b.Neg())
	case "*":
		return value.Mul(a, b)
	case "/":
		return value.Divide(a, b, e.Places, e.Rounding)
	case "abs":
		b = a.Neg()
	case "seconds":
		return a
	}
	if order, _ := value.Compare(a, b); (order < 0) == (e.Function == "min") {
		return a
	}
	return b
}

var nanosecond, _ = value.ParseNumber("0.000000001")

// toNumber returns a number as it is, and a duration or an instant in seconds.
func toNumber(v value.Value, t *Type) (value.Value, bool) {
	switch t.Base().Kind {
	case Duration:
		return v.Elapsed()
	case Timestamp:
		instant, ok := v.Instant()
		return value.Add(value.OfInt(instant.Unix()),
			value.Mul(value.OfInt(int64(instant.Nanosecond())), nanosecond)), ok
	}
	return v, v.Kind() == value.Number
}

// fromNumber is the inverse of toNumber. A result that t cannot hold is unknown.
func fromNumber(n value.Value, t *Type) value.Value {
	if n.IsAbsent() {
		return n
	}
	switch t.Base().Kind {
	case Duration:
		n = value.OfDuration(n)
	case Timestamp:
		seconds, fits := n.Floor().Int()
		nanoseconds, _ := value.Divide(value.Add(n, n.Floor().Neg()), nanosecond, 0, value.Down).Int()
		n = value.OfTime(time.Unix(seconds, nanoseconds))
		if !fits {
			return value.OfUnknown()
		}
	}
	if !t.Base().admits(n) {
		return value.OfUnknown()
	}
	return n
}

// A function is one of text or bytes.
type function struct {
	takes []Kind
	gives Kind
	apply func(arguments []value.Value) value.Value
}

var functions = map[string]function{
	"len":         ofText(Integer, func(s string) value.Value { return value.OfInt(int64(utf8.RuneCountInString(s))) }),
	"utf8_bytes":  ofText(Integer, func(s string) value.Value { return value.OfInt(int64(len(s))) }),
	"lower":       ofText(String, func(s string) value.Value { return value.OfText(lowerASCII(s)) }),
	"upper":       ofText(String, func(s string) value.Value { return value.OfText(upperASCII(s)) }),
	"trim":        ofText(String, func(s string) value.Value { return value.OfText(strings.Trim(s, " \t\r\n")) }),
	"ascii":       ofText(Bytes, asciiBytes),
	"starts_with": ofTwoTexts(strings.HasPrefix),
	"ends_with":   ofTwoTexts(strings.HasSuffix),
	"contains":    ofTwoTexts(strings.Contains),
	"sha256": ofBytes(Bytes, func(data []byte) string {
		digest := sha256.Sum256(data)
		return base64.StdEncoding.EncodeToString(digest[:])
	}),
	"base64url": ofBytes(String, base64.RawURLEncoding.EncodeToString),
	"count": {[]Kind{List}, Integer, func(arguments []value.Value) value.Value {
		return value.OfInt(int64(len(arguments[0].Items())))
	}},
}

func ofText(gives Kind, f func(string) value.Value) function {
	return function{[]Kind{String}, gives, func(arguments []value.Value) value.Value { return f(arguments[0].Text()) }}
}

func ofTwoTexts(f func(s, part string) bool) function {
	return function{[]Kind{String, String}, Boolean, func(arguments []value.Value) value.Value {
		return value.OfBool(f(arguments[0].Text(), arguments[1].Text()))
	}}
}

func ofBytes(gives Kind, f func([]byte) string) function {
	return function{[]Kind{Bytes}, gives, func(arguments []value.Value) value.Value {
		data, err := base64.StdEncoding.DecodeString(arguments[0].Text())
		if err != nil {
			return value.OfUnknown()
		}
		return value.OfText(f(data))
	}}
}

// asciiBytes is unknown for other text, of which ESS does not say what becomes.
func asciiBytes(s string) value.Value {
	if strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return value.OfUnknown()
	}
	return value.OfText(base64.StdEncoding.EncodeToString([]byte(s)))
}

func upperASCII(s string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' {
			return r - 'a' + 'A'
		}
		return r
	}, s)
}
