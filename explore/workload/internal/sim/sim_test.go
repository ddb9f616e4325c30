package sim_test

import (
	"fmt"
	"iter"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/explore/workload/internal/sim"
	"github.com/unravel-go/unravel/explore/workload/internal/spec"
	"github.com/unravel-go/unravel/explore/workload/internal/spectest"
	"github.com/unravel-go/unravel/explore/workload/internal/value"
)

var now = time.Date(2024, 1, 31, 0, 0, 0, 0, time.UTC)

func load(t testing.TB, source string) *spec.Spec {
	t.Helper()
	s, err := spec.Load(spec.Options{Dir: spectest.Single(t, source), Now: now})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func events(t testing.TB, source string) []sim.Event {
	t.Helper()
	return slices.Collect(sim.Events(load(t, source)))
}

// text returns the data of an event, or why it has none.
func text(e sim.Event) string {
	if e.Missing != nil {
		return "skipped at " + e.Missing.Path
	}
	return string(value.AppendText(nil, e.Data))
}

func of(events []sim.Event, effect string) (texts []string) {
	for _, e := range events {
		if e.Effect == effect {
			texts = append(texts, text(e))
		}
	}
	return texts
}

// draws returns the first n firings of generator.
func draws(t testing.TB, generator string, n int) (texts []string) {
	t.Helper()
	for e := range sim.Events(load(t, "effects:\n  e:\n    trigger: 1\n    generator: "+generator)) {
		texts = append(texts, text(e))
		if len(texts) == n {
			break
		}
	}
	return texts
}

func tally(texts []string) map[string]int {
	counts := map[string]int{}
	for _, s := range texts {
		counts[s]++
	}
	return counts
}

// near reports whether a count is within five standard deviations of its mean.
func near(count int, mean float64) bool { return math.Abs(float64(count)-mean) <= 5*math.Sqrt(mean) }

func TestSequences(t *testing.T) {
	const skipped = "skipped at generator"
	const ids = "{type: number, minimum: 1, step: 1}"
	function := func(expression string) string {
		return fmt.Sprintf("{type: function, expression: %q, variables: {n: %s}}", expression, ids)
	}
	for generator, want := range map[string][]string{
		"{type: constant, value: null}":                                {"null"},
		"{type: constant, value: {z: [1, 2.5, yes], a: 2024-01-01}}":   {`{"z":[1,2.5,"yes"],"a":"2024-01-01"}`},
		"{type: constant, value: 18446744073709551615}":                {"18446744073709551615"},
		"{type: number, minimum: 1, maximum: 5, step: 2}":              {"1", "3", "5", skipped},
		"{type: number, minimum: 0, maximum: 3, step: -2, scale: 0}":   {"3", "1", skipped},
		"{type: number, minimum: 0.1, maximum: 0.3, step: 0.1}":        {"0.1", "0.2", "0.3", skipped},
		"{type: number, minimum: 9223372036854775806, step: 1}":        {"9223372036854775806", "9223372036854775807", skipped},
		"{type: object, properties: {}}":                               {"{}"},
		"{type: object, properties: {z: " + ids + ", a: " + ids + "}}": {`{"z":1,"a":1}`, `{"z":2,"a":2}`},
		"{type: array, minItems: 2, maxItems: 2, items: " + ids + "}":  {"[1,2]", "[3,4]"},
		"{type: context, path: [sim, start]}":                          {"2024-01-01T00:00:00.000Z"},
		"{type: context, path: [sim, end]}":                            {"2024-01-31T00:00:00.000Z"},
		"{type: reference, effect: e}":                                 {skipped, skipped},
		"{type: function, expression: \"list.join('-') + day\", variables: {list: {type: constant, value: [a, b]}, day: {type: constant, value: c}}}": {"a-bc"},
		function("n + 9007199254740992"):                                {"9007199254740993"},
		function("6 / (n - 2)"):                                         {"-6", skipped, "6"},
		function("1.0 / double(n - 1)"):                                 {skipped, "1"},
		function("now + days(n)"):                                       {"2024-02-01T00:00:00.000Z"},
		function("[month.toSeconds(), hours(0.5), hz(n, second)]"):      {`[2592000,"1800s",1]`},
		function("{'z': n, 'y': [now], 3: {'k': null}}"):                {`{"z":1,"y":["2024-01-31T00:00:00.000Z"],"3":{"k":null}}`},
		function("{'q': 1, 'b': 2, 'z': 3, 'a': 4}.map(k, k).join('')"): {"qbza", "qbza", "qbza", "qbza"},
		function("[{'a': n, 'b': 2} == {'b': 2, 'a': 1}, 'a' in {'a': 1}, has({'a': 1}.b), size({'a': 1})]"): {"[true,true,false,1]", "[false,true,false,1]"},
	} {
		if got := draws(t, generator, len(want)); !slices.Equal(got, want) {
			t.Errorf("%s\n got %q\nwant %q", generator, got, want)
		}
	}
}

func TestDistributions(t *testing.T) {
	const n = 6000
	for generator, weights := range map[string]map[string]float64{
		"{type: number, minimum: 0, maximum: 1, scale: 0}":                           {"0": 1, "1": 1},
		"{type: number, minimum: -1.5, maximum: 1.5, scale: 0}":                      {"-1": 1, "0": 1, "1": 1},
		"{type: number, minimum: 0.07, maximum: 0.095, scale: 2}":                    {"0.07": 1, "0.08": 1, "0.09": 1},
		"{type: number, minimum: 0.1, maximum: 0.1}":                                 {"0.1": 1},
		"{type: string, pattern: '^(GET|POST|PUT)$'}":                                {"GET": 1, "POST": 1, "PUT": 1},
		"{type: string, pattern: 'a{1,2}(?i)b?'}":                                    {"a": 2, "aa": 2, "ab": 1, "aB": 1, "aab": 1, "aaB": 1},
		`{type: string, pattern: '[\x{D7FF}-\x{E000}]'}`:                             {"\uD7FF": 1, "\uE000": 1},
		"{type: array, minItems: 1, maxItems: 2, items: {type: constant, value: 0}}": {"[0]": 1, "[0,0]": 1},
		"{type: select, options: [{weight: 0, generator: {type: constant, value: x}}, {weight: 3, generator: {type: constant, value: a}}, " +
			"{weight: 0, generator: {type: constant, value: y}}, {generator: {type: constant, value: b}}]}": {"a": 3, "b": 1},
	} {
		var total float64
		for _, w := range weights {
			total += w
		}
		got := tally(draws(t, generator, n))
		ok := len(got) == len(weights)
		for s, w := range weights {
			ok = ok && near(got[s], n*w/total)
		}
		if !ok {
			t.Errorf("%s gave %v, want the proportions %v", generator, got, weights)
		}
	}
}

func TestDefaultLengths(t *testing.T) {
	for generator, want := range map[string][2]int{
		"{type: string}":                     {0, 64},
		"{type: string, pattern: a*}":        {0, 100},
		"{type: string, pattern: a+}":        {1, 101},
		"{type: string, pattern: 'a{3,}'}":   {3, 103},
		"{type: string, pattern: '.{1500}'}": {1500, 1500},
		"{type: function, expression: a.join(), variables: {a: {type: array, minItems: 2, items: {type: constant, value: x}}}}": {2, 18},
	} {
		var lengths []int
		for _, s := range draws(t, generator, 2000) {
			lengths = append(lengths, len([]rune(s)))
		}
		if got := [2]int{slices.Min(lengths), slices.Max(lengths)}; got != want {
			t.Errorf("%s gave lengths %v, want %v", generator, got, want)
		}
	}
}

func TestStringsMatchTheirPattern(t *testing.T) {
	atoms := rapid.SampledFrom([]string{
		"a", "é", ".", `\.`, `\d`, `\W`, `\pL`, `\p{Greek}`, `\x41`, `\x{1F600}`, `\n`, `\\`, "]", "}", "{x}", " ",
		"[a-c]", "[^a-z]", "[]a]", `[\]-]`, "[[:alpha:]_]", "[(|)]", "(?i:k)", "(?s:.)", "(|b)",
	})
	var patterns *rapid.Generator[string]
	patterns = rapid.Custom(func(t *rapid.T) (pattern string) {
		for range rapid.IntRange(1, 3).Draw(t, "parts") {
			part := atoms.Draw(t, "atom")
			if rapid.IntRange(0, 7).Draw(t, "group") == 7 {
				part = "(" + patterns.Draw(t, "left") + "|" + atoms.Draw(t, "right") + ")" + rapid.SampledFrom([]string{"", "?", "{2}"}).Draw(t, "")
			} else {
				part += rapid.SampledFrom([]string{"", "?", "*", "+?", "{2}", "{0,3}", "{2,}"}).Draw(t, "quantifier")
			}
			pattern += part
		}
		return pattern
	})
	for seed := range 200 {
		pattern := patterns.Example(seed)
		re := regexp.MustCompile(`^(?:` + pattern + `)$`)
		for _, s := range draws(t, "{type: string, pattern: "+strconv.Quote(pattern)+"}", 10) {
			if !re.MatchString(s) {
				t.Fatalf("%q does not match %s", s, pattern)
			}
		}
	}
}

func TestFault9RangeSlips(t *testing.T) {
	for generator, form := range map[string]string{
		"{type: number}":           `^-?\d(\.\d+)?e\+30\d$`,
		"{type: number, scale: 2}": `^-?\d(\.\d+)?e\+30\d$`,
		"{type: number, scale: 0}": `^-?\d{1,16}$`,
		"{type: number, scale: 2, minimum: -1e14, maximum: 1e14}":                               `^-?\d{1,14}(\.\d\d?)?$`,
		"{type: number, scale: 0, minimum: -9223372036854775808, maximum: 9223372036854775807}": `^-?\d{1,19}$`,
	} {
		negative, re := 0, regexp.MustCompile(form)
		for _, s := range draws(t, generator, 1000) {
			if !re.MatchString(s) {
				t.Fatalf("%s gave %s", generator, s)
			}
			if s[0] == '-' {
				negative++
			}
		}
		if !near(negative, 500) {
			t.Errorf("%s gave %d negative numbers in 1000", generator, negative)
		}
	}
	if got := tally(draws(t, "{type: number, minimum: 0, maximum: 1, scale: 0}", 100)); len(got) != 2 {
		t.Errorf("0 to 1 gave %v", got)
	}
	for _, rate := range []string{"0", "-5", "0.0 * offset", "1e-300"} {
		if got := events(t, "effects: {e: {trigger: "+rate+", generator: {type: number}}}"); len(got) > 0 {
			t.Errorf("rate %s fired %d times", rate, len(got))
		}
	}
}

func TestClockRates(t *testing.T) {
	for _, test := range []struct {
		effect string
		mean   float64
	}{
		{"start: simulation.start", 30},
		{"trigger: 'hz(20, hour)'", 14400},
		{"trigger: {type: clock, rate: 'hz(1, minute)'}, start: -days(2), end: simulation.end - day", 1440},
		{"trigger: 'offset < days(10).toSeconds() ? 0.0 : hz(10, hour)'", 4800},
		{"trigger: 'hz(1, hour) * offset / day.toSeconds()'", 10800},
		{"trigger: 50.0 + 0.0 * offset, start: -minute", 3000},
		{"trigger: 1e9, start: -seconds(10)", 10420}, // clamped; rounding the gaps adds 4%
	} {
		s := load(t, "effects: {e: {"+test.effect+", generator: {type: constant, value: 1}}}")
		count, last := 0, s.Effects[0].Window.Start
		for e := range sim.Events(s) {
			if count++; e.Time < last || e.Time > s.Effects[0].Window.End || e.ID != int64(count) {
				t.Fatalf("%s: input %d has ID %d at %d, after %d", test.effect, count, e.ID, e.Time, last)
			}
			last = e.Time
		}
		if !near(count, test.mean) {
			t.Errorf("%s fired %d times, want about %v", test.effect, count, test.mean)
		}
	}
}

func TestTriggers(t *testing.T) {
	all := events(t, `
start: -second
effects:
  m: {trigger: 999, generator: {type: number, minimum: 1, step: 1}}
  z: {trigger: 999, generator: {type: context, path: [clock, now]}}
  a: {trigger: {type: effect, key: m}, generator: {type: context, path: [trigger, event]}}
  late: {trigger: {type: effect, key: a}, start: -seconds(0.5), limit: 7, generator: {type: constant, value: 1}}
  never: {trigger: {type: effect, key: m}, limit: 0, generator: {type: constant, value: 1}}
  y: {trigger: {type: effect, key: m}, generator: {type: context, path: [sim, offset]}}
`)
	shared := 0
	for i, e := range all {
		switch e.Effect {
		case "m":
			want := fmt.Sprintf(`{"id":%d,"effect":"m","timestamp":%q,"data":%s}`, e.ID, value.Time(e.Time), text(e))
			if next := all[i+1]; next.Effect != "a" || next.Time != e.Time || text(next) != want {
				t.Fatalf("after %s came %s: %s", want, next.Effect, text(next))
			}
			if i > 0 && all[i-1].Time == e.Time {
				shared++
			}
		case "z":
			if text(e) != string(value.Time(e.Time)) {
				t.Fatalf("[clock, now] is %s at %s", text(e), value.Time(e.Time))
			}
		case "late":
			if e.Time < now.UnixMilli()-500 {
				t.Fatal("fired before its window")
			}
		}
		if i > 0 && all[i-1].Effect == "z" && e.Effect != "z" && all[i-1].Time == e.Time {
			t.Fatalf("%s came after z in the same millisecond", e.Effect)
		}
	}
	m := len(of(all, "m"))
	if shared == 0 || len(of(all, "a")) != m || len(of(all, "y")) != m || len(of(all, "late")) != 7 || of(all, "never") != nil {
		t.Errorf("m %d (%d in a shared millisecond), a %d, y %d, late %d", m, shared, len(of(all, "a")), len(of(all, "y")), len(of(all, "late")))
	}
}

func TestReferences(t *testing.T) {
	all := events(t, `
effects:
  user: {trigger: 'hz(10, day)', start: -days(20), generator: {type: number, minimum: 1, step: 1}}
  any: {trigger: 'hz(50, day)', generator: {type: reference, effect: user}}
  once: {trigger: 'hz(50, day)', generator: {type: reference, effect: user, cursor: unique}}
  counted:
    trigger: hz(5, day)
    limit: 3
    generator:
      type: object
      properties: {user: {type: reference, effect: user}, n: {type: number, minimum: 1, step: 1}}
`)
	users, picked, position, picks := 0, map[string]bool{}, 0.0, 0.0
	for _, e := range all {
		n, _ := strconv.Atoi(text(e))
		switch {
		case e.Effect == "user":
			users++
		case e.Missing != nil:
			if e.ID != 0 || e.Effect == "once" && len(picked) < users || e.Effect != "once" && users > 0 {
				t.Fatalf("%s was skipped with ID %d and %d users", e.Effect, e.ID, users)
			}
		case n > users || e.Effect == "once" && picked[text(e)]:
			t.Fatalf("%s picked %d of %d users", e.Effect, n, users)
		case e.Effect == "once":
			picked[text(e)] = true
		case e.Effect == "any":
			position, picks = position+(float64(n)-0.5)/float64(users), picks+1
		}
	}
	if mean := position / picks; len(picked) < 100 || !(math.Abs(mean-0.5) < 0.05) {
		t.Errorf("%d unique picks; random picks lie at %.2f of the history", len(picked), mean)
	}
	counted := of(all, "counted")
	skips := tally(counted)["skipped at generator.properties.user"]
	if skips == 0 || len(counted) != skips+3 || !strings.HasSuffix(counted[skips], fmt.Sprintf(`"n":%d}`, skips+1)) {
		t.Errorf("skips must advance siblings and not use up the limit: %q", counted)
	}
}

func TestFault8StreamsAreIndependent(t *testing.T) {
	const base = `
generators:
  word: {generator: {type: string, pattern: '[a-z]{12}'}}
effects:
  user: {generator: {type: object, properties: {%sfirst: {type: word}, last: {type: word}}}}
  post: {generator: {type: reference, effect: user}}
`
	want := events(t, fmt.Sprintf(base, ""))
	more := events(t, fmt.Sprintf(base, "")+"  added: {trigger: 'hz(1, hour)', generator: {type: word}}\n  another: {generator: {type: reference, effect: user}}")
	for _, effect := range []string{"user", "post"} {
		if !slices.Equal(of(more, effect), of(want, effect)) {
			t.Errorf("new effects changed %s", effect)
		}
	}
	wider := of(events(t, fmt.Sprintf(base, "new: {type: word}, ")), "user")
	words := map[string]int{}
	for i, user := range of(want, "user") {
		if !strings.HasSuffix(wider[i], user[1:]) {
			t.Fatalf("a new property turned %s into %s", user, wider[i])
		}
		maps.Copy(words, tally(regexp.MustCompile("[a-z]{12}").FindAllString(user, -1)))
	}
	if len(words) != 2*len(wider) {
		t.Error("two uses of a named generator share a stream")
	}
	if slices.Equal(of(events(t, "seed: 2"+fmt.Sprintf(base, "")), "user"), of(want, "user")) {
		t.Error("the seed changed nothing")
	}
}

// A saved spec.yml must give the same inputs under a later build, and on
// another machine.
func TestStreamsAreStable(t *testing.T) {
	e := events(t, "effects: {e: {generator: {type: array, minItems: 2, maxItems: 2, items: {type: object, properties: "+
		"{s: {type: string, pattern: '\\w{4}'}, n: {type: number, minimum: 0, maximum: 9}}}}}}")[0]
	const want = `{"id":1,"effect":"e","timestamp":"2024-01-01T01:09:31.599Z","data":[{"s":"jNk7","n":5.645481186530781},{"s":"UDJd","n":7.727253312609734}]}`
	if got := string(value.AppendJSON(nil, e.Object())); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// BenchmarkReference times an input that picks one field from a history of a
// fixed size. A unique reference uses its history up, so there it also times
// the input that replaces the one picked.
func BenchmarkReference(b *testing.B) {
	for _, cursor := range []string{"random", "unique"} {
		for _, size := range []int{1_000, 100_000, 1_000_000} {
			b.Run(fmt.Sprintf("%s/%d", cursor, size), func(b *testing.B) {
				users, trigger := fmt.Sprintf("limit: %d", size), "100"
				if cursor == "unique" {
					users, trigger = "end: now", "{type: effect, key: user}"
				}
				next, stop := iter.Pull(sim.Events(load(b, fmt.Sprintf(`
effects:
  user: {trigger: 100, %s, generator: {type: object, properties: {id: {type: number, minimum: 1, step: 1}}}}
  post:
    start: simulation.start + seconds(%d)
    trigger: %s
    generator: {type: function, expression: user.id, variables: {user: {type: reference, effect: user, cursor: %s}}}
`, users, size/100, trigger, cursor))))
				defer stop()
				post := func() {
					for {
						if e, _ := next(); e.Effect == "post" {
							return
						}
					}
				}
				post()
				for b.Loop() {
					post()
				}
			})
		}
	}
}
