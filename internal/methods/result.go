package methods

import (
	"errors"
	"reflect"
	"unsafe"

	"github.com/unravel-go/unravel/internal/sched"
	"github.com/unravel-go/unravel/internal/value"
)

// A result is what a call returned, copied as text at its return.
type result struct {
	text string
	errs []value.Error
	// succeeded says that the last value is neither false nor an error.
	succeeded bool
}

func (r *result) set(m *method, out []reflect.Value, seen *visits) {
	r.succeeded = true
	if len(out) == 0 && seen == nil {
		return
	}
	w := value.Writer{Text: make([]byte, 0, 16)}
	for i, v := range out {
		if i > 0 {
			w.Add(", ")
		}
		switch {
		case v.Kind() == reflect.Func && iterates(v.Type()) && !v.IsNil():
			yielded := new(visits)
			yield := yielded.visitor(v.Type().In(0))
			sched.UnmuteReflectCall()
			v.Call([]reflect.Value{yield})
			w.Add(yielded.text(m.unordered))
		case m.unordered && v.Kind() == reflect.Slice:
			elements := new(visits)
			for _, element := range v.Seq2() {
				elements.items = append(elements.items, value.String(element))
			}
			w.Add(elements.text(true))
		default:
			w.Write(v)
		}
		r.succeeded = v.Kind() == reflect.Bool && v.Bool() || v.Kind() != reflect.Bool && len(w.Errors) == 0
	}
	if seen != nil {
		if len(out) > 0 {
			w.Add(", ")
		}
		w.Add("visited " + seen.text(m.unordered))
	}
	r.text, r.errs = unsafe.String(unsafe.SliceData(w.Text), len(w.Text)), w.Errors
}

// same reports whether two results read the same, or do but for errors of which
// one wraps the other.
func (r *result) same(other *result) bool {
	if r.text == other.text {
		return true
	}
	if len(r.errs) == 0 || len(r.errs) != len(other.errs) {
		return false
	}
	from, otherFrom := 0, 0
	for i, a := range r.errs {
		b := other.errs[i]
		related := r.text[a.From:a.To] == other.text[b.From:b.To] || errors.Is(a.Err, b.Err) || errors.Is(b.Err, a.Err)
		if !related || r.text[from:a.From] != other.text[otherFrom:b.From] {
			return false
		}
		from, otherFrom = a.To, b.To
	}
	return r.text[from:] == other.text[otherFrom:]
}

// shorten cuts a text that is too long for a report.
func shorten(text string) string {
	const limit = 160
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit*3/4]) + " ... " + string(runes[len(runes)-limit/4:])
	}
	return text
}
