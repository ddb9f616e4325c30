package linearize

import (
	"hash/maphash"

	"github.com/unravel-go/unravel/model"
)

// A node is a config that a window has visited.
type node[S any] struct {
	config[S]
	parent *node[S] // the node before it in its window
	// unseen means that the last call needed a reason to be taken, and that no read
	// gave it one, so the next call must. If it is also removable, it timed out and did
	// nothing but change the state, so the next call must turn out differently for it.
	unseen, removable bool
	timedOutUsed      int32 // how many timed-out calls the window has used so far
	via               int32 // in a plain search, the last call's element of the list

	hash uint64   // of all but config.used
	next *node[S] // in the table's bucket
}

// A table holds the nodes that need no second visit: those that cannot reach
// the goal, and those on the path that a window is exploring.
type table[S any] struct {
	buckets []*node[S]
	size    int
	// inBlocks has nodes allocated many at a time, which is quicker. It is for a search
	// that forgets none, since one node keeps its whole block alive.
	inBlocks bool
	block    []node[S] // the latest nodes, with room for more
	// Nodes before horizon are forgotten when the table fills, which keeps
	// its size independent of the history's length.
	horizon int32
}

const minBuckets = 64

var hashSeed = maphash.MakeSeed()

func (t *table[S]) reset() {
	switch {
	case len(t.buckets) > 16*minBuckets:
		t.buckets = nil
	case t.size > 0:
		clear(t.buckets)
	}
	t.size, t.horizon, t.inBlocks, t.block = 0, 0, false, t.block[:0]
}

func (t *table[S]) newNode() *node[S] {
	const smallest, largest = 8, 128
	if !t.inBlocks {
		return new(node[S])
	}
	if len(t.block) == cap(t.block) {
		t.block = make([]node[S], 0, min(max(2*cap(t.block), smallest), largest))
	}
	t.block = t.block[:len(t.block)+1]
	return &t.block[len(t.block)-1]
}

func (t *table[S]) bucket(hash uint64) **node[S] {
	return &t.buckets[hash&uint64(len(t.buckets)-1)]
}

func (t *table[S]) insert(n *node[S]) {
	b := t.bucket(n.hash)
	n.next, *b = *b, n
	t.size++
}

// makeRoom ensures that the table can take one more node.
func (t *table[S]) makeRoom() {
	if t.size < len(t.buckets) {
		return
	}
	var kept *node[S]
	count := 0
	for _, n := range t.buckets {
		for n != nil {
			next := n.next
			if n.pos >= t.horizon {
				n.next, kept = kept, n
				count++
			} else {
				n.next = nil
			}
			n = next
		}
	}
	size := max(len(t.buckets), minBuckets)
	if count > size/2 {
		size *= 4
	}
	t.buckets, t.size = make([]*node[S], size), 0
	for kept != nil {
		n := kept
		kept = n.next
		t.insert(n)
	}
}

// reopen removes n and the nodes before it, whose search is not finished.
func (t *table[S]) reopen(n *node[S]) {
	for ; n != nil; n = n.parent {
		for link := t.bucket(n.hash); *link != nil; link = &(*link).next {
			if *link == n {
				*link, n.next = n.next, nil
				t.size--
				break
			}
		}
	}
}

// visit adds c to t and returns its node, or nil if c needs no visit.
func (s *search[S, I, O]) visit(t *table[S], c *config[S], parent *node[S]) *node[S] {
	t.makeRoom()
	n := s.unvisited(t, c, parent)
	if n != nil {
		t.insert(n)
	}
	return n
}

// unvisited returns a node for c, unless t holds a config that differs from it only in
// having used no more timed-out calls and in being free to skip no fewer overwrites, and
// so can do all that c can. The table must have buckets.
func (s *search[S, I, O]) unvisited(t *table[S], c *config[S], parent *node[S]) *node[S] {
	hash := s.hash(c)
	for n := *t.bucket(hash); n != nil; n = n.next {
		s.tick() // a bucket can be long
		if n.hash != hash || n.pos != c.pos || n.taken != c.taken || n.anyState != c.anyState {
			continue
		}
		if n.used.subsetOf(&c.used) && n.skipBefore >= c.skipBefore && (c.anyState || s.model.Same(n.state, c.state)) {
			return nil
		}
	}
	n := t.newNode()
	*n = node[S]{config: *c, parent: parent, hash: hash}
	return n
}

func (s *search[S, I, O]) hash(c *config[S]) uint64 {
	h := mix(mix(uint64(c.pos)) ^ c.taken.low)
	if c.taken.high != "" {
		h ^= maphash.String(hashSeed, c.taken.high)
	}
	if c.anyState {
		return h
	}
	return mix(h ^ hashState(s.model, c.state))
}

func hashState[S, I, O any](m *model.Model[S, I, O], state S) uint64 {
	switch {
	case m.Hash != nil:
		return m.Hash(state)
	case m.Equal == nil:
		return maphash.Comparable(hashSeed, any(state))
	}
	return 0
}

// mix spreads each bit of h over the result.
func mix(h uint64) uint64 {
	h = (h ^ h>>32) * 0x9e3779b97f4a7c15
	return h ^ h>>29
}
