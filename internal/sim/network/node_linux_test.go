package network_test

import (
	"net"
	"os"
	"path/filepath"
	"strings"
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

// lockedInodes is the table of a library that, like SQLite, knows which files its process has locked.
var lockedInodes = map[uint64]*os.File{}

// lockFile reports false if the table has the file already.
func lockFile(path string) bool {
	file := must(os.OpenFile(path, os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600))
	inode := must(file.Stat()).Sys().(*syscall.Stat_t).Ino
	if lockedInodes[inode] != nil {
		return false
	}
	lockedInodes[inode] = file
	check(syscall.FcntlFlock(file.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: syscall.F_WRLCK}))
	must(file.WriteString("locked "))
	return true
}

func TestRecordLockDoesNotOutlastACrash(t *testing.T) {
	explore.Check(t, explore.Func(func(t *explore.T) {
		dir := must(os.MkdirTemp("", "node"))
		defer os.RemoveAll(dir)
		path := filepath.Join(dir, "db")
		a := explore.Node("a", func() { lockFile(path) })
		a.Crash(0)
		// To open and close the file would drop the lock, and then nothing keeps its inode from the next execution.
		if size := must(os.Stat(path)).Size(); size != int64(len("locked locked ")) {
			t.Errorf("the file has %d bytes", size)
		}
	}), explore.Seed(1), explore.Scenarios(2))
}

func TestNodeThatSharesALockedFileDoesNotCrash(t *testing.T) {
	report := explore.Find(t, explore.Func(func(t *explore.T) {
		path := filepath.Join(must(os.MkdirTemp("", "node")), "db")
		defer must(os.Create(path)).Close()
		a := explore.Node("a", func() {
			if !lockFile(path) {
				t.Error("the lock has outlasted a crash")
			}
			echo()
		})
		defer os.RemoveAll(filepath.Dir(path))
		defer a.Stop()
		_, _ = roundTrip(must(net.Dial("tcp", "a:7"))) // it may be reset
	}), explore.Inject(explore.Resets, explore.Crashes), explore.Seed(1), explore.Scenarios(2))
	if report.Failure != nil || !strings.Contains(report.String(), "never injected: crash") {
		t.Error(report)
	}
}
