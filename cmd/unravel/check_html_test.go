package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestCheckWritesPages(t *testing.T) {
	const legal = "{:type :invoke :f :write :value 1 :process 0}\n{:type :ok :f :write :value 1 :process 0}\n"
	const illegal = legal + "{:type :invoke :f :read :process 1}\n{:type :ok :f :read :value 2 :process 1}\n"
	t.Chdir(t.TempDir())
	if err := os.Mkdir("other", 0o777); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{"good.edn": legal, "bad.edn": illegal, "other/bad.edn": illegal} {
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		args  string
		code  int
		says  string
		pages []string
	}{
		{"--html out good.edn", 0, "linearizable", nil},
		{"--html out good.edn bad.edn other/bad.edn", 1, "page: ", []string{"bad.edn-2.html", "bad.edn.html"}},
		{"--html out/one.html --json bad.edn", 1, "page: ", []string{"one.html"}},
		{"--html out", 1, "page: ", []string{"standard input.html"}},
		{"--html out/one.html good.edn bad.edn", 2, "give a directory", nil},
		{"--html bad.edn good.edn", 2, "bad.edn is neither", nil},
		{"--html good.edn/out bad.edn", 2, "--html: ", nil},
	} {
		code, out := runCheck(t, illegal, strings.Fields("--model register "+c.args)...)
		paths, _ := filepath.Glob("out/*")
		var pages []string
		for _, path := range paths {
			pages = append(pages, filepath.Base(path))
			text, _ := os.ReadFile(path)
			if !strings.Contains(string(text), `"expected":["read() = 1"],"order":[{"call":0,"state":"1"}`) {
				t.Errorf("%s: %s lacks the model's side", c.args, path)
			}
		}
		if code != c.code || !strings.Contains(out, c.says) || !slices.Equal(pages, c.pages) {
			t.Errorf("%s: exit code %d, pages %q:\n%s", c.args, code, pages, out)
		}
		os.RemoveAll("out")
	}
}
