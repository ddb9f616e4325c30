package sample

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/model"
)

type (
	// An Input is a call of a register, or of a store of them.
	Input = model.Input[int]
	// An Output is its result.
	Output = model.Output[int]
	// A History has such calls, at times that are all different and count up from 0.
	History = linearize.History[Input, Output]
)

// Traffic describes the clients of a store of registers, which start at 0. They read,
// write values that are never written again, and swap the last value that they saw. Some
// are four times as fast as others, and any may stall for hundreds of calls.
type Traffic struct {
	Calls, Clients int
	// Keys, if not zero, is the number of registers. Some are far more popular than others.
	Keys int
	// TimedOut is the share of writes and swaps whose answer is lost.
	TimedOut float64
	// Stale makes the history illegal: one read near its end gets an overwritten value.
	Stale bool
}

// History simulates the traffic.
func (tr Traffic) History() History {
	type client struct{ call, phase, seen, stalledUntil int }
	const starting, acting, ending = 0, 1, 2
	var (
		r       = rand.New(rand.NewPCG(uint64(tr.Calls), uint64(tr.Clients)))
		keys    = rand.NewZipf(r, 1.1, 1, uint64(max(tr.Keys-1, 0)))
		clients = make([]client, tr.Clients)
		store   = map[string]int{}
		h       = make(History, 0, tr.Calls)
		now     int64
	)
	for tick := 0; now < int64(2*tr.Calls); tick++ {
		id := r.IntN(len(clients))
		c := &clients[id]
		if tick < c.stalledUntil || r.IntN(4) > id%4 || c.phase == starting && len(h) == tr.Calls {
			continue
		}
		switch c.phase {
		case starting:
			inputs := []Input{
				{Op: model.Read},
				{Op: model.Write, Value: len(h) + 1},
				{Op: model.CAS, Old: c.seen, Value: len(h) + 1},
			}
			in := inputs[r.IntN(5)%3]
			if tr.Keys > 0 {
				in.Key = fmt.Sprint("k", keys.Uint64())
			}
			c.call, h = len(h), append(h, linearize.Call[Input, Output]{Client: id, Input: in, Start: now})
			now++
		case acting:
			call := &h[c.call]
			switch in := call.Input; {
			case in.Op == model.Read:
				call.Output.Value = store[in.Key]
			case in.Op == model.Write || store[in.Key] == in.Old:
				store[in.Key], call.Output.OK = in.Value, in.Op == model.CAS
			}
			c.seen = store[call.Input.Key]
		case ending:
			call := &h[c.call]
			call.End, call.TimedOut = now, call.Input.Op != model.Read && r.Float64() < tr.TimedOut
			now++
		}
		if c.phase = (c.phase + 1) % 3; r.IntN(3000) == 0 {
			c.stalledUntil = tick + r.IntN(3000)
		}
	}
	if tr.Stale {
		makeStale(h[len(h)*8/10:])
	}
	return h
}

// makeStale finds two writes and a read, one after the other, and gives the read the
// value of the first.
func makeStale(h History) {
	next := func(op model.Op, after int64) *linearize.Call[Input, Output] {
		return &h[slices.IndexFunc(h, func(c linearize.Call[Input, Output]) bool {
			return c.Input.Op == op && c.Input.Key == h[0].Input.Key && c.Start > after && !c.TimedOut
		})]
	}
	first := next(model.Write, 0)
	next(model.Read, next(model.Write, first.End).End).Output.Value = first.Input.Value
}

// EDN writes a history of one register, in which no call timed out, as Jepsen would.
func EDN(h History) []byte {
	events := make([][]byte, 2*len(h))
	for _, c := range h {
		value, result, end := fmt.Sprint(c.Input.Value), "", "ok"
		switch c.Input.Op {
		case model.Read:
			value, result = "nil", fmt.Sprint(c.Output.Value)
		case model.CAS:
			if value = fmt.Sprintf("[%d %d]", c.Input.Old, c.Input.Value); !c.Output.OK {
				end = "fail"
			}
		}
		if result == "" {
			result = value
		}
		const event = "{:type :%s, :f :%s, :value %s, :process %d, :time %d000}\n"
		events[c.Start] = fmt.Appendf(nil, event, "invoke", c.Input.Op, value, c.Client, c.Start)
		events[c.End] = fmt.Appendf(nil, event, end, c.Input.Op, result, c.Client, c.End)
	}
	return slices.Concat(events...)
}
