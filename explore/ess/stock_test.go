package ess_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/explore/ess"
)

// A stock is ordinary Go for the specification "stock", whose callers choose
// identities, and which has counters, exact numbers and aggregates.
type stock struct {
	base
	items map[string]*item
}

type item struct {
	label, note, price ess.Node
	held               int
	closed             bool
}

func stockWith(fault string) func() ess.Target {
	return func() ess.Target { return &stock{base{domain: "stock.core.", fault: fault}, map[string]*item{}} }
}

func exact(n ess.Node) *big.Rat {
	r, _ := new(big.Rat).SetString(fmt.Sprint(n))
	return r
}

func (s *stock) ExecuteCommand(r ess.CommandRequest) (ess.CommandResult, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	sku := text(r.Input["sku"])
	it, named := s.items[sku], object{"sku": sku}
	switch command := short(r.Command); {
	case command == "List":
		return s.list(sku, r.Input)
	case command == "Ship":
		return s.ship(exact(r.Input["kilos"]), text(r.Input["country"]))
	case it == nil:
		return s.refuse("unknown", "No")
	case command == "Annotate":
		if note := r.Input["note"]; note != nil || !s.has("keeps a note that was left out") {
			it.note = note
		}
		return s.accept("annotated", "Changed", named)
	case command == "Hold" && (it.closed || it.held >= 2):
		return s.refuse("unavailable", "No")
	case command == "Hold":
		held := it.held
		s.gap("loses a hold")
		it.held = held + 1
		return s.accept("held", "Changed", named)
	case command == "Close" && it.closed:
		return s.refuse("closed-already", "No")
	case command == "Close":
		it.closed = true
		return s.accept("closed", "Changed", named)
	case it.held > 0:
		return s.refuse("in-use", "No")
	}
	s.gap("checks the holds, then removes")
	if !s.has("removes nothing") {
		delete(s.items, sku)
	}
	return s.accept("removed", "Changed", named)
}

func (s *stock) list(sku string, in object) (ess.CommandResult, error) {
	length, price := utf8.RuneCountInString(text(in["label"])), exact(in["price"])
	if s.has("counts bytes") {
		length = len(text(in["label"]))
	}
	if s.has("rounds to a float") {
		f, _ := price.Float64()
		price.SetFloat64(f)
	}
	tags, _ := in["tags"].([]ess.Node)
	seen, repeated := map[ess.Node]bool{}, false
	for i, tag := range tags {
		repeated = repeated || seen[tag] && (!s.has("compares neighbours only") || tags[i-1] == tag)
		seen[tag] = true
	}
	switch {
	case length > 5:
		return s.refuse("long", "No")
	case price.Sign() < 0 || price.Cmp(exact("9007199254740992")) > 0:
		return s.refuse("mispriced", "No")
	case repeated:
		return s.refuse("repeated", "No")
	case s.items[sku] != nil:
		return s.refuse("taken", "No")
	}
	s.items[sku] = &item{label: in["label"], price: in["price"]}
	return s.accept("listed", "Changed", object{"sku": sku})
}

func (s *stock) ship(kilos *big.Rat, country string) (ess.CommandResult, error) {
	if s.has("drops the fraction") {
		kilos.SetInt(new(big.Int).Quo(kilos.Num(), kilos.Denom()))
	}
	switch {
	case kilos.Cmp(exact(30)) > 0:
		return s.refuse("heavy", "No")
	case country > "zz":
		return s.refuse("off-the-map", "No")
	case country == "atlantis" || strings.EqualFold(country, "atlantis") && !s.has("minds the case"):
		return s.refuse("closed-border", "No")
	}
	return ess.CommandResult{Outcome: "shipped", Consistency: s.token()}, nil
}

func (s *stock) QueryView(r ess.ViewRequest) (result ess.ViewResult, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	total := new(big.Int)
	for _, sku := range slices.Sorted(maps.Keys(s.items)) {
		it := s.items[sku]
		if !it.closed || !s.has("sums open items only") {
			total.Add(total, exact(it.price).Num())
		}
		if least := r.Params["least"]; least == nil || s.atLeast(it.held, least) {
			result.Rows = append(result.Rows, ess.Row{"sku": sku, "label": it.label, "note": it.note, "held": it.held})
		}
	}
	if short(r.View) == "Worth" {
		result.Rows = []ess.Row{{"items": len(s.items), "total": json.Number(total.String())}}
	} else if !s.has("does not sort") {
		slices.SortStableFunc(result.Rows, func(a, b ess.Row) int {
			return cmp.Compare(b["held"].(int), a["held"].(int))
		})
	}
	return result, nil
}

func (s *stock) atLeast(held int, least ess.Node) bool {
	order := exact(held).Cmp(exact(least))
	return order > 0 || order == 0 && !s.has("filters strictly")
}

func TestStockPasses(t *testing.T) {
	s := load(t, "stock")
	t.Run("suite", func(t *testing.T) { ess.Run(t, s, stockWith("")) })
	t.Run("sequences", func(t *testing.T) {
		ess.AssertExplored(t, explored(t, s, stockWith(""), ess.ExploreOptions{}), ess.AssertOptions{})
	})
	t.Run("concurrent", func(t *testing.T) { passes(t, ess.Subject(s, stockWith(""), ess.Inject())) })
}

func TestStockFaults(t *testing.T) {
	s := load(t, "stock")
	for fault, says := range map[string]string{
		"counts bytes":                   `"long"`,
		"rounds to a float":              "gives mispriced",
		"compares neighbours only":       "gives repeated",
		"keeps a note that was left out": "note",
		"drops the fraction":             "gives heavy",
		"minds the case":                 "gives closed-border",
		"removes nothing":                "does not belong",
		"sums open items only":           "total",
		"filters strictly":               "lacks",
		"does not sort":                  "order",
	} {
		if f := explored(t, s, stockWith(fault), ess.ExploreOptions{}).Failure; f == nil || len(f.Trace) > 4 ||
			!strings.Contains(f.Message, says) {
			t.Errorf("%s: got %v", fault, f)
		}
	}
}

func TestStockRaces(t *testing.T) {
	for _, fault := range []string{"loses a hold", "checks the holds, then removes"} {
		t.Run(fault, func(t *testing.T) {
			f := explore.Find(t, ess.Subject(load(t, "stock"), stockWith(fault))).Failure
			if f == nil || f.Kind != explore.NotLinearizable || f.Calls > 4 {
				t.Errorf("got %v", f)
			}
		})
	}
}
