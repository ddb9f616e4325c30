package worker

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand"
	"os"
	"path/filepath"
)

// makeTemp makes a temporary directory for one worker. All such names have one
// length, since the steps that a subject takes may depend on the length of a path.
func makeTemp() (string, error) {
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return "", err
	}
	for {
		dir := filepath.Join(parent, fmt.Sprintf("unravel-%08x", rand.Uint32()))
		if err := os.Mkdir(dir, 0o700); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}

// tempEnv returns the variables that make dir the place of all temporary files. Package
// testing prefers GOTMPDIR, and Windows has TMP and TEMP.
func tempEnv(dir string) []string {
	return []string{tempVariable + "=" + dir, "TMPDIR=" + dir, "GOTMPDIR=" + dir, "TMP=" + dir, "TEMP=" + dir}
}

// removeTemp removes dir, even if the subject has made directories in it read-only.
func removeTemp(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	// Nothing more can be done about what still fails.
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir)
}
