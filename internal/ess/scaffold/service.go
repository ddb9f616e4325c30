package scaffold

import (
	"regexp"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/ess/ir"
)

// A service is what service.go.tmpl writes. Package adapter relies on the order of
// the fields of each struct.
type service struct {
	Commands, Views []method
	Errors          []member
	Structs         []*record
	Enums           []enum

	names    scope
	declared map[*ir.Decl]string
}

// A method is a command or a view. In is empty for a view without parameters.
type method struct {
	Go, Name, In, Out string
	Outcomes          []member
}

// A member is a field, a constant or an outcome, with its name in Go and in the specification.
type member struct{ Go, Name, Type string }

type record struct {
	Go, Doc string
	Fields  []member
	names   scope
}

func (r *record) add(name, goType string) {
	r.Fields = append(r.Fields, member{Go: r.names.claim(name), Type: goType})
}

type enum struct {
	Go, Name string
	Variants []member
}

var declaration = regexp.MustCompile(`(?m)^(?:func |\t)([A-Z]\w*)(?:\(| +=)`)

// newService names the types of a specification, but for the names that the Go source
// beside them declares.
func newService(spec *ir.Spec, beside []byte) *service {
	s := &service{
		names:    scope{"Service": true, "Errors": true, "Call": true, "ErrNotGranted": true, "NewTarget": true},
		declared: map[*ir.Decl]string{},
	}
	for _, m := range declaration.FindAllSubmatch(beside, -1) {
		s.names[string(m[1])] = true
	}
	methods, refusals := scope{}, scope{}
	for _, cmd := range spec.Commands {
		s.command(cmd, methods.claim(endings(cmd.Name)...))
	}
	for _, v := range spec.Views {
		m := method{Go: methods.claim(endings(v.Name)...), Name: v.Name}
		if len(v.Params) > 0 {
			m.In = s.fields(s.record("holds the parameters of "+v.Name, m.Go+"Params"), v.Params)
		}
		m.Out = s.fields(s.record("is a row of "+v.Name, m.Go+"Row"), v.Fields)
		s.Views = append(s.Views, m)
	}
	for _, e := range spec.Errors {
		if len(e.Fields) == 0 {
			s.Errors = append(s.Errors, member{Go: refusals.claim(endings(e.Name)...), Name: e.Name})
		}
	}
	return s
}

// Uses reports whether any field has a type of this package.
func (s *service) Uses(pkg string) bool {
	return slices.ContainsFunc(s.Structs, func(r *record) bool {
		return slices.ContainsFunc(r.Fields, func(m member) bool { return strings.Contains(m.Type, pkg+".") })
	})
}

func (s *service) command(cmd *ir.Command, name string) {
	m := method{Go: name, Name: cmd.Name, Out: s.names.claim(name + "Outcome")}
	m.In = s.fields(s.record("is the input of "+cmd.Name, name+"Input"), cmd.Input)
	var response string
	if len(cmd.Response) > 0 {
		response = s.fields(s.record("is the response of "+cmd.Name, name+"Response"), cmd.Response)
	}
	for _, o := range cmd.Outcomes {
		r := s.record("is the outcome "+o.String(), name+"."+o.Name, name+"."+o.Name+"Outcome")
		r.names["OutcomeName"] = true
		for _, e := range o.Emits {
			event := s.message(e.Message, "event")
			if e.Each {
				event = "[]" + event
			}
			r.add(e.Short(), event)
		}
		if o.Refuses() && len(o.Error.Fields) > 0 {
			r.add("Error", s.message(o.Error.Message, "error"))
		}
		if !o.Refuses() && response != "" {
			r.add("Response", response)
		}
		m.Outcomes = append(m.Outcomes, member{Go: r.Go, Name: o.Name})
	}
	s.Commands = append(s.Commands, m)
}

func (s *service) record(doc string, candidates ...string) *record {
	r := &record{Go: s.names.claim(candidates...), Doc: doc, names: scope{}}
	s.Structs = append(s.Structs, r)
	return r
}

// fields adds fields to r, and returns its name.
func (s *service) fields(r *record, fields ir.Fields) string {
	for _, f := range fields {
		r.add(f.Name, s.goType(f.Type, nil))
	}
	return r.Go
}

func (s *service) message(m *ir.Message, sort string) string {
	if s.declared[&m.Decl] == "" {
		r := s.record("is the "+sort+" "+m.Name, m.Short(), m.Short()+"."+sort, m.Name)
		s.declared[&m.Decl] = s.fields(r, m.Fields)
	}
	return s.declared[&m.Decl]
}

var goTypes = [...]string{
	ir.String: "string", ir.Boolean: "bool", ir.Integer: "int64", ir.Decimal: "json.Number", ir.Binary64: "float64",
	ir.UUID: "string", ir.Bytes: "[]byte", ir.Timestamp: "time.Time", ir.Duration: "string", ir.JSON: "Node",
}

// goType returns the Go type for t, which stands within the unnamed types outer. A
// newtype is its inner type, so that a service needs no conversions.
func (s *service) goType(t *ir.Type, outer []*ir.Type) string {
	base := t.Base()
	if base.Kind == ir.JSON || slices.Contains(outer, base) {
		return goTypes[ir.JSON]
	}
	var pointer string
	if t.MayBeAbsent() {
		pointer = "*"
	}
	switch base.Kind {
	case ir.List:
		return pointer + "[]" + s.goType(base.Of, append(outer, base))
	case ir.Map:
		return pointer + "map[string]" + s.goType(base.Of, append(outer, base))
	case ir.Record, ir.Enum, ir.Union:
		if s.declared[&base.Decl] == "" {
			s.declare(base)
		}
		return pointer + s.declared[&base.Decl]
	}
	return pointer + goTypes[base.Kind]
}

// declare names a type before its members, which may refer to it.
func (s *service) declare(t *ir.Type) {
	candidates := endings(t.Name)
	if t.Lifecycle && len(candidates) > 1 {
		candidates = candidates[1:]
	}
	switch t.Kind {
	case ir.Enum:
		e := enum{Go: s.names.claim(candidates...), Name: t.Name}
		s.declared[&t.Decl] = e.Go
		for _, v := range t.Variants {
			e.Variants = append(e.Variants, member{Go: s.names.claim(e.Go + "." + v.Name), Name: v.Name})
		}
		s.Enums = append(s.Enums, e)
	case ir.Union:
		r := s.record("is the union "+t.Name+". Exactly one field is set", candidates...)
		s.declared[&t.Decl] = r.Go
		for _, v := range t.Variants {
			payload := "struct{}"
			if v.Type != nil {
				payload = s.goType(v.Type, nil)
			}
			r.add(v.Name, "*"+payload)
		}
	default:
		r := s.record("is the type "+t.Name, candidates...)
		s.declared[&t.Decl] = r.Go
		s.fields(r, t.Fields)
	}
}
