package historyfile_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/linearize/historyfile"
	"github.com/unravel-go/unravel/model"
)

const startOfRun = "Relative time begins now"

type value = historyfile.Value

func TestSpellingsOfAValueAreEqual(t *testing.T) {
	for want, spellings := range map[value][]string{
		"1":                              {"1", "+1", "1.0", "1N", "1.00M", "10e-1", "0.1E1", "01"},
		"0":                              {"0", "-0", "0.0"},
		"-0.025":                         {"-25e-3", "-0.0250"},
		"9007199254740993":               {"9007199254740993.0"},
		"1e400":                          {"10e399"},
		"nil":                            {"nil", "null", " nil ; none"},
		`"é\n😀"`:                         {`"\u00e9\n\ud83d\ude00"`, "\"é\n😀\""},
		`[1 [:a "b c"] []]`:              {`(1, [:a "b c"] ())`, `[1 #_2 (:a,"b c")[]]`},
		"#{1 2}":                         {"#{2 1}"},
		`{"a" 1 "b" [2 nil]}`:            {`{"b": [2, null], "a":1}`, `{"b" [2 nil], "a" 1}`},
		`[#t"A" #t(1) #t[1]]`:            {`[#t "A" #t 1 #t (1)]`},
		"[##Inf 1/3 0.5 2]":              {"(##Inf 2/6 1/2 4/2)"},
		"-255":                           {"-0xff", "-0XFFN", "-2r11111111", "-36r73"},
		"1e40":                           {"1" + strings.Repeat("0", 40)},
		`"A/\b"`:                         {`"\101\/\u0008"`},
		`[#token"\\a" #token"\\\n"]`:     {`[\a \newline]`, `[\u0061 \o12]`},
		`{1 4 :a/b 1 :c 2 :d/e 3 a/f 5}`: {`#:a{:b 1, :_/c 2, :d/e 3, 1 4, f 5}`, `#:a {f 5 1 4 :_/c 2 :b 1 :d/e 3}`},
		`#uuid"0a-b"`:                    {`#uuid "0A-B"`},
		`#inst"2020-01-01T00:00:00Z"`: {
			`#inst "2020"`, `#inst "2020-01-01T00:00:00.000-00:00"`, `#inst "2019-12-31T19:00-05:00"`,
			`#inst "2020-01-01t00z"`,
		},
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
		"1\t:info\t:cas\t[1 2]\tindeterminate: (\n0 :invoke :read nil\n0 :fail :read :timed-out\n" +
		"2 :invoke :read nil\n2 :ok :read 2\n"
	jepsenJSON = `[{"process":0,"type":"invoke","f":"write","value":1},
{"type" : "invoke", "process": 1, "f": "cas", "value": [1, 2], "time": 5},
{"value":{"n1":1,"n1":"\udce9"},"process":"nemesis","type":"info","f":"start"},
{":process":0,":type":":ok",":f":":write",":value":1.0},
{"process":1,"type":"info","f":"cas","error":["timeout",{"a":1,"a":2}]},
{"process":0,"type":"invoke","f":"read"},
{"process":0,"type":"fail","f":"read"},
{"process":2,"type":"invoke","f":"read","value":null},
{"process":2,"type":"ok","f":"read","value":2}]
`
	byIndex = `{:index 9 :process 2 :type :ok :f :read :value 2}
{:index 8 :process 2 :type :invoke :f :read :value nil}
{:index 0 :process 0 :type :invoke :f :write :value 1}
{:index 3 :process 0 :type :ok :f :write :value 1}
{:index 5 :process 0 :type :invoke :f :read}
{:index 6 :process 0 :type :fail :f :read}
{:process :nemesis :type :info :f :start}
{:index 1 :process 1 :type :invoke :f :cas :value [1 2]}
{:index 4 :process 1 :type :info :f :cas}
`
	testMap = `INFO [jepsen test runner] jepsen.core: Running test:
{:args ()
 :workload :lin-kv
 :generator {:type :invoke :f :read}
 :nodes {1 :up
         2 :down}}
INFO [jepsen test runner] jepsen.util: 3 nodes are up
INFO [jepsen test runner] jepsen.core: Relative time begins now
`
	results = `WARN [jepsen test runner] jepsen.core: gave up on {:type :invoke :f :read}
INFO [jepsen test runner] jepsen.core: {:valid? false,
 :op {:process 0,
      :type :ok,
      :f :write},
 :type :ok :f :read}
Followed by inconsistent operation:
2	:ok	:read	2

Analysis invalid!`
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
		"vector":         edn,
		"list":           strings.NewReplacer("\n[", "\n(", "]\n", ")\n").Replace(edn),
		"maps":           strings.NewReplacer("\n[", "\n", "]\n", "\n").Replace(edn),
		"history.txt":    bare,
		"whole log":      "$ lein run test\n" + testMap + prefixed("INFO [jepsen worker 0] jepsen.util: ") + results,
		"log with times": testMap + prefixed("INFO [jepsen worker 0] jepsen.util: [ 2109497754 ] ") + results,
		"in colour": strings.ReplaceAll(prefixed("\x1b[1;32mINFO\x1b[0m jepsen.util - \x1b[2m"), "\n",
			"\x1b[0m\n"),
		"from CI":    testMap + prefixed(strings.Repeat("2024-01-02T03:04:05Z ", 3)+"INFO jepsen.util - "),
		"JSON":       jepsenJSON,
		"JSON lines": strings.NewReplacer("[{", "{", "},\n", "}\n", "}]\n", "}").Replace(jepsenJSON),
		"by index":   byIndex,
		"old log":    prefixed("INFO  jepsen.util - "),
		"new log": noise + prefixed("2024-01-02 03:04:05,678{GMT}\tINFO\t[jepsen worker 0] "+
			"jepsen.util: ") + noise,
		"console": prefixed("INFO [2024-01-02 03:04:05,678] jepsen worker 0 - jepsen.print "),
	} {
		for variant, text := range map[string]string{
			"as it is": text, "from an old Mac": strings.ReplaceAll(text, "\n", "\r"),
			"from Windows": "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"),
			"spaced":       strings.ReplaceAll(text, "\n", " \n\n"),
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

// A long file is read in chunks, which may be cut in the middle of an event.
func TestALongFileReadsAsAShortOneDoes(t *testing.T) {
	const calls = 3000
	padding := strings.Repeat("x", 500)
	for name, note := range map[string]string{
		"plain": `"` + padding + `"`, "with a line that seems an event": "\"" + padding + "\n{\"",
	} {
		var b strings.Builder
		for i := range calls {
			late := `"` + padding + `"`
			if i > calls/2 {
				late = note
			}
			fmt.Fprintf(&b, "{:process 0 :type :invoke :f :write :value %d :note %s}\n", i, late)
			fmt.Fprintf(&b, "{:process 0 :type :ok :f :write :value %d :note %s}\n", i, late)
		}
		inList, err := historyfile.ParseJepsen([]byte("[" + b.String() + "]"))
		if err != nil || len(inList.History) != calls {
			t.Fatal(name, err)
		}
		if f, err := historyfile.ParseJepsen([]byte(b.String())); err != nil || !reflect.DeepEqual(f, inList) {
			t.Errorf("%s: the history differs, or %v", name, err)
		}
		_, err = historyfile.ParseJepsen([]byte(b.String() + "{:process 0)"))
		want := fmt.Sprintf("line %d: ", 1+strings.Count(b.String(), "\n"))
		if !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", name, err, want)
		}
	}

	h := make(linearize.History[string, int], 2*calls)
	for i := range h {
		h[i].Input, h[i].Output = padding, i
	}
	var b bytes.Buffer
	if err := historyfile.Write(&b, h); err != nil {
		t.Fatal(err)
	}
	if f, err := historyfile.Parse[string, int](b.Bytes()); err != nil || !reflect.DeepEqual(f.History, h) ||
		f.Lines[len(h)-1] != len(h)+1 {
		t.Errorf("the history differs, or %v", err)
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
	for _, text := range []string{
		jsonl, "\ufeff" + strings.ReplaceAll(jsonl, "\n", "\r\n\r\n"), strings.TrimSpace(jsonl),
	} {
		if f, err := historyfile.Parse[model.Input[int], model.Output[int]]([]byte(text)); err != nil ||
			!reflect.DeepEqual(f.History, h) {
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

func TestATypedValueWithNoOneMeaningIsRefused(t *testing.T) {
	for _, input := range []string{`{"a":"x","a":"y"}`, `{"a":"\udce9"}`, "{\"a\":\"\xe9\"}"} {
		text := `{"format":"unravel-history/1"}` + "\n" + `{"start":1,"end":2,"input":` + input + "}"
		if f, err := historyfile.Parse[map[string]string, int]([]byte(text)); err == nil {
			t.Errorf("%s was read as %v", input, f.History)
		}
	}
}

// The parser must take as JSON what package encoding/json does, and mean the same by it.
func FuzzJSON(f *testing.F) {
	for _, sample := range []string{
		`{"a": [1e3, null, -0.5], "\u00e9\n": {}}`, `[1,]`, `{"a" 1}`, `01`, `"\x"`, `[(1)]`,
	} {
		f.Add(sample)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var v, again value
		err := v.UnmarshalJSON([]byte(text))
		hasLimit := strings.Contains(fmt.Sprint(err), "twice") || strings.Contains(fmt.Sprint(err), "surrogate") ||
			strings.Contains(fmt.Sprint(err), "deeper")
		if valid := json.Valid([]byte(text)); valid != (err == nil) && !hasLimit {
			t.Fatalf("valid is %t, but the error is %v", valid, err)
		}
		if err != nil || !utf8.ValidString(text) {
			return
		}
		var decoded any
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		err = decoder.Decode(&decoded)
		respelled, _ := json.Marshal(decoded)
		if err := errors.Join(err, again.UnmarshalJSON(respelled)); err != nil || again != v {
			t.Errorf("%s is %s, and %s is %s, %v", text, v, respelled, again, err)
		}
	})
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
		{edn, ":type :ok, :f :write", ":type :invoke, :f :write",
			"line 5: process \"0\" starts a call before its call on line 2"},
		{edn, ":process 0, :type :ok", ":process 7, :type :ok", "line 5: process \"7\" ends a call that it never"},
		{edn, ":type :invoke :process 1", ":type :invoke", "line 3: the event has no :process"},
		{edn, ":type :ok, :f :write", ":type :ok, :f :write, :key 2",
			`line 5: process "0" ends a call with the :key "2"`},
		{edn, "[{:process 0, ", "[{", "line 3: the event has a :process, but the first has none"},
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
		{log, "nil\nINFO  jepsen.util - 2 :ok", "nil INFO  jepsen.util - 2 :ok",
			"line 8: the line has more than one event"},
		{bare, "nil\n2 :ok", "nil2 :ok", "line 8: the line has more than one event"},
		{log, log, "INFO nothing\n", "line 1: the log has no events"},
		{log, "INFO  jepsen.util - 2 :inv", "INFO " + startOfRun + "\nINFO  jepsen.util - 2 :inv",
			"line 8: a second test"},
		{bare, "0\t:invoke", "0 invoke", "line 1: expected an event"},
		{bare, "(\n0 :invoke", "(\n0 :invok", `line 6: the type ":invok"`},
		{edn, "[1 2]", "{:a 1 :b 2 :a 3}", "line 3: a map has the key :a twice"},
		{edn, "[1 2]", "#:a{:b 1 :a/b 1}", "line 3: a map has the key :a/b twice"},
		{edn, "[1 2]", "[#{1 1.0}]", "line 3: a set has the element 1 twice"},
		{edn, "[1 2]", `"\ud83d!"`, `line 3: a string has the unpaired surrogate \ud83d`},
		{bare, ":read 2", `:read "\ude00\ud83d"`, `line 9: a string has the unpaired surrogate \ude00`},
		{byIndex, ":index 5", ":index 6",
			"line 6: the file is not in the order of :index, and this event has the same"},
		{byIndex, ":index 5", "", "line 5: the file is not in the order of :index, and this event has none"},
		{jepsenJSON, `"time"`, `"value"`, "line 2: the event has :value twice"},
		{jepsenJSON, "[1, 2]", `{"a":1,"\u0061":1}`, `line 2: an object has the member "a" twice`},
		{jepsenJSON, "[1, 2]", "[1 2]", "line 2: expected ','"},
		{jepsenJSON, "[1, 2]", "[1, nil]", `line 2: "nil" is not a value in JSON`},
		{jsonl, `"end":2`, `"end":2,"End":3`, `line 2: the call has "end" twice`},
		{jsonl, `"calls":2`, `"calls":1,"calls":2`, `line 1: an object has the member "calls" twice`},
		{jsonl, `"k"`, `"\udce9"`, `line 3: a string has the unpaired surrogate`},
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
		err := parse(tc.sample, strings.Replace(tc.sample, tc.old, tc.new, 1))
		if !strings.HasPrefix(fmt.Sprint(err), tc.want) {
			t.Errorf("with %.40q: got error %v, want %s", tc.new, err, tc.want)
		}
	}
}

func TestEveryTruncationNamesItsLine(t *testing.T) {
	for _, sample := range []string{edn, jsonl, jepsenJSON} {
		for n := strings.IndexAny(sample, "[{") + 1; n < len(sample)-1; n++ {
			want := 1 + strings.Count(strings.TrimSpace(sample[:n]), "\n")
			if fault, ok := errors.AsType[*historyfile.LineError](parse(sample, sample[:n])); !ok ||
				fault.Line != want {
				t.Errorf("cut after %q: got %v, want an error on line %d", sample[max(0, n-20):n], fault, want)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, sample := range []string{edn, bare, jsonl, jepsenJSON, byIndex, prefixed("INFO  jepsen.util - ")} {
		f.Add(sample)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, err := range []error{parse(edn, text), parse(jsonl, text)} {
			fault, ok := errors.AsType[*historyfile.LineError](err)
			if err != nil && (!ok || fault.Line < 1 ||
				fault.Line > 1+strings.Count(text, "\n")+strings.Count(text, "\r")) {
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
