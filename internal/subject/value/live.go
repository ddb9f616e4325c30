package value

import (
	"reflect"
	"slices"
	"sync"
)

func synchronizes(t reflect.Type) bool { return t.PkgPath() == "sync" || t.PkgPath() == "sync/atomic" }

var liveTypes sync.Map // reflect.Type to bool

// Live reports whether values of type t compare only by being nil or not: functions,
// channels, and pointers to what other goroutines may be changing. That is a struct
// that has a lock, an atomic or a channel, or that hides a pointer to one or to
// its own kind.
func Live(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Func, reflect.Chan, reflect.UnsafePointer:
		return true
	case reflect.Pointer:
		live, known := liveTypes.Load(t)
		if !known {
			live = shared(t.Elem(), []reflect.Type{t.Elem()}, false)
			liveTypes.Store(t, live)
		}
		return live.(bool)
	}
	return false
}

func shared(t reflect.Type, within []reflect.Type, hidden bool) bool {
	switch t.Kind() {
	case reflect.Chan, reflect.UnsafePointer:
		return true
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		if slices.Contains(within, t.Elem()) {
			return hidden
		}
		return shared(t.Elem(), append(within, t.Elem()), hidden)
	case reflect.Struct:
		for i := range t.NumField() {
			if f := t.Field(i); t != timeType && shared(f.Type, within, hidden || !f.IsExported()) {
				return true
			}
		}
		return synchronizes(t)
	}
	return false
}

// Guarded reports whether t points to a lock or an atomic, or to a struct with one in it.
func Guarded(t reflect.Type) bool {
	if t.Kind() != reflect.Pointer || t.Elem().Kind() != reflect.Struct {
		return false
	}
	for field := range t.Elem().Fields() {
		if synchronizes(field.Type) {
			return true
		}
	}
	return synchronizes(t.Elem())
}
