//go:build unix

package suite

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/unravel-go/unravel/internal/instrument"
)

func TestTimeoutStopsThePlainBuild(t *testing.T) {
	slowGo := filepath.Join(t.TempDir(), "go")
	if err := os.WriteFile(slowGo, []byte("#!/bin/sh\nexec sleep 60\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	s := &suite{opts: Options{Timeout: time.Millisecond}, toolchain: instrument.Toolchain{Go: slowGo}}
	if _, err := s.buildPlain(t.Context(), &pkg{started: time.Now()}, t.TempDir()); err == nil {
		t.Error("the build was left to finish")
	}
}
