package search

// This file makes up faults for the moments of an execution.

import (
	"math/bits"
	"slices"
	"time"

	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/sim/network"
)

// momentWeights says how often each kind of fault begins at each kind of moment.
var momentWeights = [sim.Crash + 1][sim.MomentKinds]int{
	sim.Delay:     {sim.Sending: 1},
	sim.Reset:     {sim.Sending: 3, sim.Sent: 1},
	sim.Partition: {sim.Calling: 3, sim.Sending: 3, sim.Sent: 2},
	sim.Pause:     {sim.Calling: 2, sim.Sending: 4, sim.Storing: 1, sim.Stepping: 3},
	sim.Crash:     {sim.Calling: 2, sim.Sending: 2, sim.Sent: 3, sim.Storing: 3, sim.Stepping: 1},
}

// An offerer draws faults. It draws a class before a moment, so that the one vote or write to a file
// does not drown among a thousand heartbeats.
type offerer struct {
	random *source
	run    *sim.Run
	// classes lists them by the kind of their moments, each as often as classWeight says.
	classes [sim.MomentKinds][]sim.Place
	// moments has indexes of the run's, by their class.
	moments map[sim.Place][]int32
	// callees has, for the start of a call, the node that the test sends its next message to.
	callees map[sim.Point]uint8
}

// classWeight favours the code of the main module, and the messages that clients send or get.
func classWeight(m *sim.Moment) int {
	isMessage := m.Kind == sim.Sending || m.Kind == sim.Sent
	switch {
	case m.Main:
		return 4
	case isMessage && (m.Host == 0 || m.Peer == 0):
		return 2
	}
	return 1
}

func calleesOf(moments []sim.Moment) map[sim.Point]uint8 {
	callees := map[sim.Point]uint8{}
	var next uint8
	for _, m := range slices.Backward(moments) {
		switch {
		case m.Kind == sim.Sending && m.Host == 0:
			next = m.Peer
		case m.Kind == sim.Calling:
			callees[m.Point] = next
		}
	}
	return callees
}

// offer adds to the feedback of an execution the faults that a sample asks for.
func offer(r *sim.Run, sample *Sample, random *source, f *Feedback) {
	const triesEach = 8
	o := offerer{random: random, run: r, moments: map[sim.Place][]int32{}, callees: calleesOf(r.Moments)}
	for i, m := range r.Moments {
		if o.moments[m.Class] == nil {
			f.Classes = append(f.Classes, m.Class)
			for range classWeight(&m) {
				o.classes[m.Kind] = append(o.classes[m.Kind], m.Class)
			}
		}
		o.moments[m.Class] = append(o.moments[m.Class], int32(i))
	}
	var kinds []sim.FaultKind
	for kind := sim.Delay; kind <= sim.Crash; kind++ {
		if sample.Faults.Has(kind) {
			kinds = append(kinds, kind)
		}
	}
	for tries := 0; tries < triesEach*sample.Offers && len(f.Offers) < sample.Offers; tries++ {
		kind := kinds[random.below(len(kinds))]
		if m := o.moment(kind); m != nil {
			if fault, ok := o.fault(kind, m); ok {
				f.Offers = append(f.Offers, sim.Choice{Point: m.Point, Fault: fault})
			}
		}
	}
}

// weighted returns an index, each as often as its weight says, or -1 if all are 0.
func (s *source) weighted(weights []int) int {
	chosen, sum := -1, 0
	for i, weight := range weights {
		sum += weight
		if weight > 0 && s.below(sum) < weight {
			chosen = i
		}
	}
	return chosen
}

// moment draws one for a kind of fault, or returns nil if there is none.
func (o *offerer) moment(kind sim.FaultKind) *sim.Moment {
	weights := momentWeights[kind]
	for at, classes := range o.classes {
		if len(classes) == 0 {
			weights[at] = 0
		}
	}
	at := o.random.weighted(weights[:])
	if at < 0 {
		return nil
	}
	alike := o.moments[o.classes[at][o.random.below(len(o.classes[at]))]]
	return &o.run.Moments[alike[o.random.below(len(alike))]]
}

// fault draws one of a kind for a moment, and reports whether there is any.
func (o *offerer) fault(kind sim.FaultKind, m *sim.Moment) (sim.Fault, bool) {
	f, random, nodes := sim.Fault{Kind: kind}, o.random, m.Nodes
	switch {
	case kind == sim.Reset:
		f.Split = m.Kind == sim.Sending && random.oneIn(4)
		return f, !m.Datagram
	case kind == sim.Delay:
		o.delay(&f, m)
		return f, true
	case kind == sim.Pause && m.Kind != sim.Calling && (nodes == 0 || m.Host != 0 && random.oneIn(3)):
		f.Length = o.length()
		return f, true
	case nodes == 0:
		return f, false
	}
	f.Hosts, f.Length = 1<<o.victim(kind, m), o.length()
	if kind == sim.Partition {
		o.partition(&f, nodes)
	}
	if kind == sim.Crash && random.oneIn(5) {
		f.Hosts = nodes
	}
	if kind == sim.Crash && random.oneIn(2) {
		f.Length = 0
	}
	return f, true
}

func (o *offerer) delay(f *sim.Fault, m *sim.Moment) {
	f.Length = o.length()
	if o.random.oneIn(3) {
		f.Length = max(f.Length>>(3+o.random.below(4)), time.Microsecond).Round(time.Microsecond)
	}
	switch way := o.random.below(3); {
	case !m.Datagram:
		f.Split = way == 0
	case way == 0:
		f.Lose, f.Length = true, 0
	default:
		f.Double = way == 1
	}
}

// victim draws the number of a node, mostly of one that the moment is about.
func (o *offerer) victim(kind sim.FaultKind, m *sim.Moment) int {
	first, second := m.Host, m.Peer
	if first == 0 || second != 0 && (o.random.oneIn(4) || kind == sim.Partition && o.random.oneIn(3)) {
		first = second
	}
	if m.Kind == sim.Calling && !o.random.oneIn(3) {
		first = o.callees[m.Point]
	}
	if first != 0 {
		return int(first)
	}
	nodes := uint64(m.Nodes)
	for range o.random.below(bits.OnesCount64(nodes)) {
		nodes &= nodes - 1 // drops the lowest
	}
	return bits.TrailingZeros64(nodes)
}

// partition draws the sides of one, of which the first has the victim already.
func (o *offerer) partition(f *sim.Fault, all network.HostSet) {
	const test network.HostSet = 1
	some := network.HostSet(o.random.draw()) & all &^ f.Hosts
	f.Others = all &^ f.Hosts
	switch way := o.random.below(8); {
	case f.Others == 0 || way == 0:
		f.Others |= test
	case some == 0 || some == f.Others:
	case way < 3: // the rest still reach both sides
		f.Others = some
	case way < 5 && bits.OnesCount64(uint64(all)) > 3:
		f.Hosts, f.Others = all&^some, some
	}
	f.OneWay = o.random.oneIn(4)
	if f.OneWay && o.random.oneIn(2) {
		f.Hosts, f.Others = f.Others, f.Hosts
	}
}

// length draws that of a fault. Where timers keep going off, a fault costs in proportion to its length, so
// a long one is taken less often, and each length gets about the same CPU.
func (o *offerer) length() time.Duration {
	const cheapTicks, mostDraws = 100, 16
	elapsed := max(time.Duration(o.run.Now()-o.run.Start), time.Second)
	ticksPerSecond := float64(o.run.AllTicks) / elapsed.Seconds()
	for draws := 1; ; draws++ {
		length := o.beyondTimeout()
		ticks := ticksPerSecond * length.Seconds()
		if draws == mostDraws || o.random.fraction()*ticks <= cheapTicks {
			return length
		}
	}
}

// beyondTimeout draws a time that is longer than one of the execution's timeouts, the common ones more often.
func (o *offerer) beyondTimeout() time.Duration {
	// Timers that are shorter are mere waits, and waiting for longer ones would take all of the budget.
	const shortest, longest = 20, 36 // bits: a millisecond, and a minute
	var weights [longest + 1]int
	for size := shortest; size <= longest; size++ {
		weights[size] = bits.Len32(uint32(o.run.Timeouts[size]))
	}
	// What a short fault shows a long one mostly shows too, and shrinking shortens it.
	size := max(o.random.weighted(weights[:]), o.random.weighted(weights[:]))
	if size < 0 {
		return time.Second
	}
	length := time.Duration(1) << size
	if length < 4*time.Second { // a system may take several timeouts to act
		length <<= o.random.below(4)
	}
	return RoundUp(length)
}

// RoundUp returns the first of 1, 2, 5, 10, 20 and so on nanoseconds that is no less than d.
func RoundUp(d time.Duration) time.Duration {
	for power := time.Duration(1); ; power *= 10 {
		for _, digit := range [...]time.Duration{1, 2, 5} {
			if digit*power >= d {
				return digit * power
			}
		}
	}
}
