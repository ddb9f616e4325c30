package ir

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
	// It is nil for a count.
	Fact *Field
	// Hop is the field shown of the row that Fact names, or nil.
	Hop *Hop
	// Function is the aggregate, or "".
	Function   string
	Where      *Predicate
	SkipAbsent bool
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
