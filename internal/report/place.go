package report

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
)

// A Place is a line of source.
type Place struct {
	Function string `json:"function"`
	File     string `json:"file"`
	Line     int    `json:"line"`
}

// String gives the file's name, without its directory, and the line.
func (p Place) String() string {
	if p.File == "" {
		return "an unknown place"
	}
	return fmt.Sprintf("%s:%d", path.Base(p.File), p.Line)
}

// Package returns the import path of the function's package.
func (p Place) Package() string {
	name, _, _ := strings.Cut(p.Function, "[")
	slash := strings.LastIndexByte(name, '/') + 1
	last, _, _ := strings.Cut(name[slash:], ".")
	return name[:slash] + last
}

var majorVersion = regexp.MustCompile(`[/.]v\d+$`)

// unescape restores the dots in the last part of an import path, which the name of a function escapes.
func unescape(pkg string) string { return strings.ReplaceAll(pkg, "%2e", ".") }

// ShortFunction returns the function's name without the package's directory, or the
// major version of its module.
func (p Place) ShortFunction() string {
	pkg := p.Package()
	name := majorVersion.ReplaceAllString(unescape(pkg), "")
	return name[strings.LastIndexByte(name, '/')+1:] + p.Function[len(pkg):]
}

var (
	nameNoise = strings.NewReplacer("(*", "", ")", "", "[...]", "", "-fm", "")
	// inlined matches the functions before the last one that has a closure, into which that was inlined.
	inlined = regexp.MustCompile(`^.*\.func\d+(?:\.\d+)*\.([^\d.].*\.func\d+(?:\.\d+)*)$`)
)

// Name returns the function's name as people write it: Type.Method, without its package.
func (p Place) Name() string {
	name := strings.TrimPrefix(p.Function[len(p.Package()):], ".")
	name = nameNoise.Replace(name[max(strings.LastIndex(name, "(*"), 0):]) // any before it has inlined it
	// The pattern is slow, and few names can match it.
	if strings.Count(name, ".func") < 2 {
		return name
	}
	if match := inlined.FindStringSubmatch(name); match != nil && !strings.HasPrefix(match[1], "func") {
		return match[1]
	}
	return name
}

// QualifiedName returns the name after that of the package.
func (p Place) QualifiedName() string {
	pkg, _, _ := strings.Cut(p.ShortFunction(), ".")
	return pkg + "." + p.Name()
}

// Module returns the path of the function's module, or of its package if that is in none.
func (p Place) Module() string {
	pkg := unescape(strings.TrimSuffix(p.Package(), "_test"))
	module := ""
	for _, paths := range [][]string{modules().main, modules().dependencies} {
		for _, m := range paths {
			if len(m) > len(module) && within(pkg, m) {
				module = m
			}
		}
	}
	return cmp.Or(module, pkg)
}

// InMain reports whether the function is in the main module.
func (p Place) InMain() bool {
	pkg := unescape(strings.TrimSuffix(p.Package(), "_test"))
	inMain := slices.ContainsFunc(modules().main, func(m string) bool { return within(pkg, m) })
	return inMain && slices.Contains(modules().main, p.Module()) // and not in a module below it
}

func within(pkg, root string) bool {
	rest, ok := strings.CutPrefix(pkg, root)
	return ok && root != "" && (rest == "" || rest[0] == '/')
}

// Where writes the innermost place of a stack, and where that was called from: the nearest line of the
// main module, if there is one.
func Where(stack []Place) string {
	if len(stack) == 0 {
		return Place{}.String()
	}
	return stack[0].String() + calledFrom(stack)
}

func calledFrom(stack []Place) string {
	if len(stack) < 2 {
		return ""
	}
	return ", from " + cmp.Or(callerInMain(stack), stack[1]).String()
}

// callerInMain returns the innermost frame in the main module but for the first, if there is one.
func callerInMain(stack []Place) Place {
	for _, p := range stack[min(len(stack), 1):] {
		if p.InMain() {
			return p
		}
	}
	return Place{}
}

// A Stack is a call stack, split where it leaves the user's code.
type Stack struct {
	// User has the frames outside the standard library, innermost first. If
	// the subject is itself of that library, it has the subject's frames.
	User []Place
	// Library says that it has none outside the standard library.
	Library bool
	// Callee is the library function that User[0] called, if any.
	Callee Place
	// Failing says that it is within package testing, which is failing a test.
	Failing bool
	// Network says that it is within the simulated network.
	Network bool
}

// Top returns the innermost place in the user's code.
func (s Stack) Top() Place {
	if len(s.User) == 0 {
		return Place{}
	}
	return s.User[0]
}

// Direct reports whether the user's code took the step itself, and not a library
// function of any substance that it called.
func (s Stack) Direct() bool {
	return len(s.User) > 0 && !s.Library && (s.Callee.File == "" || primitive(s.Callee))
}

// String lists the user's frames, one to a line.
func (s Stack) String() string { return listFrames(s.User, 7) }

// listFrames lists the innermost frames, up to a number, and the outermost.
func listFrames(frames []Place, most int) string {
	var b strings.Builder
	frames = slices.Compact(slices.Clone(frames))
	for i, p := range frames {
		switch left := len(frames) - 1 - most; {
		case i < most || i == len(frames)-1 || left == 1:
			fmt.Fprintf(&b, "\n    %s   %s", p.ShortFunction(), p)
		case i == most:
			b.WriteString("\n    ...")
		}
	}
	return b.String()
}

// A frame is a place, with what [Split] asks of it.
type frame struct {
	Place
	hidden, library, plumbing bool
}

func frameAt(p Place) *frame {
	return &frame{
		Place: p, hidden: p.File == "<autogenerated>" || ours(p),
		library: standard(p) || p.InTestSupport(), plumbing: plumbing(p),
	}
}

// Resolve looks up return addresses.
func Resolve(pcs []uintptr) Stack {
	all := make([]*frame, len(pcs))
	for i, pc := range pcs {
		all[i] = frameOf(pc)
	}
	return split(all)
}

// knownFrames has the frame of each return address so far. The stacks of a trace share most of theirs.
var knownFrames sync.Map

// frameOf looks up an address as runtime.Callers gives them, with one for each inlined call too.
func frameOf(pc uintptr) *frame {
	known, ok := knownFrames.Load(pc)
	if !ok {
		f, _ := runtime.CallersFrames([]uintptr{pc}).Next()
		known, _ = knownFrames.LoadOrStore(pc, frameAt(Place{f.Function, f.File, f.Line}))
	}
	return known.(*frame)
}

// Split finds the user's frames among places, which run from the innermost.
func Split(places []Place) Stack {
	all := make([]*frame, len(places))
	for i, p := range places {
		all[i] = frameAt(p)
	}
	return split(all)
}

func split(all []*frame) Stack {
	const network = "github.com/unravel-go/unravel/internal/sim/network."
	inNetwork := slices.ContainsFunc(all, func(f *frame) bool { return strings.HasPrefix(f.Function, network) })
	all = slices.DeleteFunc(all, func(f *frame) bool { return f.hidden })
	s := userFrames(all, func(f *frame) bool { return f.library })
	if len(s.User) == 0 {
		s = userFrames(all, func(f *frame) bool { return f.plumbing })
		s.Library = len(s.User) > 0
	}
	isFail := func(f *frame) bool { return f.Function == "testing.(*common).Fail" }
	s.Failing = len(s.User) > 0 && slices.ContainsFunc(all, isFail)
	s.Network = inNetwork
	return s
}

// userFrames returns the stack of those that are not to be skipped.
func userFrames(all []*frame, skip func(*frame) bool) (s Stack) {
	for i, f := range all {
		if skip(f) {
			continue
		}
		if len(s.User) == 0 && i > 0 {
			s.Callee = all[i-1].Place
		}
		s.User = append(s.User, f.Place)
	}
	return s
}

func ours(p Place) bool {
	rest, ok := strings.CutPrefix(p.Package(), "github.com/unravel-go/unravel/")
	first, _, _ := strings.Cut(rest, "/")
	isSubject := first == "examples" || first == "bench" || strings.HasPrefix(rest, "internal/testutil/subjects")
	return ok && !isSubject && !strings.HasSuffix(rest, "_test")
}

func primitive(p Place) bool {
	pkg := p.Package()
	return pkg == "runtime" || pkg == "reflect" || pkg == "sync/atomic" || strings.HasPrefix(pkg, "internal/runtime") ||
		strings.HasPrefix(p.Function, "sync.runtime_")
}

// plumbing reports whether p is no part of a subject that is in the standard library.
func plumbing(p Place) bool {
	return primitive(p) || p.Package() == "time" || p.InTestSupport() || lockFunction.MatchString(p.Function)
}

// InTestSupport reports whether the function is in package testing or in testify, which are never the subject.
func (p Place) InTestSupport() bool {
	return within(p.Package(), "testing") || within(p.Package(), "github.com/stretchr/testify")
}

var lockFunction = regexp.MustCompile(`^(internal/)?sync\.(unravel|\(\*(Mutex|RWMutex|rlocker|Cond|Pool)\)\.)`)

// standard reports whether p is in the standard library, whose import paths have
// no dot. The user's own modules need not have one either.
func standard(p Place) bool {
	pkg := unescape(strings.TrimSuffix(p.Package(), "_test"))
	if first, _, _ := strings.Cut(pkg, "/"); strings.Contains(first, ".") {
		return false
	}
	has := func(m string) bool { return within(pkg, m) }
	return !slices.ContainsFunc(modules().main, has) && !slices.ContainsFunc(modules().dependencies, has)
}

type modulePaths struct{ main, dependencies []string }

var modules = sync.OnceValue(func() modulePaths {
	paths := modulePaths{main: []string{"main", "command-line-arguments"}}
	if info, ok := debug.ReadBuildInfo(); ok {
		paths.main = append(paths.main, info.Main.Path, strings.TrimSuffix(info.Path, ".test"))
		for _, dep := range info.Deps {
			paths.dependencies = append(paths.dependencies, dep.Path)
		}
	}
	return paths
})
