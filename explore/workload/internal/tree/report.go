package tree

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// A Report collects the mistakes in a set of files. The zero value is empty.
type Report struct {
	// A set, because a named generator is read once for each use.
	problems map[problem]bool
	nodes    int // made so far, in all files
}

type problem struct {
	file        string
	line        int
	path, cause string
}

func (p problem) Error() string {
	where := p.file
	if p.line > 0 {
		where += ":" + strconv.Itoa(p.line)
	}
	if p.path != "" {
		where += ": " + p.path
	}
	return where + ": " + p.cause
}

// Errorf reports a mistake in a file. Line 0 stands for the whole of it.
func (r *Report) Errorf(file string, line int, format string, args ...any) {
	r.add(file, line, "", format, args...)
}

func (r *Report) add(file string, line int, path, format string, args ...any) {
	if r.problems == nil {
		r.problems = map[problem]bool{}
	}
	r.problems[problem{file, line, path, fmt.Sprintf(format, args...)}] = true
}

// Err returns the mistakes, one a line in the order of the files, or nil.
func (r *Report) Err() error {
	var errs []error
	for _, p := range slices.SortedFunc(maps.Keys(r.problems), func(a, b problem) int {
		return cmp.Or(cmp.Compare(a.file, b.file), cmp.Compare(a.line, b.line), cmp.Compare(a.path, b.path),
			cmp.Compare(a.cause, b.cause))
	}) {
		errs = append(errs, p)
	}
	return errors.Join(errs...)
}
