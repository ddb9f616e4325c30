package methods

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// Some behaviour takes several calls to reach: two accounts before a transfer, or three failures and a
// pause before a breaker lets a probe through. Random scenarios seldom get there and race at that
// very point. Sequential runs are far cheaper, so this file explores with those, as a fuzzer does. It
// keeps each run in which a call, or two in a row, did something new, and goes on from there.

// An opening is a prefix, and the calls that are worth racing after it.
type opening struct {
	prefix, focus []scenario.Call
	// firstKey is the last key that the prefix has used up.
	firstKey int
	// seeded says that it holds only under seed, which gives the hashes.
	seed   uint64
	seeded bool
	// fillsUp says that the focus takes the last place, so that the next such call blocks.
	fillsUp bool
}

// A behaviour is what one call was seen to do. Its work stands for the path that it took.
type behaviour struct {
	method    string
	succeeded bool
	work      int
}

// openings are the ways that are known to each behaviour.
type openings struct {
	// groups has the openings that lead to each behaviour, in the order that they were found.
	groups [][]*opening
	// sleeps are as in the profile. They are there too if the subject looks at the clock only deep in a run.
	sleeps []time.Duration

	groupOf map[behaviour]int
	byPair  map[[2]behaviour]*opening
	// answers has the last result of each call, by its text.
	answers map[string]string
}

const (
	maxWalks    = 1500
	maxWalkCost = 2_500_000
	// maxOpening is the most calls in an opening.
	maxOpening = 14
	// maxRepeatsInWalk is the longest fill that a walk goes on from.
	maxRepeatsInWalk = 50
)

// openings explores, the first time that it is called.
func (in *inference) openings() *openings {
	if in.profile.openings != nil {
		return in.profile.openings
	}
	found := &openings{
		sleeps:  in.profile.sleeps,
		groupOf: map[behaviour]int{}, byPair: map[[2]behaviour]*opening{}, answers: map[string]string{},
	}
	in.profile.openings = found
	if !in.scheduled() {
		return found
	}
	tooLong := func(o opening) bool { return o.firstKey > 0 || o.prefix[0].Times > maxRepeatsInWalk }
	starts := slices.DeleteFunc(slices.Clone(in.fills(0)), tooLong)
	defer in.uncharged()()
	limit := in.env.Cost + maxWalkCost
	random := rand.New(rand.NewPCG(1, 1))
	// It ends early once new behaviour has become rare.
	for walk, lastNew := 0, 0; walk < min(maxWalks, 300+2*lastNew) && in.env.Cost < limit; walk++ {
		var from opening
		switch n := random.IntN(8); {
		case n == 0 && len(starts) > 0:
			from = starts[random.IntN(len(starts))]
		case n > 1 && len(found.groups) > 0:
			from = *found.pick(random.IntN)
		}
		known := len(found.groups)
		in.walk(slices.Concat(from.prefix, from.focus), random.IntN)
		if len(found.groups) > known {
			lastNew = walk
		}
	}
	in.lookForRareEffects()
	return found
}

// pick favours no behaviour for being common.
func (o *openings) pick(uniform func(n int) int) *opening {
	group := o.groups[uniform(len(o.groups))]
	return group[uniform(len(group))]
}

// walk goes on from some calls with a few random ones, and keeps what is new.
func (in *inference) walk(calls []scenario.Call, uniform func(n int) int) {
	found := in.profile.openings
	d := newDrawer(in, uniform)
	d.keys, d.unique, d.batches = 2, false, uniform(2) == 0
	d.callable = slices.DeleteFunc(d.callable, func(m *method) bool { return m.closes })
	if len(d.callable) == 0 {
		return
	}
	d.resume(calls)
	for more := 2 + uniform(4); more > 0 && len(calls) < maxOpening; more-- {
		switch last := len(calls) - 1; {
		case len(found.sleeps) > 0 && uniform(6) == 0:
			calls = append(calls, sleepCall(found.sleeps[uniform(len(found.sleeps))]))
		case last >= 0 && calls[last].Times == 0 && calls[last].Method != scenario.Sleep && uniform(4) == 0:
			calls = append(calls, d.copyOf(calls[last]))
		default:
			calls = append(calls, d.callOf(choose(d, d.callable), subject.Prefix))
		}
	}
	run := in.run(probe{calls: calls, maker: in.subject()})
	if run.readsClock && len(found.sleeps) == 0 {
		var late profile
		late.setSleeps(run.timers)
		found.sleeps = late.sleeps
	}
	var previous behaviour
	for n, o := range run.outcomes {
		b := behaviour{calls[n].Method, o.succeeded(), coarse(o.work)}
		if calls[n].Times > 0 || o.skipped {
			previous = behaviour{}
			continue
		}
		if m := in.program.byName[b.method]; m != nil && previous.method != "" && !calls[n].TakesResultOf(calls[n-1]) {
			found.add([2]behaviour{previous, b}, opening{prefix: calls[: n-1 : n-1], focus: calls[n-1 : n+1 : n+1]})
		} else if m != nil {
			found.add([2]behaviour{{}, b}, opening{prefix: calls[:n:n], focus: calls[n : n+1 : n+1]})
		}
		previous = b
		in.noteAnswer(calls[n], o.result.text)
	}
}

// noteAnswer sees whether the same call has had another result in an earlier walk.
func (in *inference) noteAnswer(c scenario.Call, text string) {
	m, answers := in.program.byName[c.Method], in.profile.openings.answers
	if m == nil || in.evidence[m.number].active {
		return
	}
	key := fmt.Sprint(c.Method, c.Args)
	if known, ok := answers[key]; ok && known != text {
		in.evidence[m.number].active = true
	}
	answers[key] = text
}

// coarse keeps the four highest bits of an amount of work, since a long call varies with its data.
func coarse(work int) int {
	drop := max(bits.Len(uint(work))-4, 0)
	return work >> drop << drop
}

// add keeps the shortest opening for each pair of behaviours.
func (o *openings) add(pair [2]behaviour, found opening) {
	if known := o.byPair[pair]; known != nil {
		if len(found.prefix) < len(known.prefix) {
			*known = found
		}
		return
	}
	o.byPair[pair] = &found
	for _, b := range pair {
		if b.method == "" {
			continue
		}
		if _, known := o.groupOf[b]; !known {
			o.groupOf[b] = len(o.groups)
			o.groups = append(o.groups, nil)
		}
		o.groups[o.groupOf[b]] = append(o.groups[o.groupOf[b]], &found)
	}
}

// lookForRareEffects gives the methods that have seemed to do nothing a chance in the states that
// openings reach. That is for the report of a pass, which names those that still do nothing.
func (in *inference) lookForRareEffects() {
	const tries = 24
	found := in.profile.openings
	for _, m := range in.where(func(m *method) bool { return !m.closes && !m.observes() }) {
		e := &in.evidence[m.number]
		e.active = e.active || in.isIdle(m) && in.actsOnWhatItIsGiven(m)
		for i := 0; i < min(tries, len(found.groups)) && in.isIdle(m); i++ {
			group := found.groups[len(found.groups)-1-i]
			o := group[len(group)-1]
			inserted := in.one(m)
			for n := range inserted {
				inserted[n] = withSaltsFrom(inserted[n], maxSalt)
			}
			alone, after := in.trySubject(inserted), in.trySubject(o.prefix, o.focus, inserted)
			e.active = alone.answer() != after.answer()
			var looks []scenario.Call
			if len(found.sleeps) > 0 {
				looks = append(looks, sleepCall(found.sleeps[len(found.sleeps)*3/4]))
			}
			looks = append(looks, o.focus[len(o.focus)-1])
			for _, look := range [][]scenario.Call{looks, looks[len(looks)-1:]} {
				with, without := in.trySubject(o.prefix, inserted, look), in.trySubject(o.prefix, look)
				e.active = e.active || alone.complete && with.answer() != without.answer()
			}
		}
	}
}

// actsOnWhatItIsGiven reports whether m, given a result such as a token, changes what another method says of that.
func (in *inference) actsOnWhatItIsGiven(m *method) bool {
	calls := in.one(m)
	source := calls[:len(calls)-1]
	for _, observer := range in.ordinary() {
		for _, f := range in.profile.flows[observer] {
			if len(source) == 0 || f.from.name != source[0].Method {
				continue
			}
			look := []scenario.Call{in.call(observer, 1, 1)}
			look[0].Args[f.param] = resultOf(source[0], f.part)
			if !slices.Equal(in.answers(look, source), in.answers(look, calls)) {
				return true
			}
		}
	}
	return false
}

// maxSalt is above the salts of any opening.
const maxSalt = 1 << 20

func withSaltsFrom(c scenario.Call, base int) scenario.Call {
	c.Salt, c.Args = c.Salt+base, slices.Clone(c.Args)
	for i := range c.Args {
		if c.Args[i].From != 0 {
			c.Args[i].From += base
		}
	}
	return c
}
