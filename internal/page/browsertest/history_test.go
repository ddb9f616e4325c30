package browsertest

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/unravel-go/unravel/internal/filecheck"
	"github.com/unravel-go/unravel/internal/historytest"
	"github.com/unravel-go/unravel/internal/page"
	"github.com/unravel-go/unravel/linearize/historyfile"
	"github.com/unravel-go/unravel/model"
)

// staleRead returns the report on a history of a register with 100,000 calls, of
// which one near the end reads what was overwritten a hundred writes ago. As in Jepsen, a client that
// times out goes on under another number.
func staleRead(t testing.TB) *filecheck.Report {
	const clients = 5
	written := 0
	inputs := func(r *rand.Rand) model.Input[int] {
		if written > 0 && r.IntN(2) == 0 {
			return model.Input[int]{Op: model.Read}
		}
		written++
		return model.Input[int]{Op: model.Write, Value: written}
	}
	h, _ := historytest.Generate(rand.New(rand.NewPCG(1, 0)), model.Register(0), inputs, historytest.Shape{Calls: 100_000, Clients: clients, TimedOut: 20})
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
		} else if i > 90_000 && c.Input.Op == model.Read && !spoilt {
			c.Output.Value, spoilt = old[len(old)-100], true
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
	r := staleRead(t)
	stale := r.Violation.Text
	b.open(writePage(t, r, t.TempDir()))
	b.screenshot("history")
	b.shows("#facts", "100,000 calls", "25 clients")
	b.shows(".bar.fault", stale, "expected read() = ")
	b.shows(selected, stale, fmt.Sprint("line ", r.Violation.Line))
	b.shows("#state", "The fault"+stale, "State before it")
	if n := eval[int](b, "document.querySelectorAll('*').length"); n > 2000 {
		t.Errorf("the page has %d elements", n)
	}
	if rows := strings.Count(b.text("#names div"), "client"); rows > 8 {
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

	b.press("ft", "e")
	b.screenshot("history-evidence")
	b.shows("#list", "write(", stale)
	evidence := len(slices.DeleteFunc(r.Violation.Reduced, func(c filecheck.Call) bool { return c.End == nil }))
	if listed := eval[string](b, "document.querySelector('#list .row').ariaSetSize"); listed != fmt.Sprint(evidence) || b.text(".bar.aside") != "" {
		t.Errorf("%s calls are listed for %d pieces of evidence", listed, evidence)
	}
}

// BenchmarkLongHistory times making the page of 100,000 calls, opening it, and a key.
func BenchmarkLongHistory(b *testing.B) {
	r, dir := staleRead(b), b.TempDir()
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
