package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/unravel-go/unravel/internal/check/filecheck"
	"github.com/unravel-go/unravel/internal/report/page"
)

// pages is where unravel check --html writes: one file, or a directory.
type pages struct {
	path  string
	taken map[string]bool // in lower case, since some file systems ignore it
}

func (p *pages) isFile() bool {
	ext := strings.ToLower(filepath.Ext(p.path))
	return ext == ".html" || ext == ".htm"
}

// validate refuses a path before any check has been spent on it.
func (p *pages) validate(files []string) error {
	if p.isFile() && len(files) > 1 {
		return fmt.Errorf("--html %s is one page, and there are %d histories: give a directory", p.path, len(files))
	}
	// It is probably a history, which would go unchecked.
	if info, err := os.Stat(p.path); err == nil && !info.IsDir() && !p.isFile() {
		return fmt.Errorf("--html takes a directory or an .html file, and %s is neither", p.path)
	}
	return nil
}

// write writes the page of a report, if there is to be one.
func (p *pages) write(cmd *cobra.Command, r *filecheck.Report) error {
	if p.path == "" || r.Verdict != filecheck.NotLinearizable {
		return nil
	}
	path := p.path
	if !p.isFile() {
		path = filepath.Join(path, p.name(filepath.Base(r.File)))
	}
	content := page.Page{Title: r.File, Failure: r.Failure(cmd.Context()), Text: r.String()}
	if err := content.WriteFile(path); err != nil {
		return fmt.Errorf("--html: %w", err)
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "page:", path)
	return nil
}

// name keeps apart histories that have one name in different directories.
func (p *pages) name(base string) string {
	if p.taken == nil {
		p.taken = map[string]bool{}
	}
	name := base + ".html"
	for n := 2; p.taken[strings.ToLower(name)]; n++ {
		name = fmt.Sprintf("%s-%d.html", base, n)
	}
	p.taken[strings.ToLower(name)] = true
	return name
}
