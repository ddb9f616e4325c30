// Package value writes arguments and results as text, by which results are also
// compared, and makes the values that arguments have by default.
package value

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unsafe"
)

// A Writer writes values so that those that mean the same read the same: NaN is
// NaN, maps are sorted, pointers are followed, and a nil slice is an empty one.
// What an interface holds is written with its type, so that won{} is not lost{}.
// Writing a value copies it, so later changes do not show.
type Writer struct {
	Text []byte
	// Errors has the errors that were written, and where in Text.
	Errors []Error

	following []unsafe.Pointer
}

// An Error is an error within Writer.Text[From:To].
type Error struct {
	Err      error
	From, To int
}

var (
	intType      = reflect.TypeFor[int]()
	stringType   = reflect.TypeFor[string]()
	boolType     = reflect.TypeFor[bool]()
	bytesType    = reflect.TypeFor[[]byte]()
	errorType    = reflect.TypeFor[error]()
	timeType     = reflect.TypeFor[time.Time]()
	locationType = reflect.TypeFor[*time.Location]()
	durationType = reflect.TypeFor[time.Duration]()
)

// String returns the text of one value.
func String(v reflect.Value) string {
	var w Writer
	w.Write(v)
	return string(w.Text)
}

// Add writes s as it is.
func (w *Writer) Add(s string) { w.Text = append(w.Text, s...) }

// Write writes v.
func (w *Writer) Write(v reflect.Value) {
	switch v.Kind() {
	case reflect.Invalid:
		w.Add("nil")
	case reflect.Bool:
		w.Text = strconv.AppendBool(w.Text, v.Bool())
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		if v.Kind() == reflect.Int64 && v.Type() == durationType {
			w.Add(time.Duration(v.Int()).String())
		} else {
			w.Text = strconv.AppendInt(w.Text, v.Int(), 10)
		}
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64, reflect.Uintptr:
		w.Text = strconv.AppendUint(w.Text, v.Uint(), 10)
	case reflect.Float32, reflect.Float64:
		w.Text = strconv.AppendFloat(w.Text, v.Float()+0, 'g', -1, v.Type().Bits())
	case reflect.Complex64, reflect.Complex128:
		w.Add(strconv.FormatComplex(v.Complex(), 'g', -1, v.Type().Bits()))
	case reflect.String:
		w.Text = strconv.AppendQuote(w.Text, v.String())
	case reflect.Interface, reflect.Pointer:
		w.indirect(v)
	case reflect.Slice, reflect.Array:
		w.list(v)
	case reflect.Map:
		w.mapping(v)
	case reflect.Struct:
		w.fields(v)
	default:
		w.WriteHandle(v)
	}
}

// WriteHandle writes only whether v is nil.
func (w *Writer) WriteHandle(v reflect.Value) {
	if v.IsNil() {
		w.Add("nil")
	} else {
		w.Add("<" + v.Kind().String() + ">")
	}
}

// enter reports whether p leads somewhere new. If so, leave must follow.
func (w *Writer) enter(p unsafe.Pointer) bool {
	if slices.Contains(w.following, p) {
		w.Add("<cycle>")
		return false
	}
	w.following = append(w.following, p)
	return true
}

func (w *Writer) leave() { w.following = w.following[:len(w.following)-1] }

func (w *Writer) indirect(v reflect.Value) {
	if v.IsNil() {
		w.Add("nil")
		return
	}
	concrete := v
	if v.Kind() == reflect.Interface {
		concrete = v.Elem()
	}
	switch {
	case concrete.Type().NumMethod() > 0 && v.CanInterface() && concrete.Type().Implements(errorType):
		err, from := v.Interface().(error), len(w.Text)
		w.Text = fmt.Appendf(w.Text, "error(%q)", fmt.Sprint(err)) // which survives a nil pointer
		w.Errors = append(w.Errors, Error{err, from, len(w.Text)})
	case v.Kind() == reflect.Interface:
		w.dynamic(concrete)
	case v.Type() == locationType:
		w.location((*time.Location)(v.UnsafePointer()))
	case Live(v.Type()):
		w.WriteHandle(v)
	case w.enter(v.UnsafePointer()):
		w.Add("&")
		w.Write(v.Elem())
		w.leave()
	}
}

// dynamic writes what an interface holds. As in Go's source, an int, a string and a bool need
// no type. Nor does a live value get one: another implementation has live types of its own.
func (w *Writer) dynamic(v reflect.Value) {
	switch t := v.Type(); {
	case t == intType, t == stringType, t == boolType, t == bytesType, Live(t):
		w.Write(v)
	case t.Kind() == reflect.Struct && t != timeType:
		w.Add(t.String())
		w.Write(v)
	default:
		w.Add(t.String() + "(")
		w.Write(v)
		w.Add(")")
	}
}

func (w *Writer) list(v reflect.Value) {
	if v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8 {
		w.Text = fmt.Appendf(w.Text, "[]byte(%q)", v.Bytes())
		return
	}
	if v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Interface && v.Len() > 0 {
		if !w.enter(v.UnsafePointer()) {
			return
		}
		defer w.leave()
	}
	w.Add("[")
	for i := range v.Len() {
		if i > 0 {
			w.Add(", ")
		}
		w.Write(v.Index(i))
	}
	w.Add("]")
}

func (w *Writer) mapping(v reflect.Value) {
	if !w.enter(v.UnsafePointer()) {
		return
	}
	entries := make([]string, 0, v.Len())
	for key, elem := range v.Seq2() {
		entry := Writer{following: w.following}
		entry.Write(key)
		entry.Add(": ")
		entry.Write(elem)
		entries = append(entries, string(entry.Text))
	}
	slices.Sort(entries)
	w.Add("{" + strings.Join(entries, ", ") + "}")
	w.leave()
}

func (w *Writer) fields(v reflect.Value) {
	t := v.Type()
	if t == timeType {
		w.time(v)
		return
	}
	if synchronizes(t) {
		w.Add("<" + t.String() + ">")
		return
	}
	w.Add("{")
	for i := range t.NumField() {
		if i > 0 {
			w.Add(", ")
		}
		w.Add(t.Field(i).Name + ": ")
		w.Write(v.Field(i))
	}
	w.Add("}")
}

func (w *Writer) time(v reflect.Value) {
	if v.CanInterface() {
		w.Text = v.Interface().(time.Time).UTC().AppendFormat(w.Text, time.RFC3339Nano)
		return
	}
	// In an unexported field there is only the instant's representation to go by.
	w.Text = fmt.Appendf(w.Text, "time(%d.%09d)", v.Field(1).Int(), v.Field(0).Uint())
}

// location writes only a name. The fields of time.Local are filled in at its first use, which String would be.
func (w *Writer) location(l *time.Location) {
	if l == time.Local {
		w.Add("Local")
		return
	}
	w.Add(l.String())
}
