package network

import (
	"os"
	"syscall"
)

// Package syscall lacks these numbers on some systems.
const (
	optionError     = syscall.SO_ERROR
	optionType      = syscall.SO_TYPE
	optionReusePort = 15
	flagPeek        = syscall.MSG_PEEK
	flagTruncated   = syscall.MSG_TRUNC
)

func makeSocketFile(path string) error { return syscall.Mknod(path, syscall.S_IFSOCK|0o777, 0) }

func isSocketFile(info os.FileInfo) bool { return info.Mode()&os.ModeSocket != 0 }

// systemOption returns the value of an option that only this system has, or nil.
func systemOption(name int) []int32 {
	if name == syscall.SO_PEERCRED {
		return []int32{int32(os.Getpid()), int32(os.Geteuid()), int32(os.Getegid())}
	}
	return nil
}
