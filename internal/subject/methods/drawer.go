package methods

import (
	"encoding/json"
	"reflect"
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
	"github.com/unravel-go/unravel/internal/subject/value"
)

// A drawer draws the calls of one scenario, or of one walk.
type drawer struct {
	in *inference
	// uniform draws a number below n. For a scenario it draws from t, which is nil for a walk.
	uniform func(n int) int
	t       *rapid.T

	// callable has the methods that the scenario may call, and beforeClosing those that its prefix may.
	// Observing has the follow-ups that end it.
	callable, beforeClosing, observing []*method
	// concurrent has the methods of the goroutines. Few methods on few keys
	// meet each other more often than all on many.
	concurrent []*method
	// steps are the scenario's own, such as sleeps, that it may have.
	steps  []string
	sleeps []time.Duration

	// There are this many keys, after firstKey.
	keys, firstKey int
	// unique says that later arguments are values, which tell writes apart.
	// Otherwise they are keys too, as in Rename(from, to).
	unique bool
	// stored and amounts say to use the keys and the numbers that the constructor stored,
	// and batches to give slices several elements.
	stored, amounts, batches bool
	// prefixed says that an opening stands in for the prefix.
	prefixed bool

	// count numbers the calls. Drawn has those so far, and setup those that are to end the prefix.
	count int
	drawn []drawnCall
	setup []scenario.Call
}

type drawnCall struct {
	call scenario.Call
	// early says that it is in the prefix, and returned that a later call gives its loan back.
	early, returned bool
}

func newDrawer(in *inference, uniform func(n int) int) *drawer {
	return &drawer{
		in: in, uniform: uniform, sleeps: in.profile.sleeps,
		callable:  in.where(func(m *method) bool { return !m.observes() }),
		observing: in.where((*method).observes),
	}
}

func choose[T any](d *drawer, from []T) T { return from[d.uniform(len(from))] }

// resume goes on from calls that have been drawn before.
func (d *drawer) resume(calls []scenario.Call) {
	for _, c := range calls {
		d.count = max(d.count, c.Salt)
		for i := range d.drawn {
			m := d.in.program.byName[c.Method]
			if m != nil && len(d.in.of(m).After) > 0 && c.TakesResultOf(d.drawn[i].call) {
				d.drawn[i].returned = true
			}
		}
		if c.Times == 0 {
			d.drawn = append(d.drawn, drawnCall{call: c, early: true})
		}
	}
}

// copyOf returns the same call with a salt of its own.
func (d *drawer) copyOf(c scenario.Call) scenario.Call {
	d.count++
	c.Salt = d.count
	return c
}

// call draws a call or a step for a part of the scenario.
func (d *drawer) call(part subject.Part) scenario.Call {
	if len(d.steps) > 0 && d.uniform(4) == 3 {
		d.count++
		step := choose(d, d.steps)
		if step == scenario.Sleep {
			return sleepCall(choose(d, d.sleeps))
		}
		return scenario.Call{Method: step, Args: []scenario.Arg{{N: int64(1 + d.uniform(4)/3)}}}
	}
	// Mostly, the prefix gives the goroutines something to work on and the suffix looks at what they did.
	from, others := d.concurrent, d.concurrent
	switch {
	case part == subject.Prefix && len(d.beforeClosing) > 0:
		from, others = d.in.profile.adders, d.beforeClosing
	case part == subject.Suffix:
		from, others = d.allowed(d.in.profile.observers), d.callable
	}
	if len(from) == 0 || part != subject.Concurrent && d.uniform(4) == 3 {
		from = others
	}
	return d.callOf(choose(d, from), part)
}

// callOf draws a call of m. If that needs a result that no call has returned, it may draw such a call instead.
func (d *drawer) callOf(m *method, part subject.Part) scenario.Call {
	c := d.madeUpCall(m)
	if suppliers := d.in.suppliers(m); len(suppliers) > 0 {
		if instead, missing := d.takeLoan(&c, m, suppliers, part); missing {
			return instead
		}
	} else if flows := d.in.profile.flows[m]; len(flows) > 0 && d.uniform(4) > 0 {
		f := choose(d, flows)
		from, instead := d.sourceFor([]*method{f.from}, part)
		if instead {
			return from
		}
		c.Args[f.param] = resultOf(from, f.part)
	}
	d.drawn = append(d.drawn, drawnCall{call: c, early: part == subject.Prefix})
	return c
}

// takeLoan gives c the result that it releases or uses. If there is none, it returns a call to make instead.
func (d *drawer) takeLoan(c *scenario.Call, m *method, suppliers []*method, where subject.Part) (scenario.Call, bool) {
	if _, lends := loanBetween(suppliers[0], m); !lends {
		return scenario.Call{}, false // it is skipped unless something is held by then
	}
	var from scenario.Call
	if len(d.in.of(m).After) == 0 {
		var instead bool
		from, instead = d.sourceFor(suppliers, where)
		if instead {
			return from, true
		}
	} else {
		at := len(d.drawn) - 1
		for at >= 0 && (d.drawn[at].returned || !d.isOneOf(d.drawn[at].call, suppliers)) {
			at--
		}
		if at < 0 {
			return d.sourceCall(choose(d, suppliers), where == subject.Prefix), true
		}
		from, d.drawn[at].returned = d.drawn[at].call, true
	}
	l, _ := loanBetween(d.in.program.byName[from.Method], m)
	c.Args[l.param] = resultOf(from, part{output: l.output})
	return scenario.Call{}, false
}

func (d *drawer) isOneOf(c scenario.Call, methods []*method) bool {
	return slices.Contains(methods, d.in.program.byName[c.Method])
}

// sourceFor returns a call of one of some methods for a later call to take a result from. That is mostly one in
// the prefix, which all goroutines can share. If there is none, it adds one, or if the later call
// is in the prefix itself, returns one to make instead.
func (d *drawer) sourceFor(methods []*method, where subject.Part) (from scenario.Call, instead bool) {
	var early, late []scenario.Call
	for _, earlier := range d.drawn {
		switch {
		case earlier.returned || !d.isOneOf(earlier.call, methods):
		case earlier.early:
			early = append(early, earlier.call)
		case !d.in.of(d.in.program.byName[earlier.call.Method]).Gradual: // whose result the model may not have
			late = append(late, earlier.call)
		}
	}
	switch {
	case len(late) > 0 && d.uniform(3) == 2:
		return late[len(late)-1], false
	case len(early) > 0:
		return choose(d, early), false
	}
	from = d.sourceCall(choose(d, methods), true)
	if where != subject.Prefix {
		d.setup = append(d.setup, from)
	}
	return from, where == subject.Prefix
}

func (d *drawer) sourceCall(m *method, early bool) scenario.Call {
	c := d.madeUpCall(m)
	d.drawn = append(d.drawn, drawnCall{call: c, early: early})
	return c
}

// madeUpCall draws a call with all its arguments but those that are results.
func (d *drawer) madeUpCall(m *method) scenario.Call {
	d.count++
	c := scenario.Call{Method: m.name, Args: make([]scenario.Arg, len(m.params)), Salt: d.count}
	elements := 1
	if d.batches && m.takesBatch() {
		elements += d.uniform(min(d.keys, 3))
	}
	isKey := true
	for i := range m.params {
		switch p, arg := &m.params[i], &c.Args[i]; p.role {
		case generated:
			*arg, isKey = d.generate(p), false
		case cancelled:
			if slices.Contains(d.steps, cancelStep) && len(d.in.of(m).After) == 0 {
				arg.N = choose(d, []int64{0, 1, 1, 2})
			}
		case callback:
			arg.N = int64(d.count)
			if slices.Contains(d.steps, finishStep) {
				arg.N = choose(d, []int64{arg.N, -1, -1, -2})
			}
		case madeUp:
			*arg, isKey = d.makeUp(m, i, isKey || !d.unique, elements), false
		}
	}
	return c
}

// makeUp draws the argument for parameter i, which is either a key or a value.
func (d *drawer) makeUp(m *method, i int, isKey bool, elements int) scenario.Arg {
	p, pr := &m.params[i], &d.in.profile
	form, n := pr.formOf(m, i), int64(d.count)
	delta, hasDelta := pr.deltas[m]
	switch members := pr.stored.Members[p.typ]; {
	case hasDelta && i == delta:
		return scenario.Arg{N: choose(d, []int64{1, 2, -1, -1, -2})}
	case slices.Contains(pr.withoutKey, m):
		return scenario.Arg{Form: string(form)} // a zero, so that a report shows what was filled in
	case len(members) > 0 && i > m.place(madeUp) && d.uniform(4) > 0:
		return textArgument(choose(d, members))
	case p.typ.Kind() == reflect.Bool || p.typ == reflect.TypeFor[time.Duration]():
		return scenario.Arg{N: int64(1 + d.uniform(3))}
	case d.amounts && isInteger(p.typ) && d.uniform(4) > 0:
		// All that there is, and just over half of it.
		amount := choose(d, pr.stored.Amounts)
		return scenario.Arg{N: choose(d, []int64{amount, amount/2 + 1})}
	case isKey:
		n = int64(d.firstKey + 1 + d.uniform(d.keys))
	case i+1 < len(m.params) && m.params[i+1].typ == p.typ:
		// It is compared with an earlier value, as in CompareAndSwap.
		n = int64(1 + d.uniform(d.count))
	}
	if d.stored && isKey && form == value.Word {
		form = storedKeys
	}
	arg := pr.argument(p, form, n)
	for more := int64(1); more < int64(elements) && value.Batch(p.typ); more++ {
		next := n + more
		if isKey {
			next = int64(d.firstKey+1) + (next-int64(d.firstKey+1))%int64(d.keys)
		}
		arg.More = append(arg.More, next)
	}
	return arg
}

// generate draws from the user's generator. A value that JSON cannot hold is kept as
// the number of one of the generator's examples instead, and so is each value of a walk.
func (d *drawer) generate(p *param) scenario.Arg {
	if d.t == nil {
		return scenario.Arg{N: int64(d.uniform(4))}
	}
	if value.Plain(p.drawn) {
		v, back := p.gen.Draw(d.t, ""), reflect.New(p.drawn)
		text, err := json.Marshal(v)
		if err == nil && json.Unmarshal(text, back.Interface()) == nil &&
			reflect.DeepEqual(v, back.Elem().Interface()) {
			return scenario.Arg{Value: text}
		}
	}
	return scenario.Arg{N: int64(d.uniform(1 << 12))}
}
