package executortest_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/explore/executor"
	"github.com/unravel-go/unravel/explore/executor/executortest"
	"github.com/unravel-go/unravel/internal/testutil/subjects/ledger"
)

type factory = executor.Factory[ledger.Ledger, ledger.Transfer]

func subject(f factory) explore.Subject { return executortest.Subject(f, ledger.Apply) }

// races holds the faults that pass all seven checks.
var races = []ledger.Fault{ledger.CheckThenWriteRevision, ledger.CheckThenWriteKey, ledger.ResumeRace, ledger.TornLoad, ledger.VisibleRollback}

// fails finds a failure of a kind, whose report has the text and no case data.
func fails(t testing.TB, f factory, kind explore.Kind, text string, opts ...explore.Option) explore.Report {
	t.Helper()
	report := explore.Find(t, subject(f), append([]explore.Option{explore.Seed(1)}, opts...)...)
	if out := report.String(); report.Failure == nil || report.Failure.Kind != kind || !strings.Contains(out, text) || strings.Contains(out, ledger.Marker) {
		t.Fatalf("want %s, with %q and no case data:\n%s", kind, text, out)
	}
	return report
}

func passes(t *testing.T, s explore.Subject, opts ...explore.Option) explore.Report {
	t.Helper()
	report := explore.Find(t, s, append([]explore.Option{explore.Seed(1), explore.Scenarios(48)}, opts...)...)
	if report.Failure != nil {
		t.Fatalf("false alarm:\n%s", report)
	}
	return report
}

func TestRacesAreFoundOnEverySeed(t *testing.T) {
	for _, fault := range races {
		for seed := uint64(1); seed <= 10; seed++ {
			t.Run(fmt.Sprint(fault, "/", seed), func(t *testing.T) {
				report := fails(t, ledger.Faulty(fault), explore.NotLinearizable, "faulty.go:", explore.Seed(seed))
				if f := report.Failure; f.Calls > 4 || f.Preemptions > 1 {
					t.Errorf("want at most 4 calls and 1 preemption:\n%s", f)
				} else if seed == 1 {
					t.Logf("\n%s", f)
				}
			})
		}
	}
}

// Two faults are out of its reach by design: it sends no batch for a future
// revision, and none over two cases.
func TestSequentialFaultsAreFoundToo(t *testing.T) {
	for _, fault := range []ledger.Fault{
		ledger.IgnoresRevision, ledger.ReportsOldRevision, ledger.NoJournal, ledger.LateRetryConflicts,
		ledger.KeyIgnoresCommand, ledger.ForgetsKeyOnMismatch, ledger.CommitsEachEnvelope, ledger.JournalPerBatch,
		ledger.ConflictsOnResume, ledger.RefusalBumpsRevision, ledger.RefusalRemembered,
	} {
		t.Run(string(fault), func(t *testing.T) { fails(t, ledger.Faulty(fault), explore.NotLinearizable, "") })
	}
}

// lazy opens its case on first use, and can open it twice.
type lazy struct {
	opened atomic.Pointer[ledger.Seeded]
}

func (l *lazy) open(ctx context.Context) ledger.Executor {
	s := l.opened.Load()
	if s == nil {
		fresh, _, _ := ledger.Reference().Seed(ctx)
		s = &fresh
		l.opened.Store(s)
	}
	return s.Executor
}

func (l *lazy) Load(ctx context.Context, account, id string) (ledger.Ledger, executor.Revision, error) {
	return l.open(ctx).Load(ctx, account, id)
}

func (l *lazy) Execute(ctx context.Context, b ledger.Batch) (ledger.Commit, error) {
	return l.open(ctx).Execute(ctx, b)
}

func TestARaceInTheFirstCallIsFound(t *testing.T) {
	fails(t, ledger.Factory{MemoryFactory: ledger.Reference(), Edit: func(s *ledger.Seeded) (func() error, error) {
		s.Executor = new(lazy)
		return nil, nil
	}}, explore.NotLinearizable, "")
}

func TestReferencePasses(t *testing.T) {
	want := 100_000
	if testing.Short() {
		want /= 20
	}
	// The last of these is accepted once at most, and only after a First.
	s := executortest.Subject(ledger.Reference(), ledger.Apply, ledger.Transfer{}, ledger.Transfer{Amount: -105})
	total := 0
	for seed := uint64(1); total < want; seed++ {
		total += passes(t, s, explore.Seed(seed), explore.Scenarios(400)).Executions
	}
	t.Log(total, "executions")
}

// wholeBatches is the factory of an executor that commits in one transaction.
type wholeBatches struct{ factory }

func (wholeBatches) InterruptAfter(ctx context.Context, s ledger.Seeded, b ledger.Batch, _ int) error {
	_, err := s.Executor.Execute(ctx, b)
	return err
}

// flaky fails the first of every n calls with err, before or after its effect.
func flaky(n int32, err error, after bool) factory {
	return ledger.Factory{MemoryFactory: ledger.Reference(), Edit: func(s *ledger.Seeded) (func() error, error) {
		var calls atomic.Int32
		return ledger.Intercept(func(ctx context.Context, next ledger.Executor, b ledger.Batch) (ledger.Commit, error) {
			interrupting := len(b.Envelopes) == 1 && strings.HasSuffix(b.ID, "first, second/batch")
			if interrupting || calls.Add(1)%n != 1%n {
				return next.Execute(ctx, b)
			}
			if after {
				_, _ = next.Execute(ctx, b) // the answer is lost
			}
			return ledger.Commit{}, err
		}).Edit(s)
	}}
}

func TestCorrectExecutorsPass(t *testing.T) {
	fromNothing := ledger.Reference()
	fromNothing.Revision = 0
	for name, f := range map[string]factory{
		"NoFault":          ledger.Faulty(ledger.NoFault),
		"SparseRevisions":  ledger.Faulty(ledger.SparseRevisions),
		"FromRevisionZero": fromNothing,
		"WholeBatches":     wholeBatches{ledger.Reference()},
		"LostAnswers":      flaky(3, executor.ErrOutcomeUnknown, true),
		"LostRequests":     flaky(3, executor.ErrTimeout, false),
		"StoreConflicts":   flaky(3, &executor.StoreError{Kind: executor.StoreConflict}, false),
	} {
		t.Run(name, func(t *testing.T) { passes(t, subject(f)) })
	}
	t.Run("Stress", func(t *testing.T) { passes(t, subject(ledger.Reference()), explore.Stress(), explore.Repeats(10)) })
}

func TestErrors(t *testing.T) {
	secret := errors.New(ledger.Marker)
	t.Run("NeverDefinite", func(t *testing.T) {
		fails(t, flaky(1, errors.Join(secret, context.DeadlineExceeded), false), explore.Assertion, "inconclusive")
	})
	t.Run("OutsideTheContract", func(t *testing.T) {
		fails(t, flaky(3, secret, false), explore.NotLinearizable, "an error of type *errors.errorString")
	})
	t.Run("CommittedThoughItSaidNot", func(t *testing.T) {
		fails(t, flaky(3, &executor.StoreError{Kind: executor.StoreUnavailable, Err: secret}, true), explore.NotLinearizable, "replayed")
	})
}

func TestPanicsAreRedacted(t *testing.T) {
	panics := func(in func(func())) factory {
		return ledger.Intercept(func(_ context.Context, _ ledger.Executor, b ledger.Batch) (ledger.Commit, error) {
			in(func() { panic(b.Envelopes[0].Command) })
			return ledger.Commit{}, nil
		})
	}
	direct := panics(func(f func()) { f() })
	const want = "of type ledger.Transfer (#"
	t.Run("Call", func(t *testing.T) { fails(t, direct, explore.Panic, want) })
	t.Run("Stress", func(t *testing.T) { fails(t, direct, explore.Panic, want, explore.Stress()) })
	t.Run("OwnGoroutine", func(t *testing.T) {
		fails(t, panics(func(f func()) { go f(); time.Sleep(time.Second) }), explore.Panic, want)
	})
}

// A fatalT keeps the message that ends a test.
type fatalT struct {
	*testing.T
	message *string
}

func (t fatalT) Fatalf(format string, args ...any) {
	*t.message = fmt.Sprintf(format, args...)
	t.SkipNow()
}

func refusal(t *testing.T, s explore.Subject) (message string) {
	t.Run("check", func(t *testing.T) { explore.Check(fatalT{t, &message}, s, explore.Stress(), explore.Seed(1)) })
	return message
}

func TestMistakesInTheSetUp(t *testing.T) {
	type memory = executor.MemoryFactory[ledger.Ledger, ledger.Transfer]
	with := func(change func(*memory)) explore.Subject {
		f := ledger.Reference()
		change(&f)
		return subject(f)
	}
	edited := func(edit func(*ledger.Seeded) (func() error, error)) explore.Subject {
		return subject(ledger.Factory{MemoryFactory: ledger.Reference(), Edit: edit})
	}
	beyond := func(balance int, do func() error) explore.Subject {
		return executortest.Subject(ledger.Reference(), func(l ledger.Ledger, c ledger.Transfer) (ledger.Ledger, []executor.Event, error) {
			if l.Balance < balance {
				return l, nil, do()
			}
			return ledger.Apply(l, c)
		})
	}
	inPlace := func(m map[string]int, n int) (map[string]int, []executor.Event, error) {
		m[ledger.Marker] += n
		return m, nil, nil
	}
	owners := 0
	for want, s := range map[string]explore.Subject{
		"needs a factory":              subject(nil),
		"have the same JSON":           with(func(f *memory) { f.Second = f.First }),
		"rejects the factory's First":  with(func(f *memory) { f.First.Amount = -101 }),
		"First twice":                  with(func(f *memory) { f.First.Amount = 0 }),
		"Second must apply":            with(func(f *memory) { f.Second.Amount = 0 }),
		"reject the factory's Refused": with(func(f *memory) { f.Refused.Amount = -105 }),
		"Seed failed: no database":     edited(func(*ledger.Seeded) (func() error, error) { return nil, errors.New("no database") }),
		"Seed failed: inserting: a store error": edited(func(*ledger.Seeded) (func() error, error) {
			return nil, fmt.Errorf("inserting: %w", &executor.StoreError{Err: errors.New(ledger.Marker)})
		}),
		"seeding ended in a panic": edited(func(*ledger.Seeded) (func() error, error) { panic(ledger.Marker) }),
		"every seed of the factory": edited(func(s *ledger.Seeded) (func() error, error) {
			owners++
			s.Executor.(*executor.Memory[ledger.Ledger, ledger.Transfer]).Put(s.Actor.Account, s.Case, ledger.Ledger{Owner: fmt.Sprint(ledger.Marker, owners), Balance: 100})
			return nil, nil
		}),
		"it ended in a panic": beyond(100, func() error { panic(ledger.Marker) }),
		"may fail only with":  beyond(100, func() error { return errors.New(ledger.Marker) }),
		"changed the state that it was given": executortest.Subject(
			executor.MemoryFactory[map[string]int, int]{Workflow: inPlace, State: map[string]int{}, First: 1, Second: 2, Refused: 3}, inPlace),
	} {
		if got := refusal(t, s); !strings.Contains(got, want) || strings.Contains(got, ledger.Marker) {
			t.Errorf("got %q, want %q and no case data", got, want)
		}
	}
}

// BenchmarkFind reports the time to find and shrink each race, a seed an iteration.
func BenchmarkFind(b *testing.B) {
	for _, fault := range races {
		b.Run(string(fault), func(b *testing.B) {
			var times []float64
			calls := 0
			for seed := uint64(1); b.Loop(); seed++ {
				report := fails(b, ledger.Faulty(fault), explore.NotLinearizable, "", explore.Seed(seed))
				times, calls = append(times, (report.SearchTime+report.ShrinkTime).Seconds()*1e3), max(calls, report.Failure.Calls)
			}
			slices.Sort(times)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(times[len(times)/2], "median-ms")
			b.ReportMetric(times[len(times)-1], "max-ms")
			b.ReportMetric(float64(calls), "max-calls")
		})
	}
}
