package linearize_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/unravel-go/unravel/internal/testutil/historytest"
	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/model"
)

func TestAWrongHintIsDisputedAndNotReported(t *testing.T) {
	for name, spoil := range map[string]func(*model.Model[int, input, output]){
		"Query": func(m *model.Model[int, input, output]) {
			m.Query = func(in input) bool { return in.Op != model.Write }
		},
		"ReadOnly": func(m *model.Model[int, input, output]) { m.ReadOnly = func(input, output) bool { return true } },
		"Leads": func(m *model.Model[int, input, output]) {
			m.Leads = func(int, input, output) bool { return false }
		},
	} {
		m := model.CASRegister(0)
		legal := generate(50, m, registerCalls(3), shape{Calls: 40, Clients: 4, TimedOut: 2}).histories
		spoil(&m)
		disputed := 0
		for _, h := range legal {
			r, v, err := linearize.Explain(t.Context(), m, h)
			if r.Verdict == linearize.Illegal || v != nil {
				t.Fatalf("with a wrong %s, a legal history is %v: %v", name, r, v)
			}
			if errors.Is(err, linearize.ErrDisputed) {
				disputed++
			}
		}
		if disputed == 0 {
			t.Errorf("the wrong %s never misled the search", name)
		}
	}
}

// The reduced histories that porcupine is given must not make up a violation.
func TestPorcupineConfirmsNothingInALegalHistory(t *testing.T) {
	m := model.CASRegister(0)
	for seed := range uint64(150) {
		r := rand.New(rand.NewPCG(seed, 0))
		s := shape{Calls: 40, Clients: 1 + r.IntN(4), TimedOut: r.IntN(4), Ticks: []float64{1, 3, 1e6}[r.IntN(3)]}
		h, _ := historytest.Generate(r, m, registerCalls(3), s)
		if call := r.IntN(len(h)); !h[call].TimedOut && linearize.ConfirmsReduced(t.Context(), m, h, call) {
			t.Fatalf("seed %d: call %d of %+v", seed, call, h)
		}
	}
}

func TestPorcupineConfirmsLongAndRealHistories(t *testing.T) {
	confirmed := func(name string, m model.Model[int, input, output], h history) {
		if r, v, err := linearize.Explain(t.Context(), m, h); v == nil || !v.Confirmed {
			t.Errorf("%s: got %v, %+v, %v", name, r, v, err)
		}
	}
	m := model.CASRegister(0)
	confirmed("long", m, generate(1, m, registerCalls(5), shape{Calls: 50_000, Clients: 5}, unwritten).histories[0])
	manyTimedOut := shape{Calls: 3000, Clients: 5, TimedOut: 100}
	confirmed("many timed out", m, generate(1, m, registerCalls(1e6), manyTimedOut, stale).histories[0])
	confirmed("at the end of time", m,
		history{{Input: input{Op: model.Read}, Output: output{Value: 1}, End: math.MaxInt64}})
	for _, log := range historytest.EtcdLogs(t) {
		if log.Want == linearize.Illegal {
			confirmed(log.Path, model.CASRegister(historytest.Unset), historytest.ReadEtcdLog(t, log.Path))
		}
	}
}
