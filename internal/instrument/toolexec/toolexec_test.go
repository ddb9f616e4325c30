package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestResponseFiles(t *testing.T) {
	args := []string{"-o", `C:\new dir\a.go`, "", "two\nlines", "$`\"'", "é"}
	for _, format := range []responseFormat{escapedLines, quotedLines} {
		if got := format.decode(format.encode(args)); !slices.Equal(got, args) {
			t.Errorf("got %q, want %q", got, args)
		}
	}
	// Go 1.27 quotes only where it must.
	if got := quotedLines.decode("-p\n\"a b\"\n"); !slices.Equal(got, []string{"-p", "a b"}) {
		t.Errorf("got %q", got)
	}
}

func TestAnnotationsMustBeInEachFile(t *testing.T) {
	dir := t.TempDir()
	apply := func(second string) error {
		paths := []string{filepath.Join(dir, "a.go"), filepath.Join(dir, "b.go")}
		for i, value := range []string{"old", second} {
			if err := os.WriteFile(paths[i], []byte("package p\nvar _ = "+value), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		_, err := patchFiles([]patch{respelled(map[string]string{"old": "new"}, "a.go", "b.go")}, paths)
		return err
	}
	if err := apply("old"); err != nil {
		t.Error(err)
	}
	if err := apply("moved"); err == nil || !strings.Contains(err.Error(), "b.go") {
		t.Errorf("a file lost its annotations, and the error is %v", err)
	}
}

func TestPackageWhosePathEndsInGo(t *testing.T) {
	const pkg = "example.com/client.go"
	got, err := compileArgs(t.TempDir(), pkg, []string{"-o", "a.a", "-p", pkg, "-pack", "a.go", "b.go"})
	want := []string{"-o", "a.a", "-p", pkg, "-pack", "-race", "-d=checkptr=0", "a.go", "b.go"}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}
