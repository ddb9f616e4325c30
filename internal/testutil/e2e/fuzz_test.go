package e2e_test

import (
	"errors"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

const fuzzTests = `package bank

import (
	"context"
	"flag"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/model"
	"pgregory.net/rapid"
)

func FuzzAccount(f *testing.F)  { explore.Fuzz(f, explore.Methods(NewAccount).Args("Deposit", rapid.IntRange(1000, 1<<40))) }
func FuzzRepaired(f *testing.F) { explore.Fuzz(f, explore.Methods(NewRepairedAccount)) }

// A Dial loses an update at one setting in 512.
type Dial struct {
	count atomic.Int32
}

func (d *Dial) Open(setting [9]bool) int32 {
	if setting == faulty {
		n := d.count.Load() + 1
		d.count.Store(n)
		return n
	}
	return d.count.Add(1)
}

var faulty [9]bool

func FuzzDial(f *testing.F) {
	for i, digit := range os.Getenv("DIAL") {
		faulty[i] = digit == '1'
	}
	explore.Fuzz(f, explore.Methods(func() *Dial { return new(Dial) }).Args("Open", rapid.Make[[9]bool]()), explore.Size(2, 1), explore.Seed(1))
}

func FuzzFatal(f *testing.F) {
	var deep func(int) int
	deep = func(n int) int { var pad [128]int; pad[n%128] = n; return deep(n+1) + pad[n%7] }
	explore.Fuzz(f, explore.Func(func(*explore.T) { deep(0) }))
}

func FuzzStress(f *testing.F) {
	explore.Fuzz(f, explore.Methods(NewRepairedAccount), explore.Stress(), explore.Repeats(2))
}

// Only under the fuzzer is it stuck, and that takes longer to tell than Go allows an input.
func FuzzStuck(f *testing.F) {
	fuzzing := flag.Lookup("test.fuzzworker").Value.String() == "true"
	explore.Fuzz(f, explore.Func(func(*explore.T) {
		if fuzzing {
			select {}
		}
	}), explore.Stress(), explore.Timeout(11*time.Second))
}

var counter = explore.Calls[int, int, int, int]{
	New:    func() (int, error) { return 0, nil },
	Inputs: rapid.Just(0),
	Do:     func(_ context.Context, _, in int) (int, error) { return in, nil },
	Model:  model.Model[int, int, int]{Init: func() int { return 0 }, Step: func(s, _, out int) (int, bool) { return s, out == 0 }},
}

func FuzzListed(f *testing.F) {
	subject := counter
	subject.First = []explore.Scenario[int]{{Prefix: []int{7}}}
	explore.Fuzz(f, subject)
}

func FuzzUnknown(f *testing.F) {
	subject := counter
	subject.Model.Effect = func(s, _ int) int { return s }
	subject.Do = func(context.Context, int, int) (int, error) { return 0, explore.ErrUnknown }
	explore.Fuzz(f, subject)
}

func FuzzNoValue(f *testing.F) {
	explore.Fuzz(f, explore.Methods(NewAccount).Args("Deposit", rapid.Int().Filter(func(int) bool { return false })))
}
`

func TestFuzzCorpus(t *testing.T) {
	m := newModule(t, "")
	m.write("bank_test.go", fuzzTests)
	m.env = append(m.env, "RAPID_CHECKS=10")
	m.passes("go test -run FuzzRepaired|FuzzStress")
	m.fails("go test -run FuzzListed|FuzzUnknown", "FAIL: FuzzListed", "not linearizable", "FAIL: FuzzUnknown",
		"nothing was checked")
	m.fails("go test -run FuzzFatal", "stack overflow")
	m.fails("go test -run FuzzNoValue", "failed to generate an example")
	m.env = append(m.env, "UNRAVEL_REGRESSION=1")
	output := m.fails("go test -run FuzzAccount", "not linearizable: Balance() returned 1000,", ", with 1 preemption",
		"saved to testdata/unravel/FuzzAccount/")
	if n := strings.Count(output, "preempted before bank.go:25"); n != 1 {
		t.Errorf("want one report, got:\n%s", output)
	}
	m.paste(strings.ReplaceAll(output, "rapid.IntRange(1000, 1<<40)", "amounts"))
	m.write("amounts_test.go", "package bank\nimport \"pgregory.net/rapid\"\nvar amounts = rapid.IntRange(1000, 1<<40)")
	m.fails("go test -run Regression", "Deposit(1000)")
}

func TestFuzzing(t *testing.T) {
	m := newModule(t, "")
	m.write("bank_test.go", fuzzTests)
	m.write("steps_test.go", header+`
func steps() { `+strings.Repeat("lock.Lock(); lock.Unlock();", 200)+` }

var lock sync.Mutex

func FuzzFew(f *testing.F)  { explore.Fuzz(f, explore.Func(func(*explore.T) { go func() {}() })) }
func FuzzMany(f *testing.F) { explore.Fuzz(f, explore.Func(func(*explore.T) { go steps(); steps() }), explore.Exhaustive(0)) }
`)
	m.env = append(m.env, "RAPID_CHECKS=1")
	// The go command would keep the corpus in its cache, from one run to the next.
	m.passes("go test -c -fuzz . -o fuzz.test")
	fuzz := "./fuzz.test -test.run=^$ -test.parallel=2 -test.fuzzcachedir=" + t.TempDir()
	m.passes(fuzz + " -test.fuzz=FuzzRepaired -test.fuzztime=300x")

	m.fails(fuzz+" -test.fuzz=FuzzStuck -test.fuzztime=1m -rapid.shrinktime=0s -rapid.nofailfile",
		"deadlock: the function never returned")

	// The first search and the seed inputs come upon one setting in ten or so.
	const written = "Failing input written to testdata/fuzz/FuzzDial/"
	var first string
	for setting := 0b101101110; !strings.Contains(first, written); setting++ {
		if setting > 0b101101110+8 {
			t.Fatalf("no failure came of the fuzzer's own inputs:\n%s", first)
		}
		m.check(errors.Join(os.RemoveAll(m.path("testdata")), os.RemoveAll(m.path("reports"))))
		m.env = append(m.env, "DIAL="+strconv.FormatInt(int64(setting), 2))
		first = m.fails("env UNRAVEL_REPORTS="+m.path("reports")+" "+fuzz+
			" -test.fuzz=FuzzDial -test.fuzztime=1m -test.artifacts",
			"not linearizable: ", "with 1 preemption", "saved to testdata/unravel/FuzzDial/")
	}
	verdict := regexp.MustCompile(`not linearizable: .*`).FindString(first)
	m.fails(m.install()+" report reports", "FAIL bank FuzzDial, in shard 0\n"+verdict)
	if page := regexp.MustCompile(`page: (.*_artifacts.*)`).FindStringSubmatch(first); page == nil ||
		!strings.Contains(m.read(page[1]), "d.count.Store(n)") {
		t.Errorf("want a page with the source, got:\n%s", first)
	}
	m.fails("go test -run FuzzDial", verdict)
	m.check(os.Remove(m.saved("FuzzDial")))
	m.fails("go test -run FuzzDial", verdict) // from the fuzzer's own file
	m.nothingLeft()

	m.env = append(m.env, "GODEBUG=fuzzdebug=1")
	bits := func(name string) int {
		output := m.passes(fuzz+" -test.fuzztime=40x -test.fuzz="+name, "initial coverage bits")
		n, _ := strconv.Atoi(regexp.MustCompile(`initial coverage bits: (\d+)`).FindStringSubmatch(output)[1])
		return n
	}
	if few, many := bits("FuzzFew"), bits("FuzzMany"); many < few+300 {
		t.Errorf("the fuzzer saw %d branches without 400 steps of a worker, and %d with them", few, many)
	}
}
