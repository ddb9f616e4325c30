//go:build unix

package syscall

// This file has the system calls that move data, for simulated sockets. A socket
// address is a pointer to a RawSockaddrAny, of this package or of x/sys.

import "unsafe"

// UnravelRecvfrom is recvfrom for a simulated socket, and read if from is nil.
func UnravelRecvfrom(fd int, p []byte, flags int, from unsafe.Pointer, size *uint32) (int, error) {
	socket, err := unravelSocketOf(fd)
	if err != nil {
		return -1, err
	}
	n, _, sender, err := socket.Receive(unravelBorrow(unsafe.Pointer(unsafe.SliceData(p)), len(p)), flags, true)
	if err != nil {
		return -1, err
	}
	if from != nil {
		return n, unravelPutAddress(sender, from, size)
	}
	return n, nil
}

// UnravelSendto is sendto for a simulated socket, and write if to is nil.
func UnravelSendto(fd int, p []byte, to unsafe.Pointer, size int) (int, error) {
	socket, err := unravelSocketOf(fd)
	if err != nil {
		return -1, err
	}
	var receiver Sockaddr
	if to != nil {
		var raw RawSockaddrAny
		copy(unravelBorrow(unsafe.Pointer(&raw), SizeofSockaddrAny), unravelBorrow(to, size))
		receiver, err = anyToSockaddr(&raw)
		if err != nil {
			return -1, err
		}
	}
	n, err := socket.Send(unravelBorrow(unsafe.Pointer(unsafe.SliceData(p)), len(p)), UnravelAddress(receiver), true)
	if err != nil {
		return -1, err
	}
	return n, nil
}

// UnravelShutdown is shutdown for a simulated socket.
func UnravelShutdown(fd, how int) error {
	socket, err := unravelSocketOf(fd)
	if err != nil {
		return err
	}
	return socket.Shutdown(how != SHUT_WR, how != SHUT_RD)
}

// UnravelGetname is getpeername for a simulated socket, or getsockname if peer is false.
func UnravelGetname(fd int, peer bool, to unsafe.Pointer, size *uint32) error {
	socket, err := unravelSocketOf(fd)
	if err != nil {
		return err
	}
	local, remote := socket.Addresses()
	switch {
	case !peer:
		return unravelPutAddress(local, to, size)
	case remote.Family == 0:
		return ENOTCONN
	}
	return unravelPutAddress(remote, to, size)
}

func unravelPutAddress(address unravelAddress, to unsafe.Pointer, size *uint32) error {
	sa := UnravelSockaddr(address)
	if sa == nil {
		*size = 0
		return nil
	}
	raw, n, err := sa.sockaddr()
	if err != nil {
		return err
	}
	copy(unravelBorrow(to, int(*size)), unravelBorrow(raw, int(n)))
	*size = uint32(n)
	return nil
}
