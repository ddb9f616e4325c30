package suite

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/unravel-go/unravel/internal/check/agent"
	"github.com/unravel-go/unravel/internal/check/worker"
	"github.com/unravel-go/unravel/internal/report/saved"
)

// HasFailures reports whether unravel explore has saved any for the package in dir.
func HasFailures(dir string) bool {
	cache, _ := cacheDir(dir) // without one there is only testdata
	found := false
	for _, root := range []string{dir, cache} {
		savedDir := filepath.Join(root, "testdata", "unravel")
		_ = filepath.WalkDir(savedDir, func(path string, _ fs.DirEntry, _ error) error {
			f, err := saved.Read("", path)
			found = found || err == nil && f.Check == wholeTest
			return nil
		})
	}
	return found
}

// ErrNoFailure says that no selected test has a saved failure.
var ErrNoFailure = errors.New("no failure of unravel explore is saved for this test")

// Debug builds the tests of one package for a debugger, and finds in that build the failure that is
// saved for the first selected test which has one. It calls attach with the binary, and with what its
// environment needs for it to replay the failure.
func Debug(ctx context.Context, opts Options, attach func(binary string, env []string) error) error {
	// Only the user's own modules lose their optimizations, so the rest is in the cache.
	opts.BuildFlags = append(opts.BuildFlags, "-gcflags=work=-N -l", "-ldflags=")
	s, err := newSuite(opts, &Printer{Stdout: os.Stdout})
	if err != nil {
		return err
	}
	defer os.RemoveAll(s.scratch)
	packages, err := s.list(ctx)
	if err != nil {
		return err
	}
	p := packages[0]
	tests, err := s.prepare(ctx, p)
	if err != nil {
		return err
	}
	for i := 0; i < len(tests); i++ {
		t := &exploration{suite: s, pkg: p, test: tests[i], workers: s.opts.Cores}
		if earlier, err := t.savedFailures(); err != nil {
			return err
		} else if len(earlier) > 0 {
			return t.debug(ctx, attach)
		}
		if i < len(p.tests) {
			subtests, _ := s.listTests(ctx, p, t.test) // one that dies has none that were explored
			tests = append(tests, subtests...)
		}
	}
	return ErrNoFailure
}

func (t *exploration) debug(ctx context.Context, attach func(binary string, env []string) error) error {
	result, err := t.searchWithTestMain(ctx)
	if err != nil {
		return err
	}
	if result.Failure == nil {
		return fmt.Errorf("%s does not fail any more", t.test)
	}
	// The schedule of an unoptimized build would fit no other, so it is not kept.
	result.Record.Path = filepath.Join(t.suite.scratch, "failure.json")
	if err := result.Record.Write("", t.test); err != nil {
		return err
	}
	hello, err := json.Marshal(agent.Greeting{Test: t.test, Options: t.suite.opts.Run, Replay: result.Record.Path})
	if err != nil {
		return err
	}
	fmt.Printf("unravel: replaying %s under the debugger:\n\n%s\n", t.test, result.Failure)
	return attach(t.pkg.binary, append(worker.DebugEnv(), agent.Variable+"="+string(hello)))
}
