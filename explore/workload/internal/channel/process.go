package channel

import (
	"bufio"
	"errors"
	"math"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"
)

// linger is how long the children of a command may outlast it, or its SIGTERM.
const linger = 2 * time.Second

// The pipes that a command inherits.
const (
	stdout = iota
	stderr
	// Nothing is written to the lifeline. It stays open while any child lives,
	// even one whose output goes elsewhere. Asking after the process group would
	// not do: where init reaps no orphans, they stay in it for ever.
	lifeline
	pipes
)

// A process is a shell command in a process group of its own.
type process struct {
	group *os.Process
	// exited is closed when the shell has exited. done is closed when its
	// output is drained too, and nothing of its group is left.
	exited, done chan struct{}
	err          error // the shell's; set before exited
	abandoned    error // set before done, if children had to be killed
}

func start(c Config, command string, env []string, stdin *os.File, inputID int64) (*process, error) {
	cmd := exec.Command("sh", "-c", "--", command)
	cmd.Dir, cmd.Env = c.Dir, slices.Concat(c.Env, env)
	if stdin != nil {
		cmd.Stdin = stdin
	}
	isolate(cmd)

	// The pipes are ours and not exec's, so that Wait neither waits for them
	// nor closes them with lines unread.
	var readers sync.WaitGroup
	var readEnds, writeEnds []*os.File
	defer func() {
		for _, w := range writeEnds {
			w.Close()
		}
	}()
	for pipe := range pipes {
		r, w, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		readEnds, writeEnds = append(readEnds, r), append(writeEnds, w)
		readers.Go(func() {
			defer r.Close()
			lines := bufio.NewScanner(r)
			lines.Buffer(nil, math.MaxInt)
			for lines.Scan() {
				if len(lines.Bytes()) > 0 && pipe != lifeline {
					c.Output(inputID, pipe == stderr, lines.Text())
				}
			}
		})
	}
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = writeEnds[stdout], writeEnds[stderr], writeEnds[lifeline:]
	if err := cmd.Start(); err != nil {
		return nil, err
	}

	p := &process{group: cmd.Process, exited: make(chan struct{}), done: make(chan struct{})}
	drained := make(chan struct{})
	go func() {
		readers.Wait()
		close(drained)
	}()
	go func() {
		defer close(p.done)
		p.err = cmd.Wait()
		close(p.exited)
		stillRunning := !within(drained, linger)
		if signalGroup(p.group, syscall.SIGKILL) == nil && stillRunning {
			p.abandoned = errors.New("the command left processes running, and they were killed; " +
				"end it with wait or kill")
		}
		// Only a daemon that left the group can hold a pipe now.
		for pipe, wait := range [pipes]time.Duration{stdout: grace, stderr: grace} {
			_ = readEnds[pipe].SetReadDeadline(time.Now().Add(wait))
		}
		<-drained
	}()
	return p, nil
}

// stop ends the whole group and waits for its output.
func (p *process) stop() {
	// Both signals fail only if the group is gone.
	_ = signalGroup(p.group, syscall.SIGTERM)
	if !within(p.done, linger) {
		_ = signalGroup(p.group, syscall.SIGKILL)
		<-p.done
	}
}
