package suite

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

// A Printer is an [Output] that writes as go test does: text, or with -json its event stream.
type Printer struct {
	Stdout io.Writer
	// Progress, if set, is a terminal on which one line says how far the run has come.
	Progress      io.Writer
	Verbose, JSON bool

	mu                     sync.Mutex
	expected, done, failed int
	showing                bool
}

// Expect implements [Output].
func (p *Printer) Expect(tests int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.expected += tests
}

// Test implements [Output].
func (p *Printer) Test(e TestEvent) {
	p.mu.Lock()
	defer p.mu.Unlock()
	defer p.showProgress(e.Test)
	at := event{Package: e.Package, Test: e.Test}
	if e.Status == Started {
		p.action(at, "run", nil)
		if p.Verbose || p.JSON {
			p.print(at, "=== RUN   "+e.Test)
		}
		return
	}
	p.done++
	if e.Status == Failed {
		p.failed++
	}
	// A test that the scheduler had to leave out is named even without -v, lest it be taken for explored.
	if p.Verbose || p.JSON || e.Status == Failed || e.Status == Skipped && e.Cause != SkipsItself {
		verdict := fmt.Sprintf("--- %s: %s (%.2fs)", strings.ToUpper(string(e.Status)), e.Test, e.Elapsed.Seconds())
		text := e.Text
		if e.Status == Skipped && !p.Verbose && !p.JSON {
			text, _, _ = strings.Cut(text, "\n")
		}
		if p.JSON { // there a test's output comes before its verdict
			p.print(at, indent(text))
			p.print(at, verdict)
		} else {
			p.print(at, verdict)
			p.print(at, indent(text))
		}
	}
	p.action(at, string(e.Status), &e.Elapsed)
}

func indent(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		if line != "\n" {
			b.WriteString("    ")
		}
		b.WriteString(line)
	}
	return b.String()
}

// Package implements [Output].
func (p *Printer) Package(e PackageEvent) {
	p.mu.Lock()
	defer p.mu.Unlock()
	at := event{Package: e.Package}
	line := fmt.Sprintf("%s\t%.3fs", e.Package, e.Elapsed.Seconds())
	switch {
	case e.Status == Started:
		p.action(at, "start", nil)
		p.showProgress("building " + e.Package)
		return
	case e.Status == Skipped:
		p.print(at, "?   \t"+e.Package+"\t[no test files]")
	case e.Unbuilt:
		build := event{ImportPath: e.Package}
		p.print(build, e.Problem)
		p.action(build, "build-fail", nil)
		p.print(at, "FAIL\t"+e.Package+" [build failed]")
		at.FailedBuild = e.Package
	case e.Status == Failed:
		p.print(at, e.Problem)
		p.print(at, "FAIL\nFAIL\t"+line)
	case e.NoTests:
		p.print(at, "ok  \t"+line+" [no tests to run]")
	default:
		if p.Verbose || p.JSON {
			p.print(at, "PASS")
		}
		p.print(at, "ok  \t"+line)
	}
	p.action(at, string(e.Status), &e.Elapsed)
}

// An event is one of go test -json, as go doc test2json and go help buildjson describe them.
type event struct {
	Time        time.Time `json:",omitzero"`
	Action      string
	ImportPath  string   `json:",omitempty"`
	Package     string   `json:",omitempty"`
	Test        string   `json:",omitempty"`
	Output      string   `json:",omitempty"`
	Elapsed     *float64 `json:",omitempty"`
	FailedBuild string   `json:",omitempty"`
}

func (p *Printer) action(at event, action string, elapsed *time.Duration) {
	if !p.JSON {
		return
	}
	at.Action = action
	if at.ImportPath == "" {
		at.Time = time.Now()
	}
	if elapsed != nil {
		at.Elapsed = new(elapsed.Round(time.Millisecond).Seconds())
	}
	p.ClearProgress()
	encoder := json.NewEncoder(p.Stdout)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(at) // go test too goes on if its output is closed
}

// print writes text, if there is any, as lines.
func (p *Printer) print(at event, text string) {
	action := "output"
	if at.ImportPath != "" {
		action = "build-output"
	}
	for line := range strings.Lines(text) {
		at.Output = strings.TrimSuffix(line, "\n") + "\n"
		if p.JSON {
			p.action(at, action, nil)
		} else {
			p.ClearProgress()
			fmt.Fprint(p.Stdout, at.Output)
		}
	}
}

func (p *Printer) showProgress(latest string) {
	const width = 78
	if p.Progress == nil {
		return
	}
	line := []rune(fmt.Sprintf("%d of %d tests, %d failed: %s", p.done, p.expected, p.failed, latest))
	fmt.Fprint(p.Progress, "\r\x1b[K", string(line[:min(len(line), width)]))
	p.showing = true
}

// ClearProgress removes the line of progress. Once the run has ended, it stays away.
func (p *Printer) ClearProgress() {
	if p.showing {
		fmt.Fprint(p.Progress, "\r\x1b[K")
		p.showing = false
	}
}
