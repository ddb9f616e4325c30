package eval

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/google/uuid"

	"github.com/unravel-go/unravel/explore/workload/internal/evallog"
	"github.com/unravel-go/unravel/explore/workload/internal/spec"
)

const specHeader = "# unravel eval, format 1. To generate the same inputs: unravel eval --spec FILE\n"

// createDirectory makes the directory of a new eval and opens its log. The link
// "last" moves only when both files are there.
func createDirectory(project string, s *spec.Spec, logFailed func(error)) (string, *evallog.Log, error) {
	resolved, err := s.YAML()
	if err != nil {
		return "", nil, err
	}
	id, err := uuid.NewV7()
	if err != nil {
		return "", nil, err
	}
	dir := filepath.Join(project, ".rngo", "evals", id.String())
	if _, err := os.Stat(filepath.Clean(project)); err != nil {
		return "", nil, err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", nil, err
	}
	if err := os.WriteFile(filepath.Join(dir, "spec.yml"), append([]byte(specHeader), resolved...), 0o666); err != nil {
		return "", nil, err
	}
	log, err := evallog.Create(filepath.Join(dir, "log.sqlite"), logFailed)
	if err != nil {
		return "", nil, err
	}
	link := filepath.Join(dir, "last")
	err = os.Symlink(id.String(), link)
	if err == nil {
		err = os.Rename(link, filepath.Join(dir, "..", "last"))
	}
	if err != nil {
		return "", nil, errors.Join(err, log.Close())
	}
	return dir, log, nil
}
