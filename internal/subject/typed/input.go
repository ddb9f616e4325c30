package typed

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// method is the method of every call. Its one argument is the input.
const method = "call"

func encodeAll[I any](inputs scenario.Of[I]) (calls scenario.Scenario, err error) {
	calls = scenario.Map(inputs, func(n int, in I) scenario.Call {
		args, cause := encode(in)
		err = cmp.Or(err, cause)
		return scenario.Call{Method: method, Args: args, Salt: n + 1}
	})
	return calls, err
}

// encode fails if the input would not come back the same.
func encode[I any](in I) ([]scenario.Arg, error) {
	text, err := json.Marshal(in)
	var back I
	if err == nil {
		err = json.Unmarshal(text, &back)
	}
	if t := reflect.TypeFor[I](); err == nil && hidesFields(t) && !reflect.DeepEqual(in, back) {
		err = errors.New("it has unexported fields")
	}
	if err != nil {
		return nil, fmt.Errorf("an input of type %T cannot be saved as JSON: %w", in, err)
	}
	return []scenario.Arg{{Value: text}}, nil
}

func hidesFields(t reflect.Type) bool {
	if t.Kind() != reflect.Struct || t.Implements(reflect.TypeFor[json.Marshaler]()) {
		return false
	}
	return slices.ContainsFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool { return !f.IsExported() && !f.Anonymous && f.Name != "_" })
}

func decode[I any](c scenario.Call) (in I, err error) {
	if c.Method != method || len(c.Args) != 1 {
		return in, fmt.Errorf("there is no method %s to call", c.Method)
	}
	return in, json.Unmarshal(c.Args[0].Value, &in)
}
