package historyfile_test

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/linearize/historyfile"
	"github.com/unravel-go/unravel/model"
)

type value = historyfile.Value

func TestSpellingsOfAValueAreEqual(t *testing.T) {
	for want, spellings := range map[value][]string{
		"1":                   {"1", "+1", "1.0", "1N", "1.00M", "10e-1", "0.1E1", "01"},
		"0":                   {"0", "-0", "0.0"},
		"-0.025":              {"-25e-3", "-0.0250"},
		"9007199254740993":    {"9007199254740993.0"},
		"1e400":               {"10e399"},
		"nil":                 {"nil", "null", " nil ; none"},
		`"é\n😀"`:              {`"\u00e9\n\ud83d\ude00"`, "\"é\n😀\""},
		`[1 [:a "b c"] []]`:   {`(1, [:a "b c"] ())`, `[1 #_2 (:a,"b c")[]]`},
		"#{1 2}":              {"#{2 1}"},
		`{"a" 1 "b" [2 nil]}`: {`{"b": [2, null], "a":1}`, `{"b" [2 nil], "a" 1}`},
		`[#inst"2020" #t[1]]`: {`[#inst "2020" #t 1]`},
		"[##Inf 1/2]":         {"(##Inf 1/2)"},
	} {
		for _, text := range spellings {
			if got, err := historyfile.ParseValue(text); got != want {
				t.Errorf("%s: got %s, %v; want %s", text, got, err, want)
			}
		}
	}
	items, _ := value(`[1 "a\" ]" {:k [2 3]} #{}]`).Items()
	if want := []value{"1", `"a\" ]"`, "{:k [2 3]}", "#{}"}; !reflect.DeepEqual(items, want) {
		t.Errorf("got items %q, want %q", items, want)
	}
}

const (
	edn = `; a comment
[{:process 0, :type :invoke, :f :write, :value 1}
 {:type :invoke :process 1 :f :cas :value [1 2] :time 5}
 {:process :nemesis, :type :info, :f :start, :value "cut {"}
 {:process 0, :type :ok, :f :write, :value 1}
 {:process 1, :type :info, :f :cas, :error [:timeout "a \"b\""]}
 {:process 0, :type :invoke, :f :read}
 {:process 0, :type :fail, :f :read}
 {:process 2, :type :invoke, :f :read, :value nil}
 #jepsen.history.Op{:process 2, :type :ok, :f :read, :value 2}]
`
	bare = "0\t:invoke\t:write\t1\n1 :invoke :cas [1 2]\n:nemesis :info :start cut {\n0 :ok :write 1\n" +
		"1\t:info\t:cas\t[1 2]\tindeterminate: (\n0 :invoke :read nil\n0 :fail :read :timed-out\n2 :invoke :read nil\n2 :ok :read 2\n"
	jsonl = `{"format":"unravel-history/1","calls":2}
{"client":0,"start":1,"end":2,"input":{"op":"read","value":0,"old":0},"output":{"value":3,"ok":false}}
{"client":1,"start":0,"input":{"op":"write","key":"k","value":3,"old":0},"timed_out":true}
`
)

func prefixed(prefix string) string {
	return prefix + strings.ReplaceAll(strings.TrimSpace(bare), "\n", "\n"+prefix) + "\n"
}

func TestEachFormOfAJepsenHistoryReadsTheSame(t *testing.T) {
	want := linearize.History[historyfile.Invocation, value]{
		{Client: 0, Input: historyfile.Invocation{F: "write", Value: "1"}, Output: "1", Start: 1, End: 3},
		{Client: 1, Input: historyfile.Invocation{F: "cas", Value: "[1 2]"}, Start: 2, TimedOut: true},
		{Client: 2, Input: historyfile.Invocation{F: "read", Value: "nil"}, Output: "2", Start: 7, End: 8},
	}
	noise := "INFO [main] jepsen.core - Running test\n{:name \"etcd\"}\nINFO  jepsen.util - Relative time begins now\n"
	for name, text := range map[string]string{
		"vector":      edn,
		"list":        strings.NewReplacer("\n[", "\n(", "]\n", ")\n").Replace(edn),
		"maps":        strings.NewReplacer("\n[", "\n", "]\n", "\n").Replace(edn),
		"history.txt": bare,
		"old log":     prefixed("INFO  jepsen.util - "),
		"new log":     noise + prefixed("2024-01-02 03:04:05,678{GMT}\tINFO\t[jepsen worker 0] jepsen.util: ") + noise,
		"console":     prefixed("INFO [2024-01-02 03:04:05,678] jepsen worker 0 - jepsen.print "),
	} {
		for variant, text := range map[string]string{
			"as it is": text, "from an old Mac": strings.ReplaceAll(text, "\n", "\r"),
			"from Windows": "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), "spaced": strings.ReplaceAll(text, "\n", " \n\n"),
		} {
			f, err := historyfile.ParseJepsen([]byte(text))
			if err != nil || !reflect.DeepEqual(f.History, want) || len(f.Failed) != 1 {
				t.Errorf("%s, %s: got %+v, %v", name, variant, f, err)
			}
		}
	}
	if f, _ := historyfile.ParseJepsen([]byte(edn)); !reflect.DeepEqual(f.Lines, []int{5, 3, 10}) {
		t.Errorf("got lines %v", f.Lines)
	}
}

func TestJSONLinesRoundTrip(t *testing.T) {
	h := linearize.History[model.Input[int], model.Output[int]]{
		{Input: model.Input[int]{Op: model.Read}, Output: model.Output[int]{Value: 3}, Start: 1, End: 2},
		{Client: 1, Input: model.Input[int]{Op: model.Write, Key: "k", Value: 3}, TimedOut: true},
	}
	var b bytes.Buffer
	if err := historyfile.Write(&b, h); err != nil || b.String() != jsonl {
		t.Errorf("wrote %s, %v", &b, err)
	}
	for _, text := range []string{jsonl, "\ufeff" + strings.ReplaceAll(jsonl, "\n", "\r\n\r\n"), strings.TrimSpace(jsonl)} {
		if f, err := historyfile.Parse[model.Input[int], model.Output[int]]([]byte(text)); err != nil || !reflect.DeepEqual(f.History, h) {
			t.Errorf("read %+v, %v", f, err)
		}
	}
}

func TestAMisspelledMemberOfATypedValueIsRefused(t *testing.T) {
	text := strings.Replace(jsonl, `"value":3`, `"valeu":3`, 1)
	_, err := historyfile.Parse[model.Input[int], model.Output[int]]([]byte(text))
	if got, want := fmt.Sprint(err), `line 2: json: unknown field "valeu"`; got != want {
		t.Errorf("got error %s, want %s", got, want)
	}
}

func parse(sample, text string) error {
	if sample == jsonl {
		_, err := historyfile.Parse[value, value]([]byte(text))
		return err
	}
	_, err := historyfile.ParseJepsen([]byte(text))
	return err
}

func TestAFaultNamesItsLine(t *testing.T) {
	log := prefixed("INFO  jepsen.util - ")
	deep := strings.Repeat("[", 65) + strings.Repeat("]", 65)
	for _, tc := range []struct{ sample, old, new, want string }{
		{edn, ":type :ok, :f :write", ":type :okay, :f :write", `line 5: the type ":okay"`},
		{edn, ":type :ok, :f :write", ":type :ok, :f :read", `line 5: process "0" ends "read", but on line 2`},
		{edn, ":type :ok, :f :write", ":type :invoke, :f :write", "line 5: process \"0\" starts a call before its call on line 2"},
		{edn, ":process 0, :type :ok", ":process 7, :type :ok", "line 5: process \"7\" ends a call that it never"},
		{edn, ":type :invoke :process 1", ":type :invoke", "line 3: the event has no :process"},
		{edn, ":type :ok, :f :write", ":type :ok, :f :write, :key 2", `line 5: process "0" ends a call with the :key "2"`},
		{edn, ":time 5", ":time", `line 3: a map ends with the key ":time"`},
		{edn, ":time 5", ":value 5", "line 3: the event has :value twice"},
		{edn, "[1 2]", "[1 2)", "line 3: unexpected ')'"},
		{edn, "[1 2]", deep, "line 3: a value is nested deeper than the limit of 64"},
		{edn, "[1 2]", strings.Repeat("#_", 1e6), "line 3: a value is nested deeper"},
		{edn, " {:process 0, :type :fail", " oops {:process 0, :type :fail", "line 8: expected a map"},
		{edn, "2}]", "2}] {}", "line 10: unexpected"},
		{log, "0 :ok :write 1", "0 :ok :write", "line 4: an event needs"},
		{log, "INFO  jepsen.util - 2 :ok :read 2", "oops", "line 9: expected an event"},
		{log, "util - 2 :ok", "util - x2 :ok", `line 9: process "x2" ends a call`},
		{log, "util - 2 :ok :read 2", "utl - 2 :ok :read", "line 9: an event needs"},
		{log, "INFO  jepsen.util - 2 :ok :read 2\n", "INFO  jepsen.ut", "line 9: the log ends in the middle"},
		{log, "2 :ok", "2 ?ok", `line 9: the type "?ok"`},
		{log, "nil\nINFO  jepsen.util - 2 :ok", "nil INFO  jepsen.util - 2 :ok", "line 8: the line has more than one event"},
		{bare, "nil\n2 :ok", "nil2 :ok", "line 8: the line has more than one event"},
		{log, log, "INFO nothing\n", "line 1: the log has no events"},
		{jsonl, "history/1", "history/2", `line 1: the format is "unravel-history/2"`},
		{jsonl, `"format"`, `"formal"`, "line 1: the first line must be"},
		{jsonl, `"calls":2`, `"calls":3`, "line 3: the file ends after 2 calls"},
		{jsonl, `"calls"`, `"call"`, `line 1: json: unknown field "call"`},
		{jsonl, `"end":2,`, "", `line 2: the call has neither "end"`},
		{jsonl, `"end":2`, `"end":0`, "line 2: the call ends at 0, before"},
		{jsonl, `"end":2`, `"end":2.5`, `line 2: "end" must be of type int64`},
		{jsonl, `"start":0,`, "", `line 3: the call has no "start"`},
		{jsonl, `"timed_out"`, `"timeout"`, `line 3: json: unknown field "timeout"`},
		{jsonl, "false}}", "false}}}", "line 2: the line goes on"},
		{jsonl, `"k"`, deep, "line 3: a value is nested deeper"},
	} {
		if err := parse(tc.sample, strings.Replace(tc.sample, tc.old, tc.new, 1)); !strings.HasPrefix(fmt.Sprint(err), tc.want) {
			t.Errorf("with %.40q: got error %v, want %s", tc.new, err, tc.want)
		}
	}
}

func TestEveryTruncationNamesItsLine(t *testing.T) {
	for _, sample := range []string{edn, jsonl} {
		for n := strings.IndexAny(sample, "[{") + 1; n < len(sample)-1; n++ {
			want := 1 + strings.Count(strings.TrimSpace(sample[:n]), "\n")
			if fault, ok := errors.AsType[*historyfile.LineError](parse(sample, sample[:n])); !ok || fault.Line != want {
				t.Errorf("cut after %q: got %v, want an error on line %d", sample[max(0, n-20):n], fault, want)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, sample := range []string{edn, bare, jsonl, prefixed("INFO  jepsen.util - ")} {
		f.Add(sample)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, err := range []error{parse(edn, text), parse(jsonl, text)} {
			fault, ok := errors.AsType[*historyfile.LineError](err)
			if err != nil && (!ok || fault.Line < 1 || fault.Line > 1+strings.Count(text, "\n")+strings.Count(text, "\r")) {
				t.Errorf("the error %q has no line of the file", err)
			}
		}
	})
}

func FuzzValue(f *testing.F) {
	for _, sample := range []string{`[1.50 "a\u00e9" #{:b \] nil} {#t x ##Inf}]`, `{"a": [1e3, null]}`} {
		f.Add(sample)
	}
	f.Fuzz(func(t *testing.T, text string) {
		v, err := historyfile.ParseValue(text)
		if err != nil {
			return
		}
		list, err := historyfile.ParseValue("[" + text + "\n," + text + "\n]")
		if items, _ := list.Items(); err == nil && (len(items) != 2 || items[0] != v || items[1] != v) {
			t.Errorf("%s twice is %q", v, items)
		}
	})
}
