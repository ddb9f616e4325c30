package expr

import (
	"math"
	"sync"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/ext"

	"github.com/unravel-go/unravel/explore/workload/internal/value"
)

const day = 24 * time.Hour

// Each unit is a constant, and its plural a function.
var units = map[string]time.Duration{
	"second": time.Second,
	"minute": time.Minute,
	"hour":   time.Hour,
	"day":    day,
	"week":   7 * day,
	"month":  30 * day,
	"year":   365 * day,
}

// Timestamp returns Unix milliseconds as a CEL timestamp.
func Timestamp(ms int64) value.Value { return types.Timestamp{Time: time.UnixMilli(ms).UTC()} }

func constants(now int64) map[string]value.Value {
	all := map[string]value.Value{"now": Timestamp(now)}
	for name, unit := range units {
		all[name] = types.Duration{Duration: unit}
	}
	return all
}

// library returns the functions that every expression has.
var library = sync.OnceValue(func() *cel.Env {
	options := []cel.EnvOption{
		ext.Strings(),
		cel.CrossTypeNumericComparisons(true),
		// For -days(2). CEL can negate a duration, but does not declare that it can.
		cel.Function(operators.Negate,
			cel.Overload("negate_duration", []*cel.Type{cel.DurationType}, cel.DurationType)),
		cel.Function("toSeconds", cel.MemberOverload("duration_toSeconds",
			[]*cel.Type{cel.DurationType}, cel.DoubleType,
			cel.UnaryBinding(func(d value.Value) value.Value { return types.Double(d.(types.Duration).Seconds()) }))),
	}
	for _, number := range []*cel.Type{cel.IntType, cel.DoubleType} {
		options = append(options, cel.Function("hz", cel.Overload("hz_"+number.String(),
			[]*cel.Type{number, cel.DurationType}, cel.DoubleType, cel.BinaryBinding(hz))))
		for name, unit := range units {
			options = append(options, cel.Function(name+"s", cel.Overload(name+"s_"+number.String(),
				[]*cel.Type{number}, cel.DurationType,
				cel.UnaryBinding(func(n value.Value) value.Value { return times(n, unit) }))))
		}
	}
	env, err := cel.NewEnv(options...)
	if err != nil {
		panic(err) // the declarations above are fixed
	}
	return env
})

func hz(n, per value.Value) value.Value {
	count, _ := Number(n) // the overloads admit only numbers
	seconds := per.(types.Duration).Seconds()
	if seconds <= 0 {
		return types.NewErr("hz needs a positive duration")
	}
	return types.Double(count / seconds)
}

func times(n value.Value, unit time.Duration) value.Value {
	count, _ := Number(n) // the overloads admit only numbers
	if !(math.Abs(count*float64(unit)) < math.MaxInt64) {
		return types.NewErr("a duration cannot exceed 292 years")
	}
	whole, part := math.Modf(count)
	return types.Duration{Duration: time.Duration(whole)*unit + time.Duration(math.Round(part*float64(unit)))}
}
