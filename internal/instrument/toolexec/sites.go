package main

import (
	"go/version"
	"runtime"
	"slices"
	"strings"
)

// fixHashKeys makes hashes the same on every machine, with or without AES.
const fixHashKeys = "for i := range hashkey { hashkey[i] = uintptr(uint64(i+1)*0x9e3779b97f4a7c15) | 1 }; return"

// muted is for functions whose steps depend on what the process did before.
const muted = "unravelMute(1); defer unravelMute(-1)"

// patches lists every place where pkg calls the overlay.
func patches(pkg string) []patch {
	return slices.Concat(schedulerPatches(pkg), processPatches(pkg), testingPatches(pkg))
}

// schedulerPatches lists those for turns, steps, time and chance.
func schedulerPatches(pkg string) []patch {
	release, _, _ := strings.Cut(runtime.Version(), " ")
	hashInMaps := version.Compare(version.Lang(release), "go1.26") != 0
	switch pkg {
	case "runtime":
		if hashInMaps {
			return runtimePatches()
		}
		return append(runtimePatches(), prepend("alginit", fixHashKeys))
	case "internal/runtime/maps":
		if hashInMaps {
			return append(mapPatches(), prepend("AlgInit", fixHashKeys))
		}
		return mapPatches()
	case "sync/atomic":
		return []patch{atomicBodies()}
	case "internal/sync":
		return []patch{
			wrapped("Mutex.Lock"), wrapped("Mutex.TryLock"), wrapped("Mutex.Unlock"),
			redirect("HashTrieMap.initSlow", "runtime_rand", "unravelHashSeed("),
			replaced("HashTrieMap.initSlow", "mapType.Hasher", "unravelHasher(mapType)"),
		}
	case "sync":
		const cond = "unravelPoint(unravelCond, uintptr(unsafe.Pointer($0)), 0)"
		const cache = "if unravelIsType($1) { " + muted + " }"
		return []patch{
			wrapped("RWMutex.Lock"), wrapped("RWMutex.TryLock"), wrapped("RWMutex.Unlock"),
			wrapped("RWMutex.RLock"), wrapped("RWMutex.TryRLock"), wrapped("RWMutex.RUnlock"),
			prepend("Cond.Wait", cond), prepend("Cond.Signal", cond), prepend("Cond.Broadcast", cond),
			prepend("Map.Load", cache), prepend("Map.Store", cache), prepend("Map.LoadOrStore", cache),
			respelled(map[string]string{
				"race.Enabled": "unravelLive()", "race.Read": "unravelReadAt", "race.Write": "unravelWriteAt",
			}, "waitgroup.go"),
			field("Pool", "unravel unravelItems"),
			prepend("Pool.Get", "if unravelLive() { return $0.unravelGet() }"),
			prepend("Pool.Put", "if unravelLive() { $0.unravelPut($1); return }"),
		}
	case "context":
		return []patch{wrapped("cancelCtx.Done")}
	case "reflect":
		return []patch{
			redirect("Value.call", "call", "unravelCall("), prepend("funcLayout", muted),
			// It touches only its own stack, which may not grow, and on arm64 has no room for a hook.
			uninstrumented("moveMakeFuncArgPtrs"),
		}
	case "crypto/internal/sysrand":
		return []patch{prepend("Read", "if unravelRandRead($0) { return }")}
	}
	return nil
}

func runtimePatches() []patch {
	const (
		ours     = "if $0 == &unravelBubble { return }"
		fatal    = `unravelFatal(errorString("fatal error: " + $0))`
		clock    = "unravelPoint(unravelClock, 0, 0)"
		pointer  = "uintptr(unsafe.Pointer($0))"
		inWorker = "if unravelWorker { return unravelProcs }"
	)
	return []patch{
		// Turns.
		field("g", "unravel unravelState"),
		prepend("runqput", "if unravelHold($1) { return }"),
		prepend("synctestBubble.changegstatus", "if $0 == &unravelBubble { unravelStatus($1, $2, $3); return }"),
		prepend("synctestBubble.incActive", ours),
		prepend("synctestBubble.decActive", ours),
		prepend("synctest_isInBubble", "if unravelInside() { return false }"),
		prepend("coroswitch_m", "unravelCoroswitch($0)"),
		prepend("Gosched", "if unravelLive() { unravelPoint(unravelYield, 0, 0); return }"),
		prepend("GC", "if unravelInside() { unravelCollectNow(); return }"),
		prepend("synctestRun", "if unravelInside() { unravelSynctestRun($0); return }"),
		prepend("synctestWait", "if unravelInside() { unravel.Quiet(); return }"),
		prepend("gcComputeStartingStackSize", "if unravelWorker { return }"),
		redirect("gopanic", "preprintpanics", "unravelPreprintpanics("),
		prepend("sync_fatal", fatal),
		prepend("internal_sync_fatal", fatal),

		// Steps.
		respelled(map[string]string{
			"raceenabled":       "unravelLive()",
			"racereadpc":        "unravelReadPC",
			"racewritepc":       "unravelWritePC",
			"racereadrangepc":   "unravelReadRangePC",
			"racewriterangepc":  "unravelWriteRangePC",
			"raceReadObjectPC":  "unravelReadObjectPC",
			"raceWriteObjectPC": "unravelWriteObjectPC",
		}, "map.go", "slice.go", "string.go", "iface.go", "mbarrier.go", "linkname_shim.go"),
		prepend("sync_atomic_StorePointer", "unravelPoint(unravelStore, "+pointer+", 0)"),
		prepend("sync_atomic_SwapPointer", "unravelPoint(unravelStore, "+pointer+", 0)"),
		prepend("sync_atomic_CompareAndSwapPointer", "unravelPoint(unravelSwap, "+pointer+", 0)"),
		redirect("sync_atomic_StorePointer", "sync_atomic_StoreUintptr", "unravelStoreUintptr("),
		redirect("sync_atomic_SwapPointer", "sync_atomic_SwapUintptr", "unravelSwapUintptr("),
		redirect("sync_atomic_CompareAndSwapPointer", "sync_atomic_CompareAndSwapUintptr", "unravelCasUintptr("),
		hidden("memclrNoHeapPointers"), hidden("memclrHasPointers"),
		wrapped("makechan"),
		prepend("chansend", "unravelChan(unravelSend, $0, $2)"),
		prepend("chanrecv", "unravelChan(unravelRecv, $0, $2)"),
		prepend("closechan", "unravelChan(unravelClose, $0, false)"),
		prepend("chanlen", "unravelChan(unravelLen, $0, false)"),
		prepend("selectgo", "unravelChosen := unravelSelectgo($0, $3, $4, $5)"),
		redirect("selectgo", "cheaprandn", "unravelPollOrder(i, unravelChosen, "),

		// Time.
		field("timer", "unravel unravelTimerState"),
		prepend("timer.modify", "unravelOwnTimer($0); $1 = unravelFirstTick($0, $1, $2)"),
		prepend("timer.unlockAndRun", "if $0.isFake { unravelFiring = $0.unravel }"),
		prepend("time_runtimeNow", "if unravelInside() { return unravelNow() }"),
		prepend("time_runtimeNano", clock),
		prepend("internal_sync_nanotime", "if unravelInside() { return unravelBubble.now }"),
		prepend("timeSleep", "if $0 > 0 { unravelPoint(unravelTimer, 0, unravelBubble.now+$0) }"),
		prepend("newTimer", "$0 = unravelNewTimer($0, $4)"),
		prepend("resetTimer", "$1 = unravelSetTimer($0, $1)"),
		prepend("stopTimer", "unravelSetTimer($0, 0)"),
		hidden("nanotime"), hidden("time_now"),

		// Memory.
		wrapped("sysMap"),
		prepend("postMallocgcDebug", "if unravelDescribing { unravelClearBlock($0) }"),
		// Printing a pointer takes a step for each digit, so all workers need addresses of one length.
		constant("randomizeHeapBase", "false"),

		// Chance.
		prepend("rand", "if state := unravelSeeded(); state != nil { return unravelDraw(state) }"),
		prepend("maps_rand", "if unravelWorker && !(unravelLive() && unravel.Executing) { return 1 }"),
		redirect("timer.maybeAdd", "cheaprand", "unravelTimerRand("),
		hidden("cheaprand"), hidden("cheaprand64"), hidden("cheaprandn"),
		prepend("GOMAXPROCS", inWorker),
		prepend("NumCPU", inWorker),
		prepend("SetFinalizer", "$1 = unravelDeferFinalizer(unravelNumberFinalizer(), $1)"),
		prepend("AddCleanup", "$1 = unravelDeferCleanup(unravelNumberFinalizer(), $1)"),
	}
}

func mapPatches() []patch {
	return []patch{
		respelled(map[string]string{
			"race.Enabled":      "unravelLive()",
			"race.ReadPC":       "unravelReadPC",
			"race.WritePC":      "unravelWritePC",
			"race.ReadObjectPC": "unravelReadObjectPC",
		}, "runtime*.go"),
		prepend("runtime_mapassign", "unravelStoring($0, $2)"),
		prepend("runtime_mapassign_fast64ptr",
			"unravelKey := $2; unravelStoring($0, abi.NoEscape(unsafe.Pointer(&unravelKey)))"),
		redirectEverywhere("typ.Key.Equal", "unravelEqual(typ, "),
		wrapped("Iter.Init"),
		prepend("Iter.Next", "if $0.dirIdx == unravelByRank { $0.unravelNext(); return }"),
	}
}
