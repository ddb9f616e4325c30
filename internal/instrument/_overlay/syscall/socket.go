package syscall

// This file joins package syscall to the simulated network. What it exports is for
// the patches to net and golang.org/x/sys/unix.

import "unsafe"

//go:linkname unravelLinkedNetwork unravel.network
var unravelLinkedNetwork any

//go:linkname unravelUnknownCall unravel.unknownCall
var unravelUnknownCall uintptr

// UnravelNetwork returns the simulated network, or nil if the program has none.
func UnravelNetwork() unravelNetwork {
	network, _ := unravelLinkedNetwork.(unravelNetwork)
	return network
}

// UnravelAddress converts a socket address, which may be nil, for the simulated network.
func UnravelAddress(sa Sockaddr) unravelAddress {
	switch sa := sa.(type) {
	case *SockaddrInet4:
		address := unravelAddress{Family: AF_INET, IP: [16]byte{10: 0xff, 11: 0xff}, Port: sa.Port}
		copy(address.IP[12:], sa.Addr[:])
		return address
	case *SockaddrInet6:
		return unravelAddress{Family: AF_INET6, IP: sa.Addr, Port: sa.Port}
	case *SockaddrUnix:
		return unravelAddress{Family: AF_UNIX, Path: sa.Name}
	}
	return unravelAddress{}
}

// UnravelSockaddr undoes UnravelAddress.
func UnravelSockaddr(address unravelAddress) Sockaddr {
	switch address.Family {
	case AF_INET:
		return &SockaddrInet4{Addr: [4]byte(address.IP[12:]), Port: address.Port}
	case AF_INET6:
		return &SockaddrInet6{Addr: address.IP, Port: address.Port}
	case AF_UNIX:
		return &SockaddrUnix{Name: address.Path}
	}
	return nil
}

// UnravelSimulated reports whether fd is the descriptor of a simulated socket.
//
//go:nosplit
func UnravelSimulated(fd int) bool { return unravelFirstDescriptor <= fd && fd < 1<<31 }

func unravelSocketOf(fd int) (unravelSocket, error) {
	if network := UnravelNetwork(); network != nil {
		if socket, ok := network.Socket(fd).(unravelSocket); ok {
			return socket, nil
		}
	}
	return nil, EBADF
}

// unravelBorrow returns the n bytes at p, hidden from escape analysis. The network keeps
// no buffer, and the buffers of all system calls would otherwise move to the heap.
func unravelBorrow(p unsafe.Pointer, n int) []byte {
	hidden := uintptr(p)
	return unsafe.Slice((*byte)(*(*unsafe.Pointer)(unsafe.Pointer(&hidden))), n)
}

// UnravelSetsockopt is setsockopt for a simulated socket.
func UnravelSetsockopt(fd, level, name int, value unsafe.Pointer, size int) error {
	socket, err := unravelSocketOf(fd)
	if err != nil {
		return err
	}
	return socket.SetOption(level, name, unravelBorrow(value, size))
}

// UnravelGetsockopt is getsockopt for a simulated socket.
func UnravelGetsockopt(fd, level, name int, value unsafe.Pointer, size *uint32) error {
	socket, err := unravelSocketOf(fd)
	if err != nil {
		return err
	}
	n, err := socket.Option(level, name, unravelBorrow(value, int(*size)))
	*size = uint32(n)
	return err
}
