package ir

import "github.com/unravel-go/unravel/internal/ess/value"

// A View shows the rows of an entity.
type View struct {
	Decl
	Index          int
	Source         *Entity
	Fields, Params Fields
	Columns        []Column // one for each field
	ReadYourWrites bool
	Filter         *Predicate
	OrderBy        []Ranking
	Paging         *Paging
	Aggregated     bool
	// Default is what a read by identity shows where there is no such row, or nil.
	Default *DefaultRow
	// Key is the position of the identity among the fields, or -1.
	Key int
	// Joins are the other entities that the view reads.
	Joins []*Entity
	// Actors have the grant. A view with none is open to all.
	Actors []*Actor
}

// A Column says how a field of a view is computed.
type Column struct {
	// Fact is the fact of the source row that it shows, aggregates or follows.
	// It is nil for a count, and where Computed takes its place.
	Fact     *Field
	Computed *Operand
	// Hop is the field shown of the row that Fact names, or nil.
	Hop *Hop
	// Function is the aggregate, or "".
	Function   string
	Where      *Predicate
	SkipAbsent bool
}

// Type returns the type of what the column reads of a row, or nil for a count.
func (col *Column) Type() *Type {
	switch {
	case col.Computed != nil:
		return col.Computed.Type
	case col.Hop != nil:
		return col.Hop.Field.Type
	case col.Fact != nil:
		return col.Fact.Type
	}
	return nil
}

// Direct reports whether the column reads a fact as it is stored.
func (col *Column) Direct() bool { return col.Fact != nil && col.Hop == nil }

// A DefaultRow is a record of a view's fields. The identity in it is that of the
// parameter Param.
type DefaultRow struct {
	Param  *Field
	Record []value.Value
}

// A Ranking is one key of a view's order.
type Ranking struct {
	Field      *Field
	Descending bool
}

func (r Ranking) String() string {
	if r.Descending {
		return r.Field.Name + " desc"
	}
	return r.Field.Name + " asc"
}

// Paging names the parameters that choose a page.
type Paging struct {
	Page, Size *Field
	First      int
	Total      bool
}
