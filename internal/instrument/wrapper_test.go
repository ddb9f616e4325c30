package instrument

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSelfTestNoticesALostHook(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs the go command")
	}
	tc, err := Prepare(nil)
	if err != nil {
		t.Fatal(err)
	}
	// A wrapper's directory is named after its source. With the same name, this one shares all that is compiled.
	home := filepath.Join(t.TempDir(), filepath.Base(filepath.Dir(tc.Wrapper)))
	if err := os.CopyFS(home, os.DirFS(filepath.Dir(tc.Wrapper))); err != nil {
		t.Fatal(err)
	}
	// To the self-test, a hash that has no hooks is one that has lost them.
	probes := filepath.Join(home, "_selftest", "probes.go")
	text, err := os.ReadFile(probes)
	if err != nil {
		t.Fatal(err)
	}
	unhooked := strings.Replace(string(text), "digest.Reset}", "func() { digest.Size() }}", 1)
	err = errors.Join(os.WriteFile(probes, []byte(unhooked), 0o666), os.RemoveAll(filepath.Join(home, "tested")))
	if err != nil {
		t.Fatal(err)
	}
	tc.Wrapper = filepath.Join(home, wrapperName)
	err = tc.selfTest(tc.Go)
	if err == nil || !strings.Contains(err.Error(), "does not see a write to a hash") {
		t.Errorf("the self-test says: %v", err)
	}
}
