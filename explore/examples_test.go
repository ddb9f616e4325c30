package explore_test

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// A check needs its test, so each example is the body of one.
var (
	t testing.TB
	f *testing.F
)

var examples = []func(){
	ExampleCheck, ExampleFind, ExampleMethods, ExampleFunc, ExampleT_Context, ExampleCalls, ExampleInWorker,
	ExampleMethodSet_Args, ExampleMethodSet_Against, ExampleMethodSet_Except, ExampleMethodSet_Include,
	ExampleMethodSet_Loose, ExampleMethodSet_Invariant, ExampleMethodSet_Cleanup, ExampleMethodSet_Contract,
	ExampleBudget, ExampleSize, ExampleExhaustive, ExampleIgnore, ExampleStall, ExampleStress, ExampleFaults, ExampleReplay,
}

func exampleName(example func()) string {
	name := runtime.FuncForPC(reflect.ValueOf(example).Pointer()).Name()
	return name[strings.LastIndexByte(name, '.')+1:]
}

func TestExamples(test *testing.T) {
	for _, example := range examples {
		test.Run(exampleName(example), func(test *testing.T) {
			t = test
			example()
		})
	}
}

func FuzzExample(fuzz *testing.F) {
	f = fuzz
	ExampleFuzz()
}

func TestEveryExampleIsRun(t *testing.T) {
	paths, err := filepath.Glob("example_*test.go")
	if len(paths) == 0 {
		t.Fatal("no examples", err)
	}
	for _, path := range paths {
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(`(?m)^func (Example\w*)`).FindAllStringSubmatch(string(source), -1) {
			if !slices.ContainsFunc(append(examples, ExampleFuzz), func(example func()) bool { return exampleName(example) == match[1] }) {
				t.Errorf("%s is not among the examples", match[1])
			}
		}
	}
}
