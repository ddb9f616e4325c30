package ess

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/suite"
	"github.com/unravel-go/unravel/internal/ess/value"
)

func (r *runner) resolve(t suite.Term) (value.Value, error) {
	switch t.Kind {
	case "literal":
		if t.Value == nil {
			return value.Value{}, nil
		}
		return *t.Value, nil
	case "instance":
		if v, ok := r.instances[t.Instance]; ok {
			return v, nil
		}
		return value.Value{}, fmt.Errorf("no step has named the instance %q", t.Instance)
	case "observed":
		if i := slices.IndexFunc(r.seen, func(e interp.Event) bool { return e.Name == t.Event }); i >= 0 {
			return at(r.seen[i].Payload, t.Field), nil
		}
		return value.Value{}, violationf("%s has not been emitted", t.Event)
	case "fixture":
		return r.fixtures.values.Get(t.Fixture), nil
	case "awaited":
		return at(r.awaited, t.Field), nil
	case "now_offset":
		if t.Seconds == nil {
			return value.OfTime(r.now), nil
		}
		return value.OfTime(r.now.Add(time.Duration(*t.Seconds) * time.Second)), nil
	case "members":
		f, err := r.resolveAll(t.Members)
		return f.object(), err
	case "list":
		items := make([]value.Value, len(t.Items))
		for i, item := range t.Items {
			var err error
			items[i], err = r.resolve(item)
			if err != nil {
				return value.Value{}, err
			}
		}
		return value.OfList(items), nil
	}
	return value.Value{}, unimplemented(fmt.Sprintf("a value has the kind %q", t.Kind))
}

func (r *runner) resolveAll(terms map[string]suite.Term) (fields, error) {
	resolved := fields{}
	for name, t := range terms {
		var err error
		resolved[name], err = r.resolve(t)
		if err != nil {
			return nil, err
		}
	}
	return resolved, nil
}

// fields are values by name or dotted path. Unlike in an object, one may be absent.
type fields map[string]value.Value

// object keeps the absent ones as nulls, since the suite spelled them out.
func (f fields) object() value.Value {
	members := make([]value.Member, 0, len(f))
	for key, v := range f {
		members = append(members, value.Member{Key: key, Value: v})
	}
	return value.OfJSONObject(members)
}

// differ says where an object lacks the fields, or returns nil.
func (f fields) differ(what string, object value.Value) error {
	for _, path := range slices.Sorted(maps.Keys(f)) {
		if got := at(object, path); !alike(f[path], got) {
			return violationf("%s has %s = %v, but the specification gives %v", what, path, got, f[path])
		}
	}
	return nil
}

// alike has no types, so it takes for an instant or a duration whatever reads as one.
func alike(want, got value.Value) bool {
	if want.Kind() == value.Text {
		return ir.Primitive(ir.Timestamp).Agrees(want, got) || ir.Primitive(ir.Duration).Agrees(want, got)
	}
	if want.Kind() == value.List || want.Kind() == value.Object {
		return want.Kind() == got.Kind() && slices.Equal(want.Keys(), got.Keys()) &&
			slices.EqualFunc(want.Items(), got.Items(), alike)
	}
	return value.Same(want, got)
}

func (f fields) within(object value.Value) bool { return f.differ("", object) == nil }

func at(v value.Value, path string) value.Value {
	for part := range strings.SplitSeq(path, ".") {
		v = v.Get(part)
	}
	return v
}

func checkShape(what string, data json.RawMessage, object value.Value) error {
	var shape suite.Shape
	if data == nil {
		return nil
	} else if err := suite.Strict(data, &shape); err != nil {
		return unimplemented("the shape has " + err.Error())
	}
	for _, path := range slices.Sorted(maps.Keys(shape)) {
		held, v := shape[path], at(object, path)
		t := held.Type()
		if t == nil {
			return unimplemented(fmt.Sprintf("the shape holds %s %s", held.Holds, held.Kind))
		}
		if err := t.Check(v); err != nil && (!held.Optional || !v.IsAbsent()) {
			return violationf("%s has a wrong %s: %v", what, path, err)
		}
		if err := checkPresence(what, object, path, held.Presence); err != nil {
			return err
		}
	}
	return nil
}

func checkPresence(what string, object value.Value, path string, p ir.Presence) error {
	if p != "" && p != ir.NullWhenAbsent && p != ir.OmittedWhenAbsent {
		return unimplemented(fmt.Sprintf("the shape has the presence %q", p))
	}
	if dot := strings.LastIndex(path, "."); dot >= 0 {
		object, path = at(object, path[:dot]), path[dot+1:]
		if object.IsAbsent() {
			return nil
		}
	}
	if err := p.Check(object, path); err != nil {
		return violationf("in %s, %v", what, err)
	}
	return nil
}
