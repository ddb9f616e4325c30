package ir

import (
	"slices"
	"strings"
)

// selectionVariable names the variable that holds what a selection picked. No path
// in a specification can begin with it.
func selectionVariable(name string) string { return "selection " + name }

// selections compiles those of a binding, and returns sc with a variable for each.
func (c *compiler) selections(b *Binding, n *node, sc scope) scope {
	var lists Fields
	for _, item := range c.list(n.get("selection_inputs")) {
		if !c.keys(item, "a selection input", "name! from! as!") {
			continue
		}
		from := item.get("from")
		f := &Field{Name: c.text(item.get("name")), Index: len(lists), Type: c.typeRef(item.get("as"))}
		if f.Type.Base().Kind != List {
			c.errorf(item, "a selection needs a list, and this is %s", f.Type.Name)
			continue
		}
		lists = append(lists, f)
		b.Lists = append(b.Lists, sources{compiler: c}.read(from, c.path(from, c.text(from), sc), f))
	}
	var names []string
	for _, item := range c.list(n.get("selections")) {
		s, ok := c.selection(b, item, lists, names)
		if !ok {
			continue
		}
		name := c.text(item.get("name"))
		if slices.Contains(names, name) {
			c.errorf(item, "the selection %q is declared twice", name)
		}
		names, b.Selections = append(names, name), append(b.Selections, s)
		sc = sc.with(selectionVariable(name), lists[s.List].Type.Base().Of)
	}
	return sc
}

func (c *compiler) selection(b *Binding, n *node, lists Fields, earlier []string) (s Selection, ok bool) {
	if !c.keys(n, "a selection", "name! first first_present") {
		return s, false
	}
	indexes := func(list *node) (found []int) {
		for _, name := range c.allAmong(c.list(list), "earlier selection", earlier) {
			if i := slices.Index(earlier, name); i >= 0 {
				found = append(found, i)
			}
		}
		return found
	}
	switch first := n.get("first"); c.oneOf(n, "a selection", "first first_present") {
	case "first":
		if !c.keys(first, "first", "in! where! excluding") {
			return s, false
		}
		list := c.field(first.get("in"), "selection input", lists)
		if list == nil {
			return s, false
		}
		s.List, s.Excluding = list.Index, indexes(first.get("excluding"))
		s.Where = c.predicate(first.get("where"), scope{}.with("item", list.Type.Base().Of))
	case "first_present":
		s.FirstPresent = indexes(n.get("first_present"))
		if len(s.FirstPresent) == 0 {
			c.errorf(n, "first_present needs an earlier selection")
			return s, false
		}
		s.List = b.Selections[s.FirstPresent[0]].List
	default:
		return s, false
	}
	for _, i := range slices.Concat(s.Excluding, s.FirstPresent) {
		if b.Selections[i].List != s.List {
			c.errorf(n, "the selection %q looks in another list", earlier[i])
		}
	}
	return s, true
}

// selected compiles a source that reads what a selection picked.
func (s sources) selected(n *node, to *Field) *Source {
	s.keys(n, "a selected value", "selection! path")
	var names, path []string
	for _, variable := range s.scope.variables {
		if name, ok := strings.CutPrefix(variable.Name, selectionVariable("")); ok {
			names = append(names, name)
		}
	}
	variable := s.scope.variables.Get(selectionVariable(s.among(n.get("selection"), "selection", names)))
	if variable == nil {
		return &Source{Kind: Generated}
	}
	if !to.Type.MayBeAbsent() {
		s.errorf(n, "a selection may pick nothing, so %s must be Optional", to.Name)
	}
	for _, part := range s.list(n.get("path")) {
		path = append(path, s.text(part))
	}
	o := &Operand{Root: Variable, Index: variable.Index, Field: variable, Type: variable.Type, optional: true}
	return s.read(n, s.descend(n, o, path, s.scope), to)
}
