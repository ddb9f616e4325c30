package network_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/unravel-go/unravel/explore"
)

func TestCrashClosesFilesAndKeepsWhatTheyHold(t *testing.T) {
	once(t, func(t *explore.T) {
		dir := must(os.MkdirTemp("", "node"))
		defer os.RemoveAll(dir)
		path := filepath.Join(dir, "log")
		var files []*os.File // so that no finalizer closes them
		a := explore.Node("a", func() {
			file := must(os.OpenFile(path, os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600))
			files = append(files, file)
			check(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB))
			must(file.WriteString("started "))
		})
		a.Crash(0)
		if _, err := files[0].WriteString("again"); err == nil {
			t.Error("the file is still open")
		}
		if text := must(os.ReadFile(path)); string(text) != "started started " {
			t.Errorf("the file has %q", text)
		}
	})
}
