package executor

import "context"

// A Factory points the checks at an executor.
type Factory[S, C any] interface {
	// Seed builds a new executor that holds one case. Every call gives the same
	// account, case, state and revision, in storage of its own. Unless Seed
	// fails, cleanup is called once when the executor is no longer needed; it
	// may be nil.
	//
	// The errors of Seed and cleanup are the only text of yours that a failure
	// shows, short of any error of this package that they wrap. Wrap a cause that
	// may quote case data, such as a driver's, in a [StoreError].
	Seed(ctx context.Context) (seeded Seeded[S, C], cleanup func() error, err error)

	// InterruptAfter commits the first n envelopes of batch through the code
	// path of Execute and stops, as a crash would. It is called with
	// 1 <= n <= len(batch.Envelopes), while nothing else runs. An executor that
	// commits a batch in one transaction runs the whole batch instead.
	InterruptAfter(ctx context.Context, seeded Seeded[S, C], batch Batch[C], n int) error
}

// Seeded is a new executor, its one case, and the commands to drive it with.
type Seeded[S, C any] struct {
	Executor Executor[S, C]
	Actor    Actor
	Case     CaseRef // at the seeded revision, which may be 0

	// First applies to the seeded state. Applying it twice must differ from
	// applying it once.
	First C
	// Second applies after First, and has different JSON.
	Second C
	// Refused is rejected, both in the seeded state and after First.
	Refused C
}

// The actor of a [MemoryFactory].
const (
	ConformanceAccount = "conformance-account"
	ConformanceUser    = "conformance-user"
)

// A MemoryFactory is the [Factory] of a [Memory] executor. See [Seeded] for what
// the three commands must do.
type MemoryFactory[S, C any] struct {
	Workflow Workflow[S, C]
	State    S        // of the seeded case
	Revision Revision // of the seeded case

	First, Second, Refused C
}

// Seed implements [Factory].
func (f MemoryFactory[S, C]) Seed(context.Context) (Seeded[S, C], func() error, error) {
	m := NewMemory(f.Workflow)
	ref := CaseRef{Workflow: "conformance", ID: "case-1", Revision: f.Revision}
	m.Put(ConformanceAccount, ref, f.State)
	return Seeded[S, C]{
		Executor: m,
		Actor:    Actor{Account: ConformanceAccount, User: ConformanceUser},
		Case:     ref,
		First:    f.First,
		Second:   f.Second,
		Refused:  f.Refused,
	}, nil, nil
}

// InterruptAfter implements [Factory].
func (MemoryFactory[S, C]) InterruptAfter(ctx context.Context, seeded Seeded[S, C], batch Batch[C], n int) error {
	batch.Envelopes = batch.Envelopes[:n]
	_, err := seeded.Executor.Execute(ctx, batch)
	return err
}
