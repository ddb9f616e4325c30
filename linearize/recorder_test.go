package linearize_test

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/model"
)

func TestEachSnapshotOfAnAtomicIsLinearizable(t *testing.T) {
	const clients, calls = 4, 2000
	var r linearize.Recorder[input, output]
	var register atomic.Int64
	var group sync.WaitGroup
	for client := range clients {
		group.Go(func() {
			for i := range calls {
				write := r.Begin(client, input{Op: model.Write, Value: i*clients + client})
				register.Store(int64(i*clients + client))
				write.End(output{})
				read := r.Begin(client, input{Op: model.Read})
				read.End(output{Value: int(register.Load())})
				if i%500 == 0 {
					expect(t, linearize.Ok, model.Register(0), r.History())
				}
			}
		})
	}
	group.Wait()
	if got, err := linearize.Check(t.Context(), model.Register(0), r.History()); got.Verdict != linearize.Ok ||
		got.Completed != 2*clients*calls {
		t.Errorf("got %v, %v", got, err)
	}

	r.Begin(0, input{Op: model.Read}).End(output{Value: 1})
	r.Begin(0, input{Op: model.Read}).End(output{Value: 2})
	expect(t, linearize.Illegal, model.Register(0), r.History())
}

func TestACallThatNeverEndsTimesOut(t *testing.T) {
	var r linearize.Recorder[string, int]
	r.Begin(1, "lost")
	refused := r.Begin(2, "refused")
	refused.Discard()
	if h := r.History(); len(h) != 1 ||
		h[0] != (linearize.Call[string, int]{Client: 1, Input: "lost", Start: 1, TimedOut: true}) {
		t.Errorf("got %+v", h)
	}
	defer func() {
		if recover() == nil {
			t.Error("a call could be ended twice")
		}
	}()
	refused.End(0)
}

func BenchmarkRecorder(b *testing.B) {
	var r linearize.Recorder[int, int]
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			r.Begin(0, 1).End(2)
		}
	})
}
