package hook

// WorkerVariable makes a process a worker, if it is set in its environment. The
// instrumented runtime reads it too.
const WorkerVariable = "UNRAVEL_WORKER"

// DescribeVariable makes a worker give each object a block of its own, in which all else is
// zero, until [EndDescribing]. The instrumented runtime reads it.
const DescribeVariable = "UNRAVEL_WORKER_DESCRIBE"

// The overlay reaches these variables by their linker names. In a program that was not
// built through the wrapper, nothing calls the first three, and the last two are nil.
var (
	// OnChange is called, muted, before the process changes a file or starts a program.
	// The operation is "write", "create", "remove", "rename", "change" or "start", and follow
	// says that it follows a symbolic link at the end of path. If OnChange returns true, the
	// operation is left out, and reports success.
	OnChange func(operation, path string, follow bool) (skip bool)

	// OnInput is called, muted, with each line that package os has for go test's
	// cache: "getenv", "open", "stat" or "chdir", and a name.
	OnInput func(operation, name string)

	// SkipTest says whether to leave out a test that is about to start, or to become parallel.
	SkipTest func(name string, parallel bool) bool

	// Locate says what an address points to. If that is an object on the heap, left is the number
	// of its bytes from there on. Static says that it is the program's own code or data.
	Locate func(addr uintptr) (left uintptr, hasPointers, static bool)

	// EndDescribing gives the allocator its usual speed back.
	EndDescribing func()
)
