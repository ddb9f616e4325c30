package explore_test

// This file has methods that write only under a condition, which a probe may take for readers.

import (
	"sync/atomic"
	"testing"

	"github.com/unravel-go/unravel/explore"
)

// A ballot takes marks only once it has a quorum, and lists them one at a time.
type ballot struct {
	faulty bool
	voters atomic.Int64
	marks  [2]atomic.Int64
}

const quorum = 50

func (b *ballot) Enrol() { b.voters.Add(1) }

func (b *ballot) Mark(box int) bool {
	if b.voters.Load() < quorum {
		return false
	}
	if b.faulty {
		b.marks[box&1].Store(-1)
	}
	b.marks[box&1].Store(1)
	return true
}

func (b *ballot) Marks() []int64 { return []int64{b.marks[0].Load(), b.marks[1].Load()} }

func TestGradualReaderBesideAWriterThatNoProbeSaw(t *testing.T) {
	beside := explore.Replay(`{"format": "unravel-failure/1", "scenario": {
		"prefix": [{"method": "Enrol", "times": 50}],
		"goroutines": [
			[{"method": "Marks"}],
			[{"method": "Mark", "args": [{"n": 2}]}, {"method": "Mark", "args": [{"n": 1}]}]]}}`)
	passes(t, explore.Methods(newOf[ballot]), beside)
	faulty := explore.Methods(func() *ballot { return &ballot{faulty: true} })
	fails(t, faulty, explore.NotLinearizable, says("Marks()", "-1"), beside)
}

// Each of a panel's dials is compared and then set, with no lock around the two.
type panel struct{ dials [8]atomic.Int64 }

func (p *panel) Set(dial, value int) { p.dials[dial&7].Store(int64(value)) }
func (p *panel) Get(dial int) int    { return int(p.dials[dial&7].Load()) }

func (p *panel) Replace(dial, old, value int) bool {
	if p.Get(dial) != old || old == 0 {
		return false
	}
	p.Set(dial, value)
	return true
}

func TestMethodThatWritesOnlyOverAGivenValueIsAWriter(t *testing.T) {
	fails(t, explore.Methods(newOf[panel]), explore.NotLinearizable, says("Replace("))
	// What a loose writer has overlapped is not compared, whereas a loose reader excuses nothing.
	passes(t, explore.Methods(newOf[panel]).Loose("Replace"), explore.Scenarios(400))
	fails(t, explore.Methods(newOf[panel]).Loose("Get"), explore.NotLinearizable, says("Replace("))
}
