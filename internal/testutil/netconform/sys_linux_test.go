package netconform_test

import (
	"errors"
	"net"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/unravel-go/unravel/explore"
)

func control(t *explore.T, c net.Conn, f func(fd int) error) {
	t.Helper()
	raw, err := c.(syscall.Conn).SyscallConn()
	if err != nil {
		t.Fatal(err)
	}
	var inner error
	err = raw.Control(func(fd uintptr) { inner = f(int(fd)) })
	if err := errors.Join(err, inner); err != nil {
		t.Fatal(err)
	}
}

func TestSystemCalls(t *testing.T) {
	once(t, func(t *explore.T) {
		client, server, stop, err := pipe("tcp", "127.0.0.1:0")()
		if err != nil {
			t.Fatal(err)
		}
		defer stop()
		control(t, client, func(fd int) error {
			errSet := unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, 20)
			timeout, errGet := unix.GetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT)
			_, errInfo := unix.GetsockoptTCPInfo(fd, unix.IPPROTO_TCP, unix.TCP_INFO)
			peer, errPeer := unix.Getpeername(fd)
			if timeout != 20 || peer.(*unix.SockaddrInet4).Port != server.LocalAddr().(*net.TCPAddr).Port {
				t.Errorf("the timeout is %d, and the peer is %v", timeout, peer)
			}
			_, errWrite := unix.Write(fd, []byte("text"))
			return errors.Join(errSet, errGet, errInfo, errPeer, errWrite)
		})
		control(t, server, func(fd int) error {
			got := make([]byte, 4)
			_, err := unix.Read(fd, got)
			if string(got) != "text" {
				t.Errorf("read %q", got)
			}
			return err
		})
	})
}

func TestUnknownCallIsNamed(t *testing.T) {
	report := explore.Find(t, explore.Func(func(t *explore.T) {
		client, _, stop, err := pipe("tcp", "127.0.0.1:0")()
		if err != nil {
			t.Fatal(err)
		}
		defer stop()
		control(t, client, func(fd int) error {
			_, err := unix.IoctlGetInt(fd, unix.SIOCOUTQ)
			return err
		})
	}))
	if !strings.Contains(report.String(), "not simulated: system call") {
		t.Error(report)
	}
}

func TestReusePort(t *testing.T) {
	once(t, func(t *explore.T) {
		config := net.ListenConfig{Control: func(_, _ string, raw syscall.RawConn) (err error) {
			errControl := raw.Control(func(fd uintptr) {
				err = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_REUSEPORT, 1)
			})
			return errors.Join(errControl, err)
		}}
		for range 2 {
			if _, err := config.Listen(t.Context(), "tcp", "127.0.0.1:80"); err != nil {
				t.Error(err)
			}
		}
		if _, err := net.Listen("tcp", "127.0.0.1:80"); !errors.Is(err, syscall.EADDRINUSE) {
			t.Errorf("without the option: %v", err)
		}
	})
}
