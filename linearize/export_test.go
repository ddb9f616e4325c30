package linearize

// Windows makes even a short history go through windows, with the given
// distance between checkpoints and the given first effort.
func Windows(stride int32, effort int) Option {
	return func(o *options) { o.stride, o.effort, o.long = stride, effort, 0 }
}

// Crowded gives even a history of one client the search that is meant for many.
func Crowded(o *options) { o.crowd = 0 }
