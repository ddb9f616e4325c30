package linearize_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/unravel-go/unravel/internal/testutil/historytest"
	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/model"
)

var patience = flag.Duration("patience", 20*time.Second, "how long benchmarks wait for one history")

type (
	input   = model.Input[int]
	output  = model.Output[int]
	history = linearize.History[input, output]
	shape   = historytest.Shape
)

// A workload is histories that are timed together.
type workload[I, O any] struct {
	histories []linearize.History[I, O]
	orders    [][]int // of commits
}

// generate makes histories from the seeds 1 to n.
func generate[S, I, O any](
	n int, m model.Model[S, I, O], input func(*rand.Rand) I, s shape, change ...func(linearize.History[I, O]),
) (w workload[I, O]) {
	for seed := range n {
		s := s
		s.Calls = cmp.Or(s.Calls, 6+seed%5)
		h, order := historytest.Generate(rand.New(rand.NewPCG(uint64(seed+1), 0)), m, input, s)
		for _, f := range change {
			f(h)
		}
		w.histories, w.orders = append(w.histories, h), append(w.orders, order)
	}
	return w
}

// registerCalls are half reads, a quarter writes and a quarter CAS.
func registerCalls(values int) func(*rand.Rand) input {
	return historytest.Inputs(values, model.Read, model.Read, model.Write, model.CAS)
}

// lateRead returns the first read after 95% of h.
func lateRead[V any](h linearize.History[model.Input[V], model.Output[V]]) int {
	i := len(h) * 95 / 100
	for h[i].Input.Op != model.Read {
		i++
	}
	return i
}

// unwritten has a late read return a value that nobody wrote.
func unwritten[V int | int64](h linearize.History[model.Input[V], model.Output[V]]) {
	h[lateRead(h)].Output.Value = -7
}

// stale has a late read return what was written some 300 calls before.
func stale(h history) {
	read := lateRead(h)
	write := read - 300
	for h[write].Input.Op != model.Write || h[write].TimedOut {
		write--
	}
	h[read].Output.Value = h[write].Input.Value
}

func etcdLogs(b *testing.B) (w workload[input, output]) {
	for _, log := range historytest.EtcdLogs(b) {
		w.histories = append(w.histories, historytest.ReadEtcdLog(b, log.Path))
	}
	return w
}

// BenchmarkVersusPorcupine times this package and plain porcupine on the same
// histories. If porcupine runs out of patience, the speed-up is a lower bound.
func BenchmarkVersusPorcupine(b *testing.B) {
	register := model.CASRegister(0)
	for _, row := range []struct {
		name          string
		count, values int
		shape         shape
		change        []func(history)
	}{
		{"100k-calls", 1, 5, shape{Calls: 100_000, Clients: 5}, nil},
		{"10k-calls-8-clients-illegal", 3, 5, shape{Calls: 10_000, Clients: 8}, []func(history){unwritten[int]}},
		{"10k-calls-20-clients", 1, 5, shape{Calls: 10_000, Clients: 20}, nil},
		{"1k-calls-10-timed-out-illegal", 3, 5, shape{Calls: 1000, Clients: 5, TimedOut: 10},
			[]func(history){unwritten[int]}},
		{"10k-calls-100-timed-out", 5, 5, shape{Calls: 10_000, Clients: 5, TimedOut: 100}, nil},
		{"10k-calls-1000-timed-out", 5, 5, shape{Calls: 10_000, Clients: 5, TimedOut: 1000}, nil},
		{"10k-calls-100-timed-out-illegal", 1, 5, shape{Calls: 10_000, Clients: 5, TimedOut: 100},
			[]func(history){unwritten[int]}},
		{"10k-calls-100-timed-out-stale", 1, 1e6, shape{Calls: 10_000, Clients: 5, TimedOut: 100},
			[]func(history){stale}},
		{"1k-calls-100-timed-out", 20, 5, shape{Calls: 1000, Clients: 5, TimedOut: 100}, nil},
		{"100-calls-10-timed-out", 200, 5, shape{Calls: 100, Clients: 5, TimedOut: 10}, nil},
		{"6-to-10-calls", 2000, 5, shape{Clients: 3}, nil},
	} {
		b.Run(row.name, func(b *testing.B) {
			versus(b, register, generate(row.count, register, registerCalls(row.values), row.shape,
				row.change...), guessOrder)
		})
	}
	b.Run("6-to-10-calls-illegal", func(b *testing.B) {
		versus(b, register, generate(2000, register, registerCalls(5), shape{Clients: 3}, func(h history) {
			h[len(h)-1].Input.Op, h[len(h)-1].Output.Value = model.Read, -7
		}), guessOrder)
	})
	b.Run("6-to-10-calls-commit-order", func(b *testing.B) {
		versus(b, register, generate(2000, register, registerCalls(5), shape{Clients: 3}), commitOrder)
	})
	b.Run("etcd-logs", func(b *testing.B) {
		versus(b, model.CASRegister(historytest.Unset), etcdLogs(b), guessOrder)
	})
	for _, name := range []string{"c01-ok", "c01-bad", "c10-ok", "c10-bad", "c50-ok", "c50-bad"} {
		var w workload[model.Input[string], model.Output[string]]
		w.histories = append(w.histories, historytest.ReadKeyValueLog(b, name))
		b.Run("kv-"+name, func(b *testing.B) { versus(b, model.Strings(), w, guessOrder) })
		b.Run("porcupine-model/kv-"+name, func(b *testing.B) { versus(b, model.Strings(), w, asPorcupineModel) })
	}

	// Models that remember order, and models with no hints.
	for name, how := range map[string]method{"ready": guessOrder, "porcupine-model": asPorcupineModel} {
		b.Run(name+"/queue", func(b *testing.B) {
			calls := historytest.Inputs(1_000_000, model.Enqueue, model.Enqueue, model.Dequeue, model.Dequeue,
				model.Dequeue)
			versus(b, model.Queue[int](), generate(100, model.Queue[int](), calls, shape{Calls: 1000, Clients: 3}), how)
		})
		b.Run(name+"/stack", func(b *testing.B) {
			calls := historytest.Inputs(1_000_000, model.Push, model.Pop)
			versus(b, model.Stack[int](), generate(100, model.Stack[int](), calls, shape{Calls: 200, Clients: 3}), how)
		})
		b.Run(name+"/counter-illegal", func(b *testing.B) {
			calls := historytest.Inputs[int64](5, model.Add, model.Read)
			versus(b, model.Counter(0),
				generate(5, model.Counter(0), calls, shape{Calls: 1000, Clients: 5, TimedOut: 3}, unwritten), how)
		})
	}
	b.Run("ready/growing-set-illegal", func(b *testing.B) {
		m, calls := model.GrowingSet[int](), historytest.Inputs(1_000_000, model.Add, model.Add, model.Add, model.Read)
		versus(b, m, generate(30, m, calls, shape{Calls: 300, Clients: 4}, func(h linearize.History[input, []int]) {
			h[len(h)-1].Input.Op, h[len(h)-1].Output = model.Read, []int{-7}
		}), guessOrder)
	})
	b.Run("porcupine-model/etcd-logs", func(b *testing.B) {
		versus(b, model.CASRegister(historytest.Unset), etcdLogs(b), asPorcupineModel)
	})
	for name, w := range map[string]workload[input, output]{
		"10k-calls":             generate(3, register, registerCalls(5), shape{Calls: 10_000, Clients: 5}),
		"1k-calls-illegal":      generate(5, register, registerCalls(5), shape{Calls: 1000, Clients: 5}, unwritten),
		"1k-calls-10-timed-out": generate(10, register, registerCalls(5), shape{Calls: 1000, Clients: 5, TimedOut: 10}),
		"6-to-10-calls":         generate(2000, register, registerCalls(5), shape{Clients: 3}),
		"6-to-10-calls-illegal": generate(2000, register, historytest.Inputs(5, model.Read, model.Write),
			shape{Clients: 3}, func(h history) {
				h[len(h)-1].Input.Op, h[len(h)-1].Output.Value = model.Read, -7
			}),
	} {
		b.Run("porcupine-model/"+name, func(b *testing.B) { versus(b, register, w, asPorcupineModel) })
	}
}

type method int

const (
	guessOrder       method = iota // Check
	commitOrder                    // Checker.CheckOrder
	asPorcupineModel               // CheckPorcupine, on what plain porcupine is given
)

func versus[S, I, O any](b *testing.B, m model.Model[S, I, O], w workload[I, O], how method) {
	var plain porcupine.Model
	ops := make([][]porcupine.Operation, len(w.histories))
	for i, h := range w.histories {
		plain, ops[i] = historytest.Plain(m, h)
	}
	limit := linearize.Timeout(*patience)
	checker := linearize.NewChecker(m, limit)
	check := map[method]func(i int) (linearize.Result, error){
		guessOrder: func(i int) (linearize.Result, error) {
			return linearize.Check(b.Context(), m, w.histories[i], limit)
		},
		commitOrder: func(i int) (linearize.Result, error) {
			return checker.CheckOrder(b.Context(), w.histories[i], w.orders[i])
		},
		asPorcupineModel: func(i int) (linearize.Result, error) {
			return linearize.CheckPorcupine(b.Context(), plain, ops[i], limit)
		},
	}[how]
	plainPatience := *patience
	if len(ops[0]) <= 10 {
		plainPatience = 0 // spare it the timer
	}

	var ours, theirs time.Duration
	verdicts := make([]linearize.Verdict, len(ops))
	gaveUp := 0
	for b.Loop() {
		runtime.GC()
		start := time.Now()
		for i := range ops {
			r, err := check(i)
			verdicts[i] = r.Verdict
			if r.Verdict == linearize.Unknown {
				b.Fatalf("history %d: %v, %v", i, r, err)
			}
		}
		ours += time.Since(start)

		runtime.GC()
		start = time.Now()
		for i := range ops {
			if v := porcupine.CheckOperationsTimeout(plain, ops[i], plainPatience); v == porcupine.Unknown {
				gaveUp++
			} else if (v == porcupine.Ok) != (verdicts[i] == linearize.Ok) {
				b.Fatalf("history %d: got %v, but porcupine says %v", i, verdicts[i], v)
			}
		}
		theirs += time.Since(start)
	}
	each := float64(b.N*len(ops)) * float64(time.Microsecond)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(ours)/each, "µs/history")
	b.ReportMetric(float64(theirs)/each, "porcupine-µs/history")
	b.ReportMetric(float64(theirs)/float64(ours), "x-faster")
	if gaveUp > 0 {
		b.ReportMetric(float64(gaveUp)/float64(b.N), "porcupine-gave-up")
	}
}

// BenchmarkScale reports the time to check a long history, and all the memory
// that a fresh process takes to generate it and check it.
func BenchmarkScale(b *testing.B) {
	const inChild = "UNRAVEL_BENCH_CALLS"
	if calls, err := strconv.Atoi(os.Getenv(inChild)); err == nil {
		m := model.CASRegister(0)
		h := generate(1, m, registerCalls(5), shape{Calls: calls, Clients: 5}).histories[0]
		start := time.Now()
		if r, err := linearize.Check(b.Context(), m, h); r.Verdict != linearize.Ok {
			b.Fatal(r, err)
		}
		elapsed := time.Since(start)
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		fmt.Fprintln(os.Stderr, elapsed.Seconds(), stats.Sys)
		return
	}
	for _, calls := range []string{"100000", "300000", "1000000"} {
		b.Run(calls, func(b *testing.B) {
			var times, sizes []float64
			for b.Loop() {
				child := exec.Command(os.Args[0], "-test.run=^$", "-test.bench=^BenchmarkScale$", "-test.benchtime=1x")
				var report strings.Builder
				child.Env, child.Stderr = append(os.Environ(), inChild+"="+calls), &report
				var seconds, bytes float64
				err := child.Run()
				if err == nil {
					_, err = fmt.Sscan(report.String(), &seconds, &bytes)
				}
				if err != nil {
					b.Fatal(err, report.String())
				}
				times, sizes = append(times, seconds), append(sizes, bytes)
			}
			slices.Sort(times)
			b.ReportMetric(times[len(times)/2]*1e9, "ns/op")
			b.ReportMetric(slices.Max(sizes)/1e6, "peak-MB")
		})
	}
}
