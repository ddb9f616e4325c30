package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/unravel-go/unravel/internal/check/filecheck"
	"github.com/unravel-go/unravel/internal/testutil/historytest"
	"github.com/unravel-go/unravel/internal/testutil/testdir"
	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/linearize/historyfile"
	"github.com/unravel-go/unravel/model"
)

// runCheck returns the exit code of unravel check, and all that it printed.
func runCheck(t testing.TB, stdin string, args ...string) (code int, output string) {
	t.Helper()
	var out bytes.Buffer
	root := newRoot()
	root.SetArgs(append([]string{"check"}, args...))
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(&out)
	root.SetErr(&out)
	err := root.ExecuteContext(t.Context())
	exit, ok := errors.AsType[exitError](err)
	if err != nil && !ok {
		t.Fatalf("an error without an exit code: %v", err)
	}
	if exit.cause != nil {
		fmt.Fprintln(&out, exit.cause)
	}
	return exit.code, out.String()
}

func TestCheckGivesKnossosLabels(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testdir.Shared(t, "linearize/corpus/knossos"), "*", "*", "*.edn"))
	if len(paths) != 122 {
		t.Fatalf("found %d histories, want 122", len(paths))
	}
	for _, path := range paths {
		label := filepath.Dir(path)
		args := []string{path, "--model", filepath.Base(filepath.Dir(label))}
		if args[2] != "mutex" {
			args = append(args, "--initial", "0")
		}
		if code, out := runCheck(t, "", args...); code != map[string]int{"good": 0, "bad": 1}[filepath.Base(label)] {
			t.Errorf("exit code %d: %s", code, out)
		}
	}
}

func TestCheckGivesPorcupinesLabels(t *testing.T) {
	for _, log := range historytest.EtcdLogs(t) {
		code, out := runCheck(t, "", "--model", "cas-register", log.Path)
		if code != map[linearize.Verdict]int{linearize.Illegal: 1}[log.Want] {
			t.Errorf("exit code %d: %s", code, out)
		}
	}
	for name, want := range map[string]int{"c01-ok": 0, "c01-bad": 1, "c10-ok": 0, "c10-bad": 1, "c50-ok": 0} {
		code, out := runCheck(t, "", "--model", "key-value",
			filepath.Join(historytest.PorcupineData(t), "kv", name+".txt"))
		if code != want {
			t.Errorf("exit code %d: %s", code, out)
		}
	}
}

func TestCheckESSHistories(t *testing.T) {
	dir := testdir.Shared(t, "ess/corpus/register")
	good, err := os.ReadFile(filepath.Join(dir, "histories", "linearizable.json"))
	if err != nil {
		t.Fatal(err)
	}
	spec := "--spec=" + filepath.Join(dir, "spec")
	for _, tc := range []struct {
		stdin, flag, file string
		code              int
		want              string
	}{
		{string(good), spec, "-", 0, "linearizable (5 calls"},
		{"", spec, filepath.Join(dir, "histories", "not-linearizable.json"), 1,
			"000000000104: no order explains ReadZero"},
		{strings.Join(strings.Split(string(good), "\n")[:9], "\n"), spec, "-", 2, "line 9: not an ESS history"},
		{string(good), "--model=register", "-", 2, "give --spec"},
	} {
		if code, out := runCheck(t, tc.stdin, tc.flag, tc.file); code != tc.code || !strings.Contains(out, tc.want) {
			t.Errorf("got exit code %d and %s; want %d and %s", code, out, tc.code, tc.want)
		}
	}
}

// jepsenCalls writes calls that do not overlap, each given as "f value" or, if
// it ends with another value, as "f value = result".
func jepsenCalls(calls ...string) string {
	var b strings.Builder
	for _, call := range calls {
		call, result, differs := strings.Cut(call, " = ")
		if f, _, _ := strings.Cut(call, " "); differs {
			result = f + " " + result
		} else {
			result = call
		}
		fmt.Fprintf(&b, "0 :invoke :%s\n0 :ok :%s\n", call, result)
	}
	return b.String()
}

func TestCheckEachModelOnJepsenHistories(t *testing.T) {
	for _, tc := range []struct{ flags, before, last, right, wrong string }{
		{"register", "write :a", "read nil", ":a", "nil"},
		{"register --initial abc", "read nil = \"abc\"", "read nil", `"abc"`, ":abc"},
		{"register --initial 0", "write nil;write 1", "read nil", "1.0", "nil"},
		{"cas-register --initial [1]", "cas [(1) 2]", "read nil", "2", "[1]"},
		{`multi-register --initial {"x":5}`, "txn [[:w :y 1]]", "txn [[:r :x nil] [:r :y nil]]",
			"[[:r :x 5] [:r :y 1]]", "[[:r :x 5] [:r :y 5]]"},
		{"key-value", "write [1 7];write [2 8];cas [1 [7 9]]", "read [1 nil]", "[1 9]", "[1 8]"},
		{"kv", `append [1 "a"];append [1 "b"]`, "get [1 nil]", `[1 "ab"]`, `[1 "ba"]`},
		{"set", "add 2;add 10", "read nil", "#{10 2}", "#{2}"},
		{"set", "add 1;add 2;remove 1 = true", "contains 1", "false", "true"},
		{"set", "add 1", "remove 1", "true", "false"},
		{"register", "write nil = 3", "read nil", "3", "nil"},
		{"register", "write 3 = :ok", "read nil", "3", ":ok"},
		{"multi-register", "txn [[:w :x nil]] = [[:w :x 1]]", "txn [[:r :x nil]]", "[[:r :x 1]]", "[[:r :x nil]]"},
		{"cas-register", "write 1", "cas [2 3]", "false", "[2 3]"},
		{"key-value", "write [1 1]", "cas [1 [2 3]]", "[1 false]", "true"},
		{"lock", "acquire nil", "acquire nil", "false", "nil"},
		{"counter --initial 5", "add -2", "read nil", "3", "5"},
		{"queue", "dequeue nil;enqueue 1;enqueue 2", "dequeue nil", "1", "2"},
		{"stack", "push 1;push 2", "pop nil", "2", "nil"},
		{"queue", "enqueue 1;enqueue 2", "drain nil", "[1 2]", "[2 1]"},
		{"queue", "enqueue 1;enqueue 2", "drain nil", "(1 2)", "[1]"},
		{"queue", "enqueue 1;drain nil = [1]", "drain nil", "[]", "[1]"},
		{"list-append", "txn [[:append 1 1]];txn [[:append 1 2]]", "txn [[:r 1 nil]]", "[[:r 1 [1 2]]]",
			"[[:r 1 [1]]]"},
		{"list-append", "txn [[:append 1 1]];txn [[:append 1 1]]", "txn [[:r 1 nil]]", "[[:r 1 [1 1]]]",
			"[[:r 1 [1]]]"},
		{"list-append", "txn [[:append 1 1]]", "read [[:r 2 nil]]", "[[:r 2 nil]]", "[[:r 2 [1]]]"},
		{"multi-register", "write [[:w 1 1] [:w 2 2]]", "read [[:r 2 nil]]", "[[:r 2 2]]", "[[:r 2 1]]"},

		// Pairs that are values, and pairs that are [key value].
		{"register", "write [1 7];write [2 8]", "read nil", "[2 8]", "[1 7]"},
		{"queue", "enqueue [1 7];enqueue [2 8]", "dequeue nil", "[1 7]", "[2 8]"},
		{"register", "write [1 7];write [2 8]", "read [1 nil]", "[1 7]", "[1 8]"},
		{"cas-register", "write [1 7];write [2 8];cas [1 7 9]", "read [1 nil]", "[1 9]", "[1 7]"},
		{"cas-register", "write [1 7];write [2 8]", "cas [1 7 9]", "[1 7 9]", "[1 false]"},
		{"cas-register", "write [1 7];write [2 8]", "cas [1 [7 9]]", "[1 [7 9]]", "false"},
		{"lock", "acquire [1 nil]", "acquire [2 nil]", "[2 nil]", "[2 false]"},
		{"lock", "acquire [1 nil];acquire [2 nil]", "acquire [1 nil]", "false", "[1 nil]"},
		{"queue", "enqueue [1 7];enqueue [2 8]", "dequeue [2 nil]", "[2 8]", "[2 nil]"},
		{"queue", "enqueue [1 7];enqueue [2 8]", "drain [2 nil]", "[2 [8]]", "[2 [7 8]]"},
		{"stack", "push [1 7];push [2 8]", "pop [1 nil]", "[1 7]", ":empty"},
		{"set", "add [1 7];add [2 8]", "read [1 nil]", "[1 #{7}]", "[1 #{7 8}]"},
		{"set", "add [1 7]", "contains [2 7]", "[2 false]", "[2 true]"},
		{"counter", "add [1 7];add [2 8]", "read [1 nil]", "[1 7]", "[1 15]"},
		{"multi-register --initial {:x,5}", "txn [1 [[:w :x 1]]]", "txn [2 [[:r :x nil]]]", "[2 [[:r :x 5]]]",
			"[2 [[:r :x 1]]]"},
		{"list-append", "txn [1 [[:append :x 1]]]", "txn [2 [[:r :x nil]]]", "[2 [[:r :x []]]]", "[2 [[:r :x [1]]]]"},
	} {
		for want, result := range []string{tc.right, tc.wrong} {
			history := jepsenCalls(append(strings.Split(tc.before, ";"), tc.last+" = "+result)...)
			if code, out := runCheck(t, history, strings.Fields("--model "+tc.flags)...); code != want {
				t.Errorf("--model %s: exit code %d, want %d\n%s%s", tc.flags, code, want, history, out)
			}
			withoutModel := strings.Fields(tc.flags)[1:]
			if code, out := runCheck(t, history, withoutModel...); code != want && !strings.Contains(tc.flags, "abc") {
				t.Errorf("with no --model: exit code %d, want %d\n%s%s", code, want, history, out)
			}
			checkAdvice(t, history, want, withoutModel)
		}
	}
}

var advice = regexp.MustCompile(`give --model ([\w-]+)\n`)

// checkAdvice gives each model a history, and follows any advice that comes with a refusal.
func checkAdvice(t *testing.T, history string, want int, flags []string) {
	t.Helper()
	for _, name := range filecheck.Models() {
		_, out := runCheck(t, history, append(slices.Clip(flags), "--model", name)...)
		if advised := advice.FindStringSubmatch(out); advised != nil {
			if code, next := runCheck(t, history, append(slices.Clip(flags), "--model", advised[1])...); code != want {
				t.Errorf("after %sgot exit code %d, want %d: %s", out, code, want, next)
			}
		}
	}
}

func TestCheckDrains(t *testing.T) {
	filled := jepsenCalls("enqueue 1", "enqueue 2", "enqueue 3", "enqueue 4")
	for drains, want := range map[string]int{
		"1 :ok :drain [1 3]\n2 :ok :drain [2 4]":   0,
		"1 :ok :drain [3 1]\n2 :ok :drain [2 4]":   1,
		"1 :ok :drain [1 3]\n2 :ok :drain [2 3 4]": 1,
		"1 :ok :drain [3]\n2 :info :drain nil":     0,
		"1 :ok :drain [3]\n2 :fail :drain nil":     1,
		"1 :ok :drain [3 2]\n2 :info :drain nil":   1,
	} {
		if code, out := runCheck(t, filled+"1 :invoke :drain nil\n2 :invoke :drain nil\n"+drains+"\n"); code != want {
			t.Errorf("%s: got exit code %d, want %d: %s", drains, code, want, out)
		}
	}
}

func TestCheckJepsensJSON(t *testing.T) {
	const history = `[{"process":0,"type":"invoke","f":"enqueue","value":1},{"process":0,"type":"ok","f":"enqueue","value":"ok"},
{"process":0,"type":"invoke","f":"dequeue"},{"process":0,"type":"ok","f":"dequeue","value":1},
{"process":0,"type":"invoke","f":"dequeue"},{"process":0,"type":"ok","f":"dequeue","value":"empty"}]`
	for want, text := range []string{history, strings.Replace(history, `"empty"`, "1", 1)} {
		if code, out := runCheck(t, text); code != want {
			t.Errorf("got exit code %d, want %d: %s", code, want, out)
		}
	}
}

// checkWritten checks that the command agrees with the library on histories
// that the library wrote.
func checkWritten[S, I, O any](t *testing.T, flags string, m model.Model[S, I, O], input func(*rand.Rand) I) {
	var codes [2]int
	for seed := range uint64(30) {
		r := rand.New(rand.NewPCG(seed, 0))
		h, _ := historytest.Generate(r, m, input, historytest.Shape{Calls: 12, Clients: 2, TimedOut: 1})
		for range seed % 6 {
			if a, b := &h[r.IntN(len(h))], &h[r.IntN(len(h))]; !a.TimedOut && !b.TimedOut {
				a.Input, a.Output = b.Input, b.Output
			}
		}
		var file strings.Builder
		if err := historyfile.Write(&file, h); err != nil {
			t.Fatal(err)
		}
		want := map[linearize.Verdict]int{linearize.Illegal: 1}[historytest.PlainVerdict(m, h)]
		if code, out := runCheck(t, file.String(), strings.Fields("--model "+flags)...); code != want {
			t.Fatalf("--model %s: exit code %d, want %d\n%s%s", flags, code, want, &file, out)
		}
		if code, out := runCheck(t, file.String(), strings.Fields(flags)[1:]...); code != want &&
			!strings.Contains(out, "do not settle") {
			t.Fatalf("with no --model: exit code %d, want %d\n%s%s", code, want, &file, out)
		}
		codes[want]++
	}
	if slices.Contains(codes[:], 0) {
		t.Errorf("--model %s: all the histories have one verdict", flags)
	}
}

func TestCheckEachModelOnOurOwnFormat(t *testing.T) {
	inputs := func(ops ...model.Op) func(*rand.Rand) model.Input[int] { return historytest.Inputs(3, ops...) }
	keyed := func(r *rand.Rand) model.Input[int] {
		in := inputs(model.Read, model.Write)(r)
		in.Key = []string{"x", "y"}[r.IntN(2)]
		return in
	}
	checkWritten(t, "register --initial 0", model.Register(0), inputs(model.Read, model.Write))
	checkWritten(t, "register --initial 0", model.KeyValue(0), keyed)
	checkWritten(t, "cas-register --initial 0", model.CASRegister(0), inputs(model.Read, model.Write, model.CAS))
	checkWritten(t, "key-value --initial 0", model.KeyValue(0), keyed)
	checkWritten(t, "multi-register --initial 0", model.MultiRegister[int](nil, 0),
		func(r *rand.Rand) []model.Input[int] {
			return []model.Input[int]{keyed(r), keyed(r)}
		})
	checkWritten(t, "list-append", model.ListAppend[int](), historytest.Transactions(2, 100))
	checkWritten(t, "set", model.Set[int](), inputs(model.Add, model.Remove, model.Contains))
	checkWritten(t, "set", model.GrowingSet[int](), inputs(model.Add, model.Read))
	checkWritten(t, "counter", model.Counter(0), historytest.Inputs[int64](3, model.Add, model.Read))
	checkWritten(t, "queue", model.Queue[int](), inputs(model.Enqueue, model.Dequeue))
	checkWritten(t, "stack", model.Stack[int](), inputs(model.Push, model.Pop))
	checkWritten(t, "lock", model.Lock(), func(r *rand.Rand) model.Input[struct{}] {
		return model.Input[struct{}]{Op: inputs(model.Acquire, model.Release)(r).Op}
	})
}

func TestCheckReport(t *testing.T) {
	stale := jepsenCalls("write 1", "write 2", "read nil = 1")
	const want = `standard input: not linearizable (3 calls)
  line 6: no order explains read() = 1; the model allows read() = 2
  these 3 results cannot all be right:
    line 2  client 0  1..2  write(1)
    line 4  client 0  3..4  write(2)
    line 6  client 0  5..6  read() = 1   <- no order explains this
`
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(stale)
	for _, text := range []string{stale, utf16} {
		if code, out := runCheck(t, text, "--model=register"); code != 1 || out != want {
			t.Errorf("got exit code %d and\n%s\nwant\n%s", code, out, want)
		}
	}

	code, out := runCheck(t, stale, "--model=register", "--json", "-", "no-such-file")
	var reports [2]filecheck.Report
	lines := json.NewDecoder(strings.NewReader(out))
	if err := errors.Join(lines.Decode(&reports[0]), lines.Decode(&reports[1])); err != nil {
		t.Fatal(err)
	}
	if v := reports[0].Violation; code != 2 || v.Line != 6 || !slices.Equal(v.Allowed, []string{"read() = 2"}) ||
		len(v.Reduced) != 3 ||
		reports[0].Verdict != "not-linearizable" || reports[1].Verdict != "bad-input" {
		t.Errorf("got exit code %d and %s", code, out)
	}
}

func TestCheckExitCodes(t *testing.T) {
	var hard strings.Builder
	for _, kind := range []string{"invoke", "ok"} {
		for i := range 40 {
			fmt.Fprintf(&hard, "%d :%s :push %d\n", i, kind, i)
		}
	}
	hard.WriteString(jepsenCalls("pop nil = -1"))
	jsonl := func(call string) string {
		return `{"format": "unravel-history/1"}` + "\n" + `{"start": 1, "end": 2, ` + call + "}"
	}
	for _, tc := range []struct {
		flags, stdin string
		code         int
		want         string
	}{
		{"--model register", "", 2, "the history is empty"},
		{"", "\ufeff \r\n; nothing\n", 2, "the history is empty"},
		{"", "[]", 2, "the history is empty"},
		{"", `{"format": "unravel-history/1"}`, 2, "the history is empty"},
		{"--json", "0 :invoke :write 1\n0 :fail :write 1\n", 0, `"verdict":"empty"`},
		{"", jepsenCalls("read nil = 1"), 2, "do not settle the model"},
		{"", "0 :invoke :write 1\n0 :fail :write 1\n" + jepsenCalls("read nil = 1"), 1, "the model is register"},
		{"", "0 :invoke :add 1\n0 :fail :add 1\n" + jepsenCalls("read nil = #{1}"), 1, "the model is set"},
		{"", "0 :invoke :add 1\n0 :fail :add 1\n" + jepsenCalls("read nil = 0"), 0, "the model is counter"},
		{"", "0 :invoke :echo 1\n0 :fail :echo 1\n" + jepsenCalls("read nil = 1"), 2, "do not settle the model"},
		{"", "0 :invoke :txn [[:append 1 1]]\n0 :fail :txn nil\n" + jepsenCalls("txn [[:r 1 nil]] = [[:r 1 [1]]]"), 1,
			"the model is list-append"},
		{"", jepsenCalls("add 1", "read nil"), 2, "one of set, counter"},
		{"", jepsenCalls("echo 1", "write 1"), 2,
			`no ready model has all the operations of this history, which are ["echo" "write"]`},
		{"", jepsenCalls("cas 1"), 2, "those of the model cas-register"},
		{"", jepsenCalls("acquire [1 :a]", "acquire [2 :b]"), 2, "line 4: each value is a pair"},
		{"", jepsenCalls("write [1 1]", "write 2", "read [1 nil]"), 2, "line 4: the call needs a :key"},
		{"", jepsenCalls("enqueue 1", "drain nil = #{1}"), 2, "line 4: a drain must end with the list"},
		{"", jepsenCalls("txn [[:append 1 1] [:r 1 nil]] = [[:append 1 1] [:r 1 1]]"), 2, "must return a list or nil"},
		{"", jepsenCalls("txn [[:append 1 1]]"), 0, "standard input: strictly serializable (1 transaction)"},
		{"", "\xff\xfe0\x00\xe9\xdc\n\x00", 2, "line 1: the text has something that is no character"},
		{"", "{:process 0 :type :invoke :f :write :value 1 :time 0}\n" +
			"{:process 0 :type :ok :f :write :value 1 :time 9}\n" +
			"{:process 1 :type :invoke :f :read :time 1}\n{:process 1 :type :ok :f :read :value nil :time 2}", 1,
			"on line 4 starts before"},
		{"", jepsenCalls("read nil = 0", "write 0"), 1, "no earlier call wrote 0"},
		{"--model register --initial 0", jepsenCalls("read nil"), 0, "not checked, as in Knossos: 1"},
		{"--model register", jepsenCalls("read nil = \"\x1b[2J\""), 1, `read() = "\x1b[2J"`},
		{"--model stack --timeout 10ms", hard.String(), 3, "unknown: out of time"},
		{"--model stack --memory 4", hard.String(), 3, "unknown: out of memory"},
		{"--model register --spec x", "", 2, "give either"},
		{"--model registr", "", 2, "there are register, "},
		{"--model register --colour", "", 2, "unknown flag"},
		{"--model register --initial [", "", 2, "--initial: "},
		{"--model counter --initial x", "", 2, "--initial: a counter holds"},
		{"--model queue --initial 1", "", 2, "takes no --initial"},
		{"--model register - -", "", 2, "only once"},
		{"--model register .", "", 2, "directory"},
		{"--spec no-such-directory", "", 2, "no-such-directory"},
		{"--model register", jepsenCalls("write 1", "cas [1 2]"), 2,
			`line 4: the model register has no operation "cas"`},
		{"--model cas-register", jepsenCalls("cas 1"), 2, "line 2: the value of a cas"},
		{"--model key-value", jepsenCalls("write 1"), 2, "line 2: the call needs a :key"},
		{"--model register", jepsenCalls("write 1 = 3"), 2,
			"line 2: the write starts with the value 1, but ends with 3"},
		{"--model key-value", jepsenCalls("write [1 1] = [2 1]"), 2, "line 2: the call needs a :key"},
		{"--model key-value", jepsenCalls("write [1 1]", `write ["1" 1]`), 2, `line 4: the keys 1 and "1"`},
		{"--model set", jepsenCalls("remove 1"), 2, "line 2: a remove must end with true or false"},
		{"--model queue", jepsenCalls("enqueue nil"), 2, "line 2: nil cannot be an element"},
		{"--model register", "{:process 0 :type :invoke :f :write :val 1}", 2,
			"line 1: the write starts with no :value"},
		{"--model register", "{:process 0 :type :invoke :f :read}\n{:process 0 :type :ok :f :read :val 1}", 2,
			"line 2: the read ends with no :value"},
		{"--model register", strings.TrimSuffix(jepsenCalls("write 12", "read nil = 12"), "2\n"), 1,
			"line 4 has no line end"},
		{"--model register", jsonl(`"input": {"op": "write", "value": 1, "value": 2}`), 2,
			`has the member "value" twice`},
		{"--model counter", jepsenCalls("add 1.5"), 2, "line 2: a counter holds"},
		{"--model register", jsonl(`"input": {"op": "read"}`), 2, "line 2: the output must be an object"},
		{"--model register", jsonl(`"input": {"op": "write", "val": 1}`), 2, `line 2: the input has "val"`},
		{"--model lock", jsonl(`"input": {"op": "acquire"}, "output": {}`), 2, `line 2: the result of`},
	} {
		if code, out := runCheck(t, tc.stdin, strings.Fields(tc.flags)...); code != tc.code ||
			!strings.Contains(out, tc.want) {
			t.Errorf("%s: got exit code %d and %s; want %d and %s", tc.flags, code, out, tc.code, tc.want)
		}
	}
}

func FuzzCheck(f *testing.F) {
	f.Add(uint8(1), jepsenCalls("write 1", "cas [1 2]", "read nil = 2"))
	f.Add(uint8(2), jepsenCalls("txn [[:w :x 1] [:r :x nil]]"))
	f.Add(uint8(3), `{:process 0 :type :invoke :f :append :key "k" :value "a"}`)
	f.Add(uint8(4), `{"format":"unravel-history/1"}`+"\n"+`{"start":1,"end":2,"input":{"op":"read"},"output":[1]}`)
	f.Fuzz(func(t *testing.T, kind uint8, text string) {
		models := filecheck.Models()
		_, out := runCheck(t, text, "--timeout=100ms", "--model", models[int(kind)%len(models)])
		if strings.Contains(out, "the model panicked") {
			t.Error(out)
		}
	})
}
