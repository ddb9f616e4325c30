package workload_test

import (
	"flag"
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/explore/workload"
	"github.com/unravel-go/unravel/explore/workload/internal/spectest"
)

const shop = `
effects:
  customer:
    generator:
      type: object
      properties:
        id: {type: number, minimum: 100, step: 10}
        name: {type: string, pattern: '.{2,64}'}
        at: {type: context, path: [clock, now]}
  order:
    generator:
      type: object
      properties:
        customer: {type: reference, effect: customer}
        price: {type: number, minimum: 5, maximum: 500, scale: 2}
        items: {type: array, minItems: 1, items: {type: number, minimum: -100, maximum: 100, scale: 0}}
        state:
          type: select
          options:
            - generator: {type: constant, value: open}
            - generator: {type: constant, value: paid}
            - generator: {type: constant, value: sent}
        at: {type: context, path: [clock, now]}
  welcome:
    trigger: {type: effect, key: customer}
    generator: {type: context, path: [trigger, event]}
  ones: {generator: {type: array, items: {type: constant, value: 1}}}
  one: {generator: {type: constant, value: 1}}
  wide: {generator: {type: number}}
  never: {generator: {type: array, minItems: 4, items: {type: reference, effect: never}}}
`

type customer struct {
	ID   int
	Name string
	At   time.Time
}

type order struct {
	Customer customer
	Price    float64
	Items    []int
	State    string
	At       time.Time
}

var start = time.Date(2029, 12, 2, 0, 0, 0, 0, time.UTC)

func TestValuesObeyTheSpec(t *testing.T) {
	spec := workload.MustLoad(t, filepath.Join(spectest.Single(t, shop), ".rngo/spec.yml"))
	orders := workload.MustGenerator[order](t, spec, "order")
	ids := workload.MustGenerator[int](t, spec, "order", "customer", "id")
	welcomes := workload.MustGenerator[struct {
		ID        int
		Effect    string
		Timestamp time.Time
		Data      customer
	}](t, spec, "welcome")
	ones := workload.MustGenerator[[]int](t, spec, "ones")
	one := workload.MustGenerator[int](t, spec, "one")
	wide := workload.MustGenerator[float64](t, spec, "wide")
	name, price := regexp.MustCompile(`^.{2,64}$`), regexp.MustCompile(`^\d+(\.\d\d?)?$`)
	rapid.Check(t, func(t *rapid.T) {
		o := orders.Draw(t, "order")
		if !name.MatchString(o.Customer.Name) || o.Price < 5 || o.Price > 500 ||
			!price.MatchString(fmt.Sprint(o.Price)) ||
			len(o.Items) < 1 || len(o.Items) > 17 || o.Customer.At.Before(start) ||
			o.At.After(start.AddDate(0, 0, 30)) {
			t.Fatalf("order %+v", o)
		}
		if id := ids.Draw(t, "id"); id < 100 || id > 170 || id%10 != 0 {
			t.Fatalf("id %d", id)
		}
		if w := welcomes.Draw(t, "welcome"); w.Effect != "customer" || !w.Timestamp.Equal(w.Data.At) {
			t.Fatalf("welcome %+v", w)
		}
		if o.Customer.At.After(o.At) || len(ones.Draw(t, "ones")) > 16 || one.Draw(t, "one") != 1 {
			t.Fatalf("order %+v", o)
		}
		wide.Draw(t, "wide") // fails if it is not finite
	})
}

// quiet lets a property fail without failing the test.
type quiet struct {
	*testing.T
	failed bool
}

func (q *quiet) Errorf(string, ...any) { q.failed = true }
func (q *quiet) Logf(string, ...any)   {}
func (q *quiet) Log(...any)            {}
func (q *quiet) FailNow()              {}

func setFlag(t *testing.T, name, value string) {
	set := func(value string) {
		if err := flag.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
	old := flag.Lookup(name).Value.String()
	t.Cleanup(func() { set(old) })
	set(value)
}

func TestShrinking(t *testing.T) {
	orders := workload.MustGenerator[order](t, workload.MustLoad(t, spectest.Single(t, shop)), "order")
	want := order{customer{100, "aaa", start}, 7.5, []int{42}, "paid", start}
	setFlag(t, "rapid.nofailfile", "true")
	setFlag(t, "rapid.checks", "1000")
	for seed := range 10 {
		setFlag(t, "rapid.seed", fmt.Sprint(1+seed*1000))
		var smallest order
		q := &quiet{T: t}
		rapid.Check(q, func(t *rapid.T) {
			o := orders.Draw(t, "order")
			if len([]rune(o.Customer.Name)) > 2 && o.Price >= 7.5 && slices.Max(o.Items) >= 42 && o.State != "open" {
				smallest = o
				t.FailNow()
			}
		})
		if !q.failed || !reflect.DeepEqual(smallest, want) {
			t.Errorf("shrunk to %+v, want %+v", smallest, want)
		}
	}
}

func TestASeedGivesTheSameValueLater(t *testing.T) {
	example := func() order {
		return workload.MustGenerator[order](t, workload.MustLoad(t, spectest.Single(t, shop)), "order").Example(1)
	}
	if first, second := example(), example(); !reflect.DeepEqual(first, second) {
		t.Errorf("%+v, then %+v", first, second)
	}
}

func TestMistakesFailAtOnce(t *testing.T) {
	spec := workload.MustLoad(t, spectest.Single(t, shop))
	second := func(_ any, err error) error { return err }
	for want, err := range map[string]error{
		`unknown effect "orders"; the spec has customer,`: second(workload.Generator[order](spec, "orders")),
		`unknown field "customer"`:                        second(workload.Generator[customer](spec, "order")),
		"does not fit int":                                second(workload.Generator[int](spec, "order", "state")),
		"no field customer.email": second(workload.Generator[string](spec, "order",
			"customer", "email")),
		"no input of never to pick":    second(workload.Generator[[]int](spec, "never")),
		"spec.yml:1: sed: unknown key": second(workload.Load(spectest.Single(t, "sed: 1"))),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestCorpusEffectsGenerate(t *testing.T) {
	for project, effects := range map[string]string{
		"user-create": "user.create",
		"cms":         "create-author create-post get-post-by-slug",
		"orders":      "customers.create orders.create payments.create fulfillments.create",
	} {
		spec := workload.MustLoad(t, spectest.Corpus(t, project))
		for effect := range strings.FieldsSeq(effects) {
			g := workload.MustGenerator[map[string]any](t, spec, effect)
			if a, b := g.Example(1), g.Example(2); len(a) < 2 || reflect.DeepEqual(a, b) {
				t.Errorf("%s gave %v and %v", effect, a, b)
			}
		}
	}
}

func TestExpressionPastItsLimitIsNotFilteredOut(t *testing.T) {
	s := workload.MustLoad(t, spectest.Single(t, `
effects:
  e:
    generator:
      type: function
      variables: {s: {type: string, pattern: 'b|a{1000}'}}
      expression: s.replace("a", s).replace("a", s)`))
	if _, err := workload.Generator[string](s, "e"); err == nil || !strings.Contains(err.Error(), "passes its limit") {
		t.Errorf("got %v, want the limit", err)
	}
}
