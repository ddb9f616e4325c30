package syscall

const unravelSysOpen = SYS_OPEN

// Package syscall has no names for these.
const (
	unravelSysRenameat2     = 316
	unravelSysCopyFileRange = 326
	unravelSysStatx         = 332
)

// unravelDeclareArchCalls adds the calls that take no directory, which newer architectures lack.
func unravelDeclareArchCalls() {
	unravelOnPath(SYS_NEWFSTATAT, unravelSysStatx, SYS_STAT, SYS_LSTAT, SYS_ACCESS, SYS_READLINK)
	unravelOnDescriptor(unravelSysCopyFileRange, SYS_GETDENTS)

	type target = unravelTarget
	unravelChanges(SYS_OPEN, 0, target{operation: "write", path: 1, flags: 2})
	unravelChanges(SYS_CREAT, 0, target{operation: "write", path: 1, follow: true})
	unravelChanges(SYS_MKDIR, 0, target{operation: "create", path: 1})
	unravelChanges(SYS_MKNOD, 0, target{operation: "create", path: 1})
	unravelChanges(SYS_SYMLINK, 1<<1, target{operation: "create", path: 2})
	unravelChanges(SYS_UNLINK, 0, target{operation: "remove", path: 1})
	unravelChanges(SYS_RMDIR, 0, target{operation: "remove", path: 1})
	unravelChanges(SYS_LINK, 0, target{operation: "change", path: 1}, target{operation: "create", path: 2})
	unravelChanges(SYS_RENAME, 0, target{operation: "rename", path: 1}, target{operation: "write", path: 2})
	unravelChanges(SYS_CHMOD, 0, target{operation: "change", path: 1, follow: true})
	unravelChanges(SYS_CHOWN, 0, target{operation: "change", path: 1, follow: true})
	unravelChanges(SYS_LCHOWN, 0, target{operation: "change", path: 1})
	unravelChanges(SYS_UTIME, 1<<2, target{operation: "change", path: 1, follow: true})
	unravelChanges(SYS_UTIMES, 1<<2, target{operation: "change", path: 1, follow: true})
	unravelChanges(SYS_FUTIMESAT, 1<<3, target{operation: "change", dir: 1, path: 2, follow: true})
}
