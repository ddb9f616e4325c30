package sim

// This file keeps injected faults apart from the test's removal of a node's files.
//
// A test that ends with "defer os.RemoveAll(dir)" expects its servers to be idle by then. A fault could
// leave one in the middle of a request or of a restart, where it would fail for want of its directory.

import (
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/sim/network"
)

// UsingFile says that the caller, which is muted, is about to open or look at a file.
func UsingFile(path string) {
	if !watchingFiles() || theRun.current.node == nil {
		return
	}
	n := theRun.current.node
	if n.paths == nil {
		n.paths = map[string]bool{}
	}
	path = absolute(path)
	// A file that it uses only later may be one that it has made for the test to take away.
	if theRun.cluster.starting == 0 {
		path = filepath.Dir(path)
	}
	n.paths[path] = true
}

// ChangingFile says that the caller, which is muted, is about to do an operation of hook.OnChange.
func ChangingFile(operation, path string) {
	if watchingFiles() && operation == "remove" && theRun.current.node == nil {
		theRun.beforeRemoval(absolute(path))
		return
	}
	UsingFile(path)
}

func watchingFiles() bool { return Executing() && theRun.config.Faults != 0 && theRun.HadNodes() }

func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil {
		return full
	}
	return path
}

// beforeRemoval ends the injected faults and lets the nodes come to rest, if one needs what the test is
// about to remove. The faults that the test has done itself go on, since it may be wiping a disk.
func (r *Run) beforeRemoval(removed string) {
	c := &r.cluster
	if !slices.ContainsFunc(c.nodes, func(n *Node) bool { return !n.stopped && n.needs(removed) }) {
		return
	}
	call := c.call
	c.call = 0
	r.running = link.Turn
	if r.FirstFault != 0 {
		c.act(func(a action) bool { return !a.byTest })
		network.Deliver(math.MaxInt64)
	}
	r.WaitQuiet()
	if !c.over {
		c.call = call
	}
	for _, n := range c.nodes {
		n.lostFiles = n.lostFiles || n.needs(removed)
	}
}

// needs reports whether the node needs a file, or anything in a directory.
func (n *Node) needs(path string) bool {
	for used := range n.paths {
		if used == path || strings.HasPrefix(used, path+string(filepath.Separator)) {
			return true
		}
	}
	return false
}

// cannotRestart reports whether the node's files would keep it from starting again after a crash. It makes
// system calls, and so is not for the middle of a step.
func (n *Node) cannotRestart() bool { return n.lostFiles || n.life != 0 && sharesLockedFile(n.life) }
