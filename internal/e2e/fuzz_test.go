package e2e_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

const fuzzTests = `package bank

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/unravel-go/unravel/explore"
	"pgregory.net/rapid"
)

func FuzzAccount(f *testing.F)  { explore.Fuzz(f, explore.Methods(NewAccount).Args("Deposit", rapid.IntRange(1000, 1<<40))) }
func FuzzRepaired(f *testing.F) { explore.Fuzz(f, explore.Methods(NewRepairedAccount)) }

// A Safe loses an update only behind six dials, which chance would take millions of
// tries to set. Each dial that is right takes a new step.
type Safe struct {
	mu    sync.Mutex
	count atomic.Int32
	steps [6]int
}

func (s *Safe) Open(dials [6]uint8) int32 {
	s.mu.Lock()
	if dials[0] == 11 { s.steps[0]++
	if dials[1] == 13 { s.steps[1]++
	if dials[2] == 9 { s.steps[2]++
	if dials[3] == 12 { s.steps[3]++
	if dials[4] == 10 { s.steps[4]++
	if dials[5] == 14 {
		s.mu.Unlock()
		n := s.count.Load() + 1
		s.count.Store(n)
		return n
	}}}}}}
	defer s.mu.Unlock()
	return s.count.Add(1)
}

var dials = rapid.Custom(func(t *rapid.T) (d [6]uint8) {
	for i := range d {
		for range 4 {
			if d[i] *= 2; rapid.Bool().Draw(t, "") {
				d[i]++
			}
		}
	}
	return d
})

func FuzzSafe(f *testing.F) {
	explore.Fuzz(f, explore.Methods(func() *Safe { return new(Safe) }).Args("Open", dials), explore.Size(2, 1))
}

// A Dial is a Safe that the seeds do not open, but a short run does.
type Dial struct{ Safe }

func (d *Dial) Open(dials [6]uint8) int32 { return d.Safe.Open([6]uint8{11, 13, 9, dials[0], dials[1], dials[2]}) }

func FuzzDial(f *testing.F) {
	explore.Fuzz(f, explore.Methods(func() *Dial { return new(Dial) }).Args("Open", dials), explore.Size(2, 1))
}

func FuzzFatal(f *testing.F) {
	var deep func(int) int
	deep = func(n int) int { var pad [128]int; pad[n%128] = n; return deep(n+1) + pad[n%7] }
	explore.Fuzz(f, explore.Func(func(*explore.T) { deep(0) }))
}

func FuzzStress(f *testing.F) {
	explore.Fuzz(f, explore.Methods(NewRepairedAccount), explore.Stress(), explore.Repeats(2))
}

func FuzzNoValue(f *testing.F) {
	explore.Fuzz(f, explore.Methods(NewAccount).Args("Deposit", rapid.Int().Filter(func(int) bool { return false })))
}
`

func TestFuzzCorpus(t *testing.T) {
	m := newModule(t, "")
	m.write("bank_test.go", fuzzTests)
	m.passes("go test -run FuzzRepaired|FuzzStress|FuzzDial")
	m.fails("go test -run FuzzFatal", "stack overflow")
	m.fails("go test -run FuzzNoValue", "failed to generate an example")
	m.env = append(m.env, "UNRAVEL_REGRESSION=1")
	output := m.fails("go test -run FuzzAccount", "not linearizable: Balance() returned 1000,", "3, with 1 preemption", "saved to testdata/unravel/FuzzAccount/")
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
	// The go command would keep the corpus in its cache, from one run to the next.
	m.passes("go test -c -fuzz . -o fuzz.test")
	fuzz := "./fuzz.test -test.run=^$ -test.parallel=2 -test.fuzzcachedir=" + t.TempDir()
	m.passes(fuzz + " -test.fuzz=FuzzRepaired -test.fuzztime=300x")

	first := m.fails(fuzz+" -test.fuzz=FuzzDial -test.fuzztime=20s", "Failing input written to testdata/fuzz/FuzzDial/",
		"not linearizable: ", "with 1 preemption", "saved to testdata/unravel/FuzzDial/")
	verdict := regexp.MustCompile(`not linearizable: .*`).FindString(first)
	m.fails("go test -run FuzzDial", verdict)
	m.check(os.Remove(m.saved("FuzzDial")))
	m.fails("go test -run FuzzDial", verdict) // from the fuzzer's own file
	m.nothingLeft()
}
