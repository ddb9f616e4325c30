package filecheck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/linearize/historyfile"
	"github.com/unravel-go/unravel/model"
)

// A kind is a ready model as the command line knows it.
type kind struct {
	names []string // the first is the usual one
	ops   []model.Op
	build func(*source) (job, error)

	knossos      bool // Knossos has it, with its own meaning for a read of nil
	needsKeys    bool
	transactions bool // a call is a list of operations
	readsAll     bool // a read returns a list
}

const read, write, cas = model.Read, model.Write, model.CAS

func (k *kind) name() string { return k.names[0] }

// kinds lists a model before those that add operations to it.
var kinds = []*kind{
	{names: []string{"register"}, ops: []model.Op{read, write}, knossos: true, build: holding(model.Register[value])},
	{
		names: []string{"cas-register"}, ops: []model.Op{read, write, cas},
		knossos: true, build: holding(model.CASRegister[value]),
	},
	{
		names: []string{"multi-register", "rw-register"}, ops: []model.Op{read, write},
		knossos: true, needsKeys: true, transactions: true, build: multiRegister,
	},
	{
		names: []string{"list-append"}, ops: []model.Op{read, model.Append},
		needsKeys: true, transactions: true, build: listAppend,
	},
	{
		names: []string{"key-value", "kv"}, ops: []model.Op{read, write, cas, model.Delete, model.Append},
		needsKeys: true, build: keyValue,
	},
	{
		names: []string{"set"}, ops: []model.Op{model.Add, model.Remove, model.Contains, read},
		readsAll: true, build: set,
	},
	{names: []string{"counter"}, ops: []model.Op{model.Add, read}, build: counter},
	{names: []string{"queue", "fifo-queue"}, ops: []model.Op{model.Enqueue, model.Dequeue, drain}, build: queue},
	{names: []string{"stack"}, ops: []model.Op{model.Push, model.Pop}, build: empty(model.Stack[value](), asIs)},
	{
		names: []string{"lock", "mutex"}, ops: []model.Op{model.Acquire, model.Release},
		build: empty(model.Lock(), nothing),
	},
}

// Models returns the names of the ready models.
func Models() (names []string) {
	for _, k := range kinds {
		names = append(names, k.name())
	}
	return names
}

func findKind(name string) (*kind, error) {
	plain := strings.NewReplacer("-", "", "_", "").Replace
	for _, k := range kinds {
		if slices.ContainsFunc(k.names, func(n string) bool { return strings.EqualFold(plain(n), plain(name)) }) {
			return k, nil
		}
	}
	return nil, fmt.Errorf("there is no model %q; there are %s", name, strings.Join(Models(), ", "))
}

// The ways to turn a value in a file into one of a model.

func asIs(v value) (value, error) { return v, nil }

func nothing(value) (struct{}, error) { return struct{}{}, nil }

func integer(v value) (int64, error) {
	n, ok := v.Int()
	if !ok {
		return 0, fmt.Errorf("a counter holds 64-bit integers, not %s", v)
	}
	return n, nil
}

func text(v value) (string, error) {
	s, ok := v.Text()
	if !ok && v != historyfile.Nil {
		return "", fmt.Errorf("a history with appends must hold strings, not %s", v)
	}
	return s, nil
}

// A simpleModel is one whose calls are each one operation.
type simpleModel[S, V any] = model.Model[S, model.Input[V], model.Output[V]]

// holding builds a model that starts with the user's value, or nil.
func holding[S any](newModel func(value) simpleModel[S, value]) func(*source) (job, error) {
	return func(s *source) (job, error) {
		h, err := convert(s, fillSimple(asIs))
		check := keyed(s, newModel(cmp.Or(s.initial, historyfile.Nil)), h)
		if s.initial != "" {
			return check, err
		}
		lines := s.lines
		return func(ctx context.Context, r *Report, opts []linearize.Option) error {
			err := check(ctx, r, opts)
			if r.Violation != nil {
				r.Notes = append(r.Notes, suggestInitial(h, lines, r.Violation)...)
			}
			return err
		}, err
	}
}

// suggestInitial returns a note if the call at fault found a value that no call wrote before
// it. A history does not say what its registers held at first, and many tests start them at 0.
func suggestInitial(h linearize.History[model.Input[value], model.Output[value]], lines []int, v *Violation) []string {
	var found value
	var key string
	for i := range h {
		if c := &h[i]; lines[i] == v.Line && c.Start == v.Start && (c.Input.Op == read || c.Output.OK) {
			found, key = cmp.Or(c.Input.Old, c.Output.Value), c.Input.Key
		}
	}
	if isBlank(found) {
		return nil
	}
	for i := range h {
		if c := &h[i]; c.Input.Key == key && c.Input.Value == found && c.Start < v.Start {
			return nil
		}
	}
	return []string{fmt.Sprintf("no earlier call wrote %s; if that is the first value, give it as --initial", found)}
}

// empty builds a model that has no initial value.
func empty[S, V any](m simpleModel[S, V], parse func(value) (V, error)) func(*source) (job, error) {
	return func(s *source) (job, error) {
		if s.initial != "" {
			return nil, errNoInitial(s.kind)
		}
		return simple(s, m, parse)
	}
}

func errNoInitial(k *kind) error { return fmt.Errorf("the model %s takes no --initial", k.name()) }

func simple[S, V any](s *source, m simpleModel[S, V], parse func(value) (V, error)) (job, error) {
	h, err := convert(s, fillSimple(parse))
	return keyed(s, m, h), err
}

// fillSimple returns the function that convert needs for a simpleModel.
func fillSimple[V any](
	parse func(value) (V, error),
) func([]operation, *linearize.Call[model.Input[V], model.Output[V]]) error {
	return func(ops []operation, c *linearize.Call[model.Input[V], model.Output[V]]) (err error) {
		o := &ops[0]
		c.Input.Op, c.Input.Key = o.Op, o.Key
		if takesValue(o.Op) {
			c.Input.Value, err = parse(o.Value)
		}
		if o.Op == model.CAS && err == nil {
			c.Input.Old, err = parse(o.Old)
		}
		if c.TimedOut || err != nil {
			return err
		}
		if givesOK(o.Op) && o.ok != "true" && o.ok != "false" {
			return fmt.Errorf(`the result of a %s must be "ok": true or false`, o.Op)
		}
		c.Output.OK = o.ok == "true"
		if givesValue(o.Op) && (c.Output.OK || !takesOut(o.Op)) {
			c.Output.Value, err = parse(o.result)
		}
		return err
	}
}

// keyed gives each key an object of its own, whatever the model.
func keyed[S, V, O any](s *source, m model.Model[S, model.Input[V], O], h linearize.History[model.Input[V], O]) job {
	if within := m.Partition; !s.kind.needsKeys && len(s.keys) > 0 {
		m.Partition = func(in model.Input[V]) string {
			if within == nil {
				return in.Key
			}
			return fmt.Sprintf("%q%s", in.Key, within(in))
		}
	}
	return fileJob(s, m, h)
}

func fileJob[S, I, O any](s *source, m model.Model[S, I, O], h linearize.History[I, O]) job {
	lines := s.lines // and not s, which holds the file
	return newJob(m, h, func(i int) Place { return Place{Line: lines[i]} }, s.notes)
}

func counter(s *source) (job, error) {
	initial, err := integer(cmp.Or(s.initial, "0"))
	if err != nil {
		return nil, fmt.Errorf("--initial: %w", err)
	}
	return simple(s, model.Counter(initial), integer)
}

func keyValue(s *source) (job, error) {
	if !s.survey.has(model.Append) {
		return holding(model.KeyValue[value])(s)
	}
	if s.survey.has(model.CAS) {
		return nil, errors.New("a key-value history may have append or cas, but not both")
	}
	if initial, err := text(cmp.Or(s.initial, historyfile.Nil)); initial != "" || err != nil {
		return nil, errors.New("in a history with appends each key starts empty, so it takes no --initial")
	}
	return simple(s, model.Strings(), text)
}

func set(s *source) (job, error) {
	if !s.survey.has(model.Read) || s.initial != "" {
		return empty(model.Set[value](), asIs)(s)
	}
	if s.survey.has(model.Remove) || s.survey.has(model.Contains) {
		return nil, errors.New("a history that reads a whole set may add to it, but may not have remove or contains")
	}
	h, err := convert(s, func(ops []operation, c *linearize.Call[model.Input[value], []value]) error {
		o := &ops[0]
		c.Input = o.Input
		if o.Op != model.Read || c.TimedOut {
			return nil
		}
		elements, ok := o.result.Items()
		if !ok && o.result != historyfile.Nil {
			return fmt.Errorf("a read of a set must return a list, not %s", o.result)
		}
		slices.Sort(elements)
		c.Output = elements
		return nil
	})
	return keyed(s, model.GrowingSet[value](), h), err
}
