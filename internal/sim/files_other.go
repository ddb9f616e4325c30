//go:build !linux

package sim

// closeFiles does nothing, since only on Linux is it known which node has opened a file.
func closeFiles(uint32) {}

func sharesLockedFile(uint32) bool { return false }
