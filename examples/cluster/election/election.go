// Package election elects at most one candidate for each term, by the votes of a majority, over UDP.
// Nothing in it knows of unravel.
package election

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"time"
)

// A Config describes the voters, and has the bugs.
type Config struct {
	Voters []string
	// VoteFirst is a bug: a voter answers before it has written its vote down.
	VoteFirst bool
	// CountAnswers is a bug: a candidate counts answers, and not who gave them.
	CountAnswers bool
}

// RunVoter runs a voter, whose votes are files with a prefix. It returns only if that fails.
func (c Config) RunVoter(prefix string) error {
	conn, err := net.ListenPacket("udp", ":7000")
	if err != nil {
		return err
	}
	for {
		if err := c.vote(conn, prefix); err != nil {
			return err
		}
	}
}

// vote answers a request, unless it has voted in that term. A file named after the term says so.
func (c Config) vote(conn net.PacketConn, prefix string) error {
	term := make([]byte, 1)
	_, candidate, err := conn.ReadFrom(term)
	if err != nil {
		return err
	}
	record := fmt.Sprint(prefix, term[0])
	if _, err := os.Stat(record); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if !c.VoteFirst {
		if err := os.WriteFile(record, nil, 0o600); err != nil {
			return err
		}
	}
	if _, err := conn.WriteTo(term, candidate); err != nil || !c.VoteFirst {
		return err
	}
	return os.WriteFile(record, nil, 0o600)
}

// Campaign asks the voters in turn until it has a majority for a term, and reports whether it got one.
func (c Config) Campaign(term byte) (won bool, err error) {
	conn, err := net.ListenPacket("udp", ":0")
	if err != nil {
		return false, err
	}
	defer conn.Close()
	answers, voted := 0, map[string]bool{}
	for _, name := range c.Voters {
		voter, err := net.ResolveUDPAddr("udp", name+":7000")
		if err != nil {
			return false, err
		}
		_, err = conn.WriteTo([]byte{term}, voter)
		if err := errors.Join(err, conn.SetReadDeadline(time.Now().Add(time.Second))); err != nil {
			return false, err
		}
		if _, from, err := conn.ReadFrom(make([]byte, 1)); err == nil {
			answers++
			voted[from.String()] = true
		}
		if 2*len(voted) > len(c.Voters) || c.CountAnswers && 2*answers > len(c.Voters) {
			return true, nil
		}
	}
	return false, nil
}
