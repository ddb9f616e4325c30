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

// A copier turns a user's test into one that replays a failure.
//
// It keeps what leads up to the check, but for other checks and subtests, whose failures
// are not this one's. The statement that has the check becomes a Check, and all after
// it goes: a test may ignore what Find returns, or expect a failure.
type copier struct {
	text  string
	fset  *token.FileSet
	edits []edit
	// dropped is what was left out, and declared has the variables in scope at the check.
	dropped  []ast.Node
	declared []string
}

// An edit replaces the source from one position up to another.
type edit struct {
	from, to token.Pos
	text     string
}

func (c Check) copyTest(name, replay string) (string, bool) {
	top, subtest, inSubtest := strings.Cut(c.Test, "/")
	cp, test := parse(c.Path, top)
	if test == nil || test.Type.Params.NumFields() != 1 || len(test.Type.Params.List[0].Names) != 1 {
		return "", false
	}
	path := cp.pathToCheck(test.Body, c.Line)
	if path == nil {
		return "", false
	}
	call, param := path[len(path)-1].(*ast.CallExpr), test.Type.Params.List[0]
	statement, table, ok := cp.leadUpTo(path, inSubtest)
	if !ok {
		return "", false
	}

	t := cp.source(call.Args[0])
	if !strings.HasPrefix(top, "Test") {
		// A testing.T can stand in only where nothing else was asked of the F or B.
		if t != param.Names[0].Name || uses(t, test.Body) != 1+uses(t, cp.dropped...) {
			return "", false
		}
		t = "t"
		cp.edits = append(cp.edits, edit{param.Pos(), param.End(), "t *testing.T"})
	}
	lines := []string{cp.check(call, t, replay)}
	if table {
		// Should the table lose that subtest, the copy must not pass for running nothing.
		lines = []string{fmt.Sprintf("if %s.Name() == %q {", t, name+"/"+subtest), "\treplayed = true", "\t" + lines[0], "}"}
		cp.edits = append(cp.edits, edit{test.Body.Lbrace + 1, test.Body.Lbrace + 1, fmt.Sprintf(
			"\n\treplayed := false\n\t%s.Cleanup(func() {\n\t\tif !replayed {\n\t\t\t%[1]s.Error(%q)\n\t\t}\n\t})\n", param.Names[0].Name, "there is no subtest "+subtest)})
	}
	for _, variable := range slices.Compact(slices.Sorted(slices.Values(cp.declared))) {
		if variable != "_" && uses(variable, call) == 0 && uses(variable, statement)+uses(variable, cp.dropped...) > 0 {
			lines = slices.Insert(lines, 0, "_ = "+variable)
		}
	}
	before := cp.between(test.Pos(), statement.Pos())
	line := before[strings.LastIndexByte(before, '\n')+1:]
	indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	cp.edits = append(cp.edits, edit{test.Name.Pos(), test.Name.End(), name}, edit{statement.Pos(), statement.End(), strings.Join(lines, "\n"+indent)})
	return cp.edited(test), true
}

// parse returns a function of a file, or nil if it is not there.
func parse(path, name string) (*copier, *ast.FuncDecl) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, nil
	}
	cp := &copier{text: string(text), fset: token.NewFileSet()}
	file, err := parser.ParseFile(cp.fset, path, text, parser.SkipObjectResolution)
	if err != nil {
		return nil, nil
	}
	for _, decl := range file.Decls {
		if f, ok := decl.(*ast.FuncDecl); ok && f.Recv == nil && f.Body != nil && f.Name.Name == name {
			return cp, f
		}
	}
	return nil, nil
}

// pathToCheck returns the nodes from body down to the check on a line, or nil unless
// there is just one.
func (cp *copier) pathToCheck(body *ast.BlockStmt, line int) (path []ast.Node) {
	found := 0
	ast.PreorderStack(body, nil, func(n ast.Node, stack []ast.Node) bool {
		if call, ok := n.(*ast.CallExpr); ok && isCheck(call) && cp.fset.Position(call.Lparen).Line == line {
			path, found = append(slices.Clone(stack), n), found+1
		}
		return true
	})
	if found != 1 {
		return nil
	}
	return path
}

func callee(call *ast.CallExpr) *ast.Ident {
	if selector, ok := call.Fun.(*ast.SelectorExpr); ok {
		return selector.Sel
	}
	name, _ := call.Fun.(*ast.Ident)
	return name
}

func isCall(n ast.Node, names ...string) bool {
	call, ok := n.(*ast.CallExpr)
	return ok && len(call.Args) >= 2 && callee(call) != nil && slices.Contains(names, callee(call).Name)
}

func isCheck(n ast.Node) bool { return isCall(n, "Check", "Find", "Fuzz") }

// isSubtest tells t.Run from, say, a set-up's server.Run by the function that it is given.
func (cp *copier) isSubtest(n ast.Node) bool {
	if !isCall(n, "Run") {
		return false
	}
	f, ok := n.(*ast.CallExpr).Args[1].(*ast.FuncLit)
	return ok && strings.HasSuffix(cp.source(f.Type), "testing.T)")
}

// leadUpTo drops what does not lead up to the end of the path, and returns the statement
// there. It reports whether that runs for each subtest of a table, and whether a copy is
// sure to run it for just the one subject.
func (cp *copier) leadUpTo(path []ast.Node, inSubtest bool) (statement ast.Node, table, ok bool) {
	check, looping, subtests := path[len(path)-1].(*ast.CallExpr), false, 0
	for i, n := range path {
		switch n := n.(type) {
		case *ast.BlockStmt:
			statement = path[i+1]
			cp.trim(n, statement, check)
		case *ast.RangeStmt:
			looping, table = true, true
			cp.declare(n.Key, n.Value)
		case *ast.ForStmt:
			if looping, table = true, true; n.Post == nil {
				return nil, false, false // what ends it may be dropped
			}
		case *ast.FuncLit:
			if !cp.isSubtest(path[i-1]) {
				return nil, false, false
			}
			looping, subtests = false, subtests+1
		case *ast.IfStmt:
			if _, conditional := path[i+1].(*ast.BlockStmt); conditional || path[i+1] == n.Else {
				return nil, false, false
			}
		case *ast.CaseClause, *ast.CommClause:
			return nil, false, false
		}
	}
	return statement, table, !looping && inSubtest == (subtests > 0)
}

// trim drops the other checks and the subtests that come before a statement of a block,
// and all that comes after it.
func (cp *copier) trim(block *ast.BlockStmt, statement ast.Node, check *ast.CallExpr) {
	for i, s := range block.List {
		if s == statement {
			for _, later := range block.List[i+1:] {
				cp.dropped = append(cp.dropped, later)
			}
			cp.edits = append(cp.edits, edit{s.End(), block.List[len(block.List)-1].End(), ""})
			return
		}
		switch s := s.(type) {
		case *ast.ExprStmt:
			if cp.isSubtest(s.X) || isCheck(s.X) && cp.qualifier(s.X.(*ast.CallExpr)) == cp.qualifier(check) {
				cp.dropped, cp.edits = append(cp.dropped, s), append(cp.edits, edit{s.Pos(), block.List[i+1].Pos(), ""})
			}
		case *ast.AssignStmt:
			if s.Tok == token.DEFINE {
				cp.declare(s.Lhs...)
			}
		case *ast.DeclStmt:
			if decl := s.Decl.(*ast.GenDecl); decl.Tok == token.VAR {
				for _, spec := range decl.Specs {
					for _, name := range spec.(*ast.ValueSpec).Names {
						cp.declare(name)
					}
				}
			}
		}
	}
}

func (cp *copier) declare(variables ...ast.Expr) {
	for _, v := range variables {
		if name, ok := v.(*ast.Ident); ok {
			cp.declared = append(cp.declared, name.Name)
		}
	}
}

// check writes a call as one of Check, for the test t and with one more option.
func (cp *copier) check(call *ast.CallExpr, t, option string) string {
	qualifier, last := cp.qualifier(call), call.Args[len(call.Args)-1]
	options := cp.source(last) + ", " + qualifier + option
	if call.Ellipsis.IsValid() {
		options = "append(" + options + ")"
	}
	return qualifier + "Check(" + t + cp.between(call.Args[0].End(), last.Pos()) + options + cp.between(last.End(), call.End())
}

// qualifier returns what stands before the name of a call, such as "explore.".
func (cp *copier) qualifier(call *ast.CallExpr) string {
	return cp.between(call.Pos(), callee(call).Pos())
}

func (cp *copier) source(n ast.Node) string { return cp.between(n.Pos(), n.End()) }

func (cp *copier) between(from, to token.Pos) string {
	return cp.text[cp.fset.Position(from).Offset:cp.fset.Position(to).Offset]
}

// edited returns the source of a node with the edits made.
func (cp *copier) edited(n ast.Node) string {
	slices.SortFunc(cp.edits, func(a, b edit) int { return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to)) })
	var b strings.Builder
	at := n.Pos()
	for _, e := range append(cp.edits, edit{from: n.End()}) {
		b.WriteString(cp.between(at, e.from) + e.text)
		at = e.to
	}
	return strings.ReplaceAll(b.String(), "\r\n", "\n")
}

func uses(name string, nodes ...ast.Node) (n int) {
	for _, root := range nodes {
		for node := range ast.Preorder(root) {
			if ident, ok := node.(*ast.Ident); ok && ident.Name == name {
				n++
			}
		}
	}
	return n
}
