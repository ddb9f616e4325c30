package historytest

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/linearize/historyfile"
	"github.com/unravel-go/unravel/model"
)

// A Labelled is a history file with a known verdict.
type Labelled struct {
	Path string
	Want linearize.Verdict
}

func moduleDir(t testing.TB, module string) string {
	t.Helper()
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", module).Output()
	if err != nil {
		t.Fatalf("finding %s: %v", module, err)
	}
	return strings.TrimSpace(string(dir))
}

// PorcupineData returns the directory of porcupine's own test histories, which
// come with its module.
func PorcupineData(t testing.TB) string {
	return filepath.Join(moduleDir(t, "github.com/anishathalye/porcupine"), "test_data")
}

// EtcdLogs returns the 102 Jepsen logs of etcd that porcupine tests itself on,
// with the verdicts that its tests expect.
func EtcdLogs(t testing.TB) (logs []Labelled) {
	t.Helper()
	dir := PorcupineData(t)
	source := read(t, filepath.Join(dir, "..", "porcupine_test.go"))
	labelled := regexp.MustCompile(`(?m)^func TestEtcdJepsen(\d+)\(.*\s+checkJepsen\(t, \d+, (\w+)\)`)
	for _, m := range labelled.FindAllSubmatch(source, -1) {
		log := Labelled{filepath.Join(dir, "jepsen", "etcd_"+string(m[1])+".log"), linearize.Illegal}
		if string(m[2]) == "true" {
			log.Want = linearize.Ok
		}
		logs = append(logs, log)
	}
	if len(logs) != 102 {
		t.Fatalf("found %d etcd logs, want 102", len(logs))
	}
	return logs
}

// Unset is the value of the register in the etcd logs before it is written.
const Unset = -1

// ReadEtcdLog reads a log as porcupine's tests do: a CAS that failed shows
// that the register held some other value.
func ReadEtcdLog(t testing.TB, path string) (h linearize.History[model.Input[int], model.Output[int]]) {
	t.Helper()
	number := func(v historyfile.Value) int {
		if n, ok := v.Int(); ok {
			return int(n)
		}
		return Unset
	}
	f := readJepsen(t, path)
	for i, c := range append(f.History, f.Failed...) {
		ok := i < len(f.History)
		in := model.Input[int]{Op: model.Op(c.Input.F), Value: number(c.Input.Value)}
		if pair, isCAS := c.Input.Value.Items(); isCAS {
			in.Old, in.Value = number(pair[0]), number(pair[1])
		} else if !ok {
			continue
		}
		h = append(h, retype(c, in, model.Output[int]{Value: number(c.Output), OK: ok}))
	}
	return h
}

// ReadKeyValueLog reads one of porcupine's histories of a store of strings.
func ReadKeyValueLog(t testing.TB, name string) (h linearize.History[model.Input[string], model.Output[string]]) {
	t.Helper()
	ops := map[string]model.Op{"get": model.Read, "put": model.Write, "append": model.Append}
	for _, c := range readJepsen(t, filepath.Join(PorcupineData(t), "kv", name+".txt")).History {
		in := model.Input[string]{Op: ops[c.Input.F], Key: c.Input.Key.Name(), Value: c.Input.Value.Name()}
		h = append(h, retype(c, in, model.Output[string]{Value: c.Output.Name()}))
	}
	return h
}

func retype[I, O any](c linearize.Call[historyfile.Invocation, historyfile.Value], in I, out O) linearize.Call[I, O] {
	return linearize.Call[I, O]{
		Client: c.Client, Input: in, Output: out, Start: c.Start, End: c.End, TimedOut: c.TimedOut,
	}
}

func readJepsen(t testing.TB, path string) *historyfile.File[historyfile.Invocation, historyfile.Value] {
	t.Helper()
	f, err := historyfile.ParseJepsen(read(t, path))
	if err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	return f
}

func read(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}
