package network

// This file remembers what an execution wanted and the simulation could not give it.

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	_ "unsafe" // for go:linkname
)

const advice = "explore.Stress runs on the real network"

// maxNotes is enough to name a cause, and stops a scan of ports from filling memory.
const maxNotes = 64

// A note says what was wanted. If that was a port, the note goes when something binds it.
type note struct {
	port port
	text string
}

var notes []note

// unknownCall is the number of a system call that was given a simulated descriptor and
// went to the kernel, which refused it, or 0. Package syscall sets it.
//
//go:linkname unknownCall unravel.unknownCall
var unknownCall uintptr

// Unsimulated says what the current or last execution wanted that is not
// simulated, such as a server outside the simulation, or "" if there was nothing. The
// execution got an error for it, so a failure may be no fault of the subject.
func Unsimulated() string {
	var texts []string
	for _, n := range notes[:min(len(notes), 3)] {
		texts = append(texts, n.text)
	}
	if unknownCall != 0 {
		texts = append(texts, fmt.Sprintf("used what is not simulated: system call %d on a socket", unknownCall))
	}
	if texts == nil {
		return ""
	}
	return "the execution " + strings.Join(texts, ", and ") + "; " + advice
}

func remember(p port, text string) {
	n := note{p, text}
	if execution != 0 && len(notes) < maxNotes && !slices.Contains(notes, n) {
		notes = append(notes, n)
	}
}

// withdraw drops the notes on a port. Its clients only came before their server.
func withdraw(p port) { notes = slices.DeleteFunc(notes, func(n note) bool { return n.port == p }) }

func outside(kind int, to address) string {
	verb := "dialled "
	if kind == syscall.SOCK_DGRAM {
		verb = "sent to "
	}
	return verb + to.String() + ", a server outside the simulation"
}

func (simulator) Refuse(what string) error {
	mute()
	defer unmute()
	remember(port{}, "used what is not simulated: "+what)
	return fmt.Errorf("%w: unravel does not simulate %s; %s", errors.ErrUnsupported, what, advice)
}

// An unreachableError is what a dial gets for an address that no simulated host has.
type unreachableError struct{}

func (unreachableError) Error() string {
	return "network is unreachable: the server is outside unravel's simulation; " + advice
}

func (unreachableError) Unwrap() error { return syscall.ENETUNREACH }
