package main

import (
	"fmt"
	"go/ast"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A patch is one change to a package of the standard library.
type patch struct {
	site  string                           // names it in errors
	apply func(file string, s *source) int // returns the number of places changed
}

// patchFiles returns the new text of each file, or "" where there is no change.
// A patch that finds no place is an error: the hook would be missing.
func patchFiles(patches []patch, paths []string) ([]string, error) {
	texts := make([]string, len(paths))
	applied := make([]int, len(patches))
	for i, path := range paths {
		s, err := parse(path)
		if err != nil {
			return nil, err
		}
		// Coverage compiles x.go as x.cover.go.
		file := strings.Replace(filepath.Base(path), ".cover.go", ".go", 1)
		for j, p := range patches {
			applied[j] += p.apply(file, s)
		}
		if len(s.edits) > 0 {
			texts[i] = s.text(path)
		}
	}
	if j := slices.Index(applied, 0); j >= 0 {
		return nil, fmt.Errorf("%s not found", patches[j].site)
	}
	return texts, nil
}

func inFunc(name string, change func(s *source, fn *ast.FuncDecl) int) patch {
	return patch{name, func(_ string, s *source) (n int) {
		for _, fn := range s.funcs(name) {
			n += change(s, fn)
		}
		return n
	}}
}

// prepend makes code the first statement of a function. In code, $0 stands for
// the receiver or else the first parameter, $1 for the next, and so on.
func prepend(name, code string) patch {
	return inFunc(name, func(s *source, fn *ast.FuncDecl) int {
		text := code
		for i, param := range params(fn) {
			text = strings.ReplaceAll(text, "$"+strconv.Itoa(i), param)
		}
		s.insert(fn.Body.Lbrace+1, text+";")
		return 1
	})
}

// redirect replaces the callee and the opening parenthesis in each call of
// callee within a function.
func redirect(name, callee, opening string) patch {
	p := inFunc(name, func(s *source, fn *ast.FuncDecl) int { return s.redirect(fn.Body, callee, opening) })
	p.site = "call of " + callee + " in " + name
	return p
}

// redirectEverywhere is redirect for all the functions of a package.
func redirectEverywhere(callee, opening string) patch {
	return patch{"call of " + callee, func(_ string, s *source) int { return s.redirect(s.tree, callee, opening) }}
}

// replaced puts code in the place of each use of a name within a function.
func replaced(name, used, code string) patch {
	p := inFunc(name, func(s *source, fn *ast.FuncDecl) (n int) {
		s.uses(fn.Body, func(spelling string, use ast.Expr) {
			if spelling == used {
				s.replace(use, code)
				n++
			}
		})
		return n
	})
	p.site = "use of " + used + " in " + name
	return p
}

// wrapped renames a function with the prefix unravelReal, so that the overlay
// can declare one in its place.
func wrapped(name string) patch {
	return inFunc(name, func(s *source, fn *ast.FuncDecl) int {
		s.replace(fn.Name, "unravelReal"+fn.Name.Name)
		return 1
	})
}

// uninstrumented keeps the compiler from adding hooks to a function.
func uninstrumented(name string) patch {
	return inFunc(name, func(s *source, fn *ast.FuncDecl) int {
		line := 1 + strings.Count(s.between(s.tree.FileStart, fn.Pos()), "\n")
		s.insert(fn.Pos(), fmt.Sprintf("//go:norace\n//line :%d:1\n", line))
		return 1
	})
}

// hidden is like wrapped, but the package's own calls keep the original, unless
// an earlier patch has redirected them.
func hidden(name string) patch {
	return patch{name, func(_ string, s *source) int {
		s.uses(s.tree, func(used string, use ast.Expr) {
			redirected := slices.ContainsFunc(s.edits, func(e edit) bool {
				return e.from == use.Pos() && e.to > e.from
			})
			if used == name && !redirected {
				s.replace(use, "unravelReal"+name)
			}
		})
		return len(s.funcs(name))
	}}
}

// respelled replaces names throughout the files that match the patterns. It counts
// as found only once each pattern has matched a file that uses one of the names.
func respelled(names map[string]string, patterns ...string) patch {
	missing := slices.Clone(patterns)
	return patch{"race annotations in each of " + strings.Join(patterns, ", "), func(file string, s *source) (n int) {
		matches := func(pattern string) bool { ok, _ := filepath.Match(pattern, file); return ok }
		if !slices.ContainsFunc(patterns, matches) {
			return 0
		}
		s.uses(s.tree, func(used string, use ast.Expr) {
			if text, ok := names[used]; ok {
				s.replace(use, text)
				missing = slices.DeleteFunc(missing, matches)
				n++
				if strings.Contains(used, ".") {
					s.tail = "\nconst _ = race.Enabled\n" // keeps the import in use
				}
			}
		})
		if len(missing) > 0 {
			return 0
		}
		return n
	}}
}

// constant gives a constant another value.
func constant(name, value string) patch {
	return patch{"constant " + name, func(_ string, s *source) (n int) {
		ast.Inspect(s.tree, func(node ast.Node) bool {
			if spec, ok := node.(*ast.ValueSpec); ok && spec.Names[0].Name == name && len(spec.Values) == 1 {
				s.replace(spec.Values[0], value)
				n++
			}
			_, inFunc := node.(*ast.FuncDecl)
			return !inFunc
		})
		return n
	}}
}

// field adds a field at the end of a struct type.
func field(typeName, decl string) patch {
	return patch{"type " + typeName, func(_ string, s *source) (n int) {
		ast.Inspect(s.tree, func(node ast.Node) bool {
			if spec, ok := node.(*ast.TypeSpec); ok && spec.Name.Name == typeName {
				if st, ok := spec.Type.(*ast.StructType); ok {
					s.insert(st.Fields.Closing, decl)
					n++
				}
			}
			_, inFunc := node.(*ast.FuncDecl)
			return !inFunc
		})
		return n
	}}
}
