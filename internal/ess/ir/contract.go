package ir

import (
	"bytes"
	"encoding/json"

	"github.com/unravel-go/unravel/internal/ess/value"
)

// A Contract is typed fields in the form in which a suite holds them, so that it
// can check a response or a fixture without the specification.
type Contract struct {
	Fields []ContractField `json:"fields"`
	// Declarations holds each declared type that the fields reach, and Constraints
	// the rules of the texts among them.
	Declarations map[string]value.Value `json:"declarations"`
	Constraints  map[string]value.Value `json:"constraints,omitempty"`
	// OpenTypes names the structs that may have members that they do not declare.
	OpenTypes []string `json:"undeclared_fields_ignored,omitempty"`
}

// A ContractField is a field with its type written out.
type ContractField struct {
	Name     string   `json:"name"`
	Type     string   `json:"type"`
	Presence Presence `json:"presence,omitempty"`
}

// NewContract returns the contract of some fields.
func NewContract(fields Fields) Contract {
	c := Contract{Declarations: map[string]value.Value{}, Constraints: map[string]value.Value{}}
	c.Fields = c.declareAll(fields)
	return c
}

func (c *Contract) declareAll(fields Fields) []ContractField {
	return listOf(fields, func(f *Field) ContractField { return ContractField{f.Name, c.declare(f.Type), f.Presence} })
}

// declare adds the types that t reaches, and returns its name.
func (c *Contract) declare(t *Type) string {
	if t.Of != nil && t.Kind != Newtype {
		c.declare(t.Of)
	}
	if _, declared := c.Declarations[t.Name]; declared || t.Kind < Newtype {
		return t.Name
	}
	c.Declarations[t.Name] = value.Value{} // a type may reach itself
	var body object
	switch t.Kind {
	case Newtype:
		body = object{"kind": "newtype", "of": c.declare(t.Of)}
		c.constrain(t)
	case Record:
		body = object{"kind": "struct", "fields": c.declareAll(t.Fields)}
		if t.Open {
			c.OpenTypes = append(c.OpenTypes, t.Name)
		}
	case Enum:
		body = object{"kind": "enum", "variants": t.VariantNames()}
	case Union:
		variants := object{}
		for _, v := range t.Variants {
			variants[v.Name] = nil
			if v.Type != nil {
				variants[v.Name] = c.declare(v.Type)
			}
		}
		body = object{"kind": "union", "tag": t.Tag, "variants": variants}
	}
	c.Declarations[t.Name], _ = value.From(body) // it is plain data
	return t.Name
}

// constrain adds the rules of a newtype of text, the only ones that ESS has a place for.
func (c *Contract) constrain(t *Type) {
	if t.Base().Kind != String || t.Alphabet == "" && t.Prefix == "" && len(t.Invariants) == 0 {
		return
	}
	rules := object{"alphabet": nil, "prefix": nil, "invariants": listOf(t.Invariants, (*Predicate).Written)}
	rules.with("alphabet", t.Alphabet, t.Alphabet != "").with("prefix", t.Prefix, t.Prefix != "")
	c.Constraints[t.Name], _ = value.From(rules) // it is plain data
}

// Compile returns the fields of a contract.
func (c *Contract) Compile() (Fields, error) {
	const file = "the contract"
	types := []object{}
	for name, body := range c.Declarations {
		t := object(body.Map()).with("name", name, true)
		for _, rule := range c.Constraints[name].Members() {
			t.with(rule.Key, rule.Value, !rule.Value.IsAbsent())
		}
		types = append(types, t)
	}
	data, err := json.Marshal(object{"types": types, "fields": c.Fields})
	if err != nil {
		return nil, err
	}
	compiling := &compiler{diagnostics: &diagnostics{}, spec: &Spec{}, written: map[named]*node{}}
	doc := compiling.parse(file, bytes.NewReader(data))
	compiling.docs = []*node{doc}
	compiling.declareTypes()
	compiling.types()
	for _, name := range c.OpenTypes {
		if t := Find(compiling.spec.Types, name); t != nil {
			t.Open = true
		}
	}
	return compiling.fields(doc.get("fields"), ""), compiling.finish()
}
