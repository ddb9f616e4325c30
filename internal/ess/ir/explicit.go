package ir

import (
	"strings"

	"github.com/unravel-go/unravel/internal/ess/value"
)

// Explicit returns an invariant in a form that means the same without types, as
// a suite needs it, with each path from the row replaced by what rename returns.
// It fails if rename does, or if a path needs a type to be read.
func (p *Predicate) Explicit(rename func(path string) (string, bool)) (value.Value, bool) {
	x := explicit{rename: rename, ok: true}
	v, err := value.From(x.predicate(p))
	return v, x.ok && err == nil
}

type explicit struct {
	rename func(string) (string, bool)
	ok     bool
}

func (x *explicit) path(o *Operand) string {
	for _, s := range o.steps {
		x.ok = x.ok && s.enum == nil
	}
	x.ok = x.ok && o.Root != Computed && !o.Trimmed
	if o.Root == Variable {
		return o.Path
	}
	path, ok := x.rename(o.Path)
	x.ok = x.ok && ok && o.Const.IsAbsent()
	return path
}

func (x *explicit) predicate(p *Predicate) any {
	switch p.Op {
	case All, Any:
		return object{map[Op]string{All: "all", Any: "any"}[p.Op]: listOf(p.Kids, x.predicate)}
	case Not:
		return object{"not": x.predicate(p.Kids[0])}
	case InWindow:
		x.ok = false
		return nil
	case Defined:
		return "defined(" + x.path(p.Left) + ")"
	case Truthy:
		return x.path(p.Left)
	case In, InFold:
		return object{x.path(p.Left): object{map[Op]string{In: "any_of", InFold: "in_ignore_case"}[p.Op]: p.Values}}
	case StartsWith, EndsWith, Contains:
		return object{x.path(p.Left): object{map[Op]string{StartsWith: "starts_with", EndsWith: "ends_with",
			Contains: "contains"}[p.Op]: p.Values[0]}}
	case ForAll, Exists:
		return object{map[Op]string{ForAll: "forall", Exists: "exists"}[p.Op]: object{"in": x.path(p.Left),
			"as": p.variable, "that": x.predicate(p.Kids[0])}}
	case Distinct:
		return object{"distinct": object{"in": x.path(p.Left), "as": p.variable, "by": x.path(p.Right)}.with("kind",
			"timestamp", p.instants)}
	}
	var right any
	switch r := p.Right; {
	case r.Root == Literal && !p.instants && r.Const.Kind() != value.Text:
		return x.path(p.Left) + " " + strings.Fields("== != < <= > >=")[p.Op-Eq] + " " + r.Const.String()
	case r.Root == Literal && r.Const.Kind() == value.Text:
		right = `"` + r.Const.Text() + `"`
	case r.Offset.IsAbsent():
		right = object{"fact": x.path(r)}
	default:
		amount, back := strings.CutPrefix(r.Offset.String(), "-")
		if p.instants {
			amount += "s"
		}
		right = object{"offset": object{"fact": x.path(r)}.with("add", amount, !back).with("subtract", amount, back)}
	}
	return object{"compare": object{"left": x.path(p.Left), "op": opKeys[p.Op], "right": right}.with("as", "timestamp",
		p.instants)}
}
