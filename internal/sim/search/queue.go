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

// Push and Pop would allocate, so push and pop use heap.Fix instead.
func (*queue) Push(any) { panic("unused") }

func (*queue) Pop() any { panic("unused") }

func (q *queue) push(c candidate) {
	*q = append(*q, c)
	heap.Fix(q, len(*q)-1)
}

func (q *queue) pop() candidate {
	head, last := (*q)[0], len(*q)-1
	(*q)[0] = (*q)[last]
	if *q = (*q)[:last]; last > 0 {
		heap.Fix(q, 0)
	}
	return head
}
