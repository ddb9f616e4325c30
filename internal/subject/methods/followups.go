package methods

import (
	"reflect"
	"slices"

	"github.com/unravel-go/unravel/internal/sim"
)

// A follow-up is what a caller may do after a call, with what it returned or was given. Scenarios
// call follow-ups as they call methods, and the set-up names them so: "Acquire.Release".

// An action says what calling a method does.
type action int

const (
	callMethod action = iota // no follow-up: call the subject's method
	callEnder                // give the result back by a method of its own: "Acquire.Release"
	callResult               // give it back by calling it: "Allow.func"
	receive                  // take what a returned channel has delivered: "Subscribe.receive"
	listHeard                // list the later calls of a function that was passed in: "OnEvent.heard"
)

// observes reports whether m only looks at what an earlier call has led to.
func (m *method) observes() bool { return m.action == receive || m.action == listHeard }

// endsEach reports whether m stands for several calls, one for each element of a result.
func (m *method) endsEach() bool {
	return m.action == callEnder && m.params[0].typ.Kind() == reflect.Slice
}

// followUps returns all that the signature of m allows. Probes decide which of them are used.
func (p *Program) followUps(m *method) []*method {
	var found []*method
	lent := false
	for i, t := range m.results {
		if lent || t == errorType || t == p.subject.typ {
			continue
		}
		found = append(found, m.waysToGiveBack(i)...)
		lent = len(found) > 0
	}
	if at := slices.IndexFunc(m.results, streams); at >= 0 {
		found = append(found, m.followUp("receive", receive, at))
	} else if at := slices.IndexFunc(m.results, p.holdsChannel); at >= 0 {
		f := m.followUp("receive", receive, at)
		f.channel = channelOf(m.results[at])
		found = append(found, f)
	}
	if slices.ContainsFunc(m.params, func(p param) bool { return p.mayListen() || p.isTask() }) {
		heard := &method{name: m.name + ".heard", source: m, action: listHeard, params: []param{{role: borrowed}}}
		found = append(found, heard)
	}
	return found
}

func (p *Program) holdsChannel(t reflect.Type) bool { return t != p.subject.typ && channelOf(t) != "" }

// channelOf names the first exported field or method through which a handle of type t delivers
// values, as a subscription does, or returns "".
func channelOf(t reflect.Type) string {
	delivers := func(t reflect.Type) bool { return streams(t) && t.Elem().Size() > 0 }
	fields := t
	if t.Kind() == reflect.Pointer {
		fields = t.Elem()
	}
	for i := 0; fields.Kind() == reflect.Struct && i < fields.NumField(); i++ {
		if field := fields.Field(i); field.IsExported() && delivers(field.Type) {
			return field.Name
		}
	}
	for m := range t.Methods() {
		if m.IsExported() && len(parameters(t, m)) == 0 && m.Type.NumOut() == 1 && delivers(m.Type.Out(0)) {
			return m.Name
		}
	}
	return ""
}

// channelIn returns the channel that a follow-up receives from, given the result of its source.
func (m *method) channelIn(result reflect.Value) reflect.Value {
	if m.channel == "" {
		return result
	}
	get := result.MethodByName(m.channel)
	if !get.IsValid() {
		return reflect.Indirect(result).FieldByName(m.channel)
	}
	sim.UnmuteReflectCall()
	return get.Call(nil)[0]
}

// isTask reports whether p is a func(), of which all there is to know is how often it ran.
func (p *param) isTask() bool { return p.role == callback && p.typ.NumIn() == 0 && p.typ.NumOut() == 0 }

func (m *method) followUp(name string, a action, output int) *method {
	first := param{typ: m.results[output], role: borrowed}
	return &method{name: m.name + "." + name, source: m, action: a, output: output, params: []param{first}}
}

// waysToGiveBack returns the follow-ups that end result number output.
func (m *method) waysToGiveBack(output int) []*method {
	var found []*method
	add := func(f *method, in, out []reflect.Type) {
		f.results = out
		for _, t := range in {
			p := param{typ: t}
			if !p.setRole(false) || p.role != madeUp && p.role != cancelled {
				return
			}
			f.params = append(f.params, p)
		}
		found = append(found, f)
	}
	t := m.results[output]
	if endsWhenCalled(t) {
		add(m.followUp("func", callResult, output), slices.Collect(t.Ins()), slices.Collect(t.Outs()))
		return found
	}
	if t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() == reflect.Struct {
		t = reflect.PointerTo(t)
	}
	for _, name := range enders {
		ender, ok := t.MethodByName(name)
		// The Done of a context or a future only tells.
		if ok && onlyContext(parameters(t, ender)) && (name != "Done" || ender.Type.NumOut() == 0) {
			f := m.followUp(name, callEnder, output)
			f.ender = name
			add(f, parameters(t, ender), slices.Collect(ender.Type.Outs()))
		}
	}
	return found
}

// otherMethodsOfResult returns, if m ends a result, the methods of that result which no follow-up calls.
func (m *method) otherMethodsOfResult() (names []string) {
	if m.action != callEnder {
		return nil
	}
	t := m.params[0].typ
	for other := range t.Methods() {
		if other.IsExported() && !slices.Contains(enders, other.Name) && other.Name != channelOf(t) {
			names = append(names, other.Name)
		}
	}
	return names
}

func endsWhenCalled(t reflect.Type) bool {
	return t.Kind() == reflect.Func && !iterates(t) && !t.IsVariadic() &&
		(t.NumOut() == 0 || returnsOnlyBool(t) || t.NumOut() == 1 && t.Out(0) == errorType)
}

// giveBack makes a call of a result's own. If that is a slice, each element gets it.
func giveBack(m *method, loan reflect.Value, args []reflect.Value) (out []reflect.Value) {
	switch loan.Kind() {
	case reflect.Slice:
		for _, element := range loan.Seq2() {
			out = giveBack(m, element, args)
		}
		return out
	case reflect.Struct:
		loan = loan.Addr()
	}
	if m.action == callEnder {
		loan = loan.MethodByName(m.ender)
	}
	sim.UnmuteReflectCall()
	return loan.Call(args)
}

// maxReceived ends the receiving from a channel that always has more.
const maxReceived = 100

// closedMark ends what was received from a channel that has been closed.
const closedMark = ", closed"

// observe does what a follow-up that observes does, once nothing else can run, and returns what it saw.
func (inst *instance) observe(c *call) string {
	inst.world.WaitQuiet()
	from := &inst.results[c.sources[0].call.number]
	if c.method.action == listHeard {
		return from.recorder.heardText()
	}
	channel := c.method.channelIn(from.values[c.method.output])
	inst.world.WaitQuiet()
	items, closed := inst.receiveAll(channel)
	if closed {
		return list(items) + closedMark
	}
	return list(items)
}

// channels returns those among the results that a caller can receive from.
func (inst *instance) channels() (channels []reflect.Value) {
	for n := range inst.results {
		for _, v := range inst.results[n].values {
			if v.IsValid() && streams(v.Type()) {
				channels = append(channels, v)
			}
		}
	}
	return channels
}

// HasChannels implements subject.Subscriber.
func (inst *instance) HasChannels() bool { return len(inst.channels()) > 0 }

// Drain implements subject.Subscriber.
func (inst *instance) Drain() bool {
	for round := range maxReceived {
		received := 0
		for _, channel := range inst.channels() {
			items, _ := inst.receiveAll(channel)
			received += len(items)
		}
		if received == 0 {
			return round > 0
		}
	}
	return true
}

// receiveAll receives from a channel for as long as it has more without any other call.
func (inst *instance) receiveAll(channel reflect.Value) (items []string, closed bool) {
	for len(items) < maxReceived {
		v, ok := channel.TryRecv()
		if !ok {
			return items, v.IsValid()
		}
		items = append(items, text(v))
		inst.world.WaitQuiet()
	}
	return items, false
}
