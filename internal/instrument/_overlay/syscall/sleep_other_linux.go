//go:build !amd64

package syscall

// Newer architectures have only pselect6 and ppoll.
const unravelSysSelect, unravelSysPoll = ^uintptr(0), ^uintptr(0)
