package search

import (
	"container/heap"
)

// A queue is a heap of candidates, lowest score first.
type queue []candidate

func (q queue) Len() int { return len(q) }

func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }

func (q queue) Less(i, j int) bool {
	return q[i].score < q[j].score || q[i].score == q[j].score && q[i].tie < q[j].tie
}

// Push and Pop would allocate, so push and take use heap.Fix instead.
func (*queue) Push(any) { panic("unused") }

func (*queue) Pop() any { panic("unused") }

func (q *queue) push(c candidate) {
	*q = append(*q, c)
	heap.Fix(q, len(*q)-1)
}

func (q *queue) take(at int) candidate {
	taken, last := (*q)[at], len(*q)-1
	(*q)[at] = (*q)[last]
	*q = (*q)[:last]
	if at < last {
		heap.Fix(q, at)
	}
	return taken
}
