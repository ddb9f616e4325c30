package e2e_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/unravel-go/unravel/internal/instrument"
)

// The stand-in imports a package of ours that the wrapper patches, and one that few tests link.
const standIn = `package agent

import (
	"container/ring"
	"fmt"

	"github.com/unravel-go/unravel/internal/instrument/hook"
)

func init() { fmt.Println("agent", ring.New(NUMBER).Len(), "has hooks:", hook.Runtime != nil) }
`

// withAgent returns the flag that links a stand-in for the agent, which prints the number.
func withAgent(m *module, number string) string {
	source := fstest.MapFS{"check/agent/agent.go": {Data: []byte(strings.Replace(standIn, "NUMBER", number, 1))}}
	entries, err := os.ReadDir("../../instrument/hook")
	m.check(err)
	for _, entry := range entries {
		text, err := os.ReadFile("../../instrument/hook/" + entry.Name())
		m.check(err)
		source["instrument/hook/"+entry.Name()] = &fstest.MapFile{Data: text}
	}
	tc, err := instrument.Prepare(nil)
	m.check(err)
	tc, err = tc.WithAgent(source)
	m.check(err)
	return tc.Flag()
}

func TestAgentIsLinkedIntoAnyTest(t *testing.T) {
	knowing := newModule(t, accountTests)
	m := &module{T: t, dir: t.TempDir(), env: append(knowing.env, "GOFLAGS=-buildvcs=false")}
	const dependency = "pgregory.net/rapid"
	required := strings.Fields(knowing.passes("go list -m " + dependency))
	m.write("go.mod", "module plain\n\ngo 1.26\n\nrequire "+required[0]+" "+required[1]+"\n")
	m.write("go.sum", knowing.read("go.sum"))
	m.write("plain_test.go", `package plain

import (
	"testing"

	"pgregory.net/rapid"
)

func TestPlain(t *testing.T) { rapid.Int().Example(1) }
`)
	test := func(m *module, number, args string) {
		t.Helper()
		words := append([]string{"test", withAgent(m, number), "-v", "-vet=off"}, strings.Fields(args)...)
		cmd := exec.Command("go", words...)
		cmd.Dir, cmd.Env = m.dir, m.env
		output, err := cmd.CombinedOutput()
		if want := "agent " + number + " has hooks: true"; err != nil || !strings.Contains(string(output), want) {
			t.Errorf("go test %s: %v, want %q in:\n%s", args, err, want, output)
		}
	}
	before := m.list() + m.read("go.mod")
	test(m, "1", ".")
	test(m, "2", ".") // so a cached result is not taken for another agent's
	test(m, "1", "-cover .")
	test(m, "1", "-run TestShrink_Bool "+dependency)
	test(m, "1", "-run TestIndexByte$ strings")
	if after := m.list() + m.read("go.mod"); after != before {
		t.Errorf("the module has changed from %s to %s", before, after)
	}
	m.passes("go mod vendor")
	test(m, "3", ".")
	test(knowing, "1", "-run ^$ .")
}
