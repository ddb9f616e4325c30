package methods

import (
	"cmp"
	"errors"
	"reflect"
	"slices"

	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/subject/value"
)

// A result is what a call returned, copied as text at its return.
type result struct {
	text string
	errs []value.Error
	// succeeded says that no value is false or an error.
	succeeded bool
	// jumbled is as in its method.
	jumbled bool
	// handle is the result that is a loan or shared state, if any.
	handle reflect.Value
}

func (inst *instance) newResult(c *call, out []reflect.Value, seen *visits) result {
	var handle reflect.Value
	if at := cmp.Or(c.method.loan, c.method.shares); at > 0 {
		handle = keep(out[at-1])
	}
	switch {
	case len(out) == 0 && seen == nil:
		return result{succeeded: true}
	case inst.env.Stress:
		w := value.Writer{Text: make([]byte, 0, 16)}
		succeeded := inst.write(&w, c, out, seen)
		return result{string(w.Text), w.Errors, succeeded, c.method.jumbled, handle}
	}
	// The scratch is taken, since an iterator or an Error method may let others run.
	w := inst.scratch
	if inst.scratch = nil; w == nil {
		w = new(value.Writer)
	}
	w.Text, w.Errors = w.Text[:0], nil
	succeeded := inst.write(w, c, out, seen)
	inst.scratch = w
	at := slices.IndexFunc(c.texts, func(text string) bool { return text == string(w.Text) })
	if at < 0 {
		c.texts = append(c.texts[:min(len(c.texts), 7)], string(w.Text))
		at = len(c.texts) - 1
	}
	return result{c.texts[at], w.Errors, succeeded, c.method.jumbled, handle}
}

// write writes results, and reports whether none is false or an error.
func (inst *instance) write(w *value.Writer, c *call, out []reflect.Value, seen *visits) (succeeded bool) {
	m, succeeded := c.method, true
	for i, v := range out {
		if i > 0 {
			w.Add(", ")
		}
		if m.snapshot && !c.apart {
			touch(v)
		}
		switch {
		case i+1 == m.loan && !inst.ownModel() && nilable(v): // the model's is of its own making
			w.WriteHandle(v)
		case v.Kind() == reflect.Func && iterates(v.Type()) && !v.IsNil():
			yielded := new(visits)
			yield := yielded.visitor(v.Type().In(0))
			sim.UnmuteReflectCall()
			v.Call([]reflect.Value{yield})
			w.Add(yielded.text(m.unordered))
		case m.closes != "" && i == 0 && !v.IsNil():
			w.Write(v)
			_ = callWithContext(v.MethodByName(m.closes)) // nothing says what it should return
		case m.iterator && streams(v.Type()) && !v.IsNil():
			w.Add(drain(v).text(m.unordered))
		case m.lists && v.Kind() == reflect.Slice && !isText(v.Type()):
			elements := new(visits)
			for _, element := range v.Seq2() {
				elements.items = append(elements.items, value.String(element))
			}
			w.Add(elements.text(true))
		case c.apart && m.valued&(1<<i) != 0 && !v.IsNil():
			get := v.MethodByName("Value")
			sim.UnmuteReflectCall()
			inner := get.Call(nil)[0]
			w.Add("<Value: ")
			w.Write(inner)
			w.Add(">")
		default:
			w.Write(v)
		}
		succeeded = succeeded && (v.Kind() != reflect.Bool || v.Bool()) && len(w.Errors) == 0
	}
	if seen != nil {
		if len(out) > 0 {
			w.Add(", ")
		}
		w.Add("visited " + seen.text(m.unordered))
	}
	return succeeded
}

// touch reads a map or a slice as its caller would, which is a data race if the subject
// has returned its own.
func touch(v reflect.Value) {
	switch v.Kind() {
	case reflect.Map:
		sim.Unmute()
		v.Len()
		sim.Mute()
	case reflect.Slice:
		into := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
		sim.Unmute()
		reflect.Copy(into, v)
		sim.Mute()
	}
}

// drain receives from a channel until it is closed.
func drain(channel reflect.Value) *visits {
	received := new(visits)
	for len(received.items) < maxVisits {
		sim.Unmute()
		v, ok := channel.Recv()
		if sim.Mute(); !ok {
			break
		}
		received.items = append(received.items, value.String(v))
	}
	return received
}

// same reports whether two results read the same, or do but for the order of a jumbled
// text, or for errors of which one wraps the other.
func (r *result) same(other *result) bool {
	if r.text == other.text {
		return true
	}
	if r.jumbled && len(r.text) == len(other.text) {
		return slices.Equal(slices.Sorted(slices.Values([]byte(r.text))), slices.Sorted(slices.Values([]byte(other.text))))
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
