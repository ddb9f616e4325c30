package agent

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/unravel-go/unravel/internal/instrument/hook"
)

func TestOnlyFilesOutsideTheTemporaryDirectoryAreShared(t *testing.T) {
	own, other := t.TempDir(), t.TempDir()
	marker := filepath.Join(t.TempDir(), "marker")
	t.Setenv("TMPDIR", own)
	linkBefore, listenerBefore := hook.Runtime, hook.OnChange
	defer func() { hook.Runtime, hook.OnChange = linkBefore, listenerBefore }()
	hook.Runtime = new(hook.Link)
	files := watchFiles(marker)

	// This is how os.RemoveAll names a file.
	marksByRemovingIn := func(dir string) bool {
		opened, err := os.Open(dir)
		if err != nil {
			t.Fatal(err)
		}
		defer opened.Close()
		files.change("remove", fmt.Sprintf("/proc/self/fd/%d/file", opened.Fd()), false)
		_, err = os.Stat(marker)
		return err == nil
	}
	if marksByRemovingIn(own) {
		t.Error("a file in the temporary directory was taken to be shared")
	}
	if !marksByRemovingIn(other) {
		t.Error("a file elsewhere was not")
	}
}
