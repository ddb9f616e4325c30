package explore_test

import (
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/examples/bank"
	"github.com/unravel-go/unravel/explore"
)

type otherAccount struct{}

func (otherAccount) Deposit(int64) {}
func (otherAccount) Balance() int  { return 0 }

func TestWrongSetUp(t *testing.T) {
	account := explore.Methods(bank.NewAccount)
	for name, test := range map[string]struct {
		subject explore.Subject
		want    string
	}{
		"no subject":        {nil, "the subject is nil"},
		"no function":       {explore.Func(nil), "Func needs a function"},
		"an instance":       {explore.Methods(bank.NewAccount()), "needs a constructor, such as func() *T, not *bank.Account"},
		"parameters":        {explore.Methods(newExpiringCache), "without parameters"},
		"no methods":        {explore.Methods(func() int { return 0 }), "*int has no method to call"},
		"unknown method":    {explore.Methods(bank.NewAccount, "Depost"), "no exported method Depost; it has Balance and Deposit"},
		"unknown exception": {account.Except("Close"), "no exported method Close"},
		"uncallable":        {explore.Methods(func() *oddResults { return nil }, "Feed"), "cannot call Feed: no default for a <-chan int"},
		"wrong generator":   {account.Args("Deposit", rapid.String()), "Args for Deposit: parameter 1 is of type int, but its generator makes string"},
		"many generators":   {account.Args("Deposit", rapid.Int(), rapid.Int()), "Args for Deposit needs a generator for each of its 1 parameters, not 2"},
		"unused generator":  {account.Except("Deposit").Args("Deposit", rapid.Int()), "Deposit, which is not among the methods to call"},
		"empty generator":   {account.Args("Deposit", rapid.Int().Filter(func(int) bool { return false })), "failed to generate"},
		"other signature":   {account.Against(func() otherAccount { return otherAccount{} }), "method Deposit is a func(int) in the subject, but a func(int64) in the model"},
		"model lacks one":   {account.Against(newLockedMap), "has no method Balance"},
		"wrong invariant":   {account.Invariant((*pair).Check), "Invariant needs a function of a *bank.Account"},
		"silent invariant":  {account.Invariant(func(*bank.Account) {}), "Invariant needs a func(*bank.Account) error"},
		"wrong clean-up":    {account.Cleanup(func() {}), "Cleanup needs a function of a *bank.Account"},
		"constructor fails": {explore.Methods(func() (*bank.Account, error) { return nil, errors.New("no vault") }), "failed: no vault"},
		"constructor nil":   {explore.Methods(func() *bank.Account { return nil }), "returned nil"},
		"constructor panic": {explore.Methods(func() *bank.Account { panic("no vault") }), "the constructor panicked: no vault"},
		"empty Calls":       {explore.Calls[int, int, int, int]{}, "Calls needs both New and Do"},
	} {
		t.Run(name, func(t *testing.T) { refused(t, test.subject, says(test.want)) })
	}
	refused(t, account, says("Budget needs a positive time"), explore.Budget(0))
}

type varying struct {
	mu    sync.Mutex
	set   map[int]bool
	count atomic.Int32
}

var nextID atomic.Int64

func (v *varying) Random() int  { return rand.Int() }
func (v *varying) Coin() bool   { return rand.IntN(50) == 0 }
func (v *varying) ID() int64    { return nextID.Add(1) }
func (v *varying) Parity() bool { return nextID.Add(1)%3 == 0 }
func (v *varying) Later()       { go v.count.Add(1) }
func (v *varying) Done() int32  { return v.count.Load() }

func (v *varying) Add(n int) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.set[n] = true
}

func (v *varying) Numbers() (list []int) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for n := range v.set {
		list = append(list, n)
	}
	return list
}

func TestResultsThatVary(t *testing.T) {
	newVarying := func() *varying { return &varying{set: map[int]bool{}} }
	for _, names := range [][]string{{"Random"}, {"Coin"}, {"ID"}, {"Numbers", "Add"}, {"Done", "Later"}} {
		t.Run(names[0], func(t *testing.T) { passes(t, explore.Methods(newVarying, names...), explore.Scenarios(200)) })
	}
	t.Run("Parity", func(t *testing.T) {
		refused(t, explore.Methods(newVarying, "Parity"),
			says("not deterministic when run sequentially", "the result of Parity()", "package-level variable"))
	})
}

func TestWorkerTrouble(t *testing.T) {
	t.Run("exits", func(t *testing.T) {
		refused(t, explore.Func(func(*explore.T) { println("last words"); os.Exit(3) }), says("while running the function: a worker process ended unexpectedly (exit status 3)", "last words"))
	})
	t.Run("is killed", func(t *testing.T) {
		refused(t, explore.Func(func(*explore.T) {
			self, _ := os.FindProcess(os.Getpid())
			_ = self.Kill()
		}), says("worker process ended unexpectedly"))
	})
	t.Run("never arrives", func(t *testing.T) {
		if explore.InWorker() {
			t.Skip("the port is taken")
		}
		refused(t, explore.Methods(bank.NewAccount), says("before it came to this check", "the port is taken"))
	})
	t.Run("arrives elsewhere", func(t *testing.T) {
		if explore.InWorker() {
			explore.Find(t, explore.Methods(bank.NewAccount))
			return
		}
		refused(t, explore.Methods(bank.NewAccount), says("The test must get here on every run"))
	})
	t.Run("fails the outer test", func(t *testing.T) {
		refused(t, explore.Func(func(*explore.T) { t.Error("wrong T") }), says("the test's own *testing.T", "wrong T"))
	})
	t.Run("needs the executions before it", func(t *testing.T) {
		// Only a process that has run it many times has the steps to switch at.
		fails(t, explore.Func(func(t *explore.T) {
			account, veteran := bank.NewAccount(), nextID.Add(1) > 200
			deposit := func() {
				if veteran {
					account.Deposit(1)
				}
			}
			if both(deposit, deposit); veteran && account.Balance() != 2 {
				t.Error("lost")
			}
		}), explore.Assertion, says("lost"))
	})
	t.Run("cannot run again", func(t *testing.T) {
		report := passes(t, explore.Func(func(t *explore.T) {
			if nextID.Add(1)%5 == 0 {
				t.Error("worn out")
			}
		}))
		contains(t, report.String(), "had a process of its own", "worn out")
	})
	t.Run("does not replay", func(t *testing.T) {
		// A lost update spoils the package-level count for the next execution, and not for its own.
		refused(t, explore.Func(func(t *explore.T) {
			if nextID.Load()%2 != 0 {
				t.Error("left odd")
			}
			add := func() { nextID.Store(nextID.Load() + 1) }
			both(add, add)
		}), says("does not fail again in a fresh process", "package-level state"), explore.Scenarios(3))
	})
	t.Run("does not replay, and has its stack", func(t *testing.T) {
		refused(t, explore.Func(func(*explore.T) {
			if nextID.Load()%2 != 0 {
				panic("left odd")
			}
			add := func() { nextID.Store(nextID.Load() + 1) }
			both(add, add)
		}), says("does not fail again in a fresh process", "panicked at", "setup_test.go:"), explore.Scenarios(3))
	})
}

func TestPassSaysWhatItCovered(t *testing.T) {
	contains(t, passes(t, explore.Func(func(*explore.T) {})).String(), "no concurrency was exercised")
	contains(t, passes(t, explore.Methods(newLockedMap)).String(), "not held to be one atomic step: All, Keys")
	contains(t, passes(t, explore.Methods(func() *oddResults { return new(oddResults) })).String(),
		"called: Add, Feed, Mean, Watch", "once for each success: Watch.func (Watch)")
	contains(t, passes(t, explore.Methods(newOf[picky]), explore.Scenarios(100)).String(),
		"never seen to change or reveal anything", "deadlocks: Configure, Ping, Subscribe")
	contains(t, passes(t, explore.Methods(func() *neverAcquired { return new(neverAcquired) })).String(), "never came to be called: Release")
	contains(t, passes(t, explore.Methods(bank.NewRepairedAccount), explore.Exhaustive(2)).String(),
		"covered every schedule with up to 2 preemptions of each scenario")
	if report := passes(t, explore.Methods(bank.NewRepairedAccount).Include("Balance")); !slices.Equal(report.Notes, []string{"called: Balance, Deposit"}) {
		t.Errorf("a plain pass has the notes %q", report.Notes)
	}
}

type neverAcquired struct{}

func (*neverAcquired) TryAcquire() bool { return false }
func (*neverAcquired) Release()         { panic("not held") }

func TestBudget(t *testing.T) {
	report := explore.Find(t, explore.Methods(bank.NewRepairedAccount), explore.Budget(50*time.Millisecond))
	if report.Failure != nil || report.Executions == 0 {
		t.Error(report)
	}
}
