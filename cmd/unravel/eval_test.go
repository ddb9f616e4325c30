//go:build unix

package main

import (
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// TestEvalProcess is the command itself, when evalCommand runs the test binary.
func TestEvalProcess(*testing.T) {
	if args, ok := os.LookupEnv("UNRAVEL_TEST_EVAL"); ok {
		os.Args = strings.Fields("unravel eval " + args)
		main()
		os.Exit(0)
	}
}

// evalCommand returns `unravel eval args`, in a new project with this spec.
func evalCommand(t *testing.T, spec, args string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), self, "-test.run=^TestEvalProcess$")
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "UNRAVEL_TEST_EVAL="+args)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := os.Mkdir(filepath.Join(cmd.Dir, ".rngo"), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(cmd.Dir, ".rngo", "spec.yml"), []byte(spec), 0o666); err != nil {
		t.Fatal(err)
	}
	return cmd
}

// evalLog returns the one value that a query gives on the last log in dir.
func evalLog(dir, query string) (value string, err error) {
	db, err := sql.Open("sqlite", "file:"+filepath.Join(dir, ".rngo/evals/last/log.sqlite")+"?mode=ro")
	if err != nil {
		return "", err
	}
	defer db.Close()
	err = db.QueryRow(query).Scan(&value)
	return value, err
}

func evalAwait(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

func TestEvalExitCodesAndOutput(t *testing.T) {
	const good = "effects: {e: {limit: 3, generator: {type: constant, value: x}}}\n"
	for _, test := range []struct {
		spec, args     string
		code           int
		stdout, stderr string // what each begins with
		logged         bool
	}{
		{good, "", 0, "effect  inputs  sent  failed  skipped\ne       3 ", "", true},
		{good, "--stdout --limit 2", 0, `{"id":1,"effect":"e","timestamp":"`,
			"effect  inputs  sent  failed  skipped\ne       2 ", true},
		{good, "--spec .rngo/spec.yml --realtime", 0, "effect", "", true},
		{good + "prototypes: {p: {scenarios: {tiny: {}}}}", "--scenario tiny", 0, "effect", "", true},
		{good, "--scenario tiny", 1, "", `.rngo/spec.yml:1: unknown scenario "tiny"`, false},
		{good, "--dry-run", 0, "", "", false},
		{good, "--limit 0", 1, "", "unravel: --limit must be positive", false},
		{good, "--spec missing.yml", 1, "", "missing.yml: no such file", false},
		{"", "--spec .rngo/spec.yml", 1, "", ".rngo/spec.yml:1: the file holds no spec", false},
		{good, "-C missing --spec .rngo/spec.yml", 1, "", "stat missing: no such file", false},
		{good + "seed: x", "", 1, "", ".rngo/spec.yml:2: seed: expected a number", false},
		{good + "seed: x", "--dry-run", 1, "", ".rngo/spec.yml:2: seed: expected a number", false},
		{good + "channels: {c: {type: stream, command: exit 2}}", "", 1, "effect",
			"channel c: the command exited early: exit status 2", true},
		{good + "signals: {s: {type: sql, query: select 1, expect: result > 1}}", "", 1, "effect",
			"signal s: expect is false", true},
	} {
		cmd := evalCommand(t, test.spec, test.args)
		var stdout, stderr strings.Builder
		cmd.Stdout, cmd.Stderr = &stdout, &stderr
		runErr := cmd.Run()
		_, err := os.Stat(filepath.Join(cmd.Dir, ".rngo/evals"))
		begins := func(got, want string) bool { return strings.HasPrefix(got, want) && (want != "" || got == "") }
		if cmd.ProcessState.ExitCode() != test.code || (err == nil) != test.logged ||
			!begins(stdout.String(), test.stdout) || !begins(stderr.String(), test.stderr) {
			t.Errorf("%+v: %v, logged %v\nstdout: %s\nstderr: %s", test, runErr, err == nil, &stdout, &stderr)
		}
	}
}

func TestEvalLogAfterASignal(t *testing.T) {
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		for _, rate := range []string{"hz(1, day)", "999"} { // waiting, and at full speed
			t.Run(fmt.Sprint(sig, " at ", rate), func(t *testing.T) {
				cmd := evalCommand(t, `
end: years(1)
channels: {c: {type: stream, command: cat > partial; mv partial received}}
effects: {e: {channel: c, trigger: '`+rate+`', generator: {type: number, minimum: 1, step: 1}}}`, "--realtime")
				if err := cmd.Start(); err != nil {
					t.Fatal(err)
				}
				evalAwait(t, "a logged input", func() bool {
					_, err := evalLog(cmd.Dir, "select id from inputs")
					return err == nil
				})
				// A terminal signals the whole foreground group.
				if err := syscall.Kill(-cmd.Process.Pid, sig); err != nil {
					t.Fatal(err)
				}
				if err := cmd.Wait(); sig != syscall.SIGKILL && cmd.ProcessState.ExitCode() != 1 {
					t.Errorf("got %v, want exit status 1", err)
				}
				var received []byte
				evalAwait(t, "the stream to end", func() bool {
					var err error
					received, err = os.ReadFile(filepath.Join(cmd.Dir, "received"))
					return err == nil
				})

				if verdict, err := evalLog(cmd.Dir, "pragma integrity_check"); verdict != "ok" {
					t.Fatalf("the log is damaged: %s %v", verdict, err)
				}
				logged, err := evalLog(cmd.Dir, "select group_concat(data || char(10), '') from inputs")
				if err != nil || !strings.HasPrefix(string(received), logged) ||
					sig != syscall.SIGKILL && logged != string(received) {
					t.Errorf("logged %d inputs, received %d: %v", strings.Count(logged, "\n"),
						strings.Count(string(received), "\n"), err)
				}
			})
		}
	}
}

func TestEvalIntoAClosedPipe(t *testing.T) {
	cmd := evalCommand(t, "effects: {e: {trigger: 999, generator: {type: number}}}", "--stdout")
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	stdout.Close()
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("got %v, want exit status 1", err)
	}
	last, err := evalLog(cmd.Dir, "select data ->> 'key' from metadata order by rowid desc")
	if last != "simulation_end" {
		t.Errorf("the log was not finished: %q, %v", last, err)
	}
}
