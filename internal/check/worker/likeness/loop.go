package likeness

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"sync"
	"syscall"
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
		cached, _ = files.LoadOrStore(path, parse(path))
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

func parse(path string) parsed {
	// os.Open would put the file's time into the key of go test's cache, which each checkout changes.
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return parsed{}
	}
	file := os.NewFile(uintptr(fd), path)
	defer file.Close()
	positions := token.NewFileSet()
	tree, err := parser.ParseFile(positions, path, file, parser.SkipObjectResolution)
	if err != nil {
		return parsed{}
	}
	return parsed{positions, tree}
}
