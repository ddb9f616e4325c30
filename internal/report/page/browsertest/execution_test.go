package browsertest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/report/page"
)

const selected = `#list [aria-selected="true"]`

const captionsOverlap = `[...document.querySelectorAll(".caption")].map((e) => e.getBoundingClientRect())
	.some((a, i, all) => all.slice(0, i).some((b) => a.left < b.right && b.left < a.right && a.top === b.top))`

// inWindow returns an expression for whether all of an element is in the window.
func inWindow(selector string) string {
	return `(({ top, bottom, left }) => top >= 0 && left >= 0 && bottom <= innerHeight)(document.querySelector("` + selector +
		`").getBoundingClientRect())`
}

func (b *tab) clickClause(text string) {
	b.Helper()
	b.click(fmt.Sprintf("#clauses button:nth-child(%d)",
		eval[int](b, `1 + [...$("clauses").children].findIndex((e) => e.textContent.includes("`+text+`"))`)))
}

// failingTest runs a test with a failure of each kind, as its author would, and
// returns the paths of its pages by subtest.
func failingTest(t *testing.T) map[string]string {
	cmd := exec.CommandContext(t.Context(), "go", "test", "-run=^TestChild$", "-artifacts", "-outputdir="+t.TempDir(), ".", "-rapid.nofailfile")
	cmd.Dir, cmd.Env = "..", append(os.Environ(), "PAGE_TEST_CHILD=1")
	out, _ := cmd.CombinedOutput() // it fails
	paths := map[string]string{}
	for _, match := range regexp.MustCompile(`FAIL: TestChild/(\w+).*\n.*page: (.*)`).FindAllStringSubmatch(string(out), -1) {
		paths[match[1]] = match[2]
	}
	if len(paths) < 10 {
		t.Fatalf("too few pages:\n%s", out)
	}
	return paths
}

func TestExecutions(t *testing.T) {
	b := newTab(t)
	paths := failingTest(t)

	// Each page takes every key, and fits a telephone.
	for name, path := range paths {
		b.open(path)
		b.screenshot(name)
		b.prefer("dark")
		b.screenshot(name + "-dark")
		b.prefer("light")
		if eval[bool](b, captionsOverlap) {
			t.Errorf("%s: captions overlap", name)
		}
		b.press(kb.Home, "jjjknnpud", kb.PageDown, kb.PageUp, kb.End, "e+--+f")
		if b.text(selected+".fault") == "" {
			t.Errorf("%s: f did not go to the fault", name)
		}
		b.do(chromedp.EmulateViewport(400, 800))
		if !eval[bool](b, "document.documentElement.scrollWidth <= innerWidth") {
			t.Errorf("%s is wider than a narrow window", name)
		}
		b.screenshot(name + "-narrow")
		b.do(chromedp.EmulateViewport(1280, 760))
	}

	// A lost update opens at its preemption, and can be walked by keyboard.
	b.open(paths["bank"])
	b.shows("#names", "goroutine 1", "goroutine 2")
	b.shows(".bar.fault", "Balance() = 1", "expected Balance() = 2")
	b.shows(selected, "preempted", "a.mu.Lock()", ":25")
	b.shows(".caption", "Lock", "preempted", "write")
	b.shows("#code .here", "a.mu.Lock()")
	b.press(kb.ArrowUp, kb.ArrowUp)
	b.shows("#code .here", "balance := a.balance")
	b.find("write")
	b.shows("#code .here", "a.balance = balance")
	b.shows("#code .tag", "preempted", "write")
	b.press(kb.End)
	b.shows(selected, "Balance() = 1")
	b.shows("#order", "#1Deposit(1)", "#2Deposit(1)", "Balance() = 2")
	for range 5 {
		if eval[string](b, "document.activeElement.id") != "order" {
			b.press(kb.Tab)
		}
	}
	b.press(kb.Home)
	b.shows(`#order [aria-selected="true"]`, "#1")
	b.shows(".bar.current", "#1")
	b.click("#marks .dot.preempted")
	b.shows(selected, "preempted")
	b.click("#marks .bar.fault")
	b.shows("#status", "Balance() = 1")
	b.press("?")
	b.shows("#keys", "Go to the fault")
	b.press(kb.Escape)

	b.open(paths["deadlock"])
	b.shows("#code .here", "second.Lock()")
	b.press("u")
	b.shows("#code .here", "hold(&l.")

	// A deadlock names its holder and its waiter, and each leads to its line.
	b.open(paths["holder"])
	b.shows("#clauses", "index.compact waits in sync.Mutex.Lock on ix.mu", "ix.mu is held by index.add")
	b.clickClause("ix.mu is held by")
	b.shows("#code .here", "// held by add")
	b.clickClause("index.compact waits")
	b.shows("#code .here", "// wanted by compact")
	b.click(`#names button[title="index.add"]`)
	b.shows("#following", "index.add")
	if list := b.text("#list"); !strings.Contains(list, "ix.mu.Lock()") || strings.Contains(list, "wg.") {
		t.Errorf("following index.add lists:\n%s", list)
	}
	b.click("#following")
	b.shows("#list", "wg.Wait()")

	b.open(paths["leak"])
	b.clickClause("it was started at")
	b.shows("#code .here", "// left behind")

	b.open(paths["bank"])
	b.shows("#legend", "preempted", "call at fault")
	b.find("a.mu.lock")
	b.shows("#matches", " of ")
	b.press("f")
	b.shows("#code", "Balance() = 1 has no steps")
	b.click("#text summary")
	if !eval[bool](b, inWindow("#text pre")) {
		t.Error("the text report opens out of sight")
	}

	// A narrow window keeps the names whole, and the current line and its number in sight.
	b.do(chromedp.EmulateViewport(700, 760))
	b.open(paths["holder"])
	b.press("nj")
	b.screenshot("holder-700")
	eval[int](b, `$("code").scrollLeft = 200`)
	cutNames := eval[bool](b, `[...document.querySelectorAll("#names .name")].some((e) => e.scrollWidth > e.clientWidth)`)
	if cutNames || !eval[bool](b, inWindow("#code .here .gutter")) {
		t.Error("at 700 pixels a name is cut, or the current line's number is out of sight")
	}
	b.do(chromedp.EmulateViewport(1280, 760))

	// A long execution opens whole, and lists only the steps that another goroutine could affect.
	b.open(paths["long"])
	b.shows("#code .here.fault", `t.Error("too late")`)
	if !eval[bool](b, `document.getElementById("overview").hidden`) || strings.Contains(b.text("#list"), "own.Add(1)") {
		t.Errorf("want all of the timeline, and no step on own:\n%s", b.text("#list"))
	}
	b.shows("#list", "a.Add(1)")
	b.press("e++++++++")
	b.shows("#list", "own.Add(1)")
	b.do(chromedp.EmulateViewport(600, 760))
	if _, err := chromedp.Run(b.ctx, chromedp.Poll[bool](`document.querySelector("#marks .fault")?.offsetLeft < 500`)); err != nil {
		t.Errorf("the fault left the view as the window shrank: %v", err)
	}
	b.do(chromedp.EmulateViewport(1280, 760))

	b.open(paths["stack"])
	b.shows("#state", "State before it[1, 2]", "This order gives")
	b.click("#order-0")
	b.shows("#state", "State before[]", "State after[")

	// The theme is the system's until t is pressed.
	b.open(paths["bank"])
	background := func() string { return eval[string](b, "getComputedStyle(document.body).backgroundColor") }
	b.prefer("light")
	light := background()
	b.prefer("dark")
	dark := background()
	if b.press("t"); light == dark || background() != light {
		t.Errorf("the background is %s in light, %s in dark, and %s after t", light, dark, background())
	}
}

func TestTextStaysText(t *testing.T) {
	const text = `</script></title></pre><!--<script><b id="made">&amp; {{script}} "'`
	dir := t.TempDir()
	source, path := filepath.Join(dir, "a.go"), filepath.Join(dir, "page.html")
	if err := os.WriteFile(source, []byte("package a // "+text), 0o666); err != nil {
		t.Fatal(err)
	}
	timeline := &report.Timeline{
		Lanes: []string{text},
		Calls: []report.Call{{Text: text, End: 1, Mark: text}},
		Steps: []report.Step{
			{Role: report.StepRow, Text: text, Fault: true, Stack: []report.Place{{Function: "a.F<b>", File: source, Line: 1}}},
			{Role: report.ReturnRow, Text: text},
		},
		Account: report.Account{Expected: []string{text}, Initial: text, Order: []report.Turn{{Text: text}}},
	}
	failure := &report.Failure{Kind: report.Panic, Message: text, Details: []string{text}, Timeline: timeline}
	failure.Cause = []report.Clause{{Text: text}}
	if err := (page.Page{Title: text, Failure: failure, Text: text}).WriteFile(path); err != nil {
		t.Fatal(err)
	}
	b := newTab(t)
	b.open(path)
	b.click("#text summary")
	for _, selector := range []string{"#title", "#message", "#names", ".bar", "#status", "#list", "#code", "#order", "#state", "#clauses", "#details", "#text pre"} {
		b.shows(selector, text)
	}
	if got := eval[string](b, "document.title"); got != text+": panic" {
		t.Errorf("the title is %q", got)
	}
	if n := eval[int](b, "document.querySelectorAll('b, [src], [href]').length + performance.getEntriesByType('resource').length"); n > 0 {
		t.Errorf("the page has %d elements or requests that it should not", n)
	}
}
