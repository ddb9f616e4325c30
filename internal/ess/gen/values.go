package gen

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

const (
	// maxDepth is where recursive types stop growing, and tooDeep where one that
	// cannot stop is given up.
	maxDepth, tooDeep = 3, 24
	// attempts is how often a value is drawn before its invariants are given up.
	attempts = 64
	// clockMargin keeps an instant this many seconds clear of a boundary set by
	// now, since the target's clock is not the test's.
	clockMargin = 45
)

var (
	noHints = &class{}
	epoch   = time.Date(2031, 1, 1, 0, 0, 0, 0, time.UTC)
	// The first few of each are used where values should collide.
	texts    = []string{"a", "b", "c", "d", "e", "f", "g", "", "Zoë's 字"}
	integers = []int64{1, 2, 0, 3, -1, 4, 5, 7, 100}
	// Sums of these are exact even in a target that keeps decimals as floats.
	fractions = []float64{0, 0.5, 0.25}
)

// A site is the place of a value within an input.
type site struct {
	*class
	depth int
	// within is the narrowest extent of any field on the way here.
	within extent
	// alphabet and prefix are those of the newtypes around a text.
	alphabet, prefix string
}

func (w *Walk) record(fields ir.Fields, around site) (value.Value, bool) {
	members := make([]value.Member, len(fields))
	for i, f := range fields {
		v, ok := f.Example, true
		if f.Fixture != "" {
			v = value.OfFixture(f.Fixture)
		} else if v.IsAbsent() || oneIn(w.src, 2) {
			c := cmp.Or(w.hints.classes[f], noHints)
			v, ok = w.value(f.Type, site{class: c, depth: around.depth, within: max(around.within, c.extent)})
		}
		if !ok {
			return v, false
		}
		members[i] = value.Member{Key: f.Name, Value: v}
	}
	return value.OfObject(members), true
}

// value draws a value of t, and reports false if it finds none.
func (w *Walk) value(t *ir.Type, at site) (value.Value, bool) {
	if at.depth > tooDeep {
		return value.Value{}, false
	}
	if v, ok := w.identity(t, at); ok {
		return v, true
	}
	if len(t.Invariants) == 0 && t.Alphabet == "" && t.Prefix == "" {
		return w.unchecked(t, at)
	}
	for range attempts {
		if v, ok := w.unchecked(t, at); !ok || t.Check(v) == nil {
			return v, ok
		}
		if w.barren[t] {
			break
		}
	}
	return value.Value{}, false
}

// findBarren notes the types whose invariants seem never to hold, so that each
// later draw gives up at once.
func (g *Generator) findBarren() {
	g.barren = map[*ir.Type]bool{}
	w := g.Walk(Seeded(1))
	for _, t := range g.Spec.Types {
		found := len(t.Invariants) == 0
		for i := 0; i < attempts && !found; i++ {
			_, found = w.Value(t)
		}
		g.barren[t] = !found
	}
}

// identity mostly returns the identity of a row, if that is what t is for.
func (w *Walk) identity(t *ir.Type, at site) (value.Value, bool) {
	entities := w.identified[t]
	if base := t.Base().Kind; entities == nil && t.Kind != ir.Optional && base != ir.List && base != ir.Map {
		entities = at.identifies
	}
	if len(entities) == 0 {
		return value.Value{}, false
	}
	e := pick(w.src, entities)
	v := w.hot[e.Index]
	switch choice := w.src.IntN(8); {
	case choice < 4 && !v.IsAbsent():
	case choice < 7 && w.world.Count(e) > 0:
		v = w.anyRow(e)[0]
	case w.chosenByTarget[e.Index]:
		return w.fresh(t, 0)
	default:
		return value.Value{}, false
	}
	if w.chosenByCaller[e.Index] && oneIn(w.src, 3) || v.Open() {
		return w.fresh(t, w.label%3)
	}
	if !w.chosenByTarget[e.Index] && t.Base().Kind != ir.Timestamp {
		v = w.mayMiss(v, t.Base().Kind, at)
	}
	return v, t.Check(v) == nil
}

const freshUUID = "00000000-0000-4000-8000-ffffffff"

// Nickname returns a short name for a UUID that was made up, or "".
func Nickname(v value.Value) string {
	if digits, ok := strings.CutPrefix(v.Text(), freshUUID); ok {
		return "uuid(" + digits + ")"
	}
	return ""
}

// Identified returns an entity whose identity a field holds, or nil.
func (g *Generator) Identified(f *ir.Field) *ir.Entity {
	entities := g.identified[f.Type.Required()]
	if c := g.hints.classes[f]; entities == nil && c != nil {
		entities = c.identifies
	}
	if len(entities) == 0 {
		return nil
	}
	return entities[0]
}

// fresh returns the n'th identity of type t that no target would choose.
func (w *Walk) fresh(t *ir.Type, n int) (value.Value, bool) {
	var v value.Value
	switch t.Base().Kind {
	case ir.UUID:
		v = value.OfText(fmt.Sprintf("%s%04x", freshUUID, n&0xffff))
	case ir.Integer:
		v = value.OfInt(987_654_000 + int64(n))
	default:
		prefix := ""
		for inner := t; inner.Kind == ir.Newtype && prefix == ""; inner = inner.Of {
			prefix = inner.Prefix
		}
		v = value.OfText(prefix + "x" + strconv.Itoa(n))
	}
	return v, t.Check(v) == nil
}

func (w *Walk) unchecked(t *ir.Type, at site) (value.Value, bool) {
	switch t.Kind {
	case ir.Optional:
		if at.depth >= maxDepth || w.src.IntN(3) == 0 {
			return value.Value{}, true
		}
		return w.value(t.Of, at)
	case ir.Newtype:
		if c := w.hints.constrained[t]; c != nil && (!at.guarded || oneIn(w.src, 2)) {
			at.class = c
		}
		if at.prefix == "" {
			at.prefix = t.Prefix
		}
		if at.alphabet == "" {
			at.alphabet = t.Alphabet
		}
		return w.value(t.Of, at)
	case ir.List, ir.Map:
		return w.collection(t, at)
	case ir.Record:
		at.depth++
		return w.record(t.Fields, at)
	case ir.Enum:
		return value.OfText(pick(w.src, t.Variants).Name), true
	case ir.Union:
		variant := pick(w.src, t.Variants)
		members, ok := []value.Member{{Key: t.Tag, Value: value.OfText(variant.Name)}, {Key: t.ContentKey()}}, true
		if variant.Type != nil {
			members[1].Value, ok = w.value(variant.Type, site{class: noHints, depth: at.depth + 1, within: at.within})
		}
		return value.OfObject(members), ok
	}
	return w.primitive(t.Kind, at), true
}

// near returns one of the numbers, or a neighbour of it.
func (w *Walk) near(numbers []int64) int64 {
	return pick(w.src, numbers) + pick(w.src, []int64{0, -1, 1})
}

func (w *Walk) collection(t *ir.Type, at site) (value.Value, bool) {
	n := pick(w.src, []int64{1, 0, 2, 3})
	if len(at.sizes) > 0 && oneIn(w.src, 2) {
		n = max(0, w.near(at.sizes))
	} else if at.depth >= maxDepth {
		n = 0
	} else if w.wide != nil && at.depth == 0 && at.identifies == nil && oneIn(w.src, 16) {
		n = w.near(longCollections[:1+w.src.IntN(len(longCollections))])
	}
	at.depth++
	items, members := make([]value.Value, n), make([]value.Member, n)
	for i := range items {
		var ok bool
		items[i], ok = w.value(t.Of, at)
		if !ok {
			return value.Value{}, false
		}
		if t.Kind == ir.Map {
			members[i] = value.Member{Key: w.mapKey(t.Key.Kind, i), Value: items[i]}
		}
	}
	if t.Kind == ir.Map {
		return value.OfObject(members), true
	}
	return value.OfList(items), true
}

// mapKey returns the i'th key of a map. Where a value has several spellings, it
// keeps to those that a target would give back unchanged.
func (w *Walk) mapKey(kind ir.Kind, i int) string {
	if kind == ir.String || kind == ir.Integer {
		key, ok := w.widened(kind, site{class: noHints})
		if ok && kind == ir.Integer {
			return key.String()
		} else if ok && !strings.HasPrefix(key.Text(), "$") { // such keys stand for symbolic values in JSON
			return key.Text()
		}
	}
	switch kind {
	case ir.String:
		return "k" + strconv.Itoa(i)
	case ir.Boolean:
		return strconv.FormatBool(i%2 == 1)
	case ir.Integer, ir.Decimal, ir.Binary64:
		return strconv.Itoa(i)
	}
	return nth(kind, i).Text()
}

// nth returns the i'th value of a kind of text that has a syntax.
func nth(kind ir.Kind, i int) value.Value {
	switch kind {
	case ir.UUID:
		return value.OfText(fmt.Sprintf("00000000-0000-4000-8000-eeeeeeee%04x", i))
	case ir.Bytes:
		return value.OfText(base64.StdEncoding.EncodeToString([]byte{byte(i), 0xff, byte(i >> 8), 0}))
	case ir.Timestamp:
		return value.OfTime(epoch.Add(time.Duration(i) * time.Hour))
	}
	return value.OfText(ir.Period(i + 1))
}

// choice picks among n values, and among few if values should collide.
func (w *Walk) choice(at site, n int) int {
	if at.guarded && !oneIn(w.src, 4) {
		n = 2
	}
	return w.src.IntN(n)
}

func (w *Walk) primitive(kind ir.Kind, at site) value.Value {
	switch kind {
	case ir.String:
		return value.OfText(w.text(at))
	case ir.Boolean:
		return value.OfBool(oneIn(w.src, 2))
	case ir.Integer, ir.Decimal, ir.Binary64:
		return w.number(kind, at)
	case ir.JSON:
		leaf := w.primitive(pick(w.src, []ir.Kind{ir.String, ir.Integer, ir.Boolean}),
			site{class: noHints, within: at.within})
		return pick(w.src, []value.Value{leaf, value.OfList([]value.Value{leaf}),
			value.OfObject([]value.Member{{Key: "k", Value: leaf}})})
	}
	if kind == ir.Timestamp && len(at.offsets) > 0 {
		return value.OfFromNow(pick(w.src, at.offsets) + pick(w.src, []int64{clockMargin, -clockMargin, 3600, -3600}))
	}
	if len(at.literals) > 0 && oneIn(w.src, 2) {
		if v := w.nudge(pick(w.src, at.literals), kind); ir.Primitive(kind).Check(v) == nil {
			return v
		}
	}
	if v, ok := w.widened(kind, at); ok {
		return v
	}
	return nth(kind, w.choice(at, 5))
}

// nudge returns v or, if it is a number or an instant, a neighbour of it.
func (w *Walk) nudge(v value.Value, kind ir.Kind) value.Value {
	by := w.near([]int64{0})
	if v.Kind() == value.Number {
		if kind == ir.Integer {
			v = v.Floor()
		} else if oneIn(w.src, 2) { // a target that rounds is wrong only within 1 of v
			fraction, _ := value.From(float64(by) / 4)
			return value.Add(v, fraction)
		}
		return value.Add(v, value.OfInt(by))
	} else if kind == ir.Timestamp {
		return w.mayRespell(later(v, by))
	}
	return v
}

func later(v value.Value, seconds int64) value.Value {
	if v.Kind() == value.FromNow {
		return value.OfFromNow(v.Seconds() + seconds)
	} else if t, ok := v.Instant(); ok {
		return value.OfTime(t.Add(time.Duration(seconds) * time.Second))
	}
	return v
}

func (w *Walk) number(kind ir.Kind, at site) value.Value {
	if len(at.literals) > 0 && oneIn(w.src, 2) {
		a, b := pick(w.src, at.literals), pick(w.src, at.literals)
		v := w.nudge(a, kind)
		if sum := value.Add(a, b); sum.Kind() == value.Number && oneIn(w.src, 4) {
			v = value.Mean(sum, 2)
			if kind == ir.Integer {
				v = v.Floor()
			}
		}
		if ir.Primitive(kind).Check(v) == nil && v.Kind() == value.Number {
			return v
		}
	}
	if v, ok := w.widened(kind, at); ok {
		return v
	}
	n := integers[w.choice(at, len(integers))]
	if kind == ir.Integer {
		return value.OfInt(n)
	}
	v, _ := value.From(float64(n) + pick(w.src, fractions))
	return v
}

func (w *Walk) text(at site) string {
	if len(at.literals) > 0 && oneIn(w.src, 2) {
		return w.mayMiss(pick(w.src, at.literals), ir.String, at).Text()
	}
	body, filler := texts[w.choice(at, len(texts))], "a"
	if at.alphabet != "" {
		letters := strings.Split(at.alphabet, "")
		body = letters[w.choice(at, len(letters))%len(letters)]
		filler = body
		for w.wide != nil && oneIn(w.src, 2) {
			body += pick(w.src, letters)
		}
	} else if v, ok := w.widened(ir.String, at); ok {
		body = v.Text()
	}
	parts := [3]string{at.prefix, body, ""}
	all := slices.ContainsFunc(at.affixes[:], func(a []string) bool { return a != nil }) && oneIn(w.src, 3)
	for i, affixes := range at.affixes {
		if len(affixes) > 0 && (all || oneIn(w.src, 3)) {
			if affix := pick(w.src, affixes); i == 0 && strings.HasPrefix(affix, at.prefix) {
				parts[i] = affix
			} else {
				parts[i] += affix
			}
		}
	}
	if len(at.sizes) > 0 && !oneIn(w.src, 4) {
		middle := []rune(parts[1])
		room := max(0, int(w.near(at.sizes))-len([]rune(parts[0]+parts[2])))
		parts[1] = string(middle[:min(room, len(middle))]) + strings.Repeat(filler, max(0, room-len(middle)))
	}
	return parts[0] + parts[1] + parts[2]
}
