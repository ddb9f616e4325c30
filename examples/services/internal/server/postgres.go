package server

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
)

// Postgres starts an empty PostgreSQL server that lives until the test ends,
// and returns the URL with which its superuser connects to it.
func Postgres(t testing.TB) string {
	t.Helper()
	bin := postgresBin()
	if bin == "" {
		missing(t, "PostgreSQL", "postgresql", "postgresql")
	}

	// Not t.TempDir, whose parent the server's user may not enter.
	dir, err := os.MkdirTemp("", "unravel-postgres-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	password, passwordFile := rand.Text(), filepath.Join(dir, "password")
	if err := os.WriteFile(passwordFile, []byte(password), 0o600); err != nil {
		t.Fatal(err)
	}
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(bin, name), args...)
		cmd.Dir = dir
		if err := dropRoot(cmd, dir, passwordFile); err != nil {
			t.Fatalf("PostgreSQL refuses to run as root: %v", err)
		}
		return cmd
	}

	data := filepath.Join(dir, "data")
	initdb := command("initdb", "--pgdata", data, "--username", "postgres", "--pwfile", passwordFile,
		"--auth", "scram-sha-256", "--encoding", "UTF8", "--locale", "C", "--no-sync")
	if output, err := initdb.CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, output)
	}

	port := strconv.Itoa(freePorts(t, 1)[0])
	p, err := start(command("postgres", "-D", data, "-h", "127.0.0.1", "-p", port,
		"-c", "unix_socket_directories=", "-c", "fsync=off"), dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.stop(syscall.SIGQUIT) }) // its immediate shutdown
	err = p.await(t.Context(), func() bool {
		return command("pg_isready", "-h", "127.0.0.1", "-p", port, "-U", "postgres").Run() == nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("postgres://postgres:%s@127.0.0.1:%s/postgres?sslmode=disable", password, port)
}

// postgresBin returns the directory of the server's programs, or "". Debian
// keeps them out of the PATH.
func postgresBin() string {
	path, err := exec.LookPath("postgres")
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err == nil {
		return filepath.Dir(path)
	}
	if paths, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres"); len(paths) > 0 {
		return filepath.Dir(paths[len(paths)-1])
	}
	return ""
}
