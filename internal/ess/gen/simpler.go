package gen

import (
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// Simpler returns variants of a step with less injected or a simpler input.
func (g *Generator) Simpler(st Step) (variants []Step) {
	bare := st
	bare.Lose, bare.Redeliver, bare.Force = false, false, ""
	if st.Lose || st.Redeliver || st.Force != "" {
		variants = append(variants, bare)
	}
	call, err := st.Call(g.Spec)
	if err != nil || st.NoInput || call.Command != nil && call.Command.Replayed() {
		// a retry must keep the input of its request
		return variants
	}
	add := func(fields ir.Fields, part func(*Step) *value.Value) {
		for _, f := range fields {
			for _, v := range g.simplerField(f, part(&st).Get(f.Name)) {
				variant := st
				*part(&variant) = with(*part(&st), f.Name, v)
				if g.Fits(variant) == nil {
					variants = append(variants, variant)
				}
			}
		}
	}
	add(call.Fields(), func(st *Step) *value.Value { return &st.Input })
	if call.Deliver != nil {
		add(call.Deliver.Context, func(st *Step) *value.Value { return &st.Context })
	} else if call.Command != nil && call.Actor != nil {
		add(call.Actor.Attributes, func(st *Step) *value.Value { return &st.Caller })
	}
	return variants
}

func (g *Generator) simplerField(f *ir.Field, v value.Value) []value.Value {
	if v.Symbolic() || v.Open() {
		return nil
	}
	simple, ok := g.Walk(simplest{}).Value(f.Type)
	switch {
	case !ok || g.identified[f.Type.Required()] != nil:
		return smaller(v)
	case value.Same(v, simple):
		return nil
	}
	return append([]value.Value{simple}, smaller(v)...)
}

// SimplerTogether yields variants of a sequence in which a value that it sends more
// than once is simpler everywhere, near misses of it included.
func (g *Generator) SimplerTogether(steps []Step) iter.Seq[[]Step] {
	return func(yield func([]Step) bool) {
		var leaves []value.Value
		for _, st := range steps {
			st.replace(func(v value.Value) value.Value {
				leaves = append(leaves, v)
				return v
			})
		}
		for i, old := range leaves {
			related := func(v value.Value) bool { return !value.Same(substitute(v, old, value.OfText("a")), v) }
			same := func(v value.Value) bool { return value.Same(v, old) }
			if slices.ContainsFunc(leaves[:i], same) ||
				!slices.ContainsFunc(slices.Concat(leaves[:i], leaves[i+1:]), related) {
				continue
			}
			for _, simpler := range smaller(old) {
				variant := make([]Step, len(steps))
				fits := true
				for j, st := range steps {
					variant[j] = st.replace(func(v value.Value) value.Value { return substitute(v, old, simpler) })
					fits = fits && (st.Restart || g.Fits(variant[j]) == nil)
				}
				if fits && !yield(variant) {
					return
				}
			}
		}
	}
}

// substitute returns v with a simpler value in place of an old one.
func substitute(v, old, simpler value.Value) value.Value {
	from, to := old.Text(), simpler.Text()
	switch s := v.Text(); {
	case value.Same(v, old):
		return simpler
	case len(from) < 2 || len(to) >= len(from):
	case s == swapCase(from):
		return value.OfText(swapCase(to))
	case len(s) == len(from)+1 && strings.Contains(s, from):
		return value.OfText(strings.Replace(s, from, to, 1))
	}
	return v
}

// smaller returns values that read more easily than v, the easiest first, whatever
// their type. A plain value has none, and none leads back to v.
func smaller(v value.Value) (values []value.Value) {
	switch v.Kind() {
	case value.Number:
		return smallerNumbers(v)
	case value.Text:
		if instant, ok := v.Instant(); ok {
			return smallerInstants(v, instant)
		}
		for _, s := range smallerTexts(v.Text()) {
			values = append(values, value.OfText(s))
		}
	case value.List:
		for _, items := range smallerItems(v.Items(), func(item *value.Value) *value.Value { return item }) {
			values = append(values, value.OfList(items))
		}
	case value.Object:
		for _, members := range smallerItems(v.Members(), func(m *value.Member) *value.Value { return &m.Value }) {
			values = append(values, value.OfObject(members))
		}
	}
	return values
}

// fewParts is the most parts of a value that are tried one by one.
const fewParts = 24

// smallerItems returns copies of a list without some items, or with one smaller.
func smallerItems[T any](items []T, valueOf func(*T) *value.Value) (lists [][]T) {
	for _, n := range below(uint64(len(items))) {
		lists = append(lists, slices.Clone(items[:n]), slices.Clone(items[len(items)-int(n):]))
	}
	for i := range min(len(items), fewParts) {
		lists = append(lists, slices.Delete(slices.Clone(items), i, i+1))
		for _, v := range smaller(*valueOf(&items[i])) {
			list := slices.Clone(items)
			*valueOf(&list[i]) = v
			lists = append(lists, list)
		}
	}
	return lists
}

// below returns numbers from half of n up to just under it, so that taking the
// first that will do, again and again, is a binary search.
func below(n uint64) (numbers []uint64) {
	for gap := n / 2; gap > 0; gap /= 2 {
		numbers = append(numbers, n-gap)
	}
	return numbers
}

func smallerNumbers(v value.Value) (values []value.Value) {
	const largestPlain = 100
	integer := value.Divide(v, value.OfInt(1), 0, value.Down)
	fraction := value.Add(v, integer.Neg())
	if _, digits, _ := strings.Cut(v.String(), "."); len(digits) > 2 {
		values = append(values, integer, value.Add(integer, scaled(1, 1)), value.Add(integer, scaled(1, 3)))
		values = slices.DeleteFunc(values, func(w value.Value) bool { return len(w.String()) >= len(v.String()) })
		values = append(values, value.Divide(v, value.OfInt(1), len(digits)-1, value.Down))
	}
	n, fits := integer.Int()
	if !fits {
		return append(values, value.OfInt(1), value.Divide(integer, value.OfInt(1<<32), 0, value.Down))
	}
	size := uint64(n)
	if n < 0 {
		size = -size
	}
	if size <= largestPlain {
		return values
	}
	sizes := []uint64{0, 1, 2}
	for _, bits := range slices.Sorted(slices.Values(bitWidths)) {
		sizes = append(sizes, 1<<bits, 1<<bits+1)
	}
	for _, other := range append(sizes, below(size)...) {
		if other >= size {
			continue
		}
		smallerInteger := value.OfInt(int64(other))
		if n < 0 {
			smallerInteger = smallerInteger.Neg()
		}
		values = append(values, value.Add(smallerInteger, fraction))
	}
	return values
}

func smallerInstants(v value.Value, instant time.Time) (values []value.Value) {
	fraction := time.Duration(instant.Nanosecond())
	for _, other := range []time.Time{epoch, epoch.Add(fraction), instant.Add(-fraction), instant} {
		if w := value.OfTime(other); !value.Same(w, v) {
			values = append(values, w)
		}
	}
	return values
}

func smallerTexts(s string) (texts []string) {
	if s == "" || len(s) == 1 && 'a' <= s[0] && s[0] <= 'z' {
		return nil
	}
	texts = []string{"a", "b"}
	if len(s) == 1 {
		return texts
	}
	runes := []rune(s)
	texts = append(texts, "A", " ", strings.Repeat("a", len(runes)), strings.Repeat("a", len(s)))
	for _, n := range below(uint64(len(runes))) {
		texts = append(texts, string(runes[:n]), string(runes[len(runes)-int(n):]))
	}
	for i := 0; i < len(runes) && len(runes) <= fewParts; i++ {
		before, after := string(runes[:i]), string(runes[i+1:])
		texts = append(texts, before+after, before+"a"+after)
	}
	return slices.DeleteFunc(texts, func(other string) bool { return other == s })
}
