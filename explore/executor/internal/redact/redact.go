// Package redact describes values and panics that may hold case data, without
// showing that data.
package redact

import (
	"crypto/sha256"
	"fmt"
	"path"
	"reflect"
	"runtime"
	"strings"
)

// Short abbreviates a digest for a message.
func Short(digest string) string { return "#" + digest[:min(len(digest), 8)] }

// Value gives v's type and a digest of its text. The runtime's own errors keep
// their words, short of any index or length.
func Value(v any) string {
	if err, ok := v.(runtime.Error); ok && reflect.Indirect(reflect.ValueOf(v)).Type().PkgPath() == "runtime" {
		words, _, _ := strings.Cut(err.Error(), " [")
		if !strings.ContainsAny(words, "0123456789") {
			return fmt.Sprintf("%q", words)
		}
	}
	sum := sha256.Sum256(fmt.Append(nil, v))
	return fmt.Sprintf("of type %T (#%x)", v, sum[:4])
}

// Factory returns the message of a factory's error. The contract keeps the
// factory's own words, so that a refused connection can be read. But any error of
// package executor that it wraps may quote a row or a rejection, and describe
// replaces the text of that.
func Factory(err error, describe func(error) string) string {
	if t := reflect.TypeOf(err); t.Kind() == reflect.Pointer && t.Elem().PkgPath() == executorPackage {
		return describe(err)
	}
	var causes []error
	switch err := err.(type) { //nolint:errorlint // each step of the chain is wanted
	case interface{ Unwrap() error }:
		causes = []error{err.Unwrap()}
	case interface{ Unwrap() []error }:
		causes = err.Unwrap()
	}
	text := err.Error()
	for _, cause := range causes {
		if cause == nil {
			continue
		}
		switch whole, shown := cause.Error(), Factory(cause, describe); {
		case shown == whole:
		case strings.Contains(text, whole):
			text = strings.ReplaceAll(text, whole, shown)
		default: // it says the cause in words of its own
			return shown
		}
	}
	return text
}

const executorPackage = "github.com/unravel-go/unravel/explore/executor"

// Catch calls f. If that panics, it returns the value, redacted, and where it
// was raised. Otherwise it returns "".
func Catch(f func()) (panicked string) {
	returned := false
	defer func() {
		if !returned {
			panicked = "a panic " + Value(recover()) + origin()
		}
	}()
	f()
	returned = true
	return ""
}

// origin returns the first frame under a running panic that is not the runtime's.
func origin() string {
	pcs := make([]uintptr, 32)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(3, pcs)])
	for {
		frame, more := frames.Next()
		if !strings.HasPrefix(frame.Function, "runtime.") && !strings.HasPrefix(frame.Function, "internal/runtime/") {
			return fmt.Sprintf(" at %s:%d", path.Base(frame.File), frame.Line)
		}
		if !more {
			return ""
		}
	}
}
