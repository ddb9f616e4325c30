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
