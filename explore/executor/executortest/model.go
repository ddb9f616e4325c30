package executortest

import (
	"cmp"
	"slices"

	"github.com/unravel-go/unravel/explore/executor"
	"github.com/unravel-go/unravel/model"
)

// A world is a state of the model: one case and its journal. Its slices are
// shared between worlds, and never changed.
type world struct {
	state    string // digest
	revision executor.Revision
	bases    []executor.Revision // by batch.Base
	journal  []record            // sorted by batch
}

// A record is what the journal knows of a batch. Batches share no keys, so this
// is as good as an entry for each key.
type record struct {
	batch    batch
	forged   bool
	done     int // how many envelopes have committed
	revision executor.Revision
	state    string
	events   string
}

// A contract is the rules of executor.Executor for one domain.
type contract struct {
	seed  world
	apply func(state, command string) transition
}

// A transition is what the workflow makes of a command, in digests.
type transition struct {
	state, events string
	rejection     string // "" if the command is accepted
}

func (c contract) model() model.Model[world, call, result] {
	return model.Model[world, call, result]{
		Init:    func() world { return c.seed },
		Step:    c.step,
		Allowed: c.allowed,
		Equal: func(a, b world) bool {
			return a.state == b.state && a.revision == b.revision &&
				slices.Equal(a.bases, b.bases) && slices.Equal(a.journal, b.journal)
		},
		Describe:      func(in call, out result) string { return in.String() + " = " + out.String() },
		DescribeInput: call.String,
	}
}

func (c contract) step(w world, in call, out result) (world, bool) {
	if out.Kind == skipped {
		return w, true
	}
	for _, a := range c.answers(w, in) {
		want := a.result
		want.Retried = out.Retried
		if out.Retried {
			want.Replay = out.Replay
		}
		// A write may reach any revision from the least one up.
		if a.write != nil && out.Revision > want.Revision {
			want.Revision = out.Revision
		}
		if out == want {
			if a.write != nil {
				w = w.after(*a.write, out.Revision)
			}
			return w, true
		}
	}
	return w, false
}

func (c contract) allowed(w world, in call) []result {
	var results []result
	for _, a := range c.answers(w, in) {
		results = append(results, a.result)
	}
	return results
}

// An answer is a legal result, and what it writes to the journal, if anything.
// The result of a write has the least legal revision.
type answer struct {
	result result
	write  *record
}

func (c contract) answers(w world, in call) []answer {
	if in.Op == opLoad {
		return []answer{{result: result{Kind: loaded, Revision: w.revision, State: w.state}}}
	}
	if in.Base >= len(w.bases) {
		return nil // a caller had seen this base, so the call comes later
	}
	commands := in.commands()
	if in.Op == opExecute {
		return []answer{c.execute(w, in, commands)}
	}
	// An interruption leaves the first envelope, or all if they share a transaction.
	answers := []answer{c.execute(w, in, commands[:1]), c.execute(w, in, commands)}
	for i, a := range answers {
		answers[i].result = result{Kind: loaded, Revision: a.result.Revision, State: a.result.State}
	}
	return answers
}

func (c contract) execute(w world, in call, commands []string) answer {
	r := record{batch: in.batch, forged: in.Forged, revision: w.bases[in.Base]}
	if i, known := w.find(in.batch); known {
		r = w.journal[i]
	}
	resumed := r.done > 0
	switch {
	case r.forged != in.Forged:
		return answer{result: result{Kind: mismatched}}
	case r.done >= len(commands):
		return answer{result: r.commit(true)}
	case r.revision != w.revision:
		return answer{result: result{Kind: conflicted, Expected: w.bases[in.Base], Revision: w.revision}}
	}
	r.state = w.state
	for ; r.done < len(commands); r.done++ {
		t := c.apply(r.state, commands[r.done])
		if t.rejection != "" {
			return answer{result: result{Kind: rejected, Detail: t.rejection}}
		}
		r.state, r.events = t.state, r.events+t.events
	}
	if !resumed {
		r.revision++
	}
	return answer{r.commit(resumed), &r}
}

func (r record) commit(replay bool) result {
	return result{Kind: committed, Revision: r.revision, State: r.state, Events: r.events, Replay: replay}
}

// after returns the world in which r has committed at this revision.
func (w world) after(r record, revision executor.Revision) world {
	r.revision = revision
	w.state, w.revision = r.state, revision
	if len(w.bases) == r.batch.Base+1 {
		w.bases = append(slices.Clip(w.bases), revision)
	}
	i, known := w.find(r.batch)
	rest := w.journal[i:]
	if known {
		rest = rest[1:]
	}
	w.journal = slices.Concat(w.journal[:i], []record{r}, rest)
	return w
}

func (w world) find(b batch) (int, bool) {
	return slices.BinarySearchFunc(w.journal, b, func(r record, b batch) int {
		return cmp.Or(cmp.Compare(r.batch.Turn, b.Turn), cmp.Compare(r.batch.Base, b.Base),
			cmp.Compare(r.batch.Commands, b.Commands))
	})
}
