package echo

import (
	"errors"
	"fmt"
	"testing"

	spec "example.com/tasks/echo/essconform"
)

var errTooFew = errors.New("too few")

type keeper struct{ items []spec.ItemsRow }

func (k *keeper) Keep(_ *spec.Call, in spec.KeepInput) (spec.KeepOutcome, error) {
	if in.Copies > 3 {
		return spec.KeepTooMany{Error: spec.TooMany{Copies: in.Copies}}, nil
	}
	if in.Copies < 1 {
		return nil, fmt.Errorf("%d copies: %w", in.Copies, errTooFew)
	}
	id := fmt.Sprint("item ", len(k.items))
	k.items = append(k.items, spec.ItemsRow{ItemID: id, All: in.All, State: spec.ItemStateKept})
	return spec.KeepKept{Run: spec.RunEvent{ItemID: id, All: in.All}, Response: spec.KeepResponse{ItemID: id}}, nil
}

func (k *keeper) Items(_ *spec.Call, params spec.ItemsParams) (rows []spec.ItemsRow, _ error) {
	for _, item := range k.items {
		if item.ItemID != params.ID {
			rows = append(rows, item)
		}
	}
	return rows, nil
}

func newTarget() spec.Target { return spec.NewTarget(new(keeper), spec.Errors{TooFew: errTooFew}) }

func TestEcho(t *testing.T) {
	spec.Run(t, newTarget)
	result, err := spec.Explore(newTarget, spec.ExploreOptions{Seeds: 30, Steps: 20})
	if err != nil {
		t.Fatal(err)
	}
	spec.AssertExplored(t, result, spec.AssertOptions{})
}

func TestErrorThatStandsForNothing(t *testing.T) {
	unmapped := func() spec.Target { return spec.NewTarget(new(keeper), spec.Errors{}) }
	if result, _ := spec.Explore(unmapped, spec.ExploreOptions{}); result.Failure == nil {
		t.Error("an error passed for a refusal")
	}
}
