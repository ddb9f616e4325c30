package testing

import _ "unsafe"

//go:linkname unravelSkipTest github.com/unravel-go/unravel/internal/instrument/hook.SkipTest
var unravelSkipTest func(name string, parallel bool) bool

func unravelSkips(name string, parallel bool) bool {
	return unravelSkipTest != nil && unravelSkipTest(name, parallel)
}
