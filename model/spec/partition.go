package spec

import (
	"maps"
	"slices"

	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// groups names the partition of each entity whose rows are not independent.
func groups(s *ir.Spec) map[*ir.Entity]string {
	groups := map[*ir.Entity]string{}
	join := func(entities []*ir.Entity) {
		name := entities[0].Name
		for _, e := range entities {
			old, grouped := groups[e]
			for other, group := range groups {
				if grouped && group == old {
					groups[other] = name
				}
			}
			groups[e] = name
		}
	}
	for _, cmd := range s.Commands {
		if !cmd.Local {
			join(cmd.Touches)
		}
	}
	for _, v := range s.Views {
		if len(v.Joins) > 0 {
			join(append([]*ir.Entity{v.Source}, v.Joins...))
		}
	}
	if len(s.Entities) > 0 && (len(s.Preconditions) > 0 || s.BindingsWrite()) {
		join(s.Entities)
	}
	return groups
}

func (h *history) partition(e *ir.Entity, identity value.Value) string {
	if group, ok := h.groups[e]; ok {
		return group
	}
	return e.Name + " " + identity.String()
}

// split returns a read once for each partition that it reads.
func (h *history) split(op Operation) (parts []Operation) {
	e := op.Input.call.View.Source
	if group, ok := h.groups[e]; ok {
		op.Input.partition = group
		return []Operation{op}
	}
	shown := map[string][][]value.Value{}
	for _, row := range op.Output.answer.Rows {
		shown[row[0].Key()] = append(shown[row[0].Key()], row)
	}
	for _, key := range slices.Sorted(maps.Keys(h.keys[e])) {
		op.Input.partition, op.Output = h.partition(e,
			h.keys[e][key]), Answer{&interp.Answer{Bare: true, Rows: shown[key]}}
		parts = append(parts, op)
	}
	return parts
}
