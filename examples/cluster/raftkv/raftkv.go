// Package raftkv is a key-value store on hashicorp/raft, over its TCP transport and with its default
// timeouts. Nothing in it knows of unravel.
package raftkv

import (
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"github.com/unravel-go/unravel/examples/cluster/internal/web"
)

// A Config describes one server.
type Config struct {
	Name  string
	Peers []string // itself included
	Disk  Disk
	// LocalReads is a bug: a server that believes itself the leader answers reads from its own state.
	LocalReads bool
	// WriteBehind is a bug: entries of the log are acknowledged before they are on the disk.
	WriteBehind bool
}

// A Disk is what outlasts a crash.
type Disk struct {
	Store     *raft.InmemStore
	Snapshots *raft.InmemSnapshotStore
}

// NewDisk returns an empty disk.
func NewDisk() Disk { return Disk{raft.NewInmemStore(), raft.NewInmemSnapshotStore()} }

type server struct {
	raft       *raft.Raft
	state      *state
	localReads bool
	// caughtUp is the last term in which it has, as the leader, applied all that came before.
	caughtUp atomic.Uint64
}

// Run runs a server, and returns only if that fails.
func Run(c Config) error {
	address, err := net.ResolveTCPAddr("tcp", c.Name+":7000")
	if err != nil {
		return err
	}
	transport, err := raft.NewTCPTransport(":7000", address, 3, 10*time.Second, io.Discard)
	if err != nil {
		return err
	}
	config := raft.DefaultConfig()
	config.LocalID, config.Logger = raft.ServerID(c.Name), hclog.NewNullLogger()
	var members raft.Configuration
	for _, peer := range c.Peers {
		member := raft.Server{ID: raft.ServerID(peer), Address: raft.ServerAddress(peer + ":7000")}
		members.Servers = append(members.Servers, member)
	}
	err = raft.BootstrapCluster(config, c.Disk.Store, c.Disk.Store, c.Disk.Snapshots, transport, members)
	if err != nil && !errors.Is(err, raft.ErrCantBootstrap) {
		return err
	}
	var log raft.LogStore = c.Disk.Store
	if c.WriteBehind {
		if log, err = newWriteBehind(log); err != nil {
			return err
		}
	}
	s := &server{state: &state{values: map[int64]int64{}}, localReads: c.LocalReads}
	if s.raft, err = raft.NewRaft(config, s.state, log, c.Disk.Store, c.Disk.Snapshots, transport); err != nil {
		return err
	}
	return web.Serve(map[string]web.Handler{"/leads": s.leads, "/get": s.get, "/put": s.put})
}

func (s *server) leads(func(string) int64) (int64, error) {
	if s.raft.State() != raft.Leader {
		return 0, web.ErrRefused
	}
	return 0, nil
}

func (s *server) put(parameter func(string) int64) (int64, error) {
	entry, err := json.Marshal(map[int64]int64{parameter("key"): parameter("value")})
	if err != nil {
		return 0, err
	}
	err = s.raft.Apply(entry, 0).Error()
	if errors.Is(err, raft.ErrNotLeader) {
		return 0, web.ErrRefused
	}
	return 0, err
}

func (s *server) get(parameter func(string) int64) (int64, error) {
	term := s.raft.CurrentTerm()
	if trusted := s.localReads && s.caughtUp.Load() == term && s.raft.State() == raft.Leader; !trusted {
		// A barrier is committed only if a majority still follows this server.
		if s.raft.Barrier(0).Error() != nil {
			return 0, web.ErrRefused
		}
		s.caughtUp.Store(term)
	}
	return s.state.get(parameter("key")), nil
}

// A state is the replicated map. An entry of the log, like a snapshot, is a map to merge into it.
type state struct {
	mu     sync.Mutex
	values map[int64]int64
}

func (s *state) get(key int64) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.values[key]
}

func (s *state) Apply(entry *raft.Log) any {
	s.mu.Lock()
	defer s.mu.Unlock()
	return json.Unmarshal(entry.Data, &s.values)
}

func (s *state) Snapshot() (raft.FSMSnapshot, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return snapshot(maps.Clone(s.values)), nil
}

func (s *state) Restore(from io.ReadCloser) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.values)
	return errors.Join(json.NewDecoder(from).Decode(&s.values), from.Close())
}

type snapshot map[int64]int64

func (s snapshot) Persist(sink raft.SnapshotSink) error {
	if err := json.NewEncoder(sink).Encode(s); err != nil {
		return errors.Join(err, sink.Cancel())
	}
	return sink.Close()
}

func (snapshot) Release() {}
