// Package etcdraft is a replicated counter on go.etcd.io/raft. Its servers talk to each other over UDP,
// and to clients over HTTP. Nothing in it knows of unravel.
package etcdraft

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"sync"
	"time"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"github.com/unravel-go/unravel/examples/cluster/internal/web"
)

// Servers is how many there are. They count from 1.
const Servers = 3

// Name returns the host name of a server.
func Name(id uint64) string { return fmt.Sprint("n", id) }

// A Config describes one server.
type Config struct {
	ID uint64
	// Disk is what outlasts a crash.
	Disk *raft.MemoryStorage
	// NoSessions is a bug: a request that is sent again is applied again.
	NoSessions bool
	// LocalReads is a bug: a server that believes itself the leader answers reads from its own state.
	LocalReads bool
}

// NewDisk returns the disk of a server in a new cluster.
func NewDisk() (*raft.MemoryStorage, error) {
	disk := raft.NewMemoryStorage()
	first := &raftpb.SnapshotMetadata{
		Index: new(uint64(1)), Term: new(uint64(1)), ConfState: &raftpb.ConfState{Voters: []uint64{1, 2, 3}},
	}
	return disk, disk.ApplySnapshot(&raftpb.Snapshot{Metadata: first})
}

// A request is an entry of the log. A read is one that adds nothing.
type request struct{ ID, Add int64 }

type server struct {
	Config
	conn net.PacketConn

	mu      sync.Mutex
	node    *raft.RawNode
	count   int64
	applied map[int64]bool
	waiting map[int64]chan int64
}

const (
	tick           = 100 * time.Millisecond
	requestTimeout = 500 * time.Millisecond
)

// Run runs a server, and returns only if that fails.
func Run(c Config) (err error) {
	s := &server{Config: c, applied: map[int64]bool{}, waiting: map[int64]chan int64{}}
	s.node, err = raft.NewRawNode(&raft.Config{
		ID: c.ID, Storage: c.Disk, ElectionTick: 10, HeartbeatTick: 1, MaxSizePerMsg: 1000, MaxInflightMsgs: 16,
		DisableProposalForwarding: true, Logger: &raft.DefaultLogger{Logger: log.New(io.Discard, "", 0)},
	})
	if err != nil {
		return err
	}
	if s.conn, err = net.ListenPacket("udp", ":7000"); err != nil {
		return err
	}
	go s.receive()
	go func() {
		for range time.Tick(tick) {
			s.step(s.node.Tick)
		}
	}()
	return web.Serve(map[string]web.Handler{"/add": s.add})
}

func (s *server) receive() {
	buffer := make([]byte, 1<<12)
	for {
		n, _, err := s.conn.ReadFrom(buffer)
		if err != nil {
			return
		}
		if message := new(raftpb.Message); proto.Unmarshal(buffer[:n], message) == nil {
			s.step(func() { _ = s.node.Step(message) }) // raft may ignore any message
		}
	}
}

// step gives the node an event, and does all that follows from it.
func (s *server) step(event func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	event()
	for s.node.HasReady() {
		ready := s.node.Ready()
		if err := s.store(ready); err != nil {
			panic(err)
		}
		for _, message := range ready.Messages {
			s.send(message)
		}
		for _, entry := range ready.CommittedEntries {
			s.apply(entry.Data)
		}
		s.node.Advance(ready)
	}
}

func (s *server) store(ready raft.Ready) error {
	if err := s.Disk.Append(ready.Entries); err != nil || raft.IsEmptyHardState(ready.HardState) {
		return err
	}
	return s.Disk.SetHardState(ready.HardState)
}

// send heeds no error, since raft sends again what gets lost.
func (s *server) send(message *raftpb.Message) {
	data, _ := proto.Marshal(message)
	if to, err := net.ResolveUDPAddr("udp", Name(message.GetTo())+":7000"); err == nil {
		_, _ = s.conn.WriteTo(data, to)
	}
}

func (s *server) apply(entry []byte) {
	var r request
	if json.Unmarshal(entry, &r) != nil { // a new leader's entry is empty
		return
	}
	if !s.applied[r.ID] || s.NoSessions {
		s.applied[r.ID] = true
		s.count += r.Add
	}
	if answer := s.waiting[r.ID]; answer != nil {
		delete(s.waiting, r.ID)
		answer <- s.count
	}
}

func (s *server) add(parameter func(string) int64) (int64, error) {
	r, answer := request{ID: parameter("id"), Add: parameter("n")}, make(chan int64, 1)
	entry, err := json.Marshal(r)
	if err != nil {
		return 0, err
	}
	s.step(func() {
		if r.Add == 0 && s.LocalReads && s.node.BasicStatus().RaftState == raft.StateLeader {
			answer <- s.count
		} else if err = s.node.Propose(entry); err == nil {
			s.waiting[r.ID] = answer
		}
	})
	if err != nil {
		return 0, web.ErrRefused
	}
	select {
	case count := <-answer:
		return count, nil
	case <-time.After(requestTimeout):
		return 0, errors.New("not committed in time")
	}
}

// Add adds n to the counter and returns the count, trying each server in turn until one answers.
// No two requests may have the same id.
func Add(id, n int64) int64 {
	for attempt := uint64(0); ; attempt++ {
		count, err := web.Call(2*requestTimeout, "%s/add?id=%d&n=%d", Name(attempt%Servers+1), id, n)
		if err == nil {
			return count
		}
		time.Sleep(tick)
	}
}
