package main

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"
)

// keep builds a test binary in a new temporary directory, writes its path or the
// build's errors to standard output, and removes the directory when standard
// input ends. That happens however the test process ends, which no clean-up
// inside that process could promise.
func keep(goTool string, args []string) error {
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT,
		syscall.SIGPIPE)
	dir, err := os.MkdirTemp("", "unravel-")
	if err != nil {
		return err
	}
	defer removeAll(dir)

	binary := filepath.Join(dir, "worker.test.exe")
	log, err := os.Create(filepath.Join(dir, "build.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	build := exec.Command(goTool, append([]string{"test", "-c", "-o", binary}, args...)...)
	build.Env = append(os.Environ(), "GOTMPDIR="+dir)
	build.Stdout, build.Stderr = log, log
	kill := ownGroup(build)
	if err := build.Start(); err != nil {
		return err
	}
	built, orphaned := make(chan struct{}), make(chan struct{})
	var buildErr error
	go func() {
		buildErr = build.Wait()
		close(built)
	}()
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // an error is an end too
		close(orphaned)
	}()

	select {
	case <-orphaned:
		kill()
		<-built
		return nil
	case <-built:
	}
	var result struct{ Binary, Errors string }
	if buildErr == nil {
		result.Binary = binary
	} else {
		output, readErr := os.ReadFile(log.Name())
		result.Errors = string(output) + errors.Join(buildErr, readErr).Error()
	}
	err = json.NewEncoder(os.Stdout).Encode(result)
	<-orphaned
	return err
}

// removeAll outwaits processes that are still dying with files open in dir.
func removeAll(dir string) {
	for try := 0; os.RemoveAll(dir) != nil && try < 50; try++ {
		time.Sleep(20 * time.Millisecond)
	}
}
