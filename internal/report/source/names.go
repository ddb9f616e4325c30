package source

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/report"
)

// Receiver names the x of x.method() on a line, or of atomic.method(&x).
func (n *Names) Receiver(p report.Place, method string) string {
	return only(n.collect(p, func(node ast.Node) []ast.Expr {
		call, ok := node.(*ast.CallExpr)
		if !ok {
			return nil
		}
		selector, ok := call.Fun.(*ast.SelectorExpr)
		switch {
		case !ok || selector.Sel.Name != method:
			return nil
		case isIdent(selector.X, "atomic") && len(call.Args) > 0:
			return call.Args[:1]
		}
		return []ast.Expr{selector.X}
	}))
}

// Sent names the channel that a line sends on.
func (n *Names) Sent(p report.Place) string { return only(n.collect(p, sentOn)) }

// Received names the channel that a line receives from.
func (n *Names) Received(p report.Place) string { return only(n.collect(p, receivedFrom)) }

// Closed names the channel that a line closes.
func (n *Names) Closed(p report.Place) string {
	return only(n.collect(p, func(node ast.Node) []ast.Expr { return firstArgument(node, "close") }))
}

// Case names the channel of a case of the select on a line. The runtime numbers the sends
// first, and then the receives from the last.
func (n *Names) Case(p report.Place, index int) string {
	for _, node := range n.at(p) {
		if _, ok := node.(*ast.SelectStmt); !ok {
			continue
		}
		receives := receivedFrom(node)
		slices.Reverse(receives)
		if cases := slices.Concat(sentOn(node), receives); index < len(cases) {
			return n.format(cases[index])
		}
	}
	return ""
}

// Written names what a line changes.
func (n *Names) Written(p report.Place) string { return only(n.collect(p, written)) }

// Shared names what one line changes and another uses.
func (n *Names) Shared(write, other report.Place) string {
	names := n.collect(write, written)
	if len(names) > 1 {
		names = slices.DeleteFunc(names, func(name string) bool {
			last := name[strings.LastIndexByte(name, '.')+1:]
			return !slices.ContainsFunc(n.at(other), func(node ast.Node) bool { return isIdent(node, last) })
		})
	}
	return only(names)
}

// collect names, once each, the expressions that pick finds on a line.
func (n *Names) collect(p report.Place, pick func(ast.Node) []ast.Expr) (names []string) {
	for _, node := range n.at(p) {
		for _, e := range pick(node) {
			if name := n.format(e); name != "_" && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

func only(names []string) string {
	if len(names) != 1 {
		return ""
	}
	return names[0]
}

func isIdent(node ast.Node, names ...string) bool {
	ident, ok := node.(*ast.Ident)
	return ok && slices.Contains(names, ident.Name)
}

func firstArgument(node ast.Node, builtins ...string) []ast.Expr {
	if call, ok := node.(*ast.CallExpr); ok && isIdent(call.Fun, builtins...) && len(call.Args) > 0 {
		return call.Args[:1]
	}
	return nil
}

func sentOn(node ast.Node) []ast.Expr {
	switch node := node.(type) {
	case *ast.SendStmt:
		return []ast.Expr{node.Chan}
	case *ast.SelectStmt:
		return inCases(node, sentOn)
	}
	return nil
}

func receivedFrom(node ast.Node) []ast.Expr {
	switch node := node.(type) {
	case *ast.UnaryExpr:
		if node.Op == token.ARROW {
			return []ast.Expr{node.X}
		}
	case *ast.RangeStmt:
		return []ast.Expr{node.X}
	case *ast.SelectStmt:
		return inCases(node, receivedFrom)
	}
	return nil
}

// inCases applies pick to the operation of each case.
func inCases(s *ast.SelectStmt, pick func(ast.Node) []ast.Expr) (channels []ast.Expr) {
	for _, clause := range s.Body.List {
		switch operation := clause.(*ast.CommClause).Comm.(type) {
		case *ast.ExprStmt:
			channels = append(channels, pick(ast.Unparen(operation.X))...)
		case *ast.AssignStmt:
			channels = append(channels, pick(ast.Unparen(operation.Rhs[0]))...)
		case *ast.SendStmt:
			channels = append(channels, pick(operation)...)
		}
	}
	return channels
}

func written(node ast.Node) []ast.Expr {
	whole := func(e ast.Expr) ast.Expr {
		if element, ok := e.(*ast.IndexExpr); ok {
			return element.X
		}
		return e
	}
	var targets []ast.Expr
	switch node := node.(type) {
	case *ast.IncDecStmt:
		targets = append(targets, whole(node.X))
	case *ast.AssignStmt:
		for _, e := range node.Lhs {
			if node.Tok != token.DEFINE {
				targets = append(targets, whole(e))
			}
		}
	}
	return append(targets, firstArgument(node, "append", "copy", "delete", "clear")...)
}

// format writes an expression briefly: a call loses its arguments.
func (n *Names) format(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		return n.format(e.X) + "." + e.Sel.Name
	case *ast.IndexExpr:
		return n.format(e.X) + "[" + n.format(e.Index) + "]"
	case *ast.CallExpr:
		if _, converts := e.Fun.(*ast.ParenExpr); converts && len(e.Args) == 1 {
			return n.format(e.Args[0])
		}
		return n.format(e.Fun) + "()"
	case *ast.ParenExpr:
		return n.format(e.X)
	case *ast.StarExpr:
		return "*" + n.format(e.X)
	case *ast.UnaryExpr:
		if e.Op == token.AND {
			return n.format(e.X)
		}
	case *ast.BasicLit:
		if !n.Private {
			return e.Value
		}
	}
	return "…"
}
