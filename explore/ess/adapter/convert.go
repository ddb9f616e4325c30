package adapter

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/unravel-go/unravel/explore/ess"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// decodeRequest fills the struct that into points to.
func decodeRequest(fields ir.Fields, members map[string]ess.Node, into any) error {
	object, err := value.From(members)
	if err == nil {
		err = fields.Check(object)
	}
	if err != nil {
		return fmt.Errorf("the request does not fit its types: %w", err)
	}
	decodeFields(fields, object, reflect.ValueOf(into).Elem())
	return nil
}

func decodeFields(fields ir.Fields, object value.Value, into reflect.Value) {
	for i, f := range fields {
		decode(f.Type, object.Get(f.Name), into.Field(i))
	}
}

// decode stores v, which is a value of t.
func decode(t *ir.Type, v value.Value, into reflect.Value) {
	if v.IsAbsent() {
		return
	}
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	if into.Kind() == reflect.Interface {
		into.Set(reflect.ValueOf(v.Go()))
		return
	}
	switch t = t.Base(); t.Kind {
	case ir.Boolean:
		into.SetBool(v.Bool())
	case ir.Integer:
		n, _ := v.Int()
		into.SetInt(n)
	case ir.Decimal:
		into.SetString(v.String())
	case ir.Binary64:
		f, _ := strconv.ParseFloat(v.String(), 64)
		into.SetFloat(f)
	case ir.Bytes:
		data, _ := base64.StdEncoding.DecodeString(v.Text())
		into.SetBytes(data)
	case ir.Timestamp:
		instant, _ := v.Instant()
		into.Set(reflect.ValueOf(instant))
	case ir.List:
		into.Set(reflect.MakeSlice(into.Type(), len(v.Items()), len(v.Items())))
		for i, item := range v.Items() {
			decode(t.Of, item, into.Index(i))
		}
	case ir.Map:
		into.Set(reflect.MakeMap(into.Type()))
		for _, m := range v.Members() {
			item := reflect.New(into.Type().Elem()).Elem()
			decode(t.Of, m.Value, item)
			into.SetMapIndex(reflect.ValueOf(m.Key), item)
		}
	case ir.Record:
		decodeFields(t.Fields, v, into)
	case ir.Union:
		i := slices.Index(t.VariantNames(), v.Get(t.Tag).Text())
		into.Field(i).Set(reflect.New(into.Field(i).Type().Elem()))
		if payload := t.Variants[i].Type; payload != nil {
			decode(payload, v.Get(t.ContentKey()), into.Field(i).Elem())
		}
	default:
		into.SetString(v.Text())
	}
}

func elements(slice reflect.Value) []reflect.Value {
	items := make([]reflect.Value, slice.Len())
	for i := range items {
		items[i] = slice.Index(i)
	}
	return items
}

func encodeFields(fields ir.Fields, from reflect.Value) map[string]ess.Node {
	object := make(map[string]ess.Node, len(fields))
	for i, f := range fields {
		if v := encode(f.Type, from.Field(i)); v != nil || f.Presence == ir.NullWhenAbsent {
			object[f.Name] = v
		}
	}
	return object
}

// encode is the inverse of decode. A nil slice or map is an empty one.
func encode(t *ir.Type, from reflect.Value) ess.Node {
	from = reflect.Indirect(from)
	if !from.IsValid() {
		return nil
	}
	if from.Kind() == reflect.Interface {
		return from.Interface()
	}
	switch t = t.Base(); t.Kind {
	case ir.Boolean, ir.Integer, ir.Binary64:
		return from.Interface()
	case ir.Decimal:
		return json.Number(cmp.Or(from.String(), "0"))
	case ir.Bytes:
		return base64.StdEncoding.EncodeToString(from.Bytes())
	case ir.Timestamp:
		return from.Interface().(time.Time).Format(time.RFC3339Nano)
	case ir.List:
		items := make([]ess.Node, from.Len())
		for i := range items {
			items[i] = encode(t.Of, from.Index(i))
		}
		return items
	case ir.Map:
		object := make(map[string]ess.Node, from.Len())
		for key, item := range from.Seq2() {
			object[key.String()] = encode(t.Of, item)
		}
		return object
	case ir.Record:
		return encodeFields(t.Fields, from)
	case ir.Union:
		return encodeUnion(t, from)
	}
	return from.String()
}

// encodeUnion gives a value that no union admits unless exactly one variant is set.
func encodeUnion(t *ir.Type, from reflect.Value) ess.Node {
	object, tag := map[string]ess.Node{}, ""
	for i, variant := range t.Variants {
		if from.Field(i).IsNil() {
			continue
		}
		if tag != "" {
			tag += " and "
		}
		tag += variant.Name
		if variant.Type != nil {
			object[t.ContentKey()] = encode(variant.Type, from.Field(i).Elem())
		}
	}
	object[t.Tag] = tag
	return object
}
