package filecheck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/check/filecheck/listorder"
	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/linearize/historyfile"
	"github.com/unravel-go/unravel/model"
)

type steps = []model.Input[value]

func multiRegister(s *source) (job, error) {
	others := cmp.Or(s.initial, historyfile.Nil)
	if others.IsMap() {
		others = historyfile.Nil
	}
	named := map[string]value{}
	for name, initial := range s.initial.Fields {
		if named[name] != "" {
			return nil, fmt.Errorf("--initial has the key %q twice", name)
		}
		named[name] = initial
	}
	h, err := convert(s, func(ops []operation, c *linearize.Call[steps, []value]) error {
		for _, o := range ops {
			c.Input = append(c.Input, o.Input)
			if o.Op == model.Read {
				c.Output = append(c.Output, o.result)
			}
		}
		return nil
	})
	innerKeys := s.innerKeys
	for name, inner := range innerKeys {
		if initial, ok := named[inner.key]; ok {
			named[name] = initial
		}
	}
	m := model.MultiRegister(named, others)
	if len(innerKeys) > 0 {
		m.Partition = func(in steps) string {
			if len(in) == 0 {
				return ""
			}
			return innerKeys[in[0].Key].object
		}
	}
	return fileJob(s, m, h), err
}

func listAppend(s *source) (job, error) {
	if s.initial != "" {
		return nil, errNoInitial(s.kind)
	}
	h, err := convert(s, fillListSteps)
	if err != nil {
		return nil, err
	}
	s.note("checked for strict serializability, which is more than serializable or snapshot isolation promises")
	m, lines, notes := model.ListAppend[value](), s.lines, s.notes
	return func(ctx context.Context, r *Report, opts []linearize.Option) (err error) {
		switch found := listorder.Find(h); {
		case found.Part != nil:
			notes := append(slices.Clip(notes), "the reads shown leave out what other transactions appended")
			place := func(i int) Place { return Place{Line: lines[found.Origins[i]]} }
			err = checkPart(ctx, r, opts, newJob(m, found.Part, place, notes), h)
		case found.Order != nil:
			r.Notes = append(r.Notes, notes...)
			r.result, err = linearize.NewChecker(m, opts...).CheckOrder(ctx, h, found.Order)
		default:
			err = newJob(m, h, func(i int) Place { return Place{Line: lines[i]} }, notes)(ctx, r, opts)
		}
		r.wording = strings.NewReplacer("linearizable", "strictly serializable", "call", "transaction")
		return err
	}, nil
}

// checkPart reports on the whole of a history from the check of a part that should be illegal.
func checkPart(
	ctx context.Context, r *Report, opts []linearize.Option, part job, whole listorder.History[value],
) error {
	if err := part(ctx, r, opts); err != nil {
		return err
	}
	if r.result.Verdict == linearize.Ok {
		r.result.Verdict = linearize.Unknown
		r.result.Cause = errors.New("transactions that seemed to have no order have one, which is a bug in unravel")
	}
	countCalls(r, whole)
	return nil
}

func fillListSteps(ops []operation, c *linearize.Call[steps, [][]value]) error {
	c.Input = make(steps, len(ops))
	for i, o := range ops {
		c.Input[i] = o.Input
		if o.Op != model.Read || c.TimedOut {
			continue
		}
		if !isList(o.result) && o.result != historyfile.Nil {
			return fmt.Errorf("a read of a list must return a list or nil, not %s", o.result)
		}
		elements, _ := o.result.Items()
		c.Output = append(c.Output, elements)
	}
	return nil
}
