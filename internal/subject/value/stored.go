package value

import (
	"reflect"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

// Stored is what a constructor has put into an instance, and its methods may ask for.
type Stored struct {
	// Strings and Numbers are the keys of maps, and Strings also the elements of lists.
	Strings []string
	Numbers []int64
	// Amounts are other numbers, such as a limit or a balance.
	Amounts []int64
	// Members has the strings that are of a type of their own, such as the states in a table of transitions.
	Members map[reflect.Type][]string
}

const (
	// maxStored is how many values of each sort are kept, and maxLooked how many are looked at.
	maxStored = 6
	maxLooked = 5000
	// maxAmount keeps out the numbers that a method could not allocate or count up to.
	maxAmount = 100_000
)

// StoredIn looks through the fields of v, exported or not. Nothing else may be running.
func StoredIn(v reflect.Value) Stored {
	s := storedSearch{seen: map[unsafe.Pointer]bool{}}
	s.look(v)
	for t, members := range s.found.Members {
		slices.Sort(members)
		s.found.Members[t] = firstFew(members)
	}
	slices.Sort(s.found.Strings)
	slices.Sort(s.found.Numbers)
	slices.Sort(s.found.Amounts)
	return Stored{firstFew(s.found.Strings), firstFew(s.found.Numbers), firstFew(s.found.Amounts), s.found.Members}
}

// MayHold reports whether v has a pointer in its fields, or has a channel or a size that leaves no telling. It
// does not see what a function has captured. Nothing else may be running.
func MayHold(v reflect.Value, pointer unsafe.Pointer) bool {
	s := storedSearch{seen: map[unsafe.Pointer]bool{}}
	s.look(v)
	return s.seen[pointer] || s.looked >= maxLooked || s.buffered
}

func firstFew[T comparable](sorted []T) []T {
	sorted = slices.Compact(sorted)
	return sorted[:min(len(sorted), maxStored)]
}

type storedSearch struct {
	found  Stored
	seen   map[unsafe.Pointer]bool
	looked int
	// buffered says that a channel holds values with pointers, which cannot be looked at.
	buffered bool
}

func (s *storedSearch) look(v reflect.Value) {
	s.looked++
	if s.looked > maxLooked || !v.IsValid() {
		return
	}
	if n, ok := number(v); ok && 2 < n && n <= maxAmount && v.Type() != durationType {
		s.found.Amounts = append(s.found.Amounts, n)
	}
	switch v.Kind() {
	case reflect.Interface:
		s.look(v.Elem())
	case reflect.Pointer:
		if !s.seen[v.UnsafePointer()] {
			s.seen[v.UnsafePointer()] = true
			s.look(v.Elem())
		}
	case reflect.Chan:
		s.buffered = s.buffered || v.Len() > 0 && !Flat(v.Type().Elem())
	case reflect.Map:
		for key, elem := range v.Seq2() {
			s.entry(key, elem)
		}
	case reflect.Slice, reflect.Array:
		for i := 0; i < v.Len() && s.looked < maxLooked && v.Type().Elem().Kind() != reflect.Uint8; i++ {
			if elem := v.Index(i); elem.Kind() == reflect.String {
				s.entry(elem, reflect.Value{})
			} else {
				s.look(elem)
			}
		}
	case reflect.Struct:
		s.fields(v)
	}
}

func (s *storedSearch) entry(key, elem reflect.Value) {
	if key.Kind() == reflect.Interface {
		key = key.Elem()
	}
	if n, ok := number(key); ok {
		s.found.Numbers = append(s.found.Numbers, n)
	} else if key.Kind() == reflect.String && key.Len() > 0 {
		s.found.Strings = append(s.found.Strings, key.String())
		if t := key.Type(); t != stringType {
			s.addMember(t, key.String())
		}
	}
	if key.Kind() == reflect.Pointer {
		s.look(key)
	}
	s.look(elem)
}

func (s *storedSearch) addMember(t reflect.Type, member string) {
	if s.found.Members == nil {
		s.found.Members = map[reflect.Type][]string{}
	}
	s.found.Members[t] = append(s.found.Members[t], member)
}

// machinery lists the packages whose types hold nothing of the caller's.
var machinery = []string{"sync", "time", "context", "reflect", "os", "net", "math/rand", "math/rand/v2"}

func (s *storedSearch) fields(v reflect.Value) {
	switch t := v.Type(); {
	case t == reflect.TypeFor[sync.Map]() && v.CanAddr():
		for key, elem := range (*sync.Map)(v.Addr().UnsafePointer()).Range {
			s.entry(reflect.ValueOf(key), reflect.ValueOf(elem))
		}
	case t.PkgPath() == "sync/atomic" && strings.HasPrefix(t.Name(), "Pointer["):
		// Its first field is an empty array of the pointer's type.
		s.look(reflect.NewAt(t.Field(0).Type.Elem().Elem(), v.FieldByName("v").UnsafePointer()))
	case !slices.Contains(machinery, t.PkgPath()):
		for _, field := range v.Fields() {
			s.look(field)
		}
	}
}

func number(v reflect.Value) (int64, bool) {
	switch {
	case v.CanInt():
		return v.Int(), true
	case v.CanUint():
		return int64(v.Uint()), true
	}
	return 0, false
}
