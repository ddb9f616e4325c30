package hook

// This file declares what the patched packages net, internal/poll and syscall ask of
// the simulated network. They find it in the variable whose link name is
// unravel.network, which is nil in a program without it.
//
// Each of those packages compiles a copy of this file. So that the copies agree, the
// methods mention no named type of it, and return a Socket as an any.

// An Address is that of a socket. Its Family is 0 if there is no address.
type Address = struct {
	Family int
	IP     [16]byte // an IPv4 address is mapped, as in ::ffff:127.0.0.1
	Port   int
	Path   string // of a Unix socket
}

// FirstDescriptor is the lowest descriptor of a simulated socket. No kernel gives
// out one so high.
const FirstDescriptor = 0x7f000000

// A Network is the simulated network. Families, kinds, options and flags have the
// numbers that the operating system gives them.
type Network interface {
	// Executing reports whether an execution is under way.
	Executing() bool
	// Simulates reports whether a new socket is to be simulated. Its remote
	// address is absent if it is to listen.
	Simulates(kind int, remote Address) bool
	// Open returns a new Socket.
	Open(family, kind int, ipv6only bool) (any, error)
	// Socket returns the Socket that has the descriptor, or nil.
	Socket(descriptor int) any

	// Lookup returns the addresses of a host, and Names the names of an address.
	Lookup(name string) [][16]byte
	Names(ip [16]byte) []string
	// Unresolved notes that only a real name server could answer for a name.
	Unresolved(name string)
	// HostIP returns the caller's address other than loopback.
	HostIP() [16]byte
	// Refuse notes that something is not simulated, and returns an error that says so.
	Refuse(what string) error
}

// A Socket is a simulated socket. Its errors are those of system calls, with EBADF
// once it is closed, or else os.ErrDeadlineExceeded.
type Socket interface {
	Bind(local Address) error
	Listen() error
	Accept() (any, error)
	// Connect returns EINPROGRESS if there was no answer, and may then be called again.
	Connect(remote Address) error
	Addresses() (local, remote Address)

	// Receive and Send wait as package net does. If raw is set they return
	// EAGAIN in place of waiting, as system calls do.
	Receive(p []byte, flags int, raw bool) (n, resultFlags int, from Address, err error)
	Send(p []byte, to Address, raw bool) (n int, err error)
	Shutdown(read, write bool) error
	Close() error
	// SetDeadline takes nanoseconds from now, or 0 for no deadline.
	SetDeadline(after int64, read, write bool) error

	// The value of an option is laid out as for setsockopt.
	SetOption(level, name int, value []byte) error
	Option(level, name int, value []byte) (n int, err error)

	// These are the methods of syscall.RawConn.
	Control(f func(descriptor uintptr)) error
	Read(f func(descriptor uintptr) bool) error
	Write(f func(descriptor uintptr) bool) error
}
