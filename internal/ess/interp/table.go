package interp

import (
	"slices"

	"github.com/unravel-go/unravel/internal/ess/value"
)

// A row is one version of what is stored under a key. It never changes.
type row struct {
	key   string
	facts []value.Value // nil once deleted
	// maybe says that the row may also not exist.
	maybe bool
	// by wrote this version, and prev is the one before it, which a view that
	// lags may still show.
	by   Writer
	prev *row
}

func (r *row) live() bool { return r != nil && r.facts != nil }

func sameRow(a, b *row) bool {
	for ; a != b; a, b = a.prev, b.prev {
		if a == nil || b == nil || a.key != b.key || a.maybe != b.maybe || a.by != b.by ||
			!slices.EqualFunc(a.facts, b.facts, value.Same) {
			return false
		}
	}
	return true
}

// digest is the same for rows that are the same.
func (r *row) digest() uint64 {
	if r == nil {
		return 0
	}
	h := hash(r.key, uint64(r.by.Seq))
	for _, v := range r.facts {
		n, _ := v.Int()
		h = hash(v.Text(), h+uint64(n))
	}
	return h
}

// A table is a persistent hash trie of rows. A write copies one path, so a step
// costs about the same however many rows there are, and the tables of different
// orders of the same calls share nearly everything. Keys are never removed, so
// the shape depends only on which keys there are. The zero table is empty.
type table struct {
	row  *row
	kids *[fanout]table
	live int // how many of its rows are not deleted
}

const (
	fanoutBits = 3
	fanout     = 1 << fanoutBits
	hashLevels = 64 / fanoutBits
)

// hash is fixed, unlike package maphash, so that rows come in the same order in
// every process.
func hash(s string, h uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15
	h = (h + uint64(len(s))) * odd
	for ; len(s) >= 8; s = s[8:] {
		word := uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
			uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
		h = (h ^ h>>32 ^ word) * odd
	}
	for i := range len(s) {
		h = (h ^ h>>32 ^ uint64(s[i])) * odd
	}
	h = (h ^ h>>32) * odd
	return h ^ h>>32
}

// branch returns which child holds the key with hash h. Keys whose hashes are
// equal are told apart by hashing them again.
func branch(key string, h uint64, level int) uint64 {
	if level >= hashLevels {
		return hash(key, uint64(level)) % fanout
	}
	return h >> (level * fanoutBits) % fanout
}

func (t table) get(key string) *row {
	h := hash(key, 0)
	for level := 0; t.kids != nil; level++ {
		t = t.kids[branch(key, h, level)]
	}
	if t.row != nil && t.row.key == key {
		return t.row
	}
	return nil
}

func (t table) put(r *row, h uint64, level int) table {
	if t.kids == nil && (t.row == nil || t.row.key == r.key) {
		leaf := table{row: r}
		if r.live() {
			leaf.live = 1
		}
		return leaf
	}
	kids := new([fanout]table)
	if t.kids != nil {
		*kids = *t.kids
	} else {
		kids[branch(t.row.key, hash(t.row.key, 0), level)] = t
	}
	i := branch(r.key, h, level)
	others := t.live - kids[i].live
	kids[i] = kids[i].put(r, h, level+1)
	return table{kids: kids, live: others + kids[i].live}
}

// nth returns the n'th row that is not deleted, in the order of all.
func (t table) nth(n int) *row {
	for t.kids != nil {
		i := 0
		for ; n >= t.kids[i].live; i++ {
			n -= t.kids[i].live
		}
		t = t.kids[i]
	}
	return t.row
}

// all yields every row, deleted ones too.
func (t table) all(yield func(*row) bool) { t.walk(yield) }

func (t table) walk(yield func(*row) bool) bool {
	if t.kids == nil {
		return t.row == nil || yield(t.row)
	}
	for i := range t.kids {
		if kid := t.kids[i]; kid != (table{}) && !kid.walk(yield) {
			return false
		}
	}
	return true
}

func sameTable(a, b table) bool {
	if a.kids == nil || b.kids == nil || a.kids == b.kids {
		return a.kids == b.kids && sameRow(a.row, b.row)
	}
	return slices.EqualFunc(a.kids[:], b.kids[:], sameTable)
}
