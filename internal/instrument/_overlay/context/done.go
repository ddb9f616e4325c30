package context

import "unsafe"

func (c *cancelCtx) Done() <-chan struct{} {
	done := c.unravelRealDone()
	unravelPoint(unravelDone, *(*uintptr)(unsafe.Pointer(&done)), 0)
	return done
}
