package spec

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// An Operation is one call of a recorded history. From Client on, its fields
// are those of a call in package linearize.
type Operation struct {
	// ID is the operation_id in the file.
	ID string

	Client     int
	Input      Call
	Output     Answer
	Start, End int64
	TimedOut   bool
}

// DefaultSettle is how many times, after the last write, a client may read an
// eventual view before it must have converged, unless the caller says otherwise.
const DefaultSettle = 4

type historyFile struct {
	Format     string
	HistoryID  string `json:"history_id"`
	SpecDigest string `json:"spec_digest"`
	Seed       json.Number
	Clients    int
	Operations []recorded
}

type recorded struct {
	ID           string `json:"operation_id"`
	Client       int
	Command      string
	SubjectKey   string  `json:"subject_key"`
	InvokedAt    *uint64 `json:"invoked_at"`
	ReturnedAt   *uint64 `json:"returned_at"`
	Completion   string
	Outcome      string
	Rows         *[]string
	RetryOf      string `json:"retry_of"`
	DecisionTime string `json:"decision_time"`
}

// ReadHistory reads a file of format ess-history/1 or /2 as calls for
// [Spec.Model]. Such a file has no inputs, so any input may explain an answer.
// Its spec_digest, which only ESS can compute, is not checked.
//
// Calls are partitioned by row, with rows that guard each other together. A
// read of a view is judged row by row at the view's declared consistency, so it
// may become several operations with one ID; one without rows is left out. A
// client's reads of an eventual view must be current once it has made settle of
// them after the last write.
func (s *Spec) ReadHistory(data []byte, settle int) ([]Operation, error) {
	dec := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff"))))
	dec.DisallowUnknownFields()
	var file historyFile
	err := dec.Decode(&file)
	if file.Format != "ess-history/1" && file.Format != "ess-history/2" && (err == nil || file.Format != "") {
		return nil, fmt.Errorf("the format is %q, not ess-history/1 or ess-history/2", file.Format)
	} else if err != nil {
		return nil, err
	} else if dec.More() {
		return nil, errors.New("there is more after the history")
	}
	h := history{spec: s, groups: groups(s.compiled()), requests: map[string]string{},
		keys: map[*ir.Entity]map[string]value.Value{}}
	for i, r := range file.Operations {
		if err := h.add(r); err != nil {
			return nil, fmt.Errorf("operation %d (%s): %w", i, r.ID, err)
		}
	}
	return h.finish(settle), nil
}

type history struct {
	spec            *Spec
	groups          map[*ir.Entity]string
	commands, reads []Operation
	// requests holds the first attempt of each operation.
	requests map[string]string
	keys     map[*ir.Entity]map[string]value.Value
}

// identity reads a key, and notes that the history mentions it.
func (h *history) identity(e *ir.Entity, key string) value.Value {
	v := value.OfText(key)
	if n, ok := value.ParseNumber(key); ok && e.Identity().Type.IsNumber() {
		v = n
	}
	if h.keys[e] == nil {
		h.keys[e] = map[string]value.Value{}
	}
	h.keys[e][v.Key()] = v
	return v
}

func (h *history) add(r recorded) error {
	call, _, err := h.spec.blank(r.Command)
	op := Operation{ID: r.ID, Client: r.Client, Input: Call{call: call},
		Output: Answer{&interp.Answer{Outcome: r.Outcome, Bare: true}}, TimedOut: r.Completion == "Indeterminate"}
	first, retries := h.requests[r.RetryOf]
	switch _, repeated := h.requests[r.ID]; {
	case err != nil:
		return err
	case repeated || r.ID == "":
		return errors.New("it needs an operation_id of its own")
	case r.RetryOf != "" && !retries:
		return fmt.Errorf("retry_of names %s, which is not an earlier operation", r.RetryOf)
	case !op.TimedOut && r.Completion != "Returned":
		return ir.Unknown("completion", r.Completion, []string{"Returned", "Indeterminate"})
	case r.InvokedAt == nil || r.Client < 0:
		return errors.New("it needs invoked_at and a client that is not negative")
	case !op.TimedOut && (r.ReturnedAt == nil || r.Outcome == ""):
		return errors.New("it returned, so it needs returned_at and outcome")
	case *r.InvokedAt > math.MaxInt64 || !op.TimedOut && *r.ReturnedAt > math.MaxInt64:
		return errors.New("its instants are too large")
	}
	op.Start, op.End = int64(*r.InvokedAt), math.MaxInt64
	if !op.TimedOut {
		op.End = int64(*r.ReturnedAt)
	}
	call.Request = cmp.Or(first, r.ID)
	h.requests[r.ID] = call.Request
	if r.DecisionTime != "" {
		call.Now, call.Until = value.OfText(r.DecisionTime), value.OfText(r.DecisionTime)
	}
	if call.Command != nil {
		return h.addCommand(op, r)
	}
	if r.Rows != nil && !op.TimedOut && !call.View.Aggregated {
		for _, key := range *r.Rows {
			op.Output.answer.Rows = append(op.Output.answer.Rows, []value.Value{h.identity(call.View.Source, key)})
		}
		h.reads = append(h.reads, op)
	}
	return nil
}

func (h *history) addCommand(op Operation, r recorded) error {
	call := op.Input.call
	cmd := call.Command
	o := cmd.Outcome(r.Outcome)
	if o == nil && !op.TimedOut {
		return ir.Unknown("outcome of "+cmd.Name, r.Outcome, ir.Names(cmd.Outcomes))
	}
	call.NoInput = o != nil && o == cmd.InputAbsent
	subject := cmd.Subject
	if i := slices.IndexFunc(cmd.Outcomes, func(o *ir.Outcome) bool {
		return o.Effect == ir.Creates
	}); subject == nil && i >= 0 {
		subject = &ir.Subject{Entity: cmd.Outcomes[i].Entity, Key: cmd.Key()}
	}
	identity := value.OfUnknown()
	if subject != nil && r.SubjectKey != "" {
		identity = h.identity(subject.Entity, r.SubjectKey)
		op.Output.answer.Created, call.Creates = identity, identity
		if key := subject.Key; key != nil && key.Root == ir.Input && key.Whole() {
			call.Input[key.Index] = identity
		}
	}
	if len(cmd.Touches) > 0 {
		e := cmd.Touches[0]
		if identity.Open() && (o == nil || o.Effect != ir.NoEffect) && h.groups[e] == "" {
			h.groups[e] = e.Name // it may have written any row
		}
	} else if h.spec.compiled().BindingsWrite() {
		op.Input.partition = h.groups[h.spec.compiled().Entities[0]]
	}
	h.commands = append(h.commands, op)
	return nil
}

func (h *history) finish(settle int) []Operation {
	read, lastWrite := map[*ir.Entity]bool{}, int64(0)
	for _, op := range h.reads {
		read[op.Input.call.View.Source] = true
	}
	for i := range h.commands {
		op := &h.commands[i]
		call := op.Input.call
		if len(call.Command.Touches) > 0 {
			op.Input.partition = h.partition(call.Command.Touches[0], call.Creates)
		}
		if len(h.reads) > 0 && (len(call.Command.Touches) == 0 || slices.ContainsFunc(call.Command.Touches,
			func(e *ir.Entity) bool { return read[e] || h.groups[e] != "" })) {
			call.By.Seq = interp.Unordered
			if !op.TimedOut {
				call.By.Client = op.Client + 1
			}
		}
		if o := call.Command.Outcome(op.Output.answer.Outcome); o == nil || o.Effect != ir.NoEffect ||
			len(o.Emits) > 0 {
			lastWrite = max(lastWrite, op.End)
		}
	}
	type reader struct {
		client int
		view   *ir.View
	}
	ops, late := h.commands, map[reader]int{}
	slices.SortStableFunc(h.reads, func(a, b Operation) int { return cmp.Compare(a.Start, b.Start) })
	for _, op := range h.reads {
		call := op.Input.call
		if call.View.ReadYourWrites {
			call.Fresh.Client = op.Client + 1
		} else if key := (reader{op.Client, call.View}); op.Start > lastWrite {
			late[key]++
			call.Fresh.Current, call.Fresh.Settled = late[key] > settle, late[key] > settle
		}
		ops = append(ops, h.split(op)...)
	}
	return ops
}
