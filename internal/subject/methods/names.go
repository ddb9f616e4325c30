package methods

import (
	"reflect"
	"regexp"
)

// This file holds all that is taken from the names of methods. A name may keep a method from being
// called, choose the clean-up, or pair a release with what it releases. It loosens a contract only
// where the probes agree.

// closers are the default clean-up, in order of preference.
var closers = [...]string{"Close", "Stop", "Shutdown"}

// fatalName matches the methods that end the process or panic by design.
var fatalName = regexp.MustCompile(`^((Fatal|D?Panic)(f|ln|w)?|Exit|Must([A-Z].*)?)$`)

// optionName matches the types of which a variadic parameter needs no values.
var optionName = regexp.MustCompile(`(?i)opt|config|setting`)

var (
	acquireName = regexp.MustCompile(`^(?:Try)?(R?Lock|Acquire)(|[A-Z].*?)(?:(?:With)?(?:Context|Ctx|Timeout))?$`)
	releaseVerb = map[string]string{"Lock": "Unlock", "RLock": "RUnlock", "Acquire": "Release"}
)

// undoes reports whether two methods are a pair by their names, as UnlockKey and TryLockKey are.
func undoes(release, acquire string) bool {
	parts := acquireName.FindStringSubmatch(acquire)
	return parts != nil && release == releaseVerb[parts[1]]+parts[2]
}

// locks reports whether a method is the likes of RLock. What such a one returns is only for the
// unlocking, and may as well be nil.
func locks(name string) bool {
	parts := acquireName.FindStringSubmatch(name)
	return parts != nil && parts[1] != "Acquire"
}

// returnName matches the subject's methods that take back what another has returned.
var returnName = regexp.MustCompile(`^(Cancel|Close|Commit|Delete|Deregister|Discard|Done|Free|Off|Put|Release|` +
	`Remove|Return|Rollback|R?Unlock|Unpin|Unregister|Unsubscribe|Unwatch)([A-Z]|$)`)

// enders are the methods of a result that give it back, the gentlest first. The first few
// give back one use of something that may be shared, and the rest end it for everyone.
var (
	enders = []string{
		"Release", "Unlock", "Unsubscribe", "Done",
		"End", "Finish", "Close", "Cancel", "Stop", "Rollback", "Commit", "Abort", "Free", "Discard", "Destroy",
	}
	sharedEnders = enders[:4]
)

// tryLocks may fail under contention although the lock is free, as those of package sync do.
var tryLocks = []string{"TryLock", "TryRLock"}

// summaryName matches the methods that by convention sum an instance up, and sweepName those that
// empty it. They are gradual if the probes find that the first change nothing, and that the second
// return nothing. These names cover the summaries and sweeps that a few sequential calls do not show.
var (
	summaryName = regexp.MustCompile(`^(Get)?((Marshal|Average)([A-Z].*)?|Snapshot|Dump|String|GoString|(Is)?Empty|` +
		`Running|Waiting|Free|Metrics)$|(Len|Length|Size|Counts?|Stats?|Rate|Ratio|Tasks|Workers)$`)
	sweepName = regexp.MustCompile(`^(Clear|Reset|Purge|(Clear|Delete|Evict|Flush|Invalidate|Remove)(All|Expired))$`)
)

// visitorName matches the methods whose func(T) bool is shown results, although they have other
// parameters. In any other such method it is a condition, as in DeleteIf(key, func(T) bool).
var visitorName = regexp.MustCompile(`^(All|List|Iter|Iterate|Range|Each|ForEach|Walk|Scan|Ascend|Descend)([A-Z]|$)`)

// valueOf returns the method with which a live pointer, such as to the item of a cache, says what
// it stands for. The Value of an iterator or a future is not there for the asking.
func valueOf(t reflect.Type) (reflect.Method, bool) {
	for _, name := range []string{"Next", "Valid", "Done", "Wait", "Await", "Get"} {
		if _, ok := t.MethodByName(name); ok {
			return reflect.Method{}, false
		}
	}
	m, ok := t.MethodByName("Value")
	return m, ok && m.Type.NumIn() == 1 && m.Type.NumOut() == 1
}
