//go:build measure

package plain_test

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/unravel-go/unravel/bench/features/sample"
	"github.com/unravel-go/unravel/bench/measure"
	"github.com/unravel-go/unravel/internal/testutil/historytest"
	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/linearize/historyfile"
	"github.com/unravel-go/unravel/model"
	"github.com/unravel-go/unravel/shrink"
)

var register = model.CASRegister(0)

// traffic has ten clients of one register.
func traffic(stale bool) sample.Traffic {
	return sample.Traffic{Calls: *measure.Size, Clients: 10, Stale: stale}
}

func crowd(stale bool) sample.Traffic {
	return sample.Traffic{Calls: 10_000, Clients: *measure.Size, Stale: stale}
}

func wantVerdict(t *testing.T, tr sample.Traffic, result linearize.Result, err error) {
	t.Helper()
	if want := map[bool]linearize.Verdict{false: linearize.Ok, true: linearize.Illegal}[tr.Stale]; err != nil || result.Verdict != want {
		t.Fatalf("got %v, %v; want %v", result, err, want)
	}
}

func checks(tr sample.Traffic) func(*testing.T) {
	return func(t *testing.T) {
		m, h := register, tr.History()
		if tr.Keys > 0 {
			m = model.KeyValue(0)
		}
		measure.Func(func() {
			result, err := linearize.Check(t.Context(), m, h)
			wantVerdict(t, tr, result, err)
		})
	}
}

func TestCheck(t *testing.T) {
	t.Run("Register", checks(traffic(false)))
	t.Run("Keys", checks(sample.Traffic{Calls: *measure.Size, Clients: 10, Keys: 1000}))
	t.Run("TimedOut", checks(sample.Traffic{Calls: *measure.Size, Clients: 10, TimedOut: 0.01}))
}

func TestClients(t *testing.T) {
	t.Run("Legal", checks(crowd(false)))
	t.Run("Illegal", checks(crowd(true)))
}

func TestCheckPorcupine(t *testing.T) {
	tr := sample.Traffic{Calls: *measure.Size, Clients: 5}
	m, ops := historytest.Plain(register, tr.History())
	measure.Func(func() {
		result, err := linearize.CheckPorcupine(t.Context(), m, ops)
		wantVerdict(t, tr, result, err)
	})
}

func explain(t *testing.T, h sample.History) *linearize.Violation[sample.Output] {
	result, violation, err := linearize.Explain(t.Context(), register, h)
	if wantVerdict(t, traffic(true), result, err); h[violation.Call].Input.Op != model.Read || violation.Partial {
		t.Fatalf("got %+v, want the stale read", violation)
	}
	return violation
}

func TestExplain(t *testing.T) {
	h := traffic(true).History()
	measure.Func(func() { explain(t, h) })
}

func TestReduce(t *testing.T) {
	h := traffic(true).History()
	violation := explain(t, h)
	measure.Func(func() {
		reduced, err := shrink.History(t.Context(), register, h, violation)
		if must(t, err); !reduced.Minimal {
			t.Fatalf("it stopped at %d calls", len(reduced.Calls))
		}
	})
}

func TestRecorder(t *testing.T) {
	const clients = 4
	measure.Func(func() {
		var recorder linearize.Recorder[sample.Input, sample.Output]
		var wg sync.WaitGroup
		for client := range clients {
			wg.Go(func() {
				for range *measure.Size / clients {
					recorder.Begin(client, sample.Input{Op: model.Read}).End(sample.Output{})
				}
			})
		}
		wg.Wait()
		wantCalls(t, len(recorder.History()))
	})
}

func wantCalls(t *testing.T, got int) {
	t.Helper()
	if got != *measure.Size {
		t.Fatalf("got %d calls", got)
	}
}

func jsonLines(t *testing.T, h sample.History) []byte {
	var text bytes.Buffer
	must(t, historyfile.Write(&text, h))
	return text.Bytes()
}

func TestWrite(t *testing.T) {
	h := traffic(false).History()
	measure.Func(func() { wantCalls(t, bytes.Count(jsonLines(t, h), []byte(`"input"`))) })
}

func TestParse(t *testing.T) {
	text := jsonLines(t, traffic(false).History())
	var file *historyfile.File[sample.Input, sample.Output]
	var err error
	measure.Func(func() { file, err = historyfile.Parse[sample.Input, sample.Output](text) })
	if must(t, err); !slices.Equal(file.History, traffic(false).History()) {
		t.Fatal("the history has changed")
	}
}

func TestParseJepsen(t *testing.T) {
	text := sample.EDN(traffic(false).History())
	measure.Func(func() {
		file, err := historyfile.ParseJepsen(text)
		must(t, err)
		wantCalls(t, len(file.History)+len(file.Failed))
	})
}

func checkFile(t *testing.T, text []byte, illegal bool, flags ...string) {
	cmd := unravel(append(flags, "check", "--model=cas-register", "--initial=0", write(t, t.TempDir(), "history", text))...)
	if illegal {
		measure.Command(t, cmd, 1, `(?s)no order explains read.*these \d\d? results cannot all be right`)
	} else {
		measure.Command(t, cmd, 0, "history: linearizable")
	}
}

func TestCheckCommand(t *testing.T) {
	t.Run("JSON", func(t *testing.T) { checkFile(t, jsonLines(t, traffic(false).History()), false) })
	t.Run("EDN", func(t *testing.T) { checkFile(t, sample.EDN(traffic(false).History()), false) })
	t.Run("Illegal", func(t *testing.T) { checkFile(t, sample.EDN(traffic(true).History()), true) })
	t.Run("Page", func(t *testing.T) {
		pages := t.TempDir()
		checkFile(t, sample.EDN(traffic(true).History()), true, "--html="+filepath.Join(pages, "page.html"))
		if !bytes.Contains(onlyFile(t, pages), []byte("no order explains")) {
			t.Fatal("the page does not show the violation")
		}
	})
}

func TestCheckCommandClients(t *testing.T) { checkFile(t, sample.EDN(crowd(true).History()), true) }

// TestCheckCommandSpec has two clients that file tickets and solve them, each call
// overlapping the next.
func TestCheckCommandSpec(t *testing.T) {
	text := []byte(`{"format": "ess-history/1", "operations": [`)
	for i := range *measure.Size {
		step := [][2]string{{"File0", "filed"}, {"Solve0", "solved"}}[i/2%2]
		text = fmt.Appendf(text, `{"operation_id": "%d", "client": %d, "command": "desk.help.%s", "subject_key": "T%d", `+
			`"invoked_at": %d, "returned_at": %d, "completion": "Returned", "outcome": %q},`, i, i%2, step[0], i/4*2+i%2, 2*i, 2*i+3, step[1])
	}
	file := write(t, t.TempDir(), "history", append(text[:len(text)-1], "]}"...))
	measure.Command(t, unravel("check", "--spec", sample.HelpDeskSpec(t, 1), file), 0, "history: linearizable")
}
