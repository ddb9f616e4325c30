package raftkv

import (
	"errors"
	"slices"
	"time"

	"github.com/unravel-go/unravel/examples/cluster/internal/web"
)

// A Client lists the servers, in the order in which it asks them.
type Client []string

const (
	probeTimeout   = 200 * time.Millisecond
	requestTimeout = time.Minute
	retryWait      = 100 * time.Millisecond
)

// Get reads a key, and tries until it has an answer.
func (c Client) Get(key int64) int64 {
	for i := 0; ; i++ {
		if value, err := web.Call(requestTimeout, "%s/get?key=%d", c.server(i), key); err == nil {
			return value
		}
	}
}

// Put writes a key. It looks for a leader first, since a write that has no answer cannot be sent again:
// after an error it may take effect or not.
func (c Client) Put(key, value int64) error {
	for i := 0; ; i++ {
		server := c.server(i)
		if _, err := web.Call(probeTimeout, "%s/leads", server); err != nil {
			continue
		}
		_, err := web.Call(requestTimeout, "%s/put?key=%d&value=%d", server, key, value)
		if !errors.Is(err, web.ErrRefused) {
			return err
		}
	}
}

// server returns the one for an attempt, and waits before each round but the first.
func (c Client) server(attempt int) string {
	if attempt > 0 && attempt%len(c) == 0 {
		time.Sleep(retryWait)
	}
	return c[attempt%len(c)]
}

// LeaderFirst returns a client that asks the present leader before the others.
func (c Client) LeaderFirst() Client {
	for i, server := range c {
		if _, err := web.Call(probeTimeout, "%s/leads", server); err == nil {
			return slices.Concat(c[i:], c[:i])
		}
	}
	return c
}
