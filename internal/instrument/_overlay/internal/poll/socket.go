package poll

// This file hands the options and the descriptor of a simulated socket to the
// simulated network. Package net does so for all else.

import (
	"syscall"
	"unsafe"
)

// UnravelError returns what this package would for an error of a simulated socket.
func UnravelError(err error) error {
	if err == syscall.EBADF {
		return ErrNetClosing
	}
	return err
}

func unravelBytes[T any](value *T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value))
}

func (fd *FD) unravelSetInt(level, name, value int) error {
	return UnravelError(fd.Unravel.SetOption(level, name, unravelBytes(new(int32(value)))))
}

func (fd *FD) unravelSetLinger(level, name int, linger *syscall.Linger) error {
	return UnravelError(fd.Unravel.SetOption(level, name, unravelBytes(new(*linger))))
}

func (fd *FD) unravelGetInt(level, name int) (int, error) {
	var value int32
	_, err := fd.Unravel.Option(level, name, unravelBytes(&value))
	return int(value), UnravelError(err)
}
