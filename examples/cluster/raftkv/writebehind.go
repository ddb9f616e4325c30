package raftkv

import (
	"time"

	"github.com/hashicorp/raft"
)

// A writeBehind keeps the log in memory, and changes the disk a little later. It is fast, and wrong.
type writeBehind struct {
	*raft.InmemStore
	disk    raft.LogStore
	changes chan func() error
}

func newWriteBehind(disk raft.LogStore) (raft.LogStore, error) {
	w := &writeBehind{InmemStore: raft.NewInmemStore(), disk: disk, changes: make(chan func() error, 1024)}
	last, err := disk.LastIndex()
	for index := uint64(1); index <= last && err == nil; index++ {
		entry := new(raft.Log)
		if err = disk.GetLog(index, entry); err == nil {
			err = w.StoreLog(entry)
		}
	}
	go func() {
		for change := range w.changes {
			time.Sleep(5 * time.Millisecond)
			if err := change(); err != nil {
				panic(err)
			}
		}
	}()
	return w, err
}

func (w *writeBehind) StoreLogs(entries []*raft.Log) error {
	w.changes <- func() error { return w.disk.StoreLogs(entries) }
	return w.InmemStore.StoreLogs(entries)
}

func (w *writeBehind) DeleteRange(first, last uint64) error {
	w.changes <- func() error { return w.disk.DeleteRange(first, last) }
	return w.InmemStore.DeleteRange(first, last)
}
