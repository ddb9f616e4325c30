package filecheck

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/linearize/historyfile"
	"github.com/unravel-go/unravel/model"
)

// An operation is a call, or a step of a transaction, with its result. A value
// is zero if the file has none.
type operation struct {
	model.Input[value]
	result value
	ok     value
}

func (o operation) readsNil() bool { return o.Op == model.Read && o.result == historyfile.Nil }

// spellings are other names for operations, as Jepsen tests use them.
var spellings = map[string]model.Op{
	"r": model.Read, "get": model.Read, "w": model.Write, "put": model.Write, "set": model.Write,
	"compare-and-set": model.CAS, "compare-and-swap": model.CAS, "del": model.Delete, "contains?": model.Contains,
	"lock": model.Acquire, "unlock": model.Release,
}

// op returns the model's operation of that name.
func (s *source) op(name string) (model.Op, error) {
	op := model.Op(strings.ToLower(name))
	if usual, ok := spellings[string(op)]; ok {
		op = usual
	}
	if i := slices.Index(s.ops, op); i >= 0 {
		return s.ops[i], nil
	}
	var others []string
	for _, k := range kinds {
		if slices.Contains(k.ops, op) || op == transaction && k.transactions {
			others = append(others, k.names[0])
		}
	}
	err := fmt.Errorf("the model %s has no operation %q; it has %v", s.names[0], name, s.ops)
	if len(others) > 0 {
		err = fmt.Errorf("%w; try --model %s", err, strings.Join(others, " or "))
	}
	return "", err
}

// What each operation takes and gives.
var (
	takesValue = []model.Op{model.Write, model.CAS, model.Append, model.Add, model.Remove, model.Contains, model.Enqueue, model.Push}
	givesOK    = []model.Op{model.CAS, model.Remove, model.Contains, model.Dequeue, model.Pop, model.Acquire, model.Release}
)

func takesOut(op model.Op) bool { return op == model.Dequeue || op == model.Pop }
