package net

// This file reads and writes simulated sockets, and keeps executions off real ones.

import (
	"internal/poll"
	"io"
	"syscall"
)

// unravelDiverted reports whether reads and writes of fd must not reach the kernel.
//
//go:norace
func (fd *netFD) unravelDiverted() bool { return fd.unravelSimulated() || unravelExecuting() }

//go:norace
func (fd *netFD) unravelReceive(call string, p []byte, flags int) (int, int, unravelAddress, error) {
	if !fd.unravelSimulated() {
		return 0, 0, unravelAddress{}, unravelRefuseReal()
	}
	n, flags, from, err := fd.pfd.Unravel.Receive(p, flags, false)
	if n == 0 && err == nil && fd.sotype != syscall.SOCK_DGRAM {
		return 0, flags, from, io.EOF
	}
	return n, flags, from, unravelError(call, err)
}

//go:norace
func (fd *netFD) unravelRead(p []byte) (int, error) {
	if len(p) == 0 && fd.unravelSimulated() {
		// This succeeds at once unless the socket is closed, and uses up no datagram.
		return 0, poll.UnravelError(fd.pfd.Unravel.Control(func(uintptr) {}))
	}
	n, _, _, err := fd.unravelReceive(readSyscallName, p, 0)
	return n, err
}

//go:norace
func (fd *netFD) unravelReadFrom(p []byte) (int, syscall.Sockaddr, error) {
	n, _, from, err := fd.unravelReceive(readFromSyscallName, p, 0)
	return n, syscall.UnravelSockaddr(from), err
}

//go:norace
func (fd *netFD) unravelReadFromInet(p []byte, sa syscall.Sockaddr) (int, error) {
	n, _, from, err := fd.unravelReceive(readFromSyscallName, p, 0)
	unravelFill(sa, from)
	return n, err
}

//go:norace
func (fd *netFD) unravelReadMsg(p []byte, flags int) (int, int, int, syscall.Sockaddr, error) {
	n, flags, from, err := fd.unravelReceive(readMsgSyscallName, p, flags)
	return n, 0, flags, syscall.UnravelSockaddr(from), err
}

//go:norace
func (fd *netFD) unravelReadMsgInet(p []byte, flags int, sa syscall.Sockaddr) (int, int, int, error) {
	n, flags, from, err := fd.unravelReceive(readMsgSyscallName, p, flags)
	unravelFill(sa, from)
	return n, 0, flags, err
}

//go:norace
func unravelFill(sa syscall.Sockaddr, from unravelAddress) {
	switch sa := sa.(type) {
	case *syscall.SockaddrInet4:
		sa.Addr, sa.Port = [4]byte(from.IP[12:]), from.Port
	case *syscall.SockaddrInet6:
		sa.Addr, sa.Port = from.IP, from.Port
	}
}

//go:norace
func (fd *netFD) unravelSend(call string, p []byte, to syscall.Sockaddr) (int, error) {
	if !fd.unravelSimulated() {
		return 0, unravelRefuseReal()
	}
	n, err := fd.pfd.Unravel.Send(p, syscall.UnravelAddress(to), false)
	return n, unravelError(call, err)
}

// unravelWriteMsg drops the control messages of UDP, which only steer a packet.
//
//go:norace
func (fd *netFD) unravelWriteMsg(p, oob []byte, to syscall.Sockaddr) (int, int, error) {
	if len(oob) > 0 && fd.family == syscall.AF_UNIX {
		return 0, 0, unravelRefuse("a control message on a Unix socket")
	}
	n, err := fd.unravelSend(writeMsgSyscallName, p, to)
	if err != nil {
		return n, 0, err
	}
	return n, len(oob), nil
}

// unravelWriteBuffers makes one write of them all, so that no other comes between.
//
//go:norace
func (fd *netFD) unravelWriteBuffers(buffers *Buffers) (int64, error) {
	var joined []byte
	for _, buffer := range *buffers {
		joined = append(joined, buffer...)
	}
	n, err := fd.unravelSend("writev", joined, nil)
	buffers.consume(int64(n))
	return int64(n), err
}

// unravelRefused reports whether c is a real socket that an execution wants to use.
//
//go:norace
func (c *rawConn) unravelRefused() bool {
	return c != nil && c.fd != nil && !c.fd.unravelSimulated() && unravelExecuting()
}
