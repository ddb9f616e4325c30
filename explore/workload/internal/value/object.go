package value

import (
	"reflect"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// An Object is a CEL map that keeps its order. CEL's own maps iterate as Go's
// do, which would make two runs of one spec differ.
type Object struct {
	Keys   []Value // distinct
	Values []Value
}

var _ traits.Mapper = (*Object)(nil)

// Keys returns names as the keys of an [Object].
func Keys(names ...string) []Value {
	keys := make([]Value, len(names))
	for i, name := range names {
		keys[i] = types.String(name)
	}
	return keys
}

// Find returns the value under key, if there is one.
func (o *Object) Find(key Value) (Value, bool) {
	for i, k := range o.Keys {
		if k.Equal(key) == types.True {
			return o.Values[i], true
		}
	}
	return nil, false
}

// Get implements [traits.Mapper].
func (o *Object) Get(key Value) Value {
	if v, ok := o.Find(key); ok {
		return v
	}
	return types.NewErr("no such key: %v", key)
}

// Contains implements [traits.Mapper].
func (o *Object) Contains(key Value) Value {
	_, ok := o.Find(key)
	return types.Bool(ok)
}

// Iterator implements [traits.Mapper].
func (o *Object) Iterator() traits.Iterator { return List(o.Keys).Iterator() }

// Size implements [traits.Mapper].
func (o *Object) Size() Value { return types.Int(len(o.Keys)) }

// Type implements [ref.Val].
func (o *Object) Type() ref.Type { return types.MapType }

// Value implements [ref.Val].
func (o *Object) Value() any { return o }

// Equal implements [ref.Val]. Order plays no part.
func (o *Object) Equal(other Value) Value { return o.unordered().Equal(other) }

// ConvertToNative implements [ref.Val].
func (o *Object) ConvertToNative(t reflect.Type) (any, error) {
	return o.unordered().ConvertToNative(t)
}

// ConvertToType implements [ref.Val].
func (o *Object) ConvertToType(t ref.Type) Value {
	if t == types.MapType {
		return o
	}
	return o.unordered().ConvertToType(t)
}

func (o *Object) unordered() traits.Mapper {
	m := make(map[Value]Value, len(o.Keys))
	for i, key := range o.Keys {
		m[key] = o.Values[i]
	}
	return types.NewRefValMap(types.DefaultTypeAdapter, m)
}

// Field returns the field of an object, or the item of a list, with this name.
func Field(v Value, name string) (Value, bool) {
	switch v := v.(type) {
	case *Object:
		return v.Find(types.String(name))
	case traits.Lister:
		item := v.Get(types.String(name).ConvertToType(types.IntType))
		return item, !types.IsError(item)
	}
	return nil, false
}
