package syscall

// On Linux, file operations are known by the number of their system call. That covers
// package os, golang.org/x/sys/unix, and C libraries that were translated to Go.

import "unsafe"

// An unravelFileCall describes a system call on files. Its arguments count from 1.
type unravelFileCall struct {
	steps bool
	// onDescriptor says that the first argument is the file.
	onDescriptor bool
	// pointers has the bit 1<<n set if argument n is a pointer. Only calls with targets need it.
	pointers uint8
	targets  [2]unravelTarget
}

// An unravelTarget is a file that a call changes. Its numbers are those of arguments, or 0.
type unravelTarget struct {
	operation string
	dir, path int8
	follow    bool
	flags     int8
}

// Package syscall has no names for these, which are the same on all architectures.
const (
	unravelSysOpenat2    = 437
	unravelSysFaccessat2 = 439
	unravelSysFchmodat2  = 452
	unravelSysLimit      = 512
)

var unravelFileCalls [unravelSysLimit]unravelFileCall

func init() {
	unravelDeclareArchCalls()
	unravelOnPath(SYS_FACCESSAT, unravelSysFaccessat2, SYS_READLINKAT, SYS_GETXATTR, SYS_LGETXATTR, SYS_LISTXATTR)
	unravelOnDescriptor(SYS_READ, SYS_WRITE, SYS_PREAD64, SYS_PWRITE64, SYS_READV, SYS_WRITEV, SYS_PREADV, SYS_PWRITEV,
		SYS_LSEEK, SYS_CLOSE, SYS_FSTAT, SYS_FSYNC, SYS_FDATASYNC, SYS_FTRUNCATE, SYS_FALLOCATE, SYS_GETDENTS64,
		SYS_FLOCK, SYS_FCNTL, SYS_SENDFILE, SYS_SPLICE)

	type target = unravelTarget
	unravelChanges(SYS_OPENAT, 0, target{operation: "write", dir: 1, path: 2, flags: 3})
	unravelChanges(unravelSysOpenat2, 1<<3, target{operation: "write", dir: 1, path: 2, flags: 3})
	unravelChanges(SYS_TRUNCATE, 0, target{operation: "change", path: 1, follow: true})
	unravelChanges(SYS_MKDIRAT, 0, target{operation: "create", dir: 1, path: 2})
	unravelChanges(SYS_MKNODAT, 0, target{operation: "create", dir: 1, path: 2})
	unravelChanges(SYS_SYMLINKAT, 1<<1, target{operation: "create", dir: 2, path: 3})
	unravelChanges(SYS_UNLINKAT, 0, target{operation: "remove", dir: 1, path: 2})
	// A hard link is a way to write to the file that it is made of.
	unravelChanges(SYS_LINKAT, 0,
		target{operation: "change", dir: 1, path: 2, follow: true}, target{operation: "create", dir: 3, path: 4})
	for _, trap := range []uintptr{SYS_RENAMEAT, unravelSysRenameat2} {
		unravelChanges(trap, 0,
			target{operation: "rename", dir: 1, path: 2}, target{operation: "write", dir: 3, path: 4})
	}
	unravelChanges(SYS_FCHMODAT, 0, target{operation: "change", dir: 1, path: 2, follow: true})
	unravelChanges(unravelSysFchmodat2, 0, target{operation: "change", dir: 1, path: 2, flags: 4})
	unravelChanges(SYS_FCHOWNAT, 0, target{operation: "change", dir: 1, path: 2, flags: 5})
	unravelChanges(SYS_UTIMENSAT, 1<<3, target{operation: "change", dir: 1, path: 2, flags: 4})
	unravelChanges(SYS_FCHMOD, 0, target{operation: "change", dir: 1, follow: true})
	unravelChanges(SYS_FCHOWN, 0, target{operation: "change", dir: 1, follow: true})
	unravelChanges(SYS_SETXATTR, 1<<2|1<<3, target{operation: "change", path: 1, follow: true})
	unravelChanges(SYS_LSETXATTR, 1<<2|1<<3, target{operation: "change", path: 1})
	unravelChanges(SYS_FSETXATTR, 1<<2|1<<3, target{operation: "change", dir: 1, follow: true})
	unravelChanges(SYS_REMOVEXATTR, 1<<2, target{operation: "change", path: 1, follow: true})
	unravelChanges(SYS_LREMOVEXATTR, 1<<2, target{operation: "change", path: 1})
	unravelChanges(SYS_FREMOVEXATTR, 1<<2, target{operation: "change", dir: 1, follow: true})
}

// unravelOnPath declares calls that look at a file by its path.
func unravelOnPath(traps ...uintptr) {
	for _, trap := range traps {
		unravelFileCalls[trap] = unravelFileCall{steps: true}
	}
}

// unravelOnDescriptor declares calls that can do to an open file only what it was opened for.
func unravelOnDescriptor(traps ...uintptr) {
	for _, trap := range traps {
		unravelFileCalls[trap] = unravelFileCall{steps: true, onDescriptor: true}
	}
}

// unravelChanges declares a call that changes files. It has the given pointers besides its paths.
func unravelChanges(trap uintptr, pointers uint8, targets ...unravelTarget) {
	call := unravelFileCall{steps: true, pointers: pointers}
	for i, target := range targets {
		call.targets[i] = target
		if target.path > 0 {
			call.pointers |= 1 << target.path
		}
	}
	unravelFileCalls[trap] = call
}

// unravelArgs holds the number of a system call, and then its arguments.
type unravelArgs [7]uintptr

// unravelBeforeCall takes the step of a call on files, and reports whether to leave the call out.
// The stack may move meanwhile, so the caller is to take its arguments back from args.
//
//go:nosplit
func unravelBeforeCall(args *unravelArgs) (skip bool) {
	trap := args[0]
	if trap >= unravelSysLimit || !unravelFileCalls[trap].steps {
		return false
	}
	call := &unravelFileCalls[trap]
	if call.onDescriptor && (args[1] == 1 || args[1] == 2) {
		return false // nothing reads back what is logged
	}
	if trap == SYS_FCNTL && args[2] < F_GETLK {
		return false // it is about the descriptor, and not about a lock
	}
	unravelFileStep()
	if call.targets[0].operation == "" || unravelOnChange == nil {
		return false
	}
	// When the stack moves, only what is held as a pointer follows it.
	var pointers [len(args)]unsafe.Pointer
	for i := range pointers {
		if call.pointers>>uint(i)&1 != 0 {
			pointers[i] = unsafe.Pointer(args[i])
		}
	}
	skip = unravelAnnounce(call, args, &pointers)
	for i := range pointers {
		if pointers[i] != nil {
			args[i] = uintptr(pointers[i])
		}
	}
	return skip
}

// unravelAfterCall notes which node has each file open, so that its crash can close them.
//
//go:nosplit
func unravelAfterCall(trap, first, result uintptr, err Errno) {
	files := unravel.Files
	switch {
	case trap == SYS_CLOSE && first < uintptr(len(files)):
		files[first] = 0
	case err != 0 || result >= uintptr(len(files)) || unravelNode() == 0:
	case trap == SYS_OPENAT || trap == unravelSysOpenat2 || trap == unravelSysOpen:
		files[result] = unravelNode()
		unravel.FilesEnd = max(unravel.FilesEnd, int(result)+1)
	}
}

func unravelAnnounce(call *unravelFileCall, args *unravelArgs, pointers *[7]unsafe.Pointer) (skip bool) {
	unravelMute(1)
	defer unravelMute(-1)
	for _, target := range call.targets {
		if target.operation == "" {
			break
		}
		path := unravelString(pointers[target.path])
		follow := target.follow || path == ""
		if dir := int32(args[target.dir]); target.dir > 0 && dir != _AT_FDCWD && (path == "" || path[0] != '/') {
			path = "/proc/self/fd/" + unravelDecimal(uint32(dir)) + "/" + path
		}
		switch flags := int(args[target.flags]); {
		case target.flags == 0:
			skip = unravelChange(target.operation, path, follow) || skip
		case target.operation == "change":
			unravelChange(target.operation, path, follow || flags&_AT_SYMLINK_NOFOLLOW == 0)
		default:
			if args[0] == unravelSysOpenat2 {
				flags = *(*int)(pointers[target.flags]) // the first field of struct open_how
			}
			unravelOpen(path, flags, flags&O_NOFOLLOW == 0)
		}
	}
	return skip
}

// unravelString copies a string that ends with a zero byte.
func unravelString(p unsafe.Pointer) string {
	var text []byte
	for ; p != nil && *(*byte)(p) != 0; p = unsafe.Add(p, 1) {
		text = append(text, *(*byte)(p))
	}
	return string(text)
}

func unravelDecimal(n uint32) string {
	digit := string(rune('0' + n%10))
	if n < 10 {
		return digit
	}
	return unravelDecimal(n/10) + digit
}
