package methods

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// This file lets the results of calls be the arguments of later ones. The subject and the
// model are each given their own, so the two need not agree on a token or a pointer.

// A part is a result of a method, or an exported field of one.
type part struct {
	output int
	field  string
}

// String writes a part as scenario.Arg has it.
func (p part) String() string { return strings.TrimSuffix(strconv.Itoa(p.output)+"."+p.field, ".") }

// parts yields the parts of a method's results, with their types.
func (m *method) parts(yield func(part, reflect.Type) bool) {
	for output, t := range m.results {
		if !yield(part{output: output}, t) {
			return
		}
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		for i := 0; t.Kind() == reflect.Struct && i < t.NumField(); i++ {
			if field := t.Field(i); field.IsExported() && !yield(part{output, field.Name}, field.Type) {
				return
			}
		}
	}
}

// A source is the part of an earlier call's results that a parameter is given.
type source struct {
	param int
	call  *call
	part  part
}

// resultOf returns the argument that is a part of the results of c.
func resultOf(c scenario.Call, p part) scenario.Arg {
	return scenario.Arg{From: c.Salt, Part: p.String()}
}

// linkSources finds the sources of each call, and names the results that are used.
func (s *script) linkSources() {
	names := 0
	for n := range s.calls {
		c := &s.calls[n]
		for i := range c.params {
			if c.params[i].role != borrowed && c.Args[i].From == 0 {
				continue
			}
			from, found := s.findSource(c, i)
			if !found {
				c.orphan = true
				continue
			}
			c.sources = append(c.sources, from)
			s.hasSources = true
			if from.call.resultName == "" && c.method.action != listHeard {
				names++
				from.call.resultName = fmt.Sprint("r", names)
			}
		}
	}
}

func (s *script) findSource(c *call, i int) (source, bool) {
	arg := c.Args[i]
	if arg.From == 0 {
		arg.From = int(arg.N) // as failures were saved before there was From
	}
	at := slices.IndexFunc(s.calls, func(other call) bool { return other.Salt == arg.From })
	if at < 0 || at == c.number || s.calls[at].method == nil || s.calls[at].Times > 0 {
		return source{}, false
	}
	from := source{param: i, call: &s.calls[at]}
	if c.method.source != nil && i == 0 {
		from.part.output = c.method.output
		return from, from.call.method == c.method.source
	}
	for part, t := range from.call.method.parts {
		if t == c.params[i].typ && (arg.Part == "" || arg.Part == part.String()) {
			from.part = part
			return from, true
		}
	}
	return source{}, false
}

func (c *call) sourceText(i int) string {
	at := slices.IndexFunc(c.sources, func(from source) bool { return from.param == i })
	switch {
	case at < 0:
		return "nothing"
	case c.method.action == listHeard:
		return "the " + c.method.source.listenerKind() + " of " + c.sources[at].call.String()
	}
	from := c.sources[at]
	name := from.call.resultName
	first := slices.IndexFunc(from.call.method.results, func(t reflect.Type) bool { return !isFlag(t) })
	if first != from.part.output && c.method.source == nil {
		name += fmt.Sprintf("[%d]", from.part.output)
	}
	return strings.TrimSuffix(name+"."+from.part.field, ".")
}

// listenerKind says what it is that m is given to call or to send on.
func (m *method) listenerKind() string {
	if at := m.place(visitor); at >= 0 && m.params[at].typ.Kind() == reflect.Chan {
		return "channel"
	}
	return "function"
}

// valueFrom returns what a source gives, or no value if its call has not returned or returned nil.
func (inst *instance) valueFrom(from source) reflect.Value {
	values := inst.results[from.call.number].values
	if len(values) == 0 {
		return reflect.Value{}
	}
	v := values[from.part.output]
	if from.part.field != "" && v.IsValid() {
		return reflect.Indirect(v).FieldByName(from.part.field)
	}
	return v
}

// hasArguments reports whether all the results that a call is to be given are there.
func (inst *instance) hasArguments(c *call) bool {
	for _, from := range c.sources {
		if !inst.returned[from.call.number].Load() {
			return false
		}
		// A version that comes with "not found" is still worth passing on. A handle is not.
		failed := c.params[from.param].role == borrowed && inst.results[from.call.number].refused()
		if c.method.action != listHeard && (failed || !inst.valueFrom(from).IsValid()) {
			return false
		}
	}
	return !c.orphan
}
