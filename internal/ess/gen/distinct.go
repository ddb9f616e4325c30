package gen

import (
	"slices"
	"strconv"
	"strings"

	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// distinguish gives the inputs of a path values of their own, wherever the path
// still takes the same outcomes to its goal. A target that mixes up two fields, or
// two rows, then gives another answer.
func (g *Generator) distinguish(path []Move, goal Goal) []Move {
	if len(path) > longPath {
		return path
	}
	d := distinguisher{Generator: g, path: path, goal: goal, drawing: g.Walk(Seeded(0))}
	for i := range path {
		call := path[i].Call
		d.record(i, call.Fields(), "", func(st *Step) *value.Value { return &st.Input })
		if call.Deliver != nil {
			d.record(i, call.Deliver.Context, "", func(st *Step) *value.Value { return &st.Context })
		} else if call.Command != nil && call.Actor != nil {
			d.record(i, call.Actor.Attributes, "", func(st *Step) *value.Value { return &st.Caller })
		}
	}
	return d.path
}

type distinguisher struct {
	*Generator
	path    []Move
	goal    Goal
	drawing *Walk
}

// record treats the fields below a prefix, in the part of step i that part returns.
func (d *distinguisher) record(i int, fields ir.Fields, prefix string, part func(*Step) *value.Value) {
	const tries = 8
	for _, f := range fields {
		path := prefix + f.Name
		old := at(*part(&d.path[i].Step), path)
		if d.path[i].NoInput || old.Symbolic() || old.Open() || d.Identified(f) != nil {
			continue
		}
		if t := f.Type.Base(); t.Kind == ir.Record && !old.IsAbsent() {
			d.record(i, t.Fields, path+".", part)
			continue
		}
		if !old.IsAbsent() && d.occurrences(old) == 1 {
			continue
		}
		// Where there are few values, such as two booleans, they should at least differ within the step.
		siblings := at(*part(&d.path[i].Step), strings.TrimSuffix(prefix, ".")).Items()
		for try := range tries {
			v := d.candidate(f.Type, try)
			free := d.occurrences(v) == 0 || try >= tries/2 && !slices.ContainsFunc(siblings, func(w value.Value) bool {
				return value.Same(v, w)
			})
			st := d.path[i].Step
			*part(&st) = with(*part(&st), path, v)
			if free && !v.IsAbsent() && d.keep(i, st) {
				break
			}
		}
	}
}

// candidate returns a value of t that the path may not have yet.
func (d *distinguisher) candidate(t *ir.Type, try int) value.Value {
	for n := 1; try == 0; n++ {
		var v value.Value
		switch kind := t.Base().Kind; {
		case kind == ir.String:
			v = value.OfText(string(rune('a'+n%26)) + strings.TrimPrefix(strconv.Itoa(n/26), "0"))
		case t.IsNumber():
			v = value.OfInt(int64(n))
		case kind == ir.UUID || kind == ir.Bytes || kind == ir.Timestamp || kind == ir.Duration:
			v = nth(kind, n)
		default:
			try++
			continue
		}
		if d.occurrences(v) == 0 {
			return v
		}
	}
	v, _ := d.drawing.Value(t)
	return v
}

// occurrences counts how often the path sends a value.
func (d *distinguisher) occurrences(v value.Value) (n int) {
	count := func(w value.Value) bool {
		if value.Same(v, w) {
			n++
		}
		return false
	}
	for _, m := range d.path {
		m.Input.Contains(count)
		m.Caller.Contains(count)
		m.Context.Contains(count)
	}
	return n
}

// keep makes st the i'th step, if that leaves the outcomes and the goal as they were.
func (d *distinguisher) keep(i int, st Step) bool {
	if d.Fits(st) != nil {
		return false
	}
	steps := make([]Step, len(d.path))
	for j, m := range d.path {
		steps[j] = m.Step
	}
	steps[i] = st
	moves := d.Replay(steps)
	if !slices.EqualFunc(moves, d.path, func(a, b Move) bool {
		return a.Outcome == b.Outcome
	}) || !d.goal.Met(&moves[len(moves)-1]) {
		return false
	}
	d.path = moves
	return true
}

// at returns the value at a dotted path, and for the empty path the object itself.
func at(object value.Value, path string) value.Value {
	for part := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		object = object.Get(part)
	}
	return object
}
