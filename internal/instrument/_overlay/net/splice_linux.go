package net

import "internal/poll"

// unravelSplice leaves a copy to or from a simulated socket to Read and Write.
//
//go:norace
func unravelSplice(dst, src *poll.FD, remain int64) (written int64, handled bool, err error) {
	if dst.Unravel != nil || src.Unravel != nil || unravelExecuting() {
		return 0, false, nil
	}
	return pollSplice(dst, src, remain)
}
