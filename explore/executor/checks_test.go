package executor_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/unravel-go/unravel/explore/executor"
	"github.com/unravel-go/unravel/internal/testutil/subjects/ledger"
)

type factory = executor.Factory[ledger.Ledger, ledger.Transfer]

var checks = [executor.CheckCount]func(context.Context, factory) error{
	executor.CheckStaleExpectedRevisionIsAConflict[ledger.Ledger, ledger.Transfer],
	executor.CheckCommitReportsTheRevisionItReached[ledger.Ledger, ledger.Transfer],
	executor.CheckRepeatedKeyReplaysTheOutcome[ledger.Ledger, ledger.Transfer],
	executor.CheckRepeatedKeyWithAnotherCommandIsRefused[ledger.Ledger, ledger.Transfer],
	executor.CheckPerCaseBatchIsAllOrNothing[ledger.Ledger, ledger.Transfer],
	executor.CheckInterruptedBatchResumesToTheSameState[ledger.Ledger, ledger.Transfer],
	executor.CheckRefusedCommandLeavesTheCaseByteIdentical[ledger.Ledger, ledger.Transfer],
}

// runAll runs the checks, and demands that no form of the report holds case data.
func runAll(ctx context.Context, t *testing.T, f factory) executor.Report {
	t.Helper()
	report := executor.RunAll(ctx, f)
	encoded, err := json.Marshal(report)
	if err != nil || len(report.Outcomes) != executor.CheckCount {
		t.Fatalf("got %v and %v", report, err)
	}
	text := fmt.Sprintf("%v %+v %s %#v", report, report.Outcomes, encoded, report.Err())
	if strings.Contains(text, ledger.Marker) {
		t.Errorf("case data in the report:\n%s", text)
	}
	return report
}

// failed returns the numbers of the checks that failed, from 1.
func failed(report executor.Report) []int {
	var numbers []int
	for i, o := range report.Outcomes {
		if o.Failure != nil {
			numbers = append(numbers, i+1)
		}
	}
	return numbers
}

func TestEachFaultFailsExactlyItsChecks(t *testing.T) {
	for fault, want := range map[ledger.Fault][]int{
		ledger.NoFault:                nil,
		ledger.SparseRevisions:        nil,
		ledger.IgnoresRevision:        {1},
		ledger.AcceptsFutureRevision:  {1},
		ledger.ReportsOldRevision:     {2},
		ledger.NoJournal:              {3, 4, 6},
		ledger.LateRetryConflicts:     {3},
		ledger.KeyIgnoresCommand:      {4},
		ledger.ForgetsKeyOnMismatch:   {4},
		ledger.CommitsEachEnvelope:    {5},
		ledger.IgnoresScope:           {5},
		ledger.JournalPerBatch:        {6},
		ledger.ConflictsOnResume:      {6},
		ledger.RefusalBumpsRevision:   {5, 7},
		ledger.RefusalRemembered:      {7},
		ledger.CheckThenWriteRevision: nil,
		ledger.CheckThenWriteKey:      nil,
		ledger.ResumeRace:             nil,
		ledger.TornLoad:               nil,
		ledger.VisibleRollback:        nil,
	} {
		t.Run(string(fault), func(t *testing.T) {
			report := runAll(t.Context(), t, ledger.Faulty(fault))
			t.Log(report)
			if got := failed(report); !slices.Equal(got, want) || report.Passed() != (want == nil) || len(report.FailedChecks()) != len(want) {
				t.Errorf("checks %v failed, want %v", got, want)
			}
			for i, check := range checks {
				err := check(t.Context(), ledger.Faulty(fault))
				if (err != nil) != slices.Contains(want, i+1) || err != nil && err.Error() != report.Outcomes[i].Failure.Error() {
					t.Errorf("check %d by itself gave %v", i+1, err)
				}
			}
		})
	}
}

func TestReferencePassesFromAnyRevision(t *testing.T) {
	for _, revision := range []executor.Revision{0, 1, 1 << 62} {
		f := ledger.Reference()
		f.Revision = revision
		if report := runAll(t.Context(), t, f); !report.Passed() {
			t.Errorf("from revision %d: %v", revision, report)
		}
	}
}

func everyCheckSays(t *testing.T, report executor.Report, want string) {
	t.Helper()
	for _, o := range report.Outcomes {
		if o.Failure == nil || !strings.Contains(o.Failure.Detail, want) {
			t.Fatalf("want every check to fail with %q:\n%v", want, report)
		}
	}
}

type panickyError struct{}

func (panickyError) Error() string { panic(ledger.Marker) }

func TestMisbehavingExecutor(t *testing.T) {
	secret := errors.New(ledger.Marker)
	for _, c := range []struct {
		want    string
		execute func(ledger.Batch) error
	}{
		{"a panic of type ledger.Transfer (#", func(b ledger.Batch) error { panic(b.Envelopes[0].Command) }},
		{") at checks_test.go:", func(ledger.Batch) error { panic(secret) }},
		{`a panic "runtime error: index out of range" at checks_test.go:`, func(b ledger.Batch) error { return errors.New(b.Envelopes[99].Key) }},
		{"ended its goroutine", func(ledger.Batch) error { runtime.Goexit(); return nil }},
		{"an error of type *errors.errorString (#", func(ledger.Batch) error { return secret }},
		{"an error of type executor_test.panickyError", func(ledger.Batch) error { return panickyError{} }},
		{"a panic", func(ledger.Batch) error { return (*executor.StoreError)(nil) }},
		{"a store error (corrupt)", func(ledger.Batch) error { return &executor.StoreError{Kind: executor.StoreCorrupt, Err: secret} }},
		{"an error of type *executor.OtherError", func(ledger.Batch) error { return &executor.OtherError{Code: ledger.Marker} }},
		{"gave timeout", func(ledger.Batch) error { return errors.Join(secret, executor.ErrTimeout) }},
	} {
		f := ledger.Intercept(func(_ context.Context, _ ledger.Executor, b ledger.Batch) (ledger.Commit, error) {
			return ledger.Commit{}, c.execute(b)
		})
		everyCheckSays(t, runAll(t.Context(), t, f), c.want)
	}
}

func TestFailureUnwrapsToItsCause(t *testing.T) {
	cause := errors.New(ledger.Marker)
	f := ledger.Intercept(func(context.Context, ledger.Executor, ledger.Batch) (ledger.Commit, error) {
		return ledger.Commit{}, cause
	})
	if err := executor.RunAll(t.Context(), f).Err(); !errors.Is(err, cause) {
		t.Errorf("%v does not wrap the executor's error", err)
	}
}

func edited(edit func(*ledger.Seeded) (func() error, error)) factory {
	return ledger.Factory{MemoryFactory: ledger.Reference(), Edit: edit}
}

func TestBrokenFactory(t *testing.T) {
	for want, f := range map[string]factory{
		"Seed failed: no database": edited(func(*ledger.Seeded) (func() error, error) { return nil, errors.New("no database") }),
		"Seed failed: a rejection": edited(func(*ledger.Seeded) (func() error, error) { return nil, &executor.RejectedError{Code: ledger.Marker} }),
		"Seed ended in a panic":    nil,
		"Seed failed: inserting: a store error (corrupt)": edited(func(*ledger.Seeded) (func() error, error) {
			return nil, fmt.Errorf("inserting: %w", &executor.StoreError{Kind: executor.StoreCorrupt, Err: errors.New(ledger.Marker)})
		}),
		"clean-up failed: closing: an error of type *executor.OtherError": edited(func(*ledger.Seeded) (func() error, error) {
			return func() error {
				return fmt.Errorf("closing: %w", errors.Join(&executor.OtherError{Code: ledger.Marker}, &executor.RejectedError{Code: ledger.Marker}))
			}, nil
		}),
		"Seed failed: a store error (other)": edited(func(*ledger.Seeded) (func() error, error) {
			return nil, retold{&executor.StoreError{Err: errors.New(ledger.Marker)}}
		}),
		"returned no executor": edited(func(s *ledger.Seeded) (func() error, error) { s.Executor = nil; return nil, nil }),
		"clean-up failed: busy": edited(func(*ledger.Seeded) (func() error, error) {
			return func() error { return errors.New("busy") }, nil
		}),
		"clean-up ended in a panic": edited(func(*ledger.Seeded) (func() error, error) {
			return func() error { panic(ledger.Marker) }, nil
		}),
	} {
		everyCheckSays(t, runAll(t.Context(), t, f), want)
	}
}

// retold gives the cause of a store error without the rest of its text.
type retold struct{ store *executor.StoreError }

func (r retold) Error() string { return r.store.Err.Error() }
func (r retold) Unwrap() error { return r.store }

type idleInterrupt struct{ factory }

func (idleInterrupt) InterruptAfter(context.Context, ledger.Seeded, ledger.Batch, int) error {
	return nil
}

func TestFactoryIsBlamed(t *testing.T) {
	same, idle := ledger.Reference(), ledger.Reference()
	same.Second, idle.First.Amount = same.First, 0
	var seeds int
	var shared ledger.Executor
	for _, c := range []struct {
		check int
		want  string
		f     factory
	}{
		{2, "First left the state's JSON as it was", idle},
		{4, "First and Second have the same JSON", same},
		{6, "InterruptAfter committed nothing", idleInterrupt{ledger.Reference()}},
		{6, "seeds differ", edited(func(s *ledger.Seeded) (func() error, error) {
			seeds++
			s.Case.Workflow = fmt.Sprint(seeds)
			return nil, nil
		})},
		{6, "seeds share their storage", edited(func(s *ledger.Seeded) (func() error, error) {
			if shared == nil {
				shared = s.Executor
			}
			s.Executor = shared
			return nil, nil
		})},
	} {
		if err := checks[c.check-1](t.Context(), c.f); err == nil || !strings.Contains(err.Error(), "the factory's "+c.want) {
			t.Errorf("check %d gave %v, want %q", c.check, err, c.want)
		}
	}
}

func TestEverySeedIsCleanedUpOnce(t *testing.T) {
	for _, f := range []ledger.Factory{ledger.Faulty(ledger.NoFault), ledger.Faulty(ledger.NoJournal)} {
		open, edit := 0, f.Edit
		f.Edit = func(s *ledger.Seeded) (func() error, error) {
			open++
			_, err := edit(s)
			return func() error { open--; return nil }, err
		}
		if runAll(t.Context(), t, f); open != 0 {
			t.Errorf("%d seeds are still open", open)
		}
	}
}

func TestHangEndsWithTheContext(t *testing.T) {
	for where, want := range map[string]string{
		"Seed":     "the factory's Seed did not return",
		"Execute":  "the first batch did not return",
		"clean-up": "the factory's clean-up did not return",
	} {
		t.Run(where, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				release := make(chan struct{})
				hang := func(here string) {
					if here == where {
						<-release
					}
				}
				var calls, cleanups atomic.Int32
				f := ledger.Intercept(func(ctx context.Context, next ledger.Executor, b ledger.Batch) (ledger.Commit, error) {
					calls.Add(1)
					hang("Execute")
					return next.Execute(ctx, b)
				})
				edit := f.Edit
				f.Edit = func(s *ledger.Seeded) (func() error, error) {
					hang("Seed")
					_, err := edit(s)
					return func() error { cleanups.Add(1); hang("clean-up"); return nil }, err
				}

				start := time.Now()
				report := runAll(ctx, t, f)
				if late := time.Since(start) - time.Minute; late > time.Second {
					t.Errorf("RunAll returned %v after the deadline", late)
				}
				if err := report.Err(); !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), want) || len(failed(report)) != executor.CheckCount {
					t.Errorf("want %q, and no check to pass:\n%v", want, report)
				}

				before := calls.Load()
				close(release)
				synctest.Wait()
				if calls.Load() != before || cleanups.Load() != 1 {
					t.Errorf("after the hang: %d more calls and %d clean-ups in all, want 0 and 1", calls.Load()-before, cleanups.Load())
				}
			})
		})
	}
}

func TestLinksNoTestPackages(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, pkg := range strings.Fields(string(out)) {
		if pkg == "testing" || pkg == "flag" || strings.Contains(pkg, "rapid") {
			t.Errorf("the package links %s", pkg)
		}
	}
}
