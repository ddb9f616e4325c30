package browsertest

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/unravel-go/unravel/internal/check/filecheck"
	"github.com/unravel-go/unravel/internal/report/page"
	"github.com/unravel-go/unravel/internal/testutil/historytest"
	"github.com/unravel-go/unravel/linearize/historyfile"
	"github.com/unravel-go/unravel/model"
)

// badRead returns the report on a history of a register, in which a read near the
// end gives the value -1, or if stale, one that was overwritten. As in Jepsen, a
// client that times out goes on under another number.
func badRead(t testing.TB, calls, timedOut int, stale bool) *filecheck.Report {
	const clients = 5
	written := 0
	inputs := func(r *rand.Rand) model.Input[int] {
		if written > 0 && r.IntN(2) == 0 {
			return model.Input[int]{Op: model.Read}
		}
		written++
		return model.Input[int]{Op: model.Write, Value: written}
	}
	h, _ := historytest.Generate(rand.New(rand.NewPCG(1, 0)), model.Register(0), inputs, historytest.Shape{Calls: calls, Clients: clients, TimedOut: timedOut})
	var crashes [clients]int
	spoilt := false
	var old []int
	for i := range h {
		c := &h[i]
		client := c.Client
		if c.Client += clients * crashes[client]; c.TimedOut {
			crashes[client]++
		}
		if c.Input.Op == model.Write && !c.TimedOut {
			old = append(old, c.Input.Value)
		} else if i > calls*9/10 && c.Input.Op == model.Read && !spoilt {
			if c.Output.Value, spoilt = -1, true; stale {
				c.Output.Value = old[len(old)-20]
			}
		}
	}
	var file bytes.Buffer
	if err := historyfile.Write(&file, h); err != nil {
		t.Fatal(err)
	}
	checker, err := filecheck.ForModel("register", "0")
	if err != nil {
		t.Fatal(err)
	}
	r := checker.Check(t.Context(), "history.jsonl", &file)
	if r.Violation == nil {
		t.Fatal(r)
	}
	return r
}

func writePage(t testing.TB, r *filecheck.Report, dir string) string {
	path := filepath.Join(dir, "page.html")
	if err := (page.Page{Title: r.File, Failure: r.Failure(t.Context()), Text: r.String()}).WriteFile(path); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestLongHistory(t *testing.T) {
	b := newTab(t)
	r := badRead(t, 100_000, 20, false)
	b.open(writePage(t, r, t.TempDir()))
	b.screenshot("history")
	b.shows("#facts", "100,000 calls", "25 clients")
	b.shows(".bar.fault", "read() = -1", "expected read() = ")
	b.shows(selected, "read() = -1", fmt.Sprint("line ", r.Violation.Line))
	b.shows("#state", "The faultread() = -1", "State before it")
	if n := eval[int](b, "document.querySelectorAll('*').length"); n > 2000 {
		t.Errorf("the page has %d elements", n)
	}
	if rows := strings.Count(b.text("#names .name"), "client"); rows > 8 {
		t.Errorf("five clients at a time take %d rows", rows)
	}

	b.press(kb.Home)
	b.shows("#status", "Call 1 of 100,000")
	b.shows(".bar.current", "(")
	b.press(kb.End)
	b.shows("#status", "Call 100,000 of 100,000")
	b.find("write(20000)")
	b.shows(".bar.current", "write(20000)")
	b.shows("#state", "State after20000")
	b.find("timed out")
	b.shows(".bar.current.open", "write(")
}

func TestEvidence(t *testing.T) {
	b := newTab(t)
	r := badRead(t, 200, 2, true)
	b.prefer("dark")
	b.open(writePage(t, r, t.TempDir()))
	b.screenshot("stale")
	b.shows("#only-text", "only the 3 that cannot all be right")
	b.press("p")
	b.shows(".bar.current.evidence", "(")
	b.press("e")
	b.screenshot("stale-evidence")
	// Beside the evidence it lists the writes that a read could have seen, and no other read.
	listed := eval[string](b, `items.map((c) => c.text).join("\n")`)
	if strings.Count(listed, "read()") != 1 || strings.Count(listed, "write(") <= 2 {
		t.Errorf("the evidence view lists:\n%s", listed)
	}
	b.shows("#marks .bar.aside", "write(")
	// A call that is not evidence brings the others back.
	b.press("f")
	if !eval[bool](b, `{ const row = $("order").querySelector(".row"); $("order").dispatchEvent(new Event("scroll")); row.isConnected }`) {
		t.Error("a scroll that moved nothing replaced the rows, which loses a click")
	}
	eval[bool](b, `(selectCall(calls.find((c) => !evidence.includes(c))), true)`)
	b.shows("#status", "of 200")
}

// BenchmarkLongHistory times making the page of 100,000 calls, opening it, and a key.
func BenchmarkLongHistory(b *testing.B) {
	r, dir := badRead(b, 100_000, 20, false), b.TempDir()
	b.Run("write", func(b *testing.B) {
		for b.Loop() {
			writePage(b, r, dir)
		}
	})
	path, browser := writePage(b, r, dir), newTab(b)
	b.Run("open", func(b *testing.B) {
		for browser := (&tab{b, browser.ctx}); b.Loop(); {
			browser.open(path)
		}
	})
	b.Run("key", func(b *testing.B) {
		browser := &tab{b, browser.ctx}
		for browser.open(path); b.Loop(); {
			browser.press("k")
		}
	})
}
