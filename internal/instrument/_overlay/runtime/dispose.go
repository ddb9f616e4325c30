package runtime

// This file ends the goroutines that an execution leaves behind.

// unravelCollect has the collector find the goroutines that wait for something
// that no other can reach.
func unravelCollect() {
	goroutineLeakGC()
	forEachGRace(func(gp *g) {
		if gp.bubble == &unravelBubble && readgstatus(gp) == _Gleaked {
			unravelDispose(unravelHandle(gp))
		}
	})
}

func unravelDispose(h unravelG) {
	gp := unravelGoroutine(h)
	systemstack(func() {
		status := readgstatus(gp) &^ _Gscan
		if status == _Gwaiting || status == _Gleaked {
			switch why := gp.waitreason; {
			case why == waitReasonSyncCondWait:
				unravelLeaveCond(gp.waiting)
			case why.isSyncWait() && gp.waiting != nil:
				unravelLeaveSema(gp.waiting)
			}
		}
		for s := gp.waiting; s != nil; s = s.waitlink {
			if c := s.c.get(); c != nil {
				c.sendq.dequeueSudoG(s)
				c.recvq.dequeueSudoG(s)
			}
		}
		gp.bubble, gp.waiting, gp.unravel = nil, nil, unravelState{}
		if gp.lockedm != 0 {
			return // its thread waits for it, so it stays, out of anyone's reach
		}
		pp := getg().m.p.ptr()
		casgstatus(gp, status, _Gdead)
		gcController.addScannableStack(pp, -int64(gp.stack.hi-gp.stack.lo))
		gp._defer, gp._panic, gp.param, gp.timer, gp.labels, gp.coroarg = nil, nil, nil, nil, nil, nil
		gp.activeStackChans, gp.preemptStop, gp.paniconfault = false, false, false
		gp.waitreason = waitReasonZero
		gp.parkingOnChan.Store(false)
		gp.selectDone.Store(0)
		gfput(pp, gp)
	})
}

func unravelLeaveCond(s *sudog) {
	l := (*notifyList)(s.elem.get())
	var prev *sudog
	for link := &l.head; *link != nil; prev, link = *link, &(*link).next {
		if *link == s {
			*link = s.next
			if l.tail == s {
				l.tail = prev
			}
			return
		}
	}
}

// unravelLeaveSema takes s off its semaphore. The queue gives up only its head,
// so those before s are woken, find nothing to acquire, and queue again. If they
// have leaked they stay off it, and wait for nothing when their own turn comes.
func unravelLeaveSema(s *sudog) {
	addr := (*uint32)(s.elem.get())
	root := semtable.rootFor(addr)
	for {
		lock(&root.lock)
		head, _, _ := root.dequeue(addr)
		root.nwait.Add(-1)
		unlock(&root.lock)
		if head == s {
			return
		}
		if readgstatus(head.g)&^_Gscan != _Gleaked {
			ready(head.g, 0, false)
		}
	}
}
