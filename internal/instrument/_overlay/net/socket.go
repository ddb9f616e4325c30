package net

// This file opens simulated sockets. A netFD has one in pfd.Unravel, or else is real.
//
// Functions are marked norace so that their accesses are not steps.

import (
	"context"
	"internal/poll"
	"os"
	"syscall"
	"time"
	_ "unsafe"
)

//go:linkname unravelInside runtime.unravelInside
func unravelInside() bool

// unravelControlled reports whether the caller may use the simulated network.
//
//go:norace
func unravelControlled() bool { return unravelInside() && syscall.UnravelNetwork() != nil }

// unravelExecuting reports whether the caller is part of an execution, and so may use no other.
//
//go:norace
func unravelExecuting() bool { return unravelControlled() && syscall.UnravelNetwork().Executing() }

//go:norace
func (fd *netFD) unravelSimulated() bool { return fd.pfd.Unravel != nil }

// unravelError returns the error of a real socket for that of a simulated one.
func unravelError(call string, err error) error {
	if err == nil {
		return nil
	}
	return wrapSyscallError(call, poll.UnravelError(err))
}

// unravelSimulates reports whether socket is to return a simulated one.
//
//go:norace
func unravelSimulates(family, sotype int, raddr sockaddr) bool {
	if !unravelControlled() {
		return false
	}
	remote, _ := unravelConvert(family, raddr) // socket reports a bad address, either way
	return syscall.UnravelNetwork().Simulates(sotype, remote)
}

//go:norace
func unravelConvert(family int, addr sockaddr) (unravelAddress, error) {
	if addr == nil {
		return unravelAddress{}, nil
	}
	sa, err := addr.sockaddr(family)
	return syscall.UnravelAddress(sa), err
}

// unravelOpen stands in for socket.
//
//go:norace
func unravelOpen(ctx context.Context, network string, family, sotype int, ipv6only bool, laddr, raddr sockaddr,
	control func(context.Context, string, string, syscall.RawConn) error) (*netFD, error) {
	socket, err := syscall.UnravelNetwork().Open(family, sotype, ipv6only)
	if err != nil {
		return nil, os.NewSyscallError("socket", err)
	}
	fd := unravelNewFD(socket, network, family, sotype)
	if control != nil {
		subject := raddr
		if subject == nil {
			subject = laddr
		}
		err = control(ctx, fd.ctrlNetwork(), subject.String(), newRawConn(fd))
	}
	if err == nil {
		err = fd.unravelBind(laddr)
	}
	switch {
	case err != nil:
	case raddr != nil:
		err = fd.unravelConnect(ctx, raddr)
	case sotype != syscall.SOCK_DGRAM:
		err = os.NewSyscallError("listen", fd.pfd.Unravel.Listen())
	}
	if err != nil {
		fd.Close()
		return nil, err
	}
	fd.unravelSetAddr()
	return fd, nil
}

//go:norace
func unravelNewFD(socket any, network string, family, sotype int) *netFD {
	fd := &netFD{net: network, family: family, sotype: sotype}
	fd.pfd.Unravel = socket.(unravelSocket)
	fd.pfd.Sysfd-- // not valid, should anything get past the patches
	return fd
}

//go:norace
func (fd *netFD) unravelBind(laddr sockaddr) error {
	local, err := unravelConvert(fd.family, laddr)
	if err != nil || local.Family == 0 {
		return err
	}
	return os.NewSyscallError("bind", fd.pfd.Unravel.Bind(local))
}

//go:norace
func (fd *netFD) unravelConnect(ctx context.Context, raddr sockaddr) error {
	remote, err := unravelConvert(fd.family, raddr)
	if err != nil {
		return err
	}
	err = fd.pfd.Unravel.Connect(remote)
	for err == syscall.EINPROGRESS {
		// The link is cut, and a kernel would send its first packet again each second.
		select {
		case <-ctx.Done():
			return mapErr(ctx.Err())
		case <-time.After(time.Second):
		}
		err = fd.pfd.Unravel.Connect(remote)
	}
	if err != nil {
		return os.NewSyscallError("connect", err)
	}
	// A real dial, too, can be cancelled after the server has seen it.
	if err := ctx.Err(); err != nil {
		return mapErr(err)
	}
	fd.isConnected = true
	return nil
}

// unravelSetAddr is setAddr without the finalizer, which would close the socket at
// a time that no schedule decides.
//
//go:norace
func (fd *netFD) unravelSetAddr() {
	unravelMute(1)
	defer unravelMute(-1)
	local, remote := fd.pfd.Unravel.Addresses()
	fd.laddr = fd.addrFunc()(syscall.UnravelSockaddr(local))
	fd.raddr = fd.addrFunc()(syscall.UnravelSockaddr(remote))
}

//go:norace
func (fd *netFD) unravelAccept() (*netFD, error) {
	if !fd.unravelSimulated() {
		return nil, unravelRefuseReal()
	}
	socket, err := fd.pfd.Unravel.Accept()
	if err != nil {
		return nil, unravelError("accept", err)
	}
	accepted := unravelNewFD(socket, fd.net, fd.family, fd.sotype)
	accepted.unravelSetAddr()
	return accepted, nil
}

//go:norace
func (fd *netFD) unravelClose() error { return unravelError("close", fd.pfd.Unravel.Close()) }

//go:norace
func (fd *netFD) unravelShutdown(how int) error {
	return unravelError("shutdown", fd.pfd.Unravel.Shutdown(how != syscall.SHUT_WR, how != syscall.SHUT_RD))
}

//go:norace
func (fd *netFD) unravelSetDeadline(t time.Time, read, write bool) error {
	var after time.Duration
	if !t.IsZero() {
		unravelMute(1)
		after = time.Until(t)
		unravelMute(-1)
		if after == 0 {
			after = -1
		}
	}
	return poll.UnravelError(fd.pfd.Unravel.SetDeadline(int64(after), read, write))
}

func unravelRefuse(what string) error { return syscall.UnravelNetwork().Refuse(what) }

func unravelRefuseReal() error {
	return unravelRefuse("a real socket, which was opened outside the execution")
}
