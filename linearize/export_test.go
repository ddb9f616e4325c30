package linearize

// Stride sets the distance between checkpoints.
func Stride(returns int32) Option {
	return func(o *options) { o.stride = returns }
}
