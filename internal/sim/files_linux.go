package sim

// This file closes the files of a node that crashes.
//
// A record lock of POSIX belongs to the whole process, so a library that takes such locks, as SQLite does,
// keeps a table of them by inode in package-level variables. That table outlasts a crash. A file with such
// a lock is therefore replaced by a copy, which the table does not know.

import (
	"math"
	"os"
	"strconv"
	"syscall"

	"github.com/unravel-go/unravel/internal/instrument/hook"
)

// Package syscall has no names for these, which are the same on amd64 and arm64.
const (
	openPathOnly    = 0x200000 // O_PATH
	getOpenFileLock = 36       // F_OFD_GETLK
)

const descriptorDir = "/proc/self/fd/"

// deadLife owns the descriptors that crashes have left. No node has that number.
const deadLife = math.MaxUint32

// closeFiles closes the files that a life of a node has open, which also gives up its locks on them.
//
// Their descriptors stay taken: an os.File that is garbage closes its own at some later time, when the
// number would be another file's. That of a locked file keeps its inode, lest a new file get the number.
func closeFiles(life uint32) {
	descriptors := descriptorsOf(life)
	if len(descriptors) == 0 {
		return
	}
	defer unhookFiles()()
	standIns := map[int]string{}
	for _, descriptor := range descriptors { // before any is closed, which would drop the locks
		standIns[descriptor] = os.DevNull
		if hasRecordLock(descriptor) {
			standIns[descriptor] = pathOf(descriptor)
		}
	}
	for _, descriptor := range descriptors {
		standIn, flags := standIns[descriptor], syscall.O_RDONLY
		if standIn != os.DevNull {
			flags = openPathOnly
			if !openBeyond(life, descriptor) {
				_ = replaceWithCopy(descriptor) // it may have been removed or replaced already
			}
		}
		_ = syscall.Flock(descriptor, syscall.LOCK_UN) // a mapping of the file would keep the lock
		if opened, err := syscall.Open(standIn, flags|syscall.O_CLOEXEC, 0); err == nil {
			_ = syscall.Dup3(opened, descriptor, syscall.O_CLOEXEC) // else the file stays open
			_ = syscall.Close(opened)
		}
		link.Files[descriptor] = deadLife
		leftovers.files++
	}
}

// sharesLockedFile reports whether a life of a node has a file with a record lock that another host has
// open too. No copy can then take its place.
func sharesLockedFile(life uint32) bool {
	defer unhookFiles()()
	for _, descriptor := range descriptorsOf(life) {
		if hasRecordLock(descriptor) && openBeyond(life, descriptor) {
			return true
		}
	}
	return false
}

// unhookFiles keeps the scheduler's own use of files from being taken for the subject's, until restore is called.
func unhookFiles() (restore func()) {
	onChange, onInput := hook.OnChange, hook.OnInput
	hook.OnChange, hook.OnInput = nil, nil
	return func() { hook.OnChange, hook.OnInput = onChange, onInput }
}

func descriptorsOf(life uint32) (descriptors []int) {
	for descriptor, owner := range link.Files[:link.FilesEnd] {
		if owner == life {
			descriptors = append(descriptors, descriptor)
		}
	}
	return descriptors
}

func pathOf(descriptor int) string { return descriptorDir + strconv.Itoa(descriptor) }

// hasRecordLock reports whether this process holds one on any part of an open file.
func hasRecordLock(descriptor int) bool {
	lock := syscall.Flock_t{Type: syscall.F_WRLCK}
	err := syscall.FcntlFlock(uintptr(descriptor), getOpenFileLock, &lock)
	return err == nil && lock.Type != syscall.F_UNLCK && int(lock.Pid) == os.Getpid()
}

// openBeyond reports whether anything in the process but a life of a node has the file of a descriptor open.
func openBeyond(life uint32, descriptor int) bool {
	file, _ := os.Stat(pathOf(descriptor))
	entries, _ := os.ReadDir(descriptorDir) // without them, nothing is known to have it
	for _, entry := range entries {
		other, _ := strconv.Atoi(entry.Name())
		if other >= len(link.Files) || link.Files[other] == life || link.Files[other] == deadLife {
			continue
		}
		if info, err := os.Stat(pathOf(other)); err == nil && os.SameFile(file, info) {
			return true
		}
	}
	return false
}

// replaceWithCopy gives the name of an open file to a new one with the same contents.
func replaceWithCopy(descriptor int) error {
	name, err := os.Readlink(pathOf(descriptor))
	if err != nil {
		return err
	}
	info, err := os.Stat(name)
	if err != nil {
		return err
	}
	contents, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	copied := name + ".unravel"
	if err := os.WriteFile(copied, contents, info.Mode()); err != nil {
		return err
	}
	return os.Rename(copied, name)
}
