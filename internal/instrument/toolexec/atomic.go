package main

import (
	"fmt"
	"go/ast"
	"strings"
)

// atomicBodies gives the functions of sync/atomic that are written in assembly a
// Go body, which takes a step and then calls the assembly under a new name.
func atomicBodies() patch {
	return patch{"assembly functions", func(_ string, s *source) (n int) {
		for _, decl := range s.tree.Decls {
			fn, ok := decl.(*ast.FuncDecl)
			if !ok || fn.Body != nil || !fn.Name.IsExported() {
				continue
			}
			name := fn.Name.Name
			if strings.HasSuffix(name, "Pointer") && name != "LoadPointer" {
				continue // the runtime has these
			}
			s.replace(fn.Name, "unravelReal"+name)
			s.tail += fmt.Sprintf("\nfunc %s%s {\n%s\n}\n", name, s.between(fn.Name.End(), fn.End()), atomicBody(fn))
			n++
		}
		if n > 0 && len(s.tree.Imports) == 0 {
			s.insert(s.tree.Name.End(), `; import "unsafe"`)
		}
		return n
	}}
}

func atomicBody(fn *ast.FuncDecl) string {
	name, args := fn.Name.Name, params(fn)
	call := "unravelReal" + name + "(" + strings.Join(args, ", ") + ")"
	step := func(kind string) string {
		return "unravelPoint(unravel" + kind + ", uintptr(unsafe.Pointer(" + args[0] + ")), 0); "
	}
	switch {
	case strings.HasPrefix(name, "Load"):
		return step("Load") + "return " + call
	case strings.HasPrefix(name, "Store"):
		return step("Store") + call
	case strings.HasPrefix(name, "CompareAndSwap"):
		return step("Swap") + "result := " + call + "; if result { " + step("Changed") + "}; return result"
	case strings.HasPrefix(name, "Swap"):
		return step("Swap") + "result := " + call + "; if result != " + args[1] + " { " + step("Changed") +
			"}; return result"
	}
	return step("Store") + "return " + call
}
