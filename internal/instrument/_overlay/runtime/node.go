package runtime

// This file has what the runtime knows of nodes.

import _ "unsafe"

var unravelFileOwners [1 << 16]uint32

func init() { unravel.StopTimers, unravel.Files = unravelStopTimers, &unravelFileOwners }

// unravelNode returns the Lineage.Node of the caller.
//
//go:linkname unravelNode
//go:nosplit
func unravelNode() uint32 { return getg().unravel.Lineage.Node }

// unravelStopTimers can range over the heap, since stopping a timer only marks it.
func unravelStopTimers(node uint32) {
	for _, entry := range unravelBubble.timers.heap {
		if t := entry.timer; t.unravel.lineage.Node == node && !t.unravel.lasting {
			t.stop()
		}
	}
}
