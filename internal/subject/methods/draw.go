package methods

import (
	"encoding/json"
	"reflect"
	"slices"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
	"github.com/unravel-go/unravel/internal/subject/value"
)

// A drawer draws the calls of one scenario.
type drawer struct {
	*Program
	// concurrent has the methods of the goroutines. Few methods on few keys
	// meet each other more often than all on many.
	concurrent []*method
	// There are this many keys, after the first few.
	keys, firstKey int
	// unique says that later arguments are values, which tell writes apart.
	// Otherwise they are keys too, as in Rename(from, to).
	unique bool
	// steps are the scenario's own, such as sleeps, that it may have.
	steps []string
	count int
	// lenders are the calls so far whose loans no later call ends.
	lenders []scenario.Call
}

// Draw implements subject.Program.
func (p *Program) Draw(t *rapid.T, env *subject.Env, size int) scenario.Case {
	profile := p.learn(env)
	d := drawer{Program: p, keys: []int{1, 1, 1, 2, 2, 2, 3, 5}[subject.Uniform(t, 8)], unique: subject.Uniform(t, 4) < 3}
	pool := slices.DeleteFunc(slices.Clone(p.chosen), func(m *method) bool { return m.snapshot || m.has(borrowed) && len(m.acquirers) == 0 })
	for range 2 + subject.Uniform(t, 2+min(size, 3)) {
		m := pick(t, pool)
		if d.concurrent = append(d.concurrent, m); len(m.releasers) > 0 {
			d.concurrent = append(d.concurrent, pick(t, m.releasers))
		}
	}
	// A snapshot shows nothing there but a data race, a panic or a deadlock.
	snapshots := slices.DeleteFunc(slices.Clone(p.chosen), func(m *method) bool { return !m.snapshot })
	if len(snapshots) > 0 && subject.Uniform(t, 4) == 3 {
		d.concurrent = append(d.concurrent, pick(t, snapshots), pick(t, snapshots))
	}
	uses := func(r role) bool { return slices.ContainsFunc(d.concurrent, func(m *method) bool { return m.has(r) }) }
	d.allow(t, scenario.Sleep, len(profile.sleeps) > 0)
	d.allow(t, cancelStep, uses(cancelled))
	d.allow(t, finishStep, uses(callback))
	if size == subject.MaxSize && env.Goroutines == 0 {
		if fills := p.fills(env, uint64(subject.Uniform(t, fillSeeds))); len(fills) > 0 {
			return d.drawFilled(t, env, pick(t, fills))
		}
	}
	if size == 0 && env.Goroutines == 0 && p.subject.cleansUp() && subject.Uniform(t, 8) == 7 {
		// The clean-up then meets goroutines that the constructor has only just started.
		return scenario.Case{Scenario: scenario.Scenario{Prefix: []scenario.Call{d.callOf(t, pick(t, pool))}}, Plan: subject.DrawPlan(t)}
	}
	s := subject.Lay(t, env, size, d.call)
	if slices.Contains(d.steps, scenario.Sleep) && env.Goroutines == 0 && subject.Uniform(t, 2) == 1 {
		// What the prefix made then grows old just as a goroutine comes to it.
		sleep := scenario.Call{Method: scenario.Sleep, Args: []scenario.Arg{{N: int64(pick(t, profile.sleeps))}}}
		s.Goroutines[0] = slices.Insert(s.Goroutines[0], 0, sleep)
	}
	return scenario.Case{Scenario: s, Plan: subject.DrawPlan(t)}
}

func pick[T any](t *rapid.T, from []T) T { return from[subject.Uniform(t, len(from))] }

func (d *drawer) allow(t *rapid.T, step string, useful bool) {
	if useful && subject.Uniform(t, 2) == 1 {
		d.steps = append(d.steps, step)
	}
}

func (d *drawer) call(t *rapid.T, part subject.Part) scenario.Call {
	d.count++
	if len(d.steps) > 0 && subject.Uniform(t, 4) == 3 {
		step, n := pick(t, d.steps), int64(1+subject.Uniform(t, 4)/3)
		if step == scenario.Sleep {
			n = int64(pick(t, d.profile.sleeps))
		}
		return scenario.Call{Method: step, Args: []scenario.Arg{{N: n}}}
	}
	from := d.concurrent
	if part != subject.Concurrent {
		// Mostly, the prefix gives the goroutines something to work on and the
		// suffix looks at what they did.
		if from = d.profile.adders; part == subject.Suffix {
			from = d.profile.observers
		}
		if subject.Uniform(t, 4) == 3 || len(from) == 0 {
			from = d.chosen
		}
	}
	return d.callOf(t, pick(t, from))
}

func (d *drawer) callOf(t *rapid.T, m *method) scenario.Call {
	c := scenario.Call{Method: m.name, Args: make([]scenario.Arg, len(m.params)), Salt: d.count}
	position := 0
	for i := range m.params {
		switch p, arg := &m.params[i], &c.Args[i]; p.role {
		case generated:
			*arg = p.draw(t)
			position++
		case borrowed:
			var lent bool
			if *arg, lent = d.lenderOf(m); !lent && len(m.acquirers) > 0 {
				return d.callOf(t, pick(t, m.acquirers))
			}
		case cancelled:
			if slices.Contains(d.steps, cancelStep) && !m.releases() {
				arg.N = []int64{0, 1, 1, 2}[subject.Uniform(t, 4)]
			}
		case callback:
			if arg.N = int64(d.count); slices.Contains(d.steps, finishStep) {
				arg.N = []int64{arg.N, -1, -1, -2}[subject.Uniform(t, 4)]
			}
		case nth:
			switch {
			case p.typ.Kind() == reflect.Bool || p.typ.String() == "time.Duration":
				arg.N = int64(1 + subject.Uniform(t, 3))
			case position == 0 || !d.unique:
				arg.N = int64(d.firstKey + 1 + subject.Uniform(t, d.keys))
			case i+1 < len(m.params) && m.params[i+1].typ == p.typ:
				// It is compared with an earlier value, as in CompareAndSwap.
				arg.N = int64(1 + subject.Uniform(t, d.count))
			default:
				arg.N = int64(d.count)
			}
			position++
		}
	}
	if m.loan > 0 {
		d.lenders = append(d.lenders, c)
	}
	return c
}

// draw draws from the user's generator. A value that JSON cannot hold is kept as
// the number of one of the generator's examples instead.
func (p *param) draw(t *rapid.T) scenario.Arg {
	if value.Plain(p.drawn) {
		v, back := p.gen.Draw(t, ""), reflect.New(p.drawn)
		text, err := json.Marshal(v)
		if err == nil && json.Unmarshal(text, back.Interface()) == nil && reflect.DeepEqual(v, back.Elem().Interface()) {
			return scenario.Arg{Value: text}
		}
	}
	return scenario.Arg{N: int64(subject.Uniform(t, 1<<12))}
}
