package linearize

// Histories shorter than this are checked on the caller's goroutine alone.
const parallelCalls = 128

// undivided is the partitions of a history whose model has no Partition.
var undivided = [][]int32{nil}

// decide looks for an order that explains the calls of h up to the cut. If a
// partition has none, it returns the search that showed it.
func (c *Checker[S, I, O]) decide(h History[I, O], upTo moment) (failed *search[S, I, O], err error) {
	parts, err := c.partition(h)
	if err != nil {
		return nil, err
	}
	if len(parts) > 1 && len(h) >= parallelCalls {
		return c.decideInParallel(h, parts, upTo)
	}
	for _, part := range parts {
		if ok, err := c.search.run(h, part, upTo); err != nil {
			return nil, err
		} else if !ok {
			return &c.search, nil
		}
	}
	return nil, nil
}

// partition groups the indexes of h by object. A history is linearizable if
// the history of each object is (Herlihy and Wing, 1990).
func (c *Checker[S, I, O]) partition(h History[I, O]) (parts [][]int32, err error) {
	if c.model.Partition == nil {
		return undivided, nil
	}
	defer recoverInto(&err)
	numbers := make(map[string]int32)
	partOf := make([]int32, len(h))
	var sizes []int
	for i := range h {
		key := c.model.Partition(h[i].Input)
		n, ok := numbers[key]
		if !ok {
			n = int32(len(sizes))
			numbers[key] = n
			sizes = append(sizes, 0)
		}
		partOf[i] = n
		sizes[n]++
	}
	parts = make([][]int32, len(sizes))
	space := make([]int32, len(h))
	for n, size := range sizes {
		parts[n], space = space[:0:size], space[size:]
	}
	for i, n := range partOf {
		parts[n] = append(parts[n], int32(i))
	}
	return parts, nil
}
