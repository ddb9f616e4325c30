// Package atomicfile replaces files so that no reader ever finds half of one.
package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
)

// Write makes data the contents of the file at path, and makes its directory if
// need be. If it is interrupted, the old file is still whole.
func Write(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	f, err := os.CreateTemp(dir, ".unravel-*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(data)
	if err := errors.Join(err, f.Chmod(0o644), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}
