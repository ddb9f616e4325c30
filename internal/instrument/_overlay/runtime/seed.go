package runtime

// This file removes what would differ between two runs of one schedule.

import _ "unsafe"

// unravelProcs is the number of CPUs that a worker claims to have.
const unravelProcs = 4

// These are the random states of package initialization. Package crypto/rand has its own, so that its
// use changes no hash seed.
var (
	unravelInitRand   uint64
	unravelInitCrypto uint64 = 1 << 63
)

// unravelSeeded returns the random state that the caller draws from, if any:
// its own in an execution, and a fixed one while a worker initializes its
// packages, whose hash seeds last for all executions.
//
//go:nosplit
func unravelSeeded() *uint64 {
	gp := getg()
	switch {
	case !unravelWorker || gp.m.locks != 0:
		return nil
	case unravelLive() && unravel.Executing:
		return unravel.Rand
	case gp.goid == 1 && gp.lockedm != 0:
		return &unravelInitRand
	}
	return nil
}

// unravelDraw is SplitMix64.
//
//go:nosplit
func unravelDraw(state *uint64) uint64 {
	*state += 0x9e3779b97f4a7c15
	z := *state
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// These three are what libraries reach by linkname. The runtime keeps the real
// ones for its own sampling, which must not disturb the sequence.

//go:nosplit
func cheaprand() uint32 {
	if state := unravelSeeded(); state != nil {
		return uint32(unravelDraw(state))
	}
	return unravelRealcheaprand()
}

//go:nosplit
func cheaprand64() int64 { return int64(cheaprand())<<31 ^ int64(cheaprand()) }

//go:nosplit
func cheaprandn(n uint32) uint32 { return uint32(uint64(cheaprand()) * uint64(n) >> 32) }

// unravelTimerRand orders timers that are due at the same instant.
func unravelTimerRand() uint32 {
	if unravelInside() {
		return uint32(unravelDraw(unravel.Rand))
	}
	return unravelRealcheaprand()
}

//go:linkname unravelRandRead
func unravelRandRead(b []byte) bool {
	state := unravelSeeded()
	switch state {
	case nil:
		return false
	case &unravelInitRand:
		state = &unravelInitCrypto
	}
	var bits uint64
	for i := range b {
		if i%8 == 0 {
			bits = unravelDraw(state)
		}
		b[i] = byte(bits >> (i % 8 * 8))
	}
	return true
}
