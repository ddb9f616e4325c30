package ir

import (
	"cmp"
	"slices"
	"strings"
)

func (c *compiler) views() {
	for i, v := range c.spec.Views {
		n := c.written[v]
		c.keys(n, "a view", "name source! fields shape consistency filter params order_by paging:16 "+
			"group_by:10 absent:25"+notes)
		v.Index, v.Key = i, -1
		v.ReadYourWrites = c.word(n.get("consistency"), "consistency",
			"eventual read_your_writes") == "read_your_writes"
		v.Params = c.fields(n.get("params"), "example")
		v.Fields = c.fields(n.get("fields"), "aggregate:10 field:28 expr from")
		if shape := n.get("shape"); (shape == nil) == (n.get("fields") == nil) {
			c.errorf(n, "a view needs exactly one of fields and shape")
		} else if shape != nil {
			t := c.typeRef(shape)
			v.Fields = t.Fields
			if t.Kind != Record && t.Kind != JSON {
				c.errorf(shape, "the shape of a view must be a struct")
			}
		}
		v.Source = lookup(c, n.get("source"), "entity", c.spec.Entities)
		if v.Source != nil {
			c.view(v, n)
		}
	}
}

func (c *compiler) view(v *View, n *node) {
	v.Source.Viewed = true
	sc := scope{inputPrefix: "param", input: v.Params, view: v}.over(v.Source)
	v.Filter = c.predicate(n.get("filter"), sc)
	for _, f := range v.Fields {
		at := n.get("shape")
		if i := slices.IndexFunc(n.get("fields").elems(), func(item *node) bool {
			return item.get("name").str() == f.Name
		}); i >= 0 {
			at = n.get("fields").items[i]
		}
		col := c.column(v, f, at, sc)
		v.Columns, v.Aggregated = append(v.Columns, col), v.Aggregated || col.Function != ""
	}
	groupBy := c.allAmong(c.list(n.get("group_by")), "field of the view", Names(v.Fields))
	v.Aggregated = v.Aggregated || len(groupBy) > 0
	for i, col := range v.Columns {
		if name := v.Fields[i].Name; v.Aggregated && (col.Function == "") != slices.Contains(groupBy, name) {
			c.errorf(n, "the field %q must either have an aggregate or be in group_by", name)
		}
		if !v.Aggregated && col.Fact == v.Source.Identity() && col.Hop == nil {
			v.Key = i
		}
	}
	if c.spec.Format >= 31 && !v.Aggregated && n.get("shape") == nil {
		v.inheritPresence()
	}
	for _, key := range c.list(n.get("order_by")) {
		name, direction, _ := strings.Cut(c.text(key), " ")
		direction = strings.TrimSpace(direction)
		if direction != "" {
			c.word(key.withText(direction), "direction", "asc desc")
		}
		if f := c.field(key.withText(name), "field of the view", v.Fields); f != nil {
			v.OrderBy = append(v.OrderBy, Ranking{f, direction == "desc"})
		}
	}
	if p := n.get("paging"); c.keys(p, "paging", "page! size! first_page total") {
		param := func(name *node) *Field {
			f := c.field(name, "parameter", v.Params)
			if f != nil {
				c.assignable(name, Primitive(Integer), f)
			}
			return f
		}
		v.Paging = &Paging{param(p.get("page")), param(p.get("size")), c.count(p.get("first_page")),
			c.flag(p.get("total"))}
		if n.get("order_by") == nil {
			c.errorf(p, "paging needs order_by")
		}
	}
	if absent := n.get("absent"); c.keys(absent, "absent", "row!") {
		c.defaultRow(v, absent.get("row"))
	}
}

func (c *compiler) defaultRow(v *View, n *node) {
	filter := v.Filter
	for filter != nil && filter.Op == All && len(filter.Kids) == 1 {
		filter = filter.Kids[0]
	}
	byIdentity := filter != nil && filter.Op == Eq && filter.Left.Field == v.Source.Identity() && filter.Left.Whole() &&
		filter.Right.Root == Input && filter.Right.Whole() && !filter.Right.Type.MayBeAbsent()
	if !byIdentity || v.Aggregated || v.Paging != nil {
		c.errorf(n, "absent needs the filter %s == param.x, with x not optional, and no aggregate or paging",
			v.Source.Identity().Name)
		return
	}
	given := slices.DeleteFunc(slices.Clone(v.Fields), func(f *Field) bool { return f.Index == v.Key })
	row := c.literal(n, &Type{Decl: Decl{Name: "the row"}, Kind: Record, Fields: given})
	v.Default = &DefaultRow{Param: filter.Right.Field, Record: v.Fields.Record(row)}
}

func (c *compiler) column(v *View, f *Field, n *node, sc scope) (col Column) {
	given := slices.DeleteFunc(strings.Fields("aggregate field expr from"), func(key string) bool {
		return n.get(key) == nil
	})
	if len(given) > 1 {
		c.errorf(n, "%s cannot stand beside %s", given[1], given[0])
	}
	if a := n.get("aggregate"); a != nil {
		col = c.aggregate(v, a, sc)
	} else if text := n.get("expr"); text != nil {
		col.Computed = c.expression(text, c.text(text), sc, f.Type)
	} else if from := n.get("from"); from != nil {
		via, field, _ := strings.Cut(c.text(from), ".")
		c.errorf(from, "ESS has no from; write field: {related: {via: %s, field: %s}}, or expr", via, field)
	} else if source := n.get("field"); source == nil {
		col.Fact = c.fact(v, n.withText(f.Name))
	} else if r := source.get("related"); c.keys(source, "field", "related!") && c.keys(r, "related", "via! field!") {
		if via := c.fact(v, r.get("via")); via != nil {
			col.Hop = c.join(r.get("field"), v, via)
			if col.Hop != nil {
				col.Fact = via
			}
		}
	}
	if t := col.result(); t != nil {
		c.assignable(n, t, f)
	}
	return col
}

func (c *compiler) fact(v *View, name *node) *Field {
	return c.field(name, "field of "+v.Source.Name, v.Source.Facts)
}

// result returns the type of what the column shows, or nil after an error.
func (col *Column) result() *Type {
	switch {
	case col.Function == "count" || col.Function == "count_distinct":
		return Primitive(Integer)
	case col.Function == "avg" && col.Type() != nil:
		return Primitive(Decimal)
	}
	return col.Type()
}

func (c *compiler) aggregate(v *View, n *node, sc scope) Column {
	const functions = "count sum min max avg count_distinct"
	c.keys(n, "an aggregate", functions+" where:22 skip_absent")
	col := Column{Where: c.predicate(n.get("where"), sc), SkipAbsent: c.flag(n.get("skip_absent"))}
	col.Function = cmp.Or(c.oneOf(n, "an aggregate", functions), "count")
	if col.Function == "count" {
		if argument := n.get("count"); argument.scalar() {
			c.errorf(argument, "count takes no field; write {count: {}}, or count_distinct")
		}
		return col
	}
	if argument := n.get(col.Function); argument.is(mapNode) && c.keys(argument, "a measure", "expr!") {
		col.Computed = c.expression(argument, c.text(argument.get("expr")), sc, nil)
	} else {
		col.Fact = c.fact(v, argument)
	}
	if t := col.Type(); t != nil && (col.Function == "sum" || col.Function == "avg") && !t.IsNumber() {
		c.errorf(n, "%s needs a number, and this is %s", col.Function, t.Name)
		col.Fact, col.Computed = nil, nil
	}
	return col
}

// join compiles a view's read of a field of the row that via names.
func (c *compiler) join(field *node, v *View, via *Field) *Hop {
	c.needs(field, 28, "reading through a reference")
	e := c.referent(field, via.Type, v.Source, via.Name)
	if e == nil {
		return nil
	}
	e.Viewed = true
	if !slices.Contains(v.Joins, e) {
		v.Joins = append(v.Joins, e)
	}
	if f := c.field(field, "field of "+e.Name, e.Facts); f != nil {
		return &Hop{e, f}
	}
	return nil
}
