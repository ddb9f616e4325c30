package fileguard

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
)

const separator = string(filepath.Separator)

// maxLinks is more symbolic links than any system follows in one path.
const maxLinks = 255

// Resolve returns the absolute path of the file that the system would take path for. Unlike
// filepath.EvalSymlinks, it works for a file that is yet to be made, even through a link that
// dangles. A link at the end of the path is followed only if follow is set.
func Resolve(path string, follow bool) string {
	if runtime.GOOS == "windows" {
		path, _ = filepath.Abs(path) // Windows itself cleans a path before it follows links
	} else if !filepath.IsAbs(path) {
		dir, _ := syscall.Getwd() // if that is gone, a relative path leads nowhere
		path = dir + separator + path
	}
	links := 0
	return walk(path, follow, &links)
}

// walk resolves an absolute path, and counts the links that it follows.
func walk(path string, follow bool, links *int) string {
	if len(path) <= len(filepath.VolumeName(path))+1 {
		return filepath.VolumeName(path) + separator
	}
	dir, name := filepath.Split(path)
	dir = walk(strings.TrimSuffix(dir, separator), true, links)
	path = filepath.Join(dir, name)
	if !follow || name == "" || *links == maxLinks {
		return path
	}
	target, err := os.Readlink(path)
	if err != nil {
		return path
	}
	*links++
	if !filepath.IsAbs(target) {
		target = dir + separator + target
	}
	return walk(target, true, links)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !os.IsNotExist(err)
}
