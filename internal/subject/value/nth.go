package value

import (
	"errors"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/unravel-go/unravel/internal/sim"
)

// A Form says what made-up values look like, for methods that accept only some.
type Form string

// The forms.
const (
	Word    Form = ""        // "a"
	Sparse  Form = "sparse"  // a struct has only its first two fields set
	Rising  Form = "rising"  // each field of a struct is the next value, so that an end comes after its start
	Number  Form = "number"  // "1"
	Path    Form = "path"    // "/a"
	Address Form = "address" // "a@example.invalid"
	URL     Form = "url"     // "http://127.0.0.1:0/a"

	// These are for a parameter of type any, which otherwise gets a number.
	PointerToAny    Form = "*any"
	PointerToInt    Form = "*int"
	PointerToString Form = "*string"
)

// PointerForms lists the forms that are pointers, the one that takes most first.
var PointerForms = []Form{PointerToAny, PointerToInt, PointerToString}

// OfStructs reports whether f is a form of structs.
func (f Form) OfStructs() bool { return f == Sparse || f == Rising }

// Forms lists the forms of strings and structs, the plainest first.
var Forms = []Form{Word, Sparse, Number, Path, Address, URL, Rising}

// noServer is the host of made-up URLs. Nothing can listen on port 0, and the name needs no lookup.
const noServer = "127.0.0.1:0"

var (
	durations  = []time.Duration{10 * time.Millisecond, time.Second, time.Minute}
	urlType    = reflect.TypeFor[url.URL]()
	readerType = reflect.TypeFor[*strings.Reader]()
)

// Nth returns a new n-th value of type t, or false if there is no telling what its values
// should be. Values differ as far as the type allows. Number 0 is the zero of a number or a string.
func Nth(t reflect.Type, n int64) (reflect.Value, bool) { return Word.Nth(t, n) }

// Nth is the function [Nth], in this form. A slice or a map has an element for n, and one
// for each of more.
func (f Form) Nth(t reflect.Type, n int64, more ...int64) (reflect.Value, bool) {
	v := reflect.New(t).Elem()
	if !f.set(v, n, 0) {
		return v, false
	}
	for i := 0; i < len(more) && Batch(t); i++ {
		next, _ := f.Nth(t, more[i]) // it is of the same type
		if t.Kind() == reflect.Slice {
			v.Set(reflect.AppendSlice(v, next))
			continue
		}
		for key, elem := range next.Seq2() {
			v.SetMapIndex(key, elem)
		}
	}
	return v, true
}

// Batch reports whether values of type t have elements, other than bytes.
func Batch(t reflect.Type) bool {
	return t.Kind() == reflect.Map || t.Kind() == reflect.Slice && t.Elem().Kind() != reflect.Uint8
}

func (f Form) text(n int64) string {
	switch f {
	case Number:
		return strconv.FormatInt(n, 10)
	case Path:
		return "/" + word(n)
	case Address:
		return word(n) + "@example.invalid"
	case URL:
		return "http://" + noServer + "/" + word(n)
	}
	return word(n)
}

func (f Form) set(v reflect.Value, n int64, depth int) bool {
	switch t := v.Type(); {
	case depth > 4:
		return false
	case t == durationType:
		v.SetInt(int64(durations[(n%3+5)%3]))
	case t == timeType:
		v.Set(reflect.ValueOf(time.Unix(n, sim.Epoch).UTC()))
	case t == urlType:
		v.Set(reflect.ValueOf(url.URL{Scheme: "http", Host: noServer, Path: Path.text(n)}))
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
		return f.setByKind(v, n, depth+1)
	}
	return true
}

func (f Form) setByKind(v reflect.Value, n int64, depth int) bool {
	switch t := v.Type(); t.Kind() {
	case reflect.Bool:
		v.SetBool(n%2 == 1)
	case reflect.String:
		v.SetString(f.text(n))
	case reflect.Interface:
		return f.setInterface(v, n)
	case reflect.Pointer:
		v.Set(reflect.New(t.Elem()))
		return !Guarded(t) && f.set(v.Elem(), n, depth)
	case reflect.Slice:
		if !Batch(t) {
			v.SetBytes([]byte(f.text(n)))
			return true
		}
		v.Set(reflect.MakeSlice(t, 1, 1))
		return f.set(v.Index(0), n, depth)
	case reflect.Array:
		return v.Len() == 0 || f.set(v.Index(v.Len()-1), n, depth)
	case reflect.Map:
		key, elem := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
		if !f.set(key, n, depth) || !f.set(elem, n, depth) {
			return false
		}
		v.Set(reflect.MakeMap(t))
		v.SetMapIndex(key, elem)
	case reflect.Struct:
		return f.setFields(v, n, depth)
	default:
		return false
	}
	return true
}

func (f Form) setFields(v reflect.Value, n int64, depth int) bool {
	made := 0
	for _, field := range v.Fields() {
		switch {
		case !field.CanSet(), f == Sparse && made == 2:
		case f.set(field, n, depth):
			made++
			if f == Rising {
				n++
			}
		default:
			field.SetZero()
		}
	}
	return made > 0 || v.NumField() == 0
}

func (f Form) setInterface(v reflect.Value, n int64) bool {
	switch t := v.Type(); {
	case t.NumMethod() == 0:
		v.Set(reflect.ValueOf(f.anything(n)))
	case reflect.TypeFor[stub]().Implements(t):
		v.Set(reflect.ValueOf(stub(f.text(n))))
	case readerType.Implements(t):
		v.Set(reflect.ValueOf(strings.NewReader(f.text(n))))
	default:
		return false
	}
	return true
}

// anything returns the n-th value for a parameter of type any.
func (f Form) anything(n int64) any {
	switch f {
	case PointerToAny:
		return new(any)
	case PointerToInt:
		return new(int)
	case PointerToString:
		return new(string)
	}
	return int(n)
}

// A stub stands in for the small interfaces that Go code takes most often. Package reflect
// cannot make a type with methods, so there is no implementing all others.
type stub string

func (s stub) String() string            { return string(s) }
func (s stub) Name() string              { return string(s) }
func (s stub) ID() string                { return string(s) }
func (s stub) Key() string               { return string(s) }
func (stub) Write(p []byte) (int, error) { return len(p), nil }
func (stub) Sync() error                 { return nil }
func (stub) Flush() error                { return nil }
func (stub) Close() error                { return nil }
func (stub) Run()                        {}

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
