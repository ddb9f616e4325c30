package value

import (
	"errors"
	"reflect"
	"time"
)

var durations = []time.Duration{10 * time.Millisecond, time.Second, time.Minute}

// Nth returns a new n-th value of type t, counting from 1, or false if there is no
// telling what its values should be. Values differ as far as the type allows.
func Nth(t reflect.Type, n int64) (reflect.Value, bool) {
	v := reflect.New(t).Elem()
	return v, set(v, n, 0)
}

func set(v reflect.Value, n int64, depth int) bool {
	switch t := v.Type(); {
	case depth > 4:
		return false
	case t == durationType:
		v.SetInt(int64(durations[(n+2)%3]))
	case t == timeType:
		v.Set(reflect.ValueOf(time.Date(2000, 1, 1, 0, 0, int(n), 0, time.UTC)))
	case t == errorType:
		v.Set(reflect.ValueOf(errors.New("error " + word(n))))
	case v.CanInt():
		v.SetInt(n)
	case v.CanUint():
		v.SetUint(uint64(n))
	case v.CanFloat():
		v.SetFloat(float64(n))
	case v.CanComplex():
		v.SetComplex(complex(float64(n), 0))
	default:
		return setByKind(v, n, depth+1)
	}
	return true
}

func setByKind(v reflect.Value, n int64, depth int) bool {
	switch t := v.Type(); t.Kind() {
	case reflect.Bool:
		v.SetBool(n%2 == 1)
	case reflect.String:
		v.SetString(word(n))
	case reflect.Interface:
		if t.NumMethod() > 0 {
			return false
		}
		v.Set(reflect.ValueOf(int(n)))
	case reflect.Pointer:
		v.Set(reflect.New(t.Elem()))
		return !Live(t) && set(v.Elem(), n, depth)
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 {
			v.SetBytes([]byte(word(n)))
			return true
		}
		v.Set(reflect.MakeSlice(t, 1, 1))
		return set(v.Index(0), n, depth)
	case reflect.Array:
		return v.Len() == 0 || set(v.Index(v.Len()-1), n, depth)
	case reflect.Map:
		key, elem := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
		if !set(key, n, depth) || !set(elem, n, depth) {
			return false
		}
		v.Set(reflect.MakeMap(t))
		v.SetMapIndex(key, elem)
	case reflect.Struct:
		some := t.NumField() == 0
		for i := range t.NumField() {
			if field := v.Field(i); field.CanSet() {
				if set(field, n, depth) {
					some = true
				} else {
					field.SetZero()
				}
			}
		}
		return some
	default:
		return false
	}
	return true
}

// Flat reports whether values of type t refer to no memory that can be changed, so
// that one serves any number of calls.
func Flat(t reflect.Type) bool { return madeOf(t, false, 0) }

// Plain reports whether t is made of flat types, slices and maps, so that a copy
// of a value is as good as the value.
func Plain(t reflect.Type) bool { return madeOf(t, true, 0) }

func madeOf(t reflect.Type, containers bool, depth int) bool {
	switch t.Kind() {
	case reflect.Slice, reflect.Map:
		return containers && depth < 8 && madeOf(t.Elem(), true, depth+1)
	case reflect.Array:
		return madeOf(t.Elem(), containers, depth)
	case reflect.Struct:
		for i := range t.NumField() {
			if t != timeType && !madeOf(t.Field(i).Type, containers, depth) {
				return false
			}
		}
	case reflect.Pointer, reflect.Interface, reflect.Func, reflect.Chan, reflect.UnsafePointer:
		return false
	}
	return true
}
