package saved

import (
	"os"
	"path/filepath"
)

// A Draft keeps a failure from the moment that it is found, so that a test which is ended while the
// failure is confirmed and shrunk does not lose it. The methods of a nil Draft do nothing.
type Draft struct {
	// These are as for [List].
	Root, Test string
	Check      int

	// file is the one that it has written, and made has the directories that it made, the innermost first.
	file string
	made []string
}

// Keep saves a failure in place of the last. It returns the file's path, which includes the root, or
// "" if it cannot save: saving the final failure will then say why.
func (d *Draft) Keep(f Failure) string {
	if d == nil {
		return ""
	}
	d.Discard()
	f.Check = d.Check
	f.Path = f.defaultPath(d.Test)
	file := filepath.Join(d.Root, f.Path)
	if exists(file) { // it is not the draft's to remove
		return file
	}
	for dir := filepath.Dir(file); !exists(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		d.made = append(d.made, dir)
	}
	if err := f.Write(d.Root, d.Test); err != nil {
		return ""
	}
	d.file = file
	return file
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Discard removes the file.
func (d *Draft) Discard() {
	if d != nil && d.file != "" {
		_ = os.Remove(d.file) // if it stays, it is one more case to run first
		d.file = ""
	}
}

// Withdraw also removes the directories that were made for it, if they are empty.
func (d *Draft) Withdraw() {
	if d == nil {
		return
	}
	d.Discard()
	for _, dir := range d.made {
		_ = os.Remove(dir) // another test may have saved there
	}
}
