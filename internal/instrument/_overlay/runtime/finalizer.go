package runtime

// This file controls the finalizers and clean-ups that an execution sets. When the
// collector runs is left to chance, so they only come to run after a runtime.GC of that
// same execution, in a controlled goroutine.

import (
	"internal/abi"
	"internal/stringslite"
	"unsafe"
)

// An unravelFinalizer is one whose object has been collected.
type unravelFinalizer struct {
	number uint64
	run    func()
}

var unravelFinalizers struct {
	// count numbers them as they are set, and first is the count when the execution began.
	count, first uint64
	due          []unravelFinalizer
}

// unravelCollectorIsOn reports whether plain Go could start a collection by itself.
//
//go:linkname unravelCollectorIsOn
func unravelCollectorIsOn() bool { return gcController.gcPercent.Load() >= 0 }

func unravelForgetFinalizers() {
	unravelFinalizers.first, unravelFinalizers.due = unravelFinalizers.count, nil
}

// unravelNumberFinalizer numbers the one that its caller's caller is setting, or returns
// 0 to leave it to the runtime. Files and sockets keep theirs, or descriptors would run out.
//
//go:noinline
func unravelNumberFinalizer() uint64 {
	if !unravelLive() || !unravel.Executing {
		return 0
	}
	var pc [1]uintptr
	callers(2, pc[:])
	name := funcname(findfunc(pc[0]))
	if stringslite.HasPrefix(name, "os.") || stringslite.HasPrefix(name, "net.") {
		return 0
	}
	unravelFinalizers.count++
	return unravelFinalizers.count
}

// unravelFinalizerIsDue runs in place of a finalizer. A worker has one P, and pinning
// it keeps the list whole.
func unravelFinalizerIsDue(number uint64, run func()) {
	procPin()
	if number > unravelFinalizers.first {
		unravelFinalizers.due = append(unravelFinalizers.due, unravelFinalizer{number, run})
	}
	procUnpin()
}

func unravelDeferCleanup[S any](number uint64, cleanup func(S)) func(S) {
	if number == 0 {
		return cleanup
	}
	return func(arg S) { unravelFinalizerIsDue(number, func() { cleanup(arg) }) }
}

func unravelDeferFinalizer(number uint64, finalizer any) any {
	f := *efaceOf(&finalizer)
	if number == 0 || f._type == nil || f._type.Kind() != abi.Func || f._type.FuncType().NumIn() != 1 {
		return finalizer
	}
	call := new(unravelFinalizerCall)
	call.number, call.function = number, f
	return call.isDue
}

// An unravelFinalizerCall stands in for a closure, which the runtime may not allocate.
type unravelFinalizerCall struct {
	number   uint64
	function eface
	object   any
}

func (c *unravelFinalizerCall) isDue(object any) {
	c.object = object
	unravelFinalizerIsDue(c.number, c.run)
}

// run calls a function that takes a pointer or an interface. Its results are dropped,
// and there is room for any that do not fit in registers.
func (c *unravelFinalizerCall) run() {
	type results [32]uintptr
	f, e := c.function, efaceOf(&c.object)
	param := f._type.FuncType().In(0)
	if param.Kind() != abi.Interface {
		(*(*func(unsafe.Pointer) results)(unsafe.Pointer(&f.data)))(e.data)
		return
	}
	first := unsafe.Pointer(e._type)
	if inter := (*interfacetype)(unsafe.Pointer(param)); len(inter.Methods) > 0 {
		first = unsafe.Pointer(assertE2I(inter, e._type))
	}
	(*(*func(first, data unsafe.Pointer) results)(unsafe.Pointer(&f.data)))(first, e.data)
}

// unravelCollectNow is runtime.GC for a controlled goroutine.
func unravelCollectNow() {
	const second = 1e9
	unravelControl(false)
	GC()
	if fing != nil {
		blockUntilEmptyFinalizerQueue(second)
	}
	gcCleanups.blockUntilEmpty(second)
	unravelControl(true)

	unravel.Epoch++
	due := unravelFinalizers.due
	unravelFinalizers.due = nil
	for i := range due { // in the order that they were set
		for j := i; j > 0 && due[j].number < due[j-1].number; j-- {
			due[j], due[j-1] = due[j-1], due[j]
		}
	}
	if len(due) > 0 {
		unravelGoControlled(unravelFinalizerList(due).run)
	}
}

type unravelFinalizerList []unravelFinalizer

func (list unravelFinalizerList) run() {
	for _, f := range list {
		f.run()
	}
}
