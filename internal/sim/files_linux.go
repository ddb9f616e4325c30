package sim

import "syscall"

// closeFiles closes the files that a life of a node has open, which also gives up its locks on them.
//
// Their descriptors stay taken, by the null device: an os.File that is garbage closes its own at some
// later time, when the number would be another file's.
func closeFiles(life uint32) {
	null := -1
	for descriptor, owner := range link.Files[:link.FilesEnd] {
		if owner != life {
			continue
		}
		if null < 0 {
			null, _ = syscall.Open("/dev/null", syscall.O_RDONLY|syscall.O_CLOEXEC, 0) // else the files stay open
			defer syscall.Close(null)
		}
		_ = syscall.Flock(descriptor, syscall.LOCK_UN) // a mapping of the file would keep the lock
		_ = syscall.Dup3(null, descriptor, syscall.O_CLOEXEC)
		link.Files[descriptor] = 0
		litter.files++
	}
}
