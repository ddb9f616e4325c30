package page_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/examples/bank"
	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/model"
)

const childVariable = "PAGE_TEST_CHILD"

type tally struct{ n int }

func (t *tally) Add() { t.n++ }

// A stock sells what it has not got.
type stock struct{ sold atomic.Int32 }

func (s *stock) Sell() {
	if s.sold.Load() == 0 {
		s.sold.Add(1)
	}
}

func (s *stock) check() error {
	if n := s.sold.Load(); n > 1 {
		return fmt.Errorf("sold %d of 1", n)
	}
	return nil
}

type twoLocks struct{ a, b sync.Mutex }

func hold(first, second *sync.Mutex) {
	first.Lock()
	defer first.Unlock()
	second.Lock()
	defer second.Unlock()
}

func (l *twoLocks) Forwards()  { hold(&l.a, &l.b) }
func (l *twoLocks) Backwards() { hold(&l.b, &l.a) }

type ticket struct{ n atomic.Int64 }

func (t *ticket) Next() int64 {
	if explore.InWorker() {
		return t.n.Add(1) // so that the scheduler cannot repeat what real threads find
	}
	n := t.n.Load() + 1
	runtime.Gosched()
	t.n.Store(n)
	return n
}

// A pile is a queue by mistake.
type pile struct {
	mu    sync.Mutex
	items []int
}

func (p *pile) do(in model.Input[int]) (out model.Output[int]) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if in.Op == model.Push {
		p.items = append(p.items, in.Value)
	} else if len(p.items) > 0 {
		out, p.items = model.Output[int]{Value: p.items[0], OK: true}, p.items[1:]
	}
	return out
}

var piles = explore.Calls[*pile, model.Sequence[int], model.Input[int], model.Output[int]]{
	New:    func() (*pile, error) { return new(pile), nil },
	Inputs: rapid.SampledFrom([]model.Input[int]{{Op: model.Push, Value: 1}, {Op: model.Push, Value: 2}, {Op: model.Pop}}),
	Do:     func(_ context.Context, p *pile, in model.Input[int]) (model.Output[int], error) { return p.do(in), nil },
	Model:  model.Stack[int](),
}

func closeTwice(*explore.T) {
	var closed atomic.Bool
	var wg sync.WaitGroup
	done := make(chan int)
	for range 2 {
		wg.Go(func() {
			if !closed.Load() {
				closed.Store(true)
				close(done)
			}
		})
	}
	wg.Wait()
}

type index struct{ mu, files sync.Mutex }

func (ix *index) add() {
	ix.mu.Lock() // held by add
	defer ix.mu.Unlock()
	ix.files.Lock()
	defer ix.files.Unlock()
}

func (ix *index) compact() {
	ix.files.Lock()
	defer ix.files.Unlock()
	ix.mu.Lock() // wanted by compact
	defer ix.mu.Unlock()
}

func lockOrder(*explore.T) {
	ix := new(index)
	var wg sync.WaitGroup
	wg.Go(ix.add)
	wg.Go(ix.compact)
	wg.Wait()
}

func abandon(*explore.T) {
	result := make(chan int)
	go func() { // left behind
		time.Sleep(time.Second)
		result <- 1
	}()
	select {
	case <-result:
	case <-time.After(time.Millisecond):
	}
}

func spin(*explore.T) {
	var ready atomic.Bool
	for !ready.Load() {
		runtime.Gosched()
	}
}

var own atomic.Int64

func countLong(t *explore.T) {
	var a, b atomic.Int64
	go a.Add(1)
	go b.Add(1)
	for range 700 {
		a.Add(1)
		b.Add(1)
		own.Add(1)
	}
	t.Error("too late")
}

func overflow(t *explore.T) {
	if debug.SetMaxStack(1<<20) > 0 {
		overflow(t)
	}
}

// TestChild is the failing test of a user, in a process of its own. The tests in
// browsertest run it too.
func TestChild(t *testing.T) {
	if os.Getenv(childVariable) == "" {
		t.Skip("other tests run this")
	}
	check := func(name string, subject explore.Subject, opts ...explore.Option) {
		t.Run(name, func(t *testing.T) { explore.Check(t, subject, append(opts, explore.Seed(1))...) })
	}
	check("bank", explore.Methods(bank.NewAccount))
	check("race", explore.Methods(func() *tally { return new(tally) }))
	check("deadlock", explore.Methods(func() *twoLocks { return new(twoLocks) }))
	check("invariant", explore.Methods(func() *stock { return new(stock) }).Invariant((*stock).check))
	check("stack", piles)
	check("holder", explore.Func(lockOrder))
	check("panic", explore.Func(closeTwice))
	check("leak", explore.Func(abandon))
	check("livelock", explore.Func(spin))
	check("long", explore.Func(countLong))
	check("fatal", explore.Func(overflow))
	check("stress", explore.Methods(func() *ticket { return new(ticket) }), explore.Stress(), explore.Budget(time.Minute))
	check("assertion", explore.Func(func(t *explore.T) { t.Fatal("no") }), explore.Stress())
	check("pass", explore.Methods(bank.NewRepairedAccount), explore.Scenarios(2))
}

// runChild returns what the child printed, and its pages by the names of its subtests.
func runChild(t *testing.T, flags ...string) (output string, pages map[string]string) {
	t.Helper()
	dir := t.TempDir()
	cmd := exec.CommandContext(t.Context(), os.Args[0], append([]string{"-rapid.nofailfile", "-test.outputdir=" + dir}, flags...)...)
	cmd.Env = append(os.Environ(), childVariable+"=1")
	out, err := cmd.CombinedOutput()
	if err == nil {
		t.Fatalf("the child passed:\n%s", out)
	}
	pages = map[string]string{}
	err = filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if !strings.Contains(string(out), "page: "+path) {
			t.Errorf("%s is not named in:\n%s", path, out)
		}
		text, err := os.ReadFile(path)
		pages[strings.TrimPrefix(decode(t, string(text)).Title, "TestChild/")] = string(text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return string(out), pages
}

func TestEachFailureHasAPage(t *testing.T) {
	output, pages := runChild(t, "-test.run=^TestChild$", "-test.artifacts")
	wants := map[string][]string{
		"bank":      {`"preempted":true`, `"expected":["Balance() = `, `"order":[{"call":`, `"state":"{balance: 2}"`, "balance += amount"},
		"race":      {"racing write", "t.n++"},
		"deadlock":  {"waits in ", `"open":true`, "second.Lock()"},
		"holder":    {"ix.mu is held by index.add"},
		"stack":     {`"initial":"[]"`, `"state":"[`, `"expected":["pop() = `},
		"panic":     {`"text":"panics"`, "close(done)"},
		"leak":      {"waits in ", "ms passes", `"text":"returns"`},
		"livelock":  {"is still running", "ready.Load()"},
		"long":      {" steps left out", `"text":"fails"`, `"fault":true,"stack":[`},
		"invariant": {`sold 2 of 1","fault":true`, "s.sold.Add("},
		"fatal":     {"stack overflow", "ends the process", "overflow(t)"},
		"stress":    {`"expected":["Next() = 2"]`, `"role":"return"`, "on real threads"},
		"assertion": {`"fault":true`, "t.Fatal("},
	}
	if len(pages) != len(wants) {
		t.Errorf("there are %d pages for %d failures:\n%s", len(pages), len(wants), output)
	}
	cwd, _ := os.Getwd()
	for name, texts := range wants {
		for _, text := range texts {
			if !strings.Contains(pages[name], text) {
				t.Errorf("the page of %s lacks %s", name, text)
			}
		}
		if strings.Contains(pages[name], filepath.Dir(cwd)) {
			t.Errorf("the page of %s has a path of this machine", name)
		}
	}

	if _, again := runChild(t, "-test.run=^TestChild$/^bank$", "-test.artifacts"); again["bank"] != pages["bank"] {
		t.Error("the same failure gave another page")
	}
}

func TestPageWithoutArtifacts(t *testing.T) {
	if r := explore.Find(t, explore.Methods(bank.NewAccount), explore.Seed(1)); r.Failure == nil {
		t.Fatal(r)
	}
	if _, err := os.Stat(filepath.Join(t.ArtifactDir(), "unravel-1.html")); err != nil {
		t.Error(err)
	}

	// That page goes when its test ends, so a test that fails leaves another.
	output, _ := runChild(t, "-test.run=^TestChild$/^bank$")
	match := regexp.MustCompile(`failures_test.go:\d+: page: (.*)`).FindStringSubmatch(output)
	if match == nil {
		t.Fatalf("no page in:\n%s", output)
	}
	if text, err := os.ReadFile(match[1]); err != nil || decode(t, string(text)).Title != "TestChild/bank" {
		t.Errorf("%s is not the page (%v)", match[1], err)
	}
	os.Remove(match[1])
}
