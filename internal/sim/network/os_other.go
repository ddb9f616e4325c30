//go:build !linux

package network

import "os"

// Package syscall lacks these numbers on some systems. They are those of BSD.
const (
	optionError     = 0x1007
	optionType      = 0x1008
	optionReusePort = 0x200
	flagPeek        = 0x2
	flagTruncated   = 0x10
)

// makeSocketFile makes an empty regular file, since only a real socket can make one of its own type.
func makeSocketFile(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o777)
	if err != nil {
		return err
	}
	return file.Close()
}

func isSocketFile(info os.FileInfo) bool { return info.Mode().IsRegular() && info.Size() == 0 }

func systemOption(int) []int32 { return nil }
