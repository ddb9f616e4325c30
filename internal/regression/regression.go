// Package regression writes a failure as a test to paste.
package regression

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"slices"
	"strings"
)

// A Check is a call of explore.Check, Find or Fuzz that found a failure.
type Check struct {
	// Test is the name of the test, and Path and Line say where the call is.
	Test string
	Path string
	Line int
	// Verdict says what was wrong, and Case is the argument of explore.Replay.
	Verdict, Case string
	// Suffix tells this failure from the others of the test.
	Suffix string
}

// Source returns a copy of the test that replays the failure. If the call is not a
// plain statement of the test, as in a helper or a table, a copy would not do, and
// the subject is left for the reader to fill in.
func (c Check) Source() string {
	top, _, _ := strings.Cut(c.Test, "/")
	for _, prefix := range []string{"Test", "Fuzz", "Benchmark"} {
		if rest, ok := strings.CutPrefix(top, prefix); ok {
			top = rest
			break
		}
	}
	name := "Test" + top + "Regression_" + c.Suffix
	verdict, _, _ := strings.Cut(c.Verdict, "\n")
	comment := fmt.Sprintf("// %s once failed with %s\n", name, strings.ToValidUTF8(verdict, "?"))
	// A raw string cannot hold these, and in JSON they are only ever within strings.
	replay := "Replay(`" + strings.NewReplacer("`", `\u0060`, "\uFEFF", `\ufeff`).Replace(c.Case) + "`)"
	if source, ok := c.copyTest(name, replay); ok {
		return comment + source
	}
	return fmt.Sprintf("%sfunc %s(t *testing.T) {\n\t// Use the subject and the options of %s.\n\texplore.Check(t, subject, explore.%s)\n}", comment, name, c.Test, replay)
}

// An edit replaces the source from one position up to another.
type edit struct {
	from, to token.Pos
	text     string
}

func (c Check) copyTest(name, replay string) (string, bool) {
	text, fset, test := c.parse()
	if test == nil || test.Type.Params.NumFields() != 1 || len(test.Type.Params.List[0].Names) != 1 {
		return "", false
	}
	call := callAt(fset, test, c.Line)
	if call == nil {
		return "", false
	}
	qualifier, function := "", call.Fun
	if selector, ok := function.(*ast.SelectorExpr); ok {
		qualifier, function = text[offset(fset, selector.Pos()):offset(fset, selector.Sel.Pos())], selector.Sel
	}
	callee, ok := function.(*ast.Ident)
	if !ok || !slices.Contains([]string{"Check", "Find", "Fuzz"}, callee.Name) {
		return "", false
	}

	last := call.Args[len(call.Args)-1]
	edits := []edit{{test.Name.Pos(), test.Name.End(), name}}
	if call.Ellipsis.IsValid() {
		edits = append(edits, edit{last.Pos(), last.Pos(), "append("}, edit{last.End(), last.End(), ", " + qualifier + replay + ")"})
	} else {
		edits = append(edits, edit{last.End(), last.End(), ", " + qualifier + replay})
	}
	if callee.Name == "Fuzz" {
		edits = append(edits, edit{callee.Pos(), callee.End(), "Check"})
	}
	if param := test.Type.Params.List[0]; !strings.HasPrefix(c.Test, "Test") {
		// A testing.T can stand in only where nothing else was asked of the F or B.
		if uses(test.Body, param.Names[0].Name) != 1 || uses(call.Args[0], param.Names[0].Name) != 1 {
			return "", false
		}
		edits = append(edits, edit{param.Pos(), param.End(), "t *testing.T"}, edit{call.Args[0].Pos(), call.Args[0].End(), "t"})
	}

	slices.SortFunc(edits, func(a, b edit) int { return cmp.Compare(a.from, b.from) })
	var b strings.Builder
	at := test.Pos()
	for _, e := range append(edits, edit{from: test.End()}) {
		b.WriteString(text[offset(fset, at):offset(fset, e.from)] + e.text)
		at = e.to
	}
	return strings.ReplaceAll(b.String(), "\r\n", "\n"), true
}

func offset(fset *token.FileSet, pos token.Pos) int { return fset.Position(pos).Offset }

// parse returns the test's file and its function, which is nil if it is not there.
func (c Check) parse() (string, *token.FileSet, *ast.FuncDecl) {
	text, err := os.ReadFile(c.Path)
	if err != nil {
		return "", nil, nil
	}
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, c.Path, text, parser.SkipObjectResolution)
	if err != nil {
		return "", nil, nil
	}
	for _, decl := range file.Decls {
		if f, ok := decl.(*ast.FuncDecl); ok && f.Recv == nil && f.Body != nil && f.Name.Name == c.Test {
			return string(text), fset, f
		}
	}
	return "", nil, nil
}

// callAt returns the call on a line that is a statement of the test, or all the
// right side of one.
func callAt(fset *token.FileSet, test *ast.FuncDecl, line int) *ast.CallExpr {
	for _, statement := range test.Body.List {
		var expr ast.Expr
		switch s := statement.(type) {
		case *ast.ExprStmt:
			expr = s.X
		case *ast.AssignStmt:
			expr = s.Rhs[0]
		}
		if call, ok := expr.(*ast.CallExpr); ok && len(call.Args) >= 2 && fset.Position(call.Lparen).Line == line {
			return call
		}
	}
	return nil
}

func uses(node ast.Node, name string) (n int) {
	for node := range ast.Preorder(node) {
		if ident, ok := node.(*ast.Ident); ok && ident.Name == name {
			n++
		}
	}
	return n
}
