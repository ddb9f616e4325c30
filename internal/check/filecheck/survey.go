package filecheck

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/linearize/historyfile"
	"github.com/unravel-go/unravel/model"
)

// A survey is what a first look at a file shows, whatever its model.
type survey struct {
	ops          []model.Op // by their usual names, up to mostOps
	failedOps    []model.Op // those of the calls that ended in :fail, if the rest have only one
	transactions bool       // some call is a list of steps
	// independent means that each value is [key value], as jepsen.independent writes them.
	independent bool
	// ambiguousPairs means that each value is a pair, and that nothing shows whether it is such.
	ambiguousPairs bool
	// What the reads that completed returned.
	readsNil, readsList, readsOther bool
}

// mostOps is more operations than any model has.
const mostOps = 16

func (s *survey) has(op model.Op) bool { return slices.Contains(s.ops, op) }

// noteOp returns the usual name of an operation.
func (s *survey) noteOp(name string) model.Op {
	if s.has(model.Op(name)) {
		return model.Op(name)
	}
	op := usualName(name)
	if len(s.ops) < mostOps && !s.has(op) {
		s.ops = append(s.ops, op)
	}
	return op
}

func (s *survey) noteRead(result value) {
	switch {
	case result == historyfile.Nil:
		s.readsNil = true
	case isList(result) || strings.HasPrefix(string(result), "#{"):
		s.readsList = true
	default:
		s.readsOther = true
	}
}

// inferKind returns the model that the operations call for. Where one model only adds
// operations to another, they give the same verdict, and it returns the smaller.
func (s *survey) inferKind() (*kind, error) {
	var fitting []*kind
	for _, k := range kinds {
		hasAll := !slices.ContainsFunc(s.ops, func(op model.Op) bool { return !slices.Contains(k.ops, op) })
		if hasAll && k.transactions == s.transactions {
			fitting = append(fitting, k)
		}
	}
	onlyReads := len(s.ops) == 1 && s.has(model.Read)
	if onlyReads && (s.readsList || s.readsOther) && len(s.failedOps) > 0 { // it may have read what failed
		all := *s
		all.ops, all.failedOps = slices.Concat(s.ops, s.failedOps), nil
		all.ops = slices.Compact(slices.Sorted(slices.Values(all.ops)))
		if k, err := all.inferKind(); err == nil {
			return k, nil
		}
	}
	switch {
	case len(fitting) == 0:
		return nil, fmt.Errorf("no ready model has all the operations of this history, which are %q", s.ops)
	case len(fitting) == 1:
		return fitting[0], nil
	case s.has(model.Add) && s.readsOther && !s.readsList:
		return findKind("counter")
	case s.has(model.Add) && (s.readsList || !s.readsNil):
		return findKind("set")
	case s.has(model.Add), onlyReads && (s.readsList || s.readsOther):
		var names []string
		for _, k := range fitting {
			names = append(names, k.name())
		}
		return nil, fmt.Errorf("the operations do not settle the model: give --model with one of %s",
			strings.Join(names, ", "))
	}
	return fitting[0], nil
}
