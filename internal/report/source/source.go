// Package source reads the program's source, to call locks, channels and variables what it calls them.
// Where the source cannot be read, or a line leaves doubt, there is no name.
package source

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sort"
	"strings"

	"github.com/unravel-go/unravel/internal/report"
)

// Read reads a file of the program. It takes a bare name to be in dir, and undoes -trimpath for a file
// of the main module, which holds dir. A line directive can name any file, so only Go files are read.
func Read(file, dir string) (text []byte, ok bool) {
	if filepath.Ext(file) != ".go" {
		return nil, false
	}
	text, err := os.ReadFile(locate(file, dir))
	return text, err == nil
}

func locate(file, dir string) string {
	if file == filepath.Base(file) {
		return filepath.Join(dir, file)
	}
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return file
	}
	rest, trimmed := strings.CutPrefix(file, info.Main.Path+"/")
	for ; trimmed && !filepath.IsAbs(file) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return filepath.Join(dir, rest)
		}
	}
	return file
}

// Names finds the names that lines of source give to things.
type Names struct {
	// Dir is as for [Read].
	Dir string
	// Private masks the literals in a name.
	Private bool

	files map[string]*file
}

// A file is parsed a part at a time, since a report needs few of its functions.
type file struct {
	name string
	text []byte
	// parts is in order, and each but the first starts with a function.
	parts []part
}

type part struct {
	firstLine int
	text      []byte
	// lines is nil until it has been parsed.
	lines lines
}

// lines has the statements and operations of a file, by the line that the compiler gives them.
type lines map[int][]ast.Node

func (n *Names) at(p report.Place) []ast.Node {
	f := n.files[p.File]
	if f == nil {
		if n.files == nil {
			n.files = map[string]*file{}
		}
		text, _ := Read(p.File, n.Dir) // without it there are no names
		f = &file{name: p.File, text: text, parts: split(text)}
		n.files[p.File] = f
	}
	return f.at(p.Line)
}

// split cuts source before each line that seems to start a function.
func split(text []byte) (parts []part) {
	line := 1
	// After a line directive, lines cannot be counted.
	counts := !bytes.Contains(text, []byte("//line ")) && !bytes.Contains(text, []byte("/*line "))
	for counts {
		end := 1 + bytes.Index(text, []byte("\nfunc "))
		if end == 0 {
			break
		}
		parts = append(parts, part{firstLine: line, text: text[:end]})
		line += bytes.Count(text[:end], []byte("\n"))
		text = text[end:]
	}
	return append(parts, part{firstLine: line, text: text})
}

func (f *file) at(line int) []ast.Node {
	i := sort.Search(len(f.parts), func(i int) bool { return f.parts[i].firstLine > line })
	p := &f.parts[max(i-1, 0)]
	if p.lines == nil {
		p.lines = p.parse(f.name)
	}
	if p.lines == nil && len(f.parts) > 1 { // it was cut within a string or a comment
		f.parts = []part{{firstLine: 1, text: f.text}}
		return f.at(line)
	}
	if p.lines == nil {
		p.lines = lines{}
	}
	return p.lines[line]
}

// A parameterCall is a call of a function that was given as a parameter.
type parameterCall struct{ *ast.CallExpr }

// parse returns nil if the part is not Go.
func (p *part) parse(name string) lines {
	text := p.text
	if p.firstLine > 1 {
		text = append([]byte("package part;"), text...)
	}
	files := token.NewFileSet()
	tree, err := parser.ParseFile(files, name, text, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	index := lines{}
	add := func(at token.Pos, node ast.Node) {
		line := p.firstLine - 1 + files.Position(at).Line
		index[line] = append(index[line], node)
	}
	ast.PreorderStack(tree, nil, func(node ast.Node, outer []ast.Node) bool {
		switch node := node.(type) {
		case *ast.CallExpr:
			add(node.Lparen, node)
			if isParameter(node.Fun, outer) {
				add(node.Lparen, parameterCall{node})
			}
		case *ast.SendStmt, *ast.UnaryExpr, *ast.RangeStmt, *ast.SelectStmt,
			*ast.AssignStmt, *ast.IncDecStmt, *ast.Ident:
			add(node.Pos(), node)
		}
		return true
	})
	return index
}

// isParameter reports whether e is a parameter of one of the functions around it.
func isParameter(e ast.Expr, outer []ast.Node) bool {
	name, ok := e.(*ast.Ident)
	return ok && slices.ContainsFunc(outer, func(node ast.Node) bool {
		var parameters []*ast.Field
		switch function := node.(type) {
		case *ast.FuncDecl:
			parameters = function.Type.Params.List
		case *ast.FuncLit:
			parameters = function.Type.Params.List
		}
		return slices.ContainsFunc(parameters, func(field *ast.Field) bool {
			return slices.ContainsFunc(field.Names, func(p *ast.Ident) bool { return p.Name == name.Name })
		})
	})
}

// CallsParameter reports whether a line calls a function that it was given, as a helper that
// starts goroutines does.
func (n *Names) CallsParameter(p report.Place) bool {
	return slices.ContainsFunc(n.at(p), func(node ast.Node) bool {
		_, ok := node.(parameterCall)
		return ok
	})
}
