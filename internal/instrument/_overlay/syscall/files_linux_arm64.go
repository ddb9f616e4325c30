package syscall

const (
	unravelSysRenameat2 = SYS_RENAMEAT2
	unravelSysOpen      = SYS_OPENAT // there is no other

	// Package syscall has no names for these.
	unravelSysCopyFileRange = 285
	unravelSysStatx         = 291
)

func unravelDeclareArchCalls() {
	unravelOnPath(SYS_FSTATAT, unravelSysStatx)
	unravelOnDescriptor(unravelSysCopyFileRange)
}
