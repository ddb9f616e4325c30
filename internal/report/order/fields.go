package order

import (
	"fmt"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"
	"unsafe"
)

// Fields writes the state of a live value of a Go type. It follows pointers, looks
// inside atomics, and leaves out locks, functions and fields that are zero. It runs no
// code of the type's, and nothing else may be running.
func Fields(v reflect.Value) string {
	// A pointer may be C's, or tagged. No state is better than no report.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { _ = recover() }()
	w := fieldWriter{seen: map[visit]bool{}, left: maxValues}
	return shorten(w.text(v))
}

// maxValues is how many values one state is written from.
const maxValues = 5000

type visit struct {
	at unsafe.Pointer
	reflect.Type
}

type fieldWriter struct {
	seen map[visit]bool // a linked structure has many ways to each node
	left int
}

// text returns "" for what has no state to show.
func (w *fieldWriter) text(v reflect.Value) string {
	if w.left--; w.left < 0 {
		return "..."
	}
	if v.CanAddr() {
		v = reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem() // which lifts the ban on unexported fields
	}
	switch v.Kind() {
	case reflect.Invalid:
		return "nil"
	case reflect.Func:
		return ""
	case reflect.UnsafePointer, reflect.Uintptr:
		return "<pointer>"
	case reflect.Interface:
		return w.text(v.Elem())
	case reflect.Pointer:
		if key := (visit{v.UnsafePointer(), v.Type()}); !w.seen[key] || v.IsNil() {
			w.seen[key] = true
			return w.text(v.Elem())
		}
		return ""
	case reflect.Chan:
		return fmt.Sprintf("chan of %d", v.Len())
	case reflect.Slice, reflect.Array:
		var parts []string
		for i := 0; i < v.Len() && w.left >= 0; i++ {
			if text := w.text(v.Index(i)); text != "" && (text != "nil" && text != "{}" || v.Len() <= 4) {
				parts = append(parts, text)
			}
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case reflect.Map:
		return w.entries(v.Seq2())
	case reflect.Struct:
		return w.structure(v)
	case reflect.String:
		return fmt.Sprintf("%q", v.String())
	case reflect.Bool:
		return fmt.Sprint(v.Bool())
	}
	switch {
	case v.Type() == reflect.TypeFor[time.Duration]():
		return time.Duration(v.Int()).String()
	case v.CanInt():
		return fmt.Sprint(v.Int())
	case v.CanUint():
		return fmt.Sprint(v.Uint())
	case v.CanFloat():
		return fmt.Sprint(v.Float())
	}
	return fmt.Sprint(v.Complex())
}

func (w *fieldWriter) entries(all func(func(key, value reflect.Value) bool)) string {
	var parts []string
	for key, value := range all {
		if parts = append(parts, w.text(key)+": "+w.text(value)); w.left < 0 {
			break
		}
	}
	slices.Sort(parts)
	return "{" + strings.Join(parts, ", ") + "}"
}

func (w *fieldWriter) structure(v reflect.Value) string {
	switch t := v.Type(); {
	case t == reflect.TypeFor[time.Time]() && v.CanInterface():
		return v.Interface().(time.Time).UTC().Format(time.RFC3339Nano)
	case t == reflect.TypeFor[sync.Map]() && v.CanAddr():
		return w.entries(func(yield func(key, value reflect.Value) bool) {
			v.Addr().Interface().(*sync.Map).Range(func(key, value any) bool { return yield(reflect.ValueOf(key), reflect.ValueOf(value)) })
		})
	case t.PkgPath() == "sync":
		return ""
	case t.PkgPath() == "sync/atomic" && strings.HasPrefix(t.Name(), "Pointer["):
		// Its first field is an empty array of the pointer's type.
		return w.text(reflect.NewAt(t.Field(0).Type.Elem().Elem(), v.FieldByName("v").UnsafePointer()))
	case t.PkgPath() == "sync/atomic" && t.Name() == "Bool":
		return fmt.Sprint(!v.FieldByName("v").IsZero())
	case t.PkgPath() == "sync/atomic":
		return w.text(v.FieldByName("v"))
	}
	var parts []string
	for field, value := range v.Fields() {
		if value.IsZero() {
			continue
		}
		if text := w.text(value); text != "" {
			parts = append(parts, field.Name+": "+text)
		}
	}
	return "{" + strings.Join(parts, ", ") + "}"
}
