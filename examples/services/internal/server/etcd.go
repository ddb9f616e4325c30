package server

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// An EtcdCluster is a running cluster. Its methods are not safe for concurrent
// use.
type EtcdCluster struct {
	// Endpoints holds the URL at which each member serves clients.
	Endpoints []string

	dirs    []string
	args    [][]string
	members []*process
}

// Etcd starts an empty cluster of n members that lives until the test ends.
func Etcd(t testing.TB, n int) *EtcdCluster {
	t.Helper()
	if _, err := exec.LookPath("etcd"); err != nil {
		missing(t, "etcd", "etcd-server", "etcd")
	}
	ports := freePorts(t, 2*n)
	url := func(port int) string { return fmt.Sprintf("http://127.0.0.1:%d", port) }
	var peers []string
	for i := range n {
		peers = append(peers, fmt.Sprintf("m%d=%s", i, url(ports[n+i])))
	}

	c := &EtcdCluster{members: make([]*process, n)}
	for i := range n {
		dir, client, peer := t.TempDir(), url(ports[i]), url(ports[n+i])
		c.Endpoints, c.dirs = append(c.Endpoints, client), append(c.dirs, dir)
		c.args = append(c.args, []string{
			"--name", fmt.Sprint("m", i), "--data-dir", filepath.Join(dir, "data"),
			"--listen-client-urls", client, "--advertise-client-urls", client,
			"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer,
			"--initial-cluster", strings.Join(peers, ","),
			"--heartbeat-interval", "30", "--election-timeout", "300", // to recover quickly
		})
		if err := c.launch(i); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { c.Kill(i) })
	}
	for i := range n {
		if err := c.await(t.Context(), i); err != nil {
			t.Fatal(err)
		}
	}
	return c
}

// Kill ends member i at once, as a crash would.
func (c *EtcdCluster) Kill(i int) { c.members[i].stop(os.Kill) }

// Restart starts a member that was killed, and waits until it has rejoined.
func (c *EtcdCluster) Restart(ctx context.Context, i int) error {
	if err := c.launch(i); err != nil {
		return err
	}
	return c.await(ctx, i)
}

func (c *EtcdCluster) launch(i int) error {
	cmd := exec.Command("etcd", c.args[i]...)
	cmd.Env = []string{} // so that no ETCD_ variable points it at another cluster
	p, err := start(cmd, c.dirs[i])
	if err == nil {
		c.members[i] = p
	}
	return err
}

func (c *EtcdCluster) await(ctx context.Context, i int) error {
	client := http.Client{Timeout: time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	return c.members[i].await(ctx, func() bool {
		response, err := client.Get(c.Endpoints[i] + "/health")
		if err != nil {
			return false
		}
		response.Body.Close()
		return response.StatusCode == http.StatusOK
	})
}
