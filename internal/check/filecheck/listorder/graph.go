package listorder

import (
	"cmp"
	"slices"
)

// A graph says what must come before what. Its first nodes are the transactions. The
// others are junctions, each of which saves an edge from each of many to each of many.
type graph struct {
	transactions int
	edges        [][]edge // from each node
}

type edge struct {
	to int
	// witness is a third transaction whose read shows the edge, or none.
	witness int
}

func newGraph(transactions int) *graph {
	return &graph{transactions: transactions, edges: make([][]edge, transactions)}
}

func (g *graph) newJunction() int {
	g.edges = append(g.edges, nil)
	return len(g.edges) - 1
}

// add adds an edge, unless it is from none or from a node to itself.
func (g *graph) add(from, to, witness int) {
	if from != none && from != to {
		g.edges[from] = append(g.edges[from], edge{to, witness})
	}
}

// addAll puts each of some transactions before each of others but itself. The others must
// be sorted.
func (g *graph) addAll(some, others []int) {
	// One that is among both comes between the rest. Through a junction it would come
	// before itself.
	between := g.newJunction()
	for _, t := range some {
		if _, found := slices.BinarySearch(others, t); found {
			between = t
		}
	}
	for _, t := range some {
		g.add(t, between, none)
	}
	for _, t := range others {
		g.add(between, t, none)
	}
}

// addRealTime puts each transaction before those that start after it has ended, through a
// chain of junctions with one for each end.
func addRealTime[V comparable](g *graph, h History[V]) {
	var ended []int
	for t := range h {
		if !h[t].TimedOut {
			ended = append(ended, t)
		}
	}
	slices.SortFunc(ended, func(a, b int) int { return cmp.Compare(h[a].End, h[b].End) })
	first, previous := len(g.edges), none
	for _, t := range ended {
		end := g.newJunction()
		g.add(t, end, none)
		g.add(previous, end, none)
		previous = end
	}
	for t := range h {
		earlier, _ := slices.BinarySearchFunc(ended, h[t].Start, func(u int, start int64) int {
			return cmp.Compare(h[u].End, start)
		})
		if earlier > 0 {
			g.add(first+earlier-1, t, none)
		}
	}
}

// sort returns the transactions in an order that respects the edges. If there is none, it
// returns those of a short cycle, with its witnesses.
func (g *graph) sort() (order, cycle []int) {
	waitsFor := make([]int, len(g.edges))
	for _, edges := range g.edges {
		for _, e := range edges {
			waitsFor[e.to]++
		}
	}
	for node, count := range waitsFor {
		if count == 0 {
			order = append(order, node)
		}
	}
	for i := 0; i < len(order); i++ {
		for _, e := range g.edges[order[i]] {
			waitsFor[e.to]--
			if waitsFor[e.to] == 0 {
				order = append(order, e.to)
			}
		}
	}
	if len(order) < len(g.edges) {
		return nil, g.shortestCycle(g.onACycle(waitsFor))
	}
	return slices.DeleteFunc(order, func(node int) bool { return node >= g.transactions }), nil
}

// onACycle returns a transaction on a cycle, given the nodes that still wait. Each of those
// waits for another, so a walk back from any of them comes round.
func (g *graph) onACycle(waitsFor []int) int {
	before := make([]int, len(g.edges))
	for node, edges := range g.edges {
		if waitsFor[node] == 0 {
			continue
		}
		for _, e := range edges {
			before[e.to] = node
		}
	}
	node := slices.IndexFunc(waitsFor, func(count int) bool { return count > 0 })
	for visited := make([]bool, len(g.edges)); !visited[node] || node >= g.transactions; node = before[node] {
		visited[node] = true
	}
	return node
}

// shortestCycle returns the transactions and the witnesses of the cycle through start that
// has the fewest transactions.
func (g *graph) shortestCycle(start int) (cycle []int) {
	type arrival struct{ from, witness int }
	arrivals := make(map[int]arrival)
	for level := []int{start}; len(level) > 0; {
		var next []int
		for i := 0; i < len(level); i++ {
			for _, e := range g.edges[level[i]] {
				if _, reached := arrivals[e.to]; reached {
					continue
				}
				arrivals[e.to] = arrival{level[i], e.witness}
				if e.to >= g.transactions { // a junction does not count
					level = append(level, e.to)
				} else {
					next = append(next, e.to)
				}
			}
		}
		if _, closed := arrivals[start]; closed {
			break
		}
		level = next
	}
	for node := start; len(cycle) == 0 || node != start; node = arrivals[node].from {
		if node < g.transactions {
			cycle = append(cycle, node, arrivals[node].witness)
		}
	}
	return cycle
}
