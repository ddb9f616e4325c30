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

// drain dequeues until the queue is empty, and returns the elements.
const drain model.Op = "drain"

// spellings are other names for operations, as Jepsen tests use them.
var spellings = map[string]model.Op{
	"r": model.Read, "get": model.Read, "w": model.Write, "put": model.Write, "set": model.Write,
	"compare-and-set": model.CAS, "compare-and-swap": model.CAS, "del": model.Delete, "contains?": model.Contains,
	"lock": model.Acquire, "unlock": model.Release,
}

// usualName returns the name by which the models know an operation, if they do.
func usualName(name string) model.Op {
	name = strings.TrimPrefix(strings.ToLower(name), ":")
	if usual, ok := spellings[name]; ok {
		return usual
	}
	return model.Op(name)
}

// op returns the model's operation of that name.
func (k *kind) op(name string) (model.Op, error) {
	i := slices.Index(k.ops, model.Op(name))
	if i < 0 {
		i = slices.Index(k.ops, usualName(name))
	}
	if i < 0 {
		return "", fmt.Errorf("the model %s has no operation %q; it has %v", k.name(), name, k.ops)
	}
	return k.ops[i], nil
}

func takesValue(op model.Op) bool {
	switch op {
	case model.Write, model.CAS, model.Append, model.Add, model.Remove, model.Contains, model.Enqueue, model.Push:
		return true
	}
	return false
}

func givesValue(op model.Op) bool { return op == model.Read || op == drain || takesOut(op) }

func givesOK(op model.Op) bool {
	switch op {
	case model.CAS, model.Remove, model.Contains, model.Dequeue, model.Pop, model.Acquire, model.Release:
		return true
	}
	return false
}

func takesOut(op model.Op) bool { return op == model.Dequeue || op == model.Pop }

// tuple returns the elements of a list of two or three, and how many there are. That is zero
// for any other value.
func tuple(v value) (elements [3]value, n int) {
	if !isList(v) {
		return elements, 0
	}
	for element := range v.Elements {
		if n == len(elements) {
			return elements, 0
		}
		elements[n] = element
		n++
	}
	if n < 2 {
		return elements, 0
	}
	return elements, n
}

func isList(v value) bool { return strings.HasPrefix(string(v), "[") }

func isBlank(v value) bool { return v == "" || v == historyfile.Nil }
