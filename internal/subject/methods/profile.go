package methods

import (
	"encoding/json"
	"reflect"
	"slices"
	"time"

	"github.com/unravel-go/unravel/internal/subject/scenario"
	"github.com/unravel-go/unravel/internal/subject/value"
)

// A profile steers the choice of scenarios, and has no say in verdicts.
type profile struct {
	// stored is what the constructor put into the instance.
	stored value.Stored
	// forms has the form of the arguments of each method that does not take plain words.
	forms map[*method]value.Form
	// pointers has the form of each destination whose type is any.
	pointers map[*method]value.Form
	// withoutKey has the methods whose only argument is a destination.
	withoutKey []*method
	// deltas has, for each method that adds a signed amount, the index of that parameter.
	deltas map[*method]int
	// flows has, for each method, the results that are worth giving it.
	flows map[*method][]flow
	// adders change what an empty instance answers, and observers answer differently after some call.
	adders, observers []*method
	// waiters have been seen to block, or to wait until they time out.
	waiters []*method
	// keepsBusy has, for some of those, the calls with held callbacks after which they do.
	keepsBusy map[*method][]scenario.Call
	// sleeps are times that it is worth letting pass, and longestTimer is that of the subject's timers.
	sleeps       []time.Duration
	longestTimer time.Duration

	// These are found when a scenario first needs them. Fills is by seed.
	openings *openings
	fills    [fillSeeds][]opening
}

// storedKeys is the form whose keys are those that the constructor stored.
const storedKeys value.Form = "stored"

// formOf returns the form of parameter i of a method.
func (pr *profile) formOf(m *method, i int) value.Form {
	if form, found := pr.pointers[m]; found && i == m.destination() {
		return form
	}
	return pr.forms[m]
}

// argument returns value number n for a parameter, in a form.
func (pr *profile) argument(p *param, form value.Form, n int64) scenario.Arg {
	if form != storedKeys {
		return scenario.Arg{N: n, Form: string(form)}
	}
	strings, numbers := pr.stored.Strings, pr.stored.Numbers
	switch {
	case n > 0 && p.typ.Kind() == reflect.String && len(strings) > 0:
		return textArgument(strings[int(n-1)%len(strings)])
	case n > 0 && isInteger(p.typ) && int(n) <= len(numbers):
		return scenario.Arg{N: numbers[n-1]}
	}
	return scenario.Arg{N: n}
}

func textArgument(text string) scenario.Arg {
	encoded, _ := json.Marshal(text) // any string can be
	return scenario.Arg{Value: encoded}
}

func (pr *profile) hasStoredKeys() bool { return len(pr.stored.Strings)+len(pr.stored.Numbers) > 0 }

// inferArguments finds for each method a form of arguments that it accepts. Those that accept
// any take the form that most others need, so that they speak of the same things.
func (in *inference) inferArguments() {
	pr := &in.profile
	pr.stored = in.run(probe{maker: in.subject(), lookInside: true}).stored
	pr.forms, pr.flows = map[*method]value.Form{}, map[*method][]flow{}
	accepts := func(m *method, form value.Form) bool {
		pr.forms[m] = form
		found := in.trySubject(in.one(m))
		if !found.succeeded() {
			delete(pr.forms, m)
		}
		return found.succeeded()
	}
	methods := in.where(func(m *method) bool { return m.has(madeUp) && !m.has(borrowed) && len(in.of(m).After) == 0 })
	needed, common := map[value.Form]int{}, value.Word
	for _, m := range methods {
		for i, form := range in.formsFor(m) {
			if accepts(m, form) {
				if i > 0 && form != value.Word && !form.OfStructs() {
					needed[form]++
				}
				if needed[form] > needed[common] {
					common = form
				}
				break
			}
		}
	}
	for _, m := range methods {
		switch form, accepted := pr.forms[m]; {
		case common == value.Word || form != value.Word:
		case !accepted:
			pr.forms[m] = common
		default:
			accepts(m, common)
		}
	}
}

// inferDeltas finds the methods that take a negative amount only as far as a positive one has come before, as
// one that adjusts a stock does. No other method is given one, since most would take it for a misuse.
func (in *inference) inferDeltas() {
	in.profile.deltas = map[*method]int{}
	for _, m := range in.ordinary() {
		places := m.madeUpPlaces()
		if len(places) == 0 || !slices.ContainsFunc(m.results, isFlag) || !in.scheduled() {
			continue
		}
		last := places[len(places)-1]
		if t := m.params[last].typ; !isInteger(t) || !reflect.Zero(t).CanInt() {
			continue
		}
		up := in.one(m)
		down := in.again(up)
		down[0].Args = slices.Clone(down[0].Args)
		down[0].Args[last] = scenario.Arg{N: -1}
		try := func(calls ...[]scenario.Call) findings { return in.tryAside(in.program.model, calls...) }
		alone, once, twice := try(up[:len(up)-1], down), try(up, down), try(up, down, in.again(down))
		if alone.refused() && once.succeeded() && twice.refused() {
			in.profile.deltas[m] = last
		}
	}
}

// formsFor returns the forms that are worth trying for a method, in order.
func (in *inference) formsFor(m *method) []value.Form {
	forms := []value.Form{value.Word}
	differs := func(form value.Form) bool {
		return slices.ContainsFunc(m.params, func(p param) bool {
			if p.role != madeUp {
				return false
			}
			plain, _ := value.Nth(p.typ, 1) // that it can is why it has this role
			other, _ := form.Nth(p.typ, 1)
			return !reflect.DeepEqual(plain.Interface(), other.Interface())
		})
	}
	if in.profile.hasStoredKeys() {
		forms = append(forms, storedKeys)
	}
	for _, form := range value.Forms[1:] {
		// On real threads no guard stands between a path and the file that it names.
		if (in.scheduled() || form.OfStructs() || form == value.Number) && differs(form) {
			forms = append(forms, form)
		}
	}
	// Of many fields most are optional, and made-up values for those are seldom valid.
	if slices.ContainsFunc(m.params, func(p param) bool { return p.role == madeUp && manyFields(p.typ) }) {
		forms = slices.Insert(forms, 0, value.Sparse)
	}
	return forms
}

// elemOf returns what a pointer or a slice refers to, at any depth.
func elemOf(t reflect.Type) reflect.Type {
	for depth := 0; depth < 4 && (t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice); depth++ {
		t = t.Elem()
	}
	return t
}

func manyFields(t reflect.Type) bool {
	const many = 8
	return elemOf(t).Kind() == reflect.Struct && elemOf(t).NumField() >= many
}

func hasOpaque(t reflect.Type) bool {
	return opaque(t) || t.Kind() == reflect.Slice && opaque(t.Elem())
}

// A flow says that a parameter is worth giving a part of the results of another method.
type flow struct {
	param int
	from  *method
	part  part
}

// stranger is the number of a value that no call has been given or has returned.
const stranger = 77

// inferFlows looks for results that a method accepts where it refuses a made-up value, as with a
// version, and for identifiers that the subject makes and that could not be guessed.
func (in *inference) inferFlows() {
	methods := in.ordinary()
	for _, from := range methods {
		var setup []scenario.Call
		if feeder := in.evidence[from.number].feeder; feeder != nil && feeder != from {
			setup = in.one(feeder)
		}
		first := []scenario.Call{in.call(from, 1, 1)}
		for part, t := range from.parts {
			takers := slices.DeleteFunc(slices.Clone(methods), func(m *method) bool {
				return len(in.freeParams(m, from, t)) == 0
			})
			if len(takers) == 0 || from.has(borrowed) || !value.Plain(t) || t.Kind() == reflect.Bool {
				continue
			}
			values := in.valuesOf(part, setup, first, []scenario.Call{in.call(from, 2, 2)})
			for i := 0; i < len(takers) && len(values) > 0; i++ {
				in.tryFlow(takers[i], flow{from: from, part: part}, t, values, slices.Concat(setup, first))
			}
		}
	}
}

// freeParams returns the parameters of m that have type t, and no flow yet from a method.
func (in *inference) freeParams(m, from *method, t reflect.Type) (free []int) {
	for i, p := range m.params {
		known := slices.ContainsFunc(in.profile.flows[m], func(f flow) bool { return f.param == i && f.from == from })
		if p.role == madeUp && p.typ == t && !known && !m.has(borrowed) {
			free = append(free, i)
		}
	}
	return free
}

// valuesOf returns a part of the results of two calls, as far as they return and it is no made-up value.
func (in *inference) valuesOf(p part, setup, first, second []scenario.Call) []string {
	found := in.try(setup, first, second)
	var values []string
	for _, o := range found.outcomes[min(len(setup), len(found.outcomes)):] {
		leaves := value.Leaves(o.result.text)
		at := slices.IndexFunc(leaves, func(l value.Leaf) bool { return l.Name == p.String() })
		written := o.result.text // it is a struct
		if at >= 0 {
			written = o.result.text[leaves[at].From:leaves[at].To]
		}
		values = append(values, written)
	}
	if len(values) > 0 && slices.Contains([]string{`"a"`, `""`, "[]"}, values[0]) {
		return nil
	}
	return values
}

// tryFlow adds the flows into the parameters of m that are worth it. The last of calls gives the first of values.
func (in *inference) tryFlow(m *method, f flow, t reflect.Type, values []string, calls []scenario.Call) {
	// A count of one digit is soon guessed.
	identifier := len(values) == 2 && values[0] != values[1] && len(values[0]) > 1 && !value.Batch(t)
	for _, i := range in.freeParams(m, f.from, t) {
		f.param = i
		given, unknown := in.call(m, 1, 1), in.call(m, 1, 1)
		given.Args[i], unknown.Args[i] = resultOf(calls[len(calls)-1], f.part), scenario.Arg{N: stranger}
		mayRefuse := slices.ContainsFunc(m.results, isFlag)
		accepted := false
		if mayRefuse || in.evidence[m.number].panic != "" {
			withUnknown := in.try(calls, []scenario.Call{unknown})
			if !withUnknown.succeeded() {
				withGiven := in.try(calls, []scenario.Call{given})
				accepted = withGiven.succeeded()
			}
		}
		isKey := i == m.place(madeUp)
		if accepted && (!isKey || values[0] != "1") || identifier && isKey && m != f.from {
			in.profile.flows[m] = append(in.profile.flows[m], f)
		}
	}
}

// inferSleeps sizes sleeps from the timers that the subject sets. If it only reads
// the clock there is no telling what it compares with, so they span all scales.
func (in *inference) inferSleeps() {
	var timers []time.Duration
	readsClock := false
	methods := in.ordinary()
	for i := 0; i < len(methods) && in.scheduled(); i++ {
		calls := in.one(methods[i])
		// A few repeats reach what a breaker does once it has opened.
		for range 4 {
			calls = append(calls, in.again(calls)...)
		}
		found := in.trySubject(in.one(methods[0]), calls)
		timers, readsClock = append(timers, found.timers...), readsClock || found.readsClock
	}
	if readsClock {
		in.profile.setSleeps(timers)
	}
}

func (pr *profile) setSleeps(timers []time.Duration) {
	slices.Sort(timers)
	timers = slices.Compact(timers)
	longest := time.Duration(1 << 62)
	if len(timers) > 0 && timers[0] < time.Hour {
		longest = 200 * timers[0] // it may be a ticker, and each tick costs
	}
	for _, d := range timers {
		pr.sleeps = append(pr.sleeps, d/2+1, d, d, 2*d)
		if d <= longest {
			pr.longestTimer = d
		}
	}
	for d := 2 * time.Millisecond; d < 48*time.Hour; d *= 6 {
		sleep := d
		if len(timers) > 0 && d > timers[0] {
			sleep = d.Truncate(timers[0]) // so that the sleeper wakes together with a ticker
		}
		pr.sleeps = append(pr.sleeps, sleep)
	}
	pr.sleeps = slices.DeleteFunc(pr.sleeps, func(d time.Duration) bool { return d > longest })
	slices.Sort(pr.sleeps)
}

func sleepCall(d time.Duration) scenario.Call {
	return scenario.Call{Method: scenario.Sleep, Args: []scenario.Arg{{N: int64(d)}}}
}
