package main

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/unravel-go/unravel/bench/measure"
)

// findKernels searches the GoKer kernels of the Go distribution: small programs, each
// made from a blocking bug in a real project. The distribution runs each many times
// with yields added. Here each runs once without.
func findKernels(here *checkout, wanted *regexp.Regexp) error {
	runtimeDir, err := runtimeSource()
	if err != nil {
		return err
	}
	dir := filepath.Join(here.scratch, "kernels")
	names, err := generate(filepath.Join(runtimeDir, "testdata", "testgoroutineleakprofile", "goker"), dir)
	if err != nil {
		return err
	}
	expected, err := expectations(filepath.Join(runtimeDir, "goroutineleakprofile_test.go"))
	if err != nil {
		return err
	}
	b, err := here.build(dir, "", "")
	if err != nil {
		return err
	}
	measure.Header("Kernel", "Found", "Blocked where expected", "Executions")
	names = slices.DeleteFunc(names, func(name string) bool { return !wanted.MatchString(name) })
	var medians []int
	found, placed := 0, 0
	for _, name := range names {
		var executions []int
		matches := 0
		for seed := *first; seed < *first+*seeds; seed++ {
			if r := b.search("Test"+name, seed, 0); stuck.MatchString(r.Report) {
				executions = append(executions, r.Executions)
				if blockedAt(r.Report, expected[name]) {
					matches++
				}
			}
		}
		if len(executions) == *seeds {
			found++
		}
		if matches == *seeds {
			placed++
		}
		medians = append(medians, median(executions))
		if matches < *seeds || median(executions) > 3 {
			measure.Row(name, fmt.Sprintf("%d/%d", len(executions), *seeds), fmt.Sprintf("%d/%d", matches, *seeds),
				fmt.Sprint(median(executions)))
		}
	}
	fmt.Printf("\nOf %d kernels, %d were found on every seed, and %d blocked where expected on every seed. "+
		"The median kernel took %d executions. The table has those that took more than 3, or missed.\n",
		len(names), found, placed, median(medians))
	return nil
}

var (
	stuck = regexp.MustCompile(`^(deadlock|leak|livelock):`)
	waits = regexp.MustCompile(`(?m)(\S+)(?: #\d+| \(\d+ goroutines\))? waits in (.*?)(?: on .*| at .*)?$`)
	// asInReports spells a pattern's methods as Type.Method.
	asInReports = strings.NewReplacer(`\(\*`, "", `\(*`, "", `\)\.`, `\.`)
)

// blockedAt reports whether a goroutine of a report waits as one of the patterns says.
// They name its outermost function. One kernel has none.
func blockedAt(report string, patterns []*regexp.Regexp) bool {
	for _, match := range waits.FindAllStringSubmatch(report, -1) {
		line := fmt.Sprintf("%s() [%s]", match[1], match[2])
		matches := func(p *regexp.Regexp) bool { return p.MatchString(line) }
		if len(patterns) == 0 || slices.ContainsFunc(patterns, matches) {
			return true
		}
	}
	return false
}

// expectations reads, for each kernel, where the distribution expects it to block.
func expectations(file string) (map[string][]*regexp.Regexp, error) {
	tree, err := parser.ParseFile(token.NewFileSet(), file, nil, 0)
	if err != nil {
		return nil, err
	}
	expected := map[string][]*regexp.Regexp{}
	for node := range ast.Preorder(tree) {
		call, ok := node.(*ast.CallExpr)
		if !ok || !strings.HasPrefix(source(call.Fun), "make") || len(call.Args) < 2 {
			continue
		}
		name, _ := strconv.Unquote(source(call.Args[0])) // other calls give ""
		for _, arg := range call.Args[1:] {
			if pattern, err := strconv.Unquote(source(arg)); err == nil {
				expected[name] = append(expected[name], regexp.MustCompile(asInReports.Replace(pattern)))
			}
		}
	}
	return expected, nil
}

func source(n ast.Node) string {
	var b bytes.Buffer
	_ = format.Node(&b, token.NewFileSet(), n) // it was parsed, so it can be printed
	return b.String()
}

const kernelTest = `func Test%s(t *testing.T) {
	measure.Search(t, explore.Func(func(*explore.T) { %[1]s() }), explore.IgnoreRaces())
}
`

// generate writes a module with the kernels and a test for each, and returns their names.
func generate(from, dir string) ([]string, error) {
	paths, err := filepath.Glob(filepath.Join(from, "*.go"))
	if err != nil {
		return nil, err
	}
	files := map[string]string{
		"main.go": "package main\nconst yieldCount = 0\nfunc register(string, func()) {}\nfunc main() {}\n",
	}
	tests := map[string]string{}
	for _, file := range paths {
		if filepath.Base(file) == "main.go" {
			continue
		}
		tree, err := parser.ParseFile(token.NewFileSet(), file, nil, 0)
		if err != nil {
			return nil, err
		}
		for _, name := range strip(tree) {
			tests[name] = fmt.Sprintf(kernelTest, name)
		}
		files[filepath.Base(file)] = source(tree)
	}
	files["main_test.go"] = `package main
import ("testing"; "github.com/unravel-go/unravel/bench/measure"; "github.com/unravel-go/unravel/explore")
` + strings.Join(slices.Sorted(maps.Values(tests)), "")
	return slices.Sorted(maps.Keys(tests)), writeModule(dir, files)
}

// strip removes the profiling, the repetition and the yields from a file of kernels,
// and returns their names.
func strip(tree *ast.File) (names []string) {
	for _, decl := range tree.Decls {
		fn, ok := decl.(*ast.FuncDecl)
		if !ok || !strings.Contains(source(fn), "pprof.Lookup") {
			continue
		}
		names = append(names, fn.Name.Name)
		for _, s := range fn.Body.List {
			// An empty closure keeps the numbers of those that follow.
			if d, ok := s.(*ast.DeferStmt); ok && strings.Contains(source(d), "prof.WriteTo") {
				d.Call = &ast.CallExpr{Fun: ast.NewIdent("func() {}")}
			}
		}
		fn.Body.List = slices.DeleteFunc(fn.Body.List, func(s ast.Stmt) bool {
			return strings.Contains(source(s), "pprof.Lookup") || strings.Contains(source(s), "prof.WriteTo")
		})
		for _, s := range fn.Body.List {
			if loop, ok := s.(*ast.ForStmt); ok && repetition.MatchString(source(loop)) {
				loop.Cond = ast.NewIdent("i < 1")
			}
		}
	}
	for node := range ast.Preorder(tree) {
		yields := func(s ast.Stmt) bool { return source(s) == "runtime.Gosched()" }
		switch n := node.(type) {
		case *ast.BlockStmt:
			n.List = slices.DeleteFunc(n.List, yields)
		case *ast.CommClause:
			n.Body = slices.DeleteFunc(n.Body, yields)
		case *ast.CaseClause:
			n.Body = slices.DeleteFunc(n.Body, yields)
		}
	}
	text := source(tree)
	for _, spec := range tree.Imports {
		if !strings.Contains(text, path.Base(strings.Trim(spec.Path.Value, `"`))+".") {
			spec.Name = ast.NewIdent("_")
		}
	}
	return names
}

var repetition = regexp.MustCompile(`^for i := 0; i <=? \d\d+;`)
