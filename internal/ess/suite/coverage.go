package suite

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// A Refusal is a scenario that a suite owes, and why there is none.
type Refusal struct {
	// ID is that of the scenario. For an authored one there is a File, and perhaps no ID.
	ID, File string
	Reason   string
}

func (r Refusal) String() string { return cmp.Or(r.File, r.ID) + ": " + r.Reason }

// Refusals returns what the suite's coverage says that it lacks, within its scope.
func (s *Suite) Refusals() (refusals []Refusal) {
	refused, _ := value.From(s.Coverage["refused"]) // it is JSON
	for _, r := range refused.Items() {
		if !strings.HasPrefix(r.Get("scope").Text(), "outside") {
			refusals = append(refusals, Refusal{r.Get("scenario").Text(), r.Get("source").Text(),
				r.Get("message").Text()})
		}
	}
	return refusals
}

// Complete reports whether the suite says that it has every scenario that it owes.
// Only then can a run of it show conformance.
func (s *Suite) Complete() bool {
	return s.Coverage["knowledge"] == "complete_inventory" && len(s.Refusals()) == 0
}

type object = map[string]any

// coverage returns the inventory of the finished suite. It is complete because
// synthesis skips nothing that is owed: it writes a scenario, or a refusal.
func (s *synthesis) coverage() object {
	origins, authored, sources := "generated", []string{}, object{}
	for _, sc := range s.Spec.Authored {
		source := object{"digest": fmt.Sprintf("sha256:%x", sc.Digest), "scenario": nil, "disposition": "refused"}
		if sc.Err == nil {
			source["scenario"], source["disposition"] = sc.ID, "accepted"
			authored = append(authored, sc.ID)
		}
		origins, sources[sc.File] = "generated_and_authored", source
	}
	slices.Sort(authored)
	generated := slices.DeleteFunc(slices.Sorted(maps.Keys(s.suite.Scenarios)), func(id string) bool {
		return slices.Contains(authored, id)
	})

	// An authored refusal has no ID, and so comes first, as it does in ESS.
	slices.SortFunc(s.refusals, func(a, b Refusal) int {
		return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.File, b.File))
	})
	refused := []any{}
	for _, r := range slices.Compact(s.refusals) {
		refused = append(refused, s.describe(r))
	}
	return object{
		"knowledge": "complete_inventory",
		"selection": object{"scope": object{"kind": "system"}, "origins": origins, "filter": object{"kind": "all"}},
		"generated": generated, "authored": authored, "authored_sources": sources, "outside": []any{},
		"refused": refused,
		"counts": object{
			"generated": len(generated), "authored": len(authored), "outside": 0, "refused": len(refused),
		},
	}
}

// describe writes a refusal. ESS's codes are a closed set, so ours are its most
// general two: that no witness was found, and that a file cannot be read.
func (s *synthesis) describe(r Refusal) object {
	out := object{
		"origin": "authored", "code": "ESS-AUTHOR-001", "source": r.File, "scenario": nil, "subject": nil,
		"message": r.Reason, "effect": "candidate_not_emitted", "scope": "in_scope", "retained": nil, "needs": []any{},
	}
	if r.File == "" {
		name, _, _ := strings.Cut(r.ID, "/")
		maps.Copy(out, object{"origin": "generated", "code": "ESS-SYNTH-001", "source": nil, "scenario": r.ID,
			"subject": object{"kind": s.kindOf(name), "name": name}})
	}
	return out
}

// kindOf says what the name declares with which a scenario's id begins.
func (s *synthesis) kindOf(name string) string {
	switch {
	case ir.Find(s.Spec.Commands, name) != nil:
		return "command"
	case ir.Find(s.Spec.Entities, name) != nil:
		return "entity"
	case ir.Find(s.Spec.Views, name) != nil:
		return "view"
	case ir.Find(s.Spec.Bindings, name) != nil:
		return "binding"
	}
	return "type"
}
