package historyfile

import (
	"bytes"
	"runtime"
	"sync"
)

// A scanner visits the items of a text, which starts on the given line of its file. An item
// is valid only during its visit.
type scanner[T any] func(text []byte, line int, visit func(*T) error) error

// chunkSize is about how much text is read on one goroutine.
const chunkSize = 1 << 20

// A chunk is some lines of a text, with what was read from them.
type chunk[T any] struct {
	start, line int
	items       []T
	err         error
	read        sync.WaitGroup
}

// inChunks returns a scanner that gives the same result as scan, and that reads a long text
// on all cores.
//
// It cuts the text before lines that start with a brace, in the hope that an item starts
// there. If one does not, the chunk before it ends in the middle of an item, and fails. The
// text is then read in one piece from the start of that chunk, as it is after any other fault.
func inChunks[T any](scan scanner[T]) scanner[T] {
	return func(text []byte, line int, visit func(*T) error) error {
		if len(text) < 2*chunkSize || runtime.GOMAXPROCS(0) == 1 {
			return scan(text, line, visit)
		}
		var queue []*chunk[T]
		defer func() {
			for _, c := range queue {
				c.read.Wait()
			}
		}()
		next := 0
		begin := func(space []T) {
			c, part := &chunk[T]{start: next, line: line, items: space}, firstChunk(text[next:])
			queue, next, line = append(queue, c), next+len(part), line+bytes.Count(part, []byte("\n"))
			c.read.Go(func() {
				c.err = scan(part, c.line, func(item *T) error {
					c.items = append(c.items, *item)
					return nil
				})
			})
		}
		for len(queue) <= runtime.GOMAXPROCS(0) && next < len(text) {
			begin(nil)
		}
		for ; len(queue) > 0; queue = queue[1:] {
			c := queue[0]
			c.read.Wait()
			if c.err != nil {
				return scan(text[c.start:], c.line, visit)
			}
			for i := range c.items {
				if err := visit(&c.items[i]); err != nil {
					return err
				}
			}
			if next < len(text) {
				begin(c.items[:0])
			}
		}
		return nil
	}
}

func firstChunk(text []byte) []byte {
	if len(text) <= chunkSize {
		return text
	}
	if i := bytes.Index(text[chunkSize:], []byte("\n{")); i >= 0 {
		return text[:chunkSize+i+1]
	}
	return text
}
