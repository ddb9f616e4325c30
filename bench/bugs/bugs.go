// Package bugs lists concurrency bugs in released Go libraries. Each library has a
// package below this one, with a test for each of its bugs that is written as a user
// would write it. Those tests measure and do not judge, so they are built only with the
// tag measure, by command compare.
package bugs

// A Bug is a known fault of one release of a module.
type Bug struct {
	Name string
	// Package is the directory of its test, which has the name Test.
	Package, Test string
	Module        string
	// Faulty has the bug, and Fixed, if one is known, has not.
	Faulty, Fixed string
	// Symptom is a regular expression for the report of this bug, as opposed to
	// others that the release may have.
	Symptom string
	// Calls and Preemptions are the size of its smallest known scenario.
	Calls, Preemptions int
}

const (
	gopkg   = "github.com/bytedance/gopkg"
	haxmap  = "github.com/alphadose/haxmap"
	xsync   = "github.com/puzpuzpuz/xsync/v3"
	otter   = "github.com/maypok86/otter/v2"
	afero   = "github.com/spf13/afero"
	gcq     = "github.com/enriquebris/goconcurrentqueue"
	ants    = "github.com/panjf2000/ants/v2"
	xtime   = "golang.org/x/time"
	xsemas  = "golang.org/x/sync"
	illegal = `^not linearizable`
)

// All lists the bugs.
var All = []Bug{
	{"skipmap-store-lost", "skipmap", "TestStoreLost", gopkg, "v0.1.4", "", `(?s)^not linearizable.*(LoadAndDelete|Delete)\(`, 4, 1},
	{"skipmap-half-linked", "skipmap", "TestHalfLinked", gopkg, "v0.1.4", "", `^not linearizable: Load\(\d+\) returned nil, false`, 3, 1},
	{"haxmap-getorset-twice", "haxmap", "TestGetOrSetTwice", haxmap, "v1.4.1", "", `(?s)^not linearizable.*GetOrSet\(`, 2, 1},
	{"haxmap-getanddel-twice", "haxmap", "TestGetAndDelTwice", haxmap, "v1.4.1", "", `(?s)^not linearizable.*GetAndDel\(`, 3, 1},
	{"haxmap-insert-after-dead-node", "haxmap", "TestInsertAfterDeadNode", haxmap, "v1.4.1", "", `(?s)^not linearizable: ForEach.*Del\(`, 5, 1},
	{"xsync-resize-lost-update", "xsync", "TestResize", xsync, "v3.0.0", "v3.0.2", illegal, 6, 1},
	{"xsync-shrink-panic", "xsync", "TestShrink", xsync, "v3.0.1", "v3.0.2", `^panic: .*index out of range`, 15, 1},
	{"otter-get-zero-value", "otter", "TestGetZeroValue", otter, "v2.2.0", "v2.2.1", `^not linearizable: Load\(.*\) returned 0,|^data race: .*singleflight`, 3, 1},
	{"otter-negative-size-panic", "otter", "TestNegativeSize", otter, "v2.2.0", "v2.2.1", `^panic: .*cap out of range`, 3, 1},
	{"otter-load-overwrites-set", "otter", "TestLoadOverwritesSet", otter, "v2.3.0", "v2.4.0", `(?s)^not linearizable.*Set\(`, 3, 1},
	{"otter-double-load", "otter", "TestDoubleLoad", otter, "v2.3.0", "v2.4.0", `^not linearizable: (LoadValue|GetIfPresent)\(`, 2, 1},
	{"afero-rename-fatal", "afero", "TestRename", afero, "v1.16.1", "", `RUnlock of unlocked RWMutex`, 3, 1},
	{"gcq-fixedfifo-lost-wakeup", "gcq", "TestLostWakeUp", gcq, "v0.6.3", "v0.7.0", `^(deadlock|not linearizable): Dequeue`, 2, 1},
	{"gcq-getlen-locks-queue", "gcq", "TestGetLen", gcq, "v0.7.0", "", `^not linearizable: Enqueue.*locked`, 2, 1},
	{"ants-over-capacity", "ants", "TestOverCapacity", ants, "v2.11.3", "v2.11.4", illegal, 3, 1},
	{"ants-release-leaks-worker", "ants", "TestLeaksWorker", ants, "v2.4.2", "v2.4.3", `(?s)^leak.*goWorker`, 2, 2},
	{"ants-release-strands-submit", "ants", "TestStrandsSubmit", ants, "v2.4.7", "v2.5.0", `^deadlock: Submit`, 5, 0},
	{"ants-tune-no-wakeup", "ants", "TestTune", ants, "v2.4.7", "v2.5.0", `^deadlock: Hold`, 3, 0},
	{"rate-stale-now", "rate", "TestStaleNow", xtime, "v0.16.0", "", `^invariant`, 5, 2},
	{"semaphore-cancel-no-wakeup", "semaphore", "TestCancel", xsemas, "v0.0.0-20190911185100-cd5d95a43a6e", "v0.0.0-20200317015054-43a5402ce75a", `^(deadlock|not linearizable): .*Acquire`, 4, 0},
}
