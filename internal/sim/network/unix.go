package network

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// maxPath is the length of sun_path, less the zero that ends it.
const maxPath = 107

// A socketFile is the file of a Unix socket. It is a real one, since programs remove it,
// change its mode and wait for it to appear, but no real socket stands behind it.
type socketFile struct {
	path   string // absolute
	info   os.FileInfo
	socket *socket
}

// bindPath gives a Unix socket its name. An empty one asks for any abstract name.
func (h *host) bindPath(s *socket, local address) error {
	if len(local.path) > maxPath {
		return syscall.EINVAL
	}
	if local.path == "" {
		number, err := h.pick(s.kind, serverRange)
		if err != nil {
			return err
		}
		local.path = fmt.Sprintf("@%05x", number)
	}
	if local.abstract() {
		return h.claim(s, local)
	}
	if err := makeSocketFile(local.path); errors.Is(err, os.ErrExist) {
		return syscall.EADDRINUSE
	} else if err != nil {
		return cause(err)
	}
	info, err := os.Stat(local.path)
	if err != nil {
		return cause(err)
	}
	path, err := filepath.Abs(local.path)
	if err != nil {
		return err
	}
	h.files = append(h.files, socketFile{path, info, s})
	s.local, s.bound = local, true
	return nil
}

// findFile returns the socket behind a path.
func (h *host) findFile(kind int, to address) (*socket, error) {
	if len(to.path) > maxPath {
		return nil, syscall.EINVAL
	}
	info, err := os.Stat(to.path)
	if err != nil {
		return nil, cause(err)
	}
	// The newest comes first, since it may have the inode of one that was removed.
	for _, file := range slices.Backward(h.files) {
		switch s := file.socket; {
		case !os.SameFile(info, file.info):
			continue
		case s.closed:
			return nil, syscall.ECONNREFUSED
		case s.kind != kind:
			return nil, syscall.EPROTOTYPE
		case s.kind != syscall.SOCK_DGRAM && !s.listening:
			return nil, syscall.ECONNREFUSED
		default:
			return s, nil
		}
	}
	if info.Mode()&os.ModeSocket != 0 {
		remember(port{}, outside(kind, to))
	}
	return nil, syscall.ECONNREFUSED
}

// forgetFiles removes the files that the execution left, which would be in the way of the next.
func (h *host) forgetFiles() {
	h.files = slices.DeleteFunc(h.files, func(file socketFile) bool {
		if file.socket.execution == 0 {
			return false
		}
		if info, err := os.Stat(file.path); err == nil && os.SameFile(info, file.info) && isSocketFile(info) {
			_ = os.Remove(file.path) // if it stays, the next bind says so
		}
		return true
	})
}

// cause returns the error of the system call, without the path that package os adds.
func cause(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	return err
}
