package main

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"slices"
	"strings"
)

// A source is a Go file with edits. No edit adds a line before the end, so
// positions in stack traces stay true.
type source struct {
	original []byte
	tree     *ast.File
	edits    []edit
	tail     string
}

type edit struct {
	from, to token.Pos
	text     string
}

func parse(path string) (*source, error) {
	original, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	tree, err := parser.ParseFile(token.NewFileSet(), path, original, parser.SkipObjectResolution)
	return &source{original: original, tree: tree}, err
}

func (s *source) replace(n ast.Node, text string) {
	s.edits = append(s.edits, edit{n.Pos(), n.End(), text})
}

func (s *source) insert(at token.Pos, text string) {
	s.edits = append(s.edits, edit{at, at, text})
}

// redirect replaces the callee and the opening parenthesis in each call of callee under root, and counts them.
func (s *source) redirect(root ast.Node, callee, opening string) (n int) {
	ast.Inspect(root, func(node ast.Node) bool {
		if call, ok := node.(*ast.CallExpr); ok && s.spelling(call.Fun) == callee {
			s.edits = append(s.edits, edit{call.Pos(), call.Lparen + 1, opening})
			n++
		}
		return true
	})
	return n
}

func (s *source) between(from, to token.Pos) string {
	return string(s.original[from-s.tree.FileStart : to-s.tree.FileStart])
}

func (s *source) spelling(n ast.Node) string { return s.between(n.Pos(), n.End()) }

// text returns the edited file, attributed to path.
func (s *source) text(path string) string {
	slices.SortStableFunc(s.edits, func(a, b edit) int { return cmp.Compare(a.from, b.from) })
	var b strings.Builder
	b.WriteString("//line " + path + ":1\n")
	at := s.tree.FileStart
	for _, e := range s.edits {
		b.WriteString(s.between(at, e.from) + e.text)
		at = e.to
	}
	return b.String() + s.between(at, s.tree.FileEnd) + s.tail
}

// uses calls visit for each plain or qualified name under n that is not a field.
func (s *source) uses(n ast.Node, visit func(name string, use ast.Expr)) {
	ast.Inspect(n, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Field:
			s.uses(n.Type, visit)
			return false
		case *ast.SelectorExpr:
			visit(s.spelling(n), n)
			s.uses(n.X, visit)
			return false
		case *ast.Ident:
			visit(n.Name, n)
		}
		return true
	})
}

// prefixTopLevel renames the file's types and constants.
func (s *source) prefixTopLevel(prefix string) {
	declared := map[string]bool{}
	ast.Inspect(s.tree, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.TypeSpec:
			declared[n.Name.Name] = true
		case *ast.ValueSpec:
			declared[n.Names[0].Name] = true
		}
		return true
	})
	s.uses(s.tree, func(name string, use ast.Expr) {
		if declared[name] {
			s.replace(use, prefix+name)
		}
	})
}

// funcs returns the functions with this name: "F", or "T.M" for a method.
func (s *source) funcs(name string) []*ast.FuncDecl {
	var found []*ast.FuncDecl
	for _, decl := range s.tree.Decls {
		fn, ok := decl.(*ast.FuncDecl)
		if !ok {
			continue
		}
		full := fn.Name.Name
		if fn.Recv != nil {
			receiver, _, _ := strings.Cut(strings.TrimPrefix(s.spelling(fn.Recv.List[0].Type), "*"), "[")
			full = receiver + "." + full
		}
		if full == name {
			found = append(found, fn)
		}
	}
	return found
}

// params returns the names of the receiver, if there is one, and the parameters.
func params(fn *ast.FuncDecl) []string {
	var names []string
	for _, list := range []*ast.FieldList{fn.Recv, fn.Type.Params} {
		if list == nil {
			continue
		}
		for _, field := range list.List {
			for _, name := range field.Names {
				names = append(names, name.Name)
			}
		}
	}
	return names
}
