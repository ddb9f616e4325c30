package linearize

import (
	"context"
	"errors"
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"
)

const (
	heapInterval   = 5 * time.Millisecond
	reportInterval = 100 * time.Millisecond
)

// A budget is the time and memory of one check, shared by its partitions. It
// is polled, so it needs no timer, and a short check never reads the clock.
type budget struct {
	ctx   context.Context
	opts  *options
	total int          // completed calls in the history
	done  atomic.Int64 // of which an order is known

	mu       sync.Mutex
	began    time.Time // of the first poll
	measured time.Time // when the heap was last read
	reported time.Time
	polls    int
	baseline int64 // the heap when it was first read
	spent    error
}

// errSettled halts the other partitions once one has decided the verdict.
var errSettled = errors.New("another partition settled the verdict")

// poll returns the reason to stop, if there is one.
func (b *budget) poll() error {
	if b.ctx.Err() != nil {
		return context.Cause(b.ctx)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	if b.began.IsZero() {
		b.began, b.measured, b.reported = now, now, now
	}
	if b.spent != nil {
		return b.spent
	}
	if b.opts.timeout > 0 && now.Sub(b.began) > b.opts.timeout {
		b.spent = ErrTimeout
	}
	b.polls++ // because in a synctest bubble the clock stands still
	if b.opts.memory > 0 && (now.Sub(b.measured) > heapInterval || b.polls%64 == 0) {
		b.measured = now
		if b.heapIsFull() {
			b.spent = ErrMemory
		}
	}
	if b.opts.progress != nil && now.Sub(b.reported) > reportInterval {
		b.reported = now
		b.opts.progress(min(int(b.done.Load()), b.total), b.total)
	}
	return b.spent
}

// heapIsFull does not count garbage. It gives up when a collection frees less
// than a quarter of the limit, or collections would follow without a pause.
func (b *budget) heapIsFull() bool {
	heap := heapBytes()
	if b.baseline == 0 || heap < b.baseline {
		b.baseline = heap
	}
	if heap-b.baseline <= b.opts.memory {
		return false
	}
	runtime.GC()
	return heapBytes()-b.baseline > b.opts.memory-b.opts.memory/4
}

func heapBytes() int64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}
