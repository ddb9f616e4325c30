// Package page writes a failure as one HTML file that needs nothing else.
//
// The failure goes in as JSON, which page.js turns into elements without ever
// parsing it as markup. The page's policy lets only that script and page.css
// apply, and forbids every request.
package page

import (
	"crypto/sha256"
	_ "embed" // the page's parts
	"encoding/base64"
	"encoding/json"
	"html"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/unravel-go/unravel/internal/report"
)

var (
	//go:embed page.html
	frame string
	//go:embed page.css
	style string

	//go:embed list.js
	listScript string
	//go:embed timeline.js
	timelineScript string
	//go:embed page.js
	pageScript string
)

// A Page shows one failure.
type Page struct {
	// Title names the test or the file.
	Title   string
	Failure *report.Failure
	// Text is the whole report as the terminal showed it.
	Text string
	// Dir is a directory of the main module, from which its source is found if
	// it was built with -trimpath.
	Dir string
}

// WriteFile writes the page to a file, and makes its directory if need be.
func (p Page) WriteFile(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	if err := p.Write(file); err != nil {
		file.Close()
		return err
	}
	return file.Close()
}

// Write writes the page. The same failure and source give the same bytes.
func (p Page) Write(w io.Writer) error {
	// This escapes <, so nothing in the data can end its element.
	data, err := json.Marshal(p.data())
	if err != nil {
		return err
	}
	script := `"use strict";` + "\n" + listScript + timelineScript + pageScript
	policy := "default-src 'none'; base-uri 'none'; form-action 'none'; " +
		"style-src " + digest(style) + "; script-src " + digest(script)
	// One pass, so that a user's text is never taken for a placeholder.
	_, err = strings.NewReplacer(
		"{{policy}}", policy,
		"{{title}}", html.EscapeString(p.Title+": "+string(p.Failure.Kind)),
		"{{text}}", html.EscapeString(p.Text),
		"{{style}}", style,
		"{{script}}", script,
		"{{data}}", string(data),
	).WriteString(w, frame)
	return err
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
