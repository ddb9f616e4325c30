package likeness

import (
	"go/ast"
	"go/parser"
	"go/token"
	"sync"
)

type parsed struct {
	positions *token.FileSet
	tree      *ast.File // nil if the source is not there
}

var files sync.Map // of parsed, by path

// MayBeInRangeLoop reports whether a line is in a range loop of its own function, or its source is not
// there to tell. Only such a line can be reached in the order of a map.
func MayBeInRangeLoop(path string, line int) bool {
	cached, ok := files.Load(path)
	if !ok {
		positions := token.NewFileSet()
		tree, _ := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution) // then tree is nil
		cached, _ = files.LoadOrStore(path, parsed{positions, tree})
	}
	file := cached.(parsed)
	if file.tree == nil {
		return true
	}
	found := false
	for node := range ast.Preorder(file.tree) {
		first, last := file.positions.Position(node.Pos()).Line, file.positions.Position(node.End()).Line
		switch node.(type) {
		case *ast.RangeStmt:
			found = found || first <= line && line <= last
		case *ast.FuncLit:
			found = found && (line <= first || last <= line)
		}
	}
	return found
}
