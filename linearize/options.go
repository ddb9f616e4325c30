package linearize

import "time"

// An Option changes how histories are checked.
type Option func(*options)

type options struct {
	timeout  time.Duration
	memory   int64
	progress func(done, total int)

	// The tuning of the search, which tests shrink so that short histories take
	// every path.

	// stride is the least number of returns between checkpoints, and the unit
	// of a window's size.
	stride int32
	// effort is how many nodes a window may visit at its first try.
	effort int
	// long is the number of calls from which windows pay without hints.
	// A plain search remembers every config that it has visited, and windows
	// forget the old ones.
	long int32
	// fewOverlapping is the most calls that may overlap before it pays to prune
	// their orders.
	fewOverlapping int
}

var defaults = options{timeout: time.Minute, memory: 1 << 30, stride: 4, effort: 2048, long: 8192, fewOverlapping: 8}

// Timeout limits the time of one check. The default is a minute, and zero
// means no limit. A function of the model is never interrupted.
func Timeout(d time.Duration) Option {
	return func(o *options) { o.timeout = d }
}

// Memory limits how many bytes the heap may grow by during one check. The
// default is 1 GiB, and zero means no limit. The heap is the whole process's,
// since that is the only way to count what the model's states hold.
func Memory(bytes int64) Option {
	return func(o *options) { o.memory = bytes }
}

// Progress has a long check call report about ten times a second, with the
// number of completed calls that it has found an order for. Calls of report
// do not overlap.
func Progress(report func(done, total int)) Option {
	return func(o *options) { o.progress = report }
}
