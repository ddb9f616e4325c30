package page

import (
	"bytes"
	"go/scanner"
	"go/token"
	"strings"

	"github.com/unravel-go/unravel/internal/report/source"
)

// context is how many lines are included on each side of a step's.
const context = 14

// excerpts are the parts of a file that a page shows.
type excerpts struct {
	// Lines is by number, from 1. It is empty if the file cannot be read.
	Lines map[int][]span `json:"lines"`

	all [][]span
}

// A span is a class for page.css, which may be empty, and some text.
type span [2]string

func (s *excerpts) include(line int) {
	for n := max(line-context, 1); n <= min(line+context, len(s.all)); n++ {
		s.Lines[n] = s.all[n-1]
	}
}

func readExcerpts(file, dir string, private bool) *excerpts {
	s := &excerpts{Lines: map[int][]span{}}
	if text, ok := source.Read(file, dir); ok {
		s.all = colour(text, private)
	}
	return s
}

// colour splits Go source into lines of spans. If it is private, literals are
// masked and comments dropped: a test's data is as likely to be written there as
// anywhere.
func colour(text []byte, private bool) [][]span {
	// The scanner drops these from some tokens, which would misplace their ends.
	text = bytes.ReplaceAll(text, []byte("\r"), nil)
	lines := [][]span{{}}
	add := func(class, text string) {
		for i, part := range strings.Split(text, "\n") {
			if i > 0 {
				lines = append(lines, []span{})
			}
			switch {
			case part == "" || private && class == "comment":
				continue
			case private && (class == "string" || class == "number"):
				part = "•••"
			}
			lines[len(lines)-1] = append(lines[len(lines)-1], span{class, part})
		}
	}

	var s scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(text))
	s.Init(file, text, nil, scanner.ScanComments)
	done := 0
	for pos, tok, literal := s.Scan(); tok != token.EOF; pos, tok, literal = s.Scan() {
		if class := classOf(tok); class != "" {
			at := file.Offset(pos)
			add("", string(text[done:at]))
			add(class, literal)
			done = at + len(literal)
		}
	}
	add("", strings.TrimSuffix(string(text[done:]), "\n"))
	return lines
}

func classOf(tok token.Token) string {
	switch {
	case tok == token.COMMENT:
		return "comment"
	case tok == token.STRING || tok == token.CHAR:
		return "string"
	case tok == token.INT || tok == token.FLOAT || tok == token.IMAG:
		return "number"
	case tok.IsKeyword():
		return "keyword"
	}
	return ""
}
