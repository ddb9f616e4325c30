package eval_test

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/unravel-go/unravel/explore/workload/eval"
	"github.com/unravel-go/unravel/explore/workload/internal/sim"
	"github.com/unravel-go/unravel/explore/workload/internal/spec"
	"github.com/unravel-go/unravel/explore/workload/internal/spectest"
)

// function returns a generator of an expression over s, a thousand letters, and l, 20,000 numbers.
func function(expression string) string {
	return fmt.Sprintf(`{type: function, expression: %q, variables: {s: {type: string, pattern: 'a{1000}'},
  l: {type: array, minItems: 20000, maxItems: 20000, items: {type: number, minimum: 0, step: 1}}}}`, expression)
}

var endless = strings.Repeat("[1,2,3,4,5,6,7,8,9,10].all(a, ", 12) + "true" + strings.Repeat(")", 12)

func TestExpressionsPastTheLimitAreRefused(t *testing.T) {
	t.Parallel()
	const mega = `s.replace("a", s)`
	for _, expression := range []string{
		endless,
		endless + " || true",
		mega + `.replace("a", s).replace("a", s)`,
		mega + `.replace("", s)`,
		mega + `.split("").join(s)`,
		mega + `.indexOf(s + "b")`,
		mega + `.matches("(a?){1000}b")`,
		mega + `.matches(s + "b")`,
		"[s]" + strings.Repeat(".map(a, a + a)", 40),
		"[bytes(s)]" + strings.Repeat(".map(a, a + a)", 40),
		"[[s]]" + strings.Repeat(".map(a, a + a)", 40),
		"[s]" + strings.Repeat(".map(a, [a, a])", 40),
		"[s]" + strings.Repeat(".map(a, {a == a: a, 1: a})", 40),
		"[s]" + strings.Repeat(`.map(a, "%s%s".format([a, a]))`, 40),
		"[" + mega + `].map(m, l.filter(i, m.contains("b")))`,
	} {
		dir := spectest.Single(t, "effects: {e: {generator: "+function(expression)+"}}")
		err := eval.Check(eval.Options{Dir: dir})
		wantError(t, err, "spec.yml:1: effects.e.generator: the expression passes its limit of")
	}
}

func TestLimitHoldsWhereverAnExpressionStands(t *testing.T) {
	t.Parallel()
	const one = "{type: constant, value: 1}"
	for name, source := range map[string]string{
		"time":   fmt.Sprintf("start: '%s ? 1 : 2'", endless),
		"rate":   fmt.Sprintf("effects: {e: {trigger: '%s ? 1 : 2', generator: %s}}", endless, one),
		"signal": fmt.Sprintf("signals: {s: {type: sql, query: select 1, expect: '%s'}}", endless),
		"a later input": fmt.Sprintf("effects: {e: {generator: {type: function, expression: 'n == 0 || %s', "+
			"variables: {n: {type: number, minimum: 0, step: 1}}}}}", endless),
		"many items": "effects: {e: {generator: {type: array, minItems: 500, items: " +
			function(`s.replace("a", s)`) + "}}}",
	} {
		_, err := eval.Run(t.Context(), eval.Options{Dir: spectest.Single(t, source), Stdout: io.Discard})
		if err == nil || !strings.Contains(err.Error(), "the expression passes its limit of") {
			t.Errorf("%s: got %v, want the limit", name, err)
		}
	}
}

func TestExpressionsWithinTheLimitRun(t *testing.T) {
	t.Parallel()
	for expression, want := range map[string]string{
		`size(s.replace("a", s))`:                                              "1000000",
		`size(s.replace("a", s).replace("a", s, 1))`:                           "1000999",
		`size(l.map(i, string(l[size(l) - 1 - i])).join(",").split(","))`:      "20000",
		`size(l.filter(i, i % 2 == 0 && i in [2, 4, 5]))`:                      "2",
		`"%s %.1f".format([s.substring(999), 1.25 * 2.0])`:                     `"a 2.5"`,
		`[s.matches("^a+$"), matches(s, "b" + s)]`:                             `[true,false]`,
		`["abab".indexOf("b", 2), "abab".lastIndexOf("a"), ["a", "b"].join()]`: `[3,2,"ab"]`,
		`has({"a": {"b": s}}.a.b) ? {"k": [7, 8]}["k"][l[1]] : 0`:              "8",
	} {
		dir := spectest.Single(t, "effects: {e: {limit: 1, generator: "+function(expression)+"}}")
		run(t, eval.Options{Dir: dir})
		wantLog(t, dir, "select data from inputs", want)
	}
}

func TestBadConstantsAreMistakesInTheSpec(t *testing.T) {
	t.Parallel()
	for _, expression := range []string{`int("x") + l[0]`, `s.matches("(")`} {
		dir := spectest.Single(t, "effects: {e: {generator: "+function(expression)+"}}")
		wantError(t, eval.Check(eval.Options{Dir: dir}), "effects.e.generator.expression: ")
	}
}

func TestEndlessEffectThatMakesNothingFails(t *testing.T) {
	t.Parallel()
	s, err := spec.Load(spec.Options{Now: time.Now(), Dir: spectest.Single(t, `
prototypes: {p: {limit: 1}}
effects: {e: {prototype: p, trigger: 1, generator: {type: reference, effect: e}}}`)})
	check(t, err)
	for event := range sim.Events(s) {
		if event.Missing.Fatal {
			return
		}
	}
	t.Error("the effect ended without an error")
}
