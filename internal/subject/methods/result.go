package methods

import (
	"bytes"
	"errors"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/subject/value"
)

// A result is what a call returned, copied as text at its return.
type result struct {
	text string
	errs []value.Error
	// succeeded says that no value is false or an error.
	succeeded bool
	// values has copies of the results, if a later call is given one or any refers to something.
	// One that is nil is invalid.
	values []reflect.Value
	// recorder has what the functions among the arguments are shown.
	recorder *recorder
	// destination is the pointer that the call was given to fill. Only probes keep it.
	destination unsafe.Pointer
}

func (r *result) refused() bool { return !r.succeeded }

func text(v reflect.Value) string { return value.String(v) }

func (inst *instance) newResult(c *call, made invocation) result {
	out := made.out
	r := result{succeeded: true, recorder: made.seen}
	if len(out) == 0 && !c.method.shows() {
		return r
	}
	if inst.script.probing && c.contract.Fills {
		r.destination = destinationOf(c, made)
	}
	// The next call may overwrite out, and writing results may let others run.
	if c.resultName != "" || c.acquires || slices.ContainsFunc(out, refers) {
		r.values = make([]reflect.Value, len(out))
		for i, v := range out {
			r.values[i] = keep(v)
			if !r.values[i].IsValid() && c.isToken(i) {
				r.values[i] = reflect.Zero(v.Type())
			}
		}
	}
	if inst.script.env.Stress {
		w := value.Writer{Text: make([]byte, 0, 16)}
		r.succeeded = inst.write(&w, c, made)
		r.text, r.errs = string(w.Text), w.Errors
		return r
	}
	// The scratch is taken, since an iterator or an Error method may let others run.
	p := inst.script.program
	w := p.scratch
	p.scratch = nil
	if w == nil {
		w = new(value.Writer)
	}
	w.Text, w.Errors = w.Text[:0], nil
	r.succeeded = inst.write(w, c, made)
	r.text, r.errs = c.intern(w.Text), w.Errors
	p.scratch = w
	return r
}

// isToken reports whether result number i is only for passing to the subject's method that unlocks.
func (c *call) isToken(i int) bool {
	return c.method.locks && c.lentResult() == i && c.contract.releasers[0].source == nil
}

// intern returns a text as a string, without allocating if the call has lately had that result.
func (c *call) intern(text []byte) string {
	const remembered = 8
	at := slices.IndexFunc(c.texts, func(known string) bool { return known == string(text) })
	if at < 0 {
		at = min(len(c.texts), remembered-1)
		c.texts = append(c.texts[:at], string(text))
	}
	return c.texts[at]
}

// refers reports whether a result is something that a caller can go on to use, other than an error.
func refers(v reflect.Value) bool {
	if v.Kind() == reflect.Interface {
		if v.Type() == errorType {
			return false
		}
		v = v.Elem()
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Chan, reflect.Func:
		return !v.IsNil()
	case reflect.Struct:
		return !value.Flat(v.Type())
	}
	return false
}

// keep returns a copy of a result, or no value if it is nil.
func keep(v reflect.Value) (kept reflect.Value) {
	if !nilable(v) || !v.IsNil() {
		kept = reflect.New(v.Type()).Elem()
		kept.Set(v)
	}
	return kept
}

func nilable(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface, reflect.Func, reflect.Chan, reflect.Slice, reflect.Map:
		return true
	}
	return false
}

// write writes results, and reports whether none is false or an error.
func (inst *instance) write(w *value.Writer, c *call, made invocation) (succeeded bool) {
	succeeded = true
	for i, v := range made.out {
		if i > 0 {
			w.Add(", ")
		}
		succeeded = succeeded && (v.Kind() != reflect.Bool || v.Bool())
		switch {
		case nilable(v) && c.isToken(i):
			w.Add("<token>")
		case !nilable(v) || v.IsNil():
			w.Write(v)
		default:
			inst.writeReference(w, c, i, v)
		}
	}
	if c.method.shows() {
		if len(made.out) > 0 {
			w.Add(", ")
		}
		w.Add("visited " + made.seen.end())
	}
	// A method with the signature of Read answers through its buffer.
	if c.method.fillsBuffer() && c.Args[0].From == 0 && !bytes.Equal(made.args[0].Bytes(), c.argument(0, 0).Bytes()) {
		w.Add(filledMark + text(made.args[0]))
	}
	succeeded = succeeded && len(w.Errors) == 0
	// A call that fails may have got some of the way, and promises nothing about that.
	if c.contract.Fills && succeeded {
		writeFilled(w, c, made)
	}
	if c.contract.RunsOnce && succeeded && made.seen != nil {
		w.Add(ranMarks[made.seen.hasRun()])
	}
	return succeeded
}

// writeReference writes result number i, which refers to something, as far as its caller would look into it.
func (inst *instance) writeReference(w *value.Writer, c *call, i int, v reflect.Value) {
	switch {
	case !inst.script.program.ownModel() && c.lentResult() == i:
		w.WriteHandle(v) // the model's is of its own making
	case c.contract.Shares && hidesFields(v):
		w.WriteHandle(v)
	case iterates(v.Type()):
		yielded := new(recorder)
		yield := yielded.visitor(v.Type().In(0))
		sim.UnmuteReflectCall()
		v.Call([]reflect.Value{yield})
		w.Add(yielded.end())
	case c.contract.Drained && streams(v.Type()):
		w.Add(list(drain(v)))
	case c.sequential && c.method.valued&(1<<i) != 0:
		get := v.MethodByName("Value")
		sim.UnmuteReflectCall()
		inner := get.Call(nil)[0]
		w.Add("<Value: ")
		w.Write(inner)
		w.Add(">")
	default:
		w.Write(v)
		if !c.sequential && !inst.asModel && c.lentResult() != i {
			touch(v)
		}
	}
}

// touch reads a map, a slice or a pointer to exported fields as its caller would. That is a
// data race if the subject has returned what it goes on changing.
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
	case reflect.Pointer:
		if t := v.Type().Elem(); allExported(t) && !value.Live(v.Type()) {
			touch(reflect.SliceAt(t, v.UnsafePointer(), 1))
		}
	}
}

// hidesFields reports whether v, which is not nil, points to a struct with unexported fields and is no error.
func hidesFields(v reflect.Value) bool {
	t := v.Type()
	if v.Kind() == reflect.Interface {
		t = v.Elem().Type()
	}
	return t.Kind() == reflect.Pointer && !allExported(t.Elem()) && !value.Live(t) && !t.Implements(errorType)
}

func allExported(t reflect.Type) bool {
	for i := 0; t.Kind() == reflect.Struct && i < t.NumField(); i++ {
		if !t.Field(i).IsExported() {
			return false
		}
	}
	return true
}

// drain receives from a channel until it is closed.
func drain(channel reflect.Value) []string {
	var items []string
	for len(items) < maxVisits {
		sim.Unmute()
		v, ok := channel.Recv()
		sim.Mute()
		if !ok {
			break
		}
		items = append(items, text(v))
	}
	return items
}

// same reports whether two results of the call are equal, as far as its contract asks.
func (c *call) same(a, b *result) bool {
	if a.text == b.text || sameButForWrapping(a, b) {
		return true
	}
	if c.method == nil || !c.contract.AnyOrder && len(c.contract.Fresh) == 0 {
		return false
	}
	return c.method.essence(a.text, c.contract) == c.method.essence(b.text, c.contract)
}

// essence returns the text of a result without what the contract leaves open.
func (m *method) essence(text string, c *contract) string {
	for _, leaf := range slices.Backward(freshLeaves(text, c)) {
		text = text[:leaf.From] + "<fresh>" + text[leaf.To:]
	}
	switch {
	case !c.AnyOrder:
		return text
	case m.answersInText():
		return value.SortWords(text)
	}
	return value.SortLists(text)
}

// freshLeaves returns the parts of a result that are new each time. A zero is not: it stands for none.
func freshLeaves(text string, c *contract) []value.Leaf {
	if len(c.Fresh) == 0 {
		return nil
	}
	return slices.DeleteFunc(value.Leaves(text), func(leaf value.Leaf) bool {
		isFresh := func(name string) bool { return leaf.Name == name || strings.HasPrefix(leaf.Name, name+".") }
		zero := slices.Contains([]string{`""`, "0", "nil", `[]byte("")`}, text[leaf.From:leaf.To])
		return zero || !slices.ContainsFunc(c.Fresh, isFresh)
	})
}

// sameButForWrapping reports whether two results differ only in errors of which one wraps the other.
func sameButForWrapping(a, b *result) bool {
	if len(a.errs) == 0 || len(a.errs) != len(b.errs) {
		return false
	}
	fromA, fromB := 0, 0
	for i, errA := range a.errs {
		errB := b.errs[i]
		related := a.text[errA.From:errA.To] == b.text[errB.From:errB.To] ||
			errors.Is(errA.Err, errB.Err) || errors.Is(errB.Err, errA.Err)
		if !related || a.text[fromA:errA.From] != b.text[fromB:errB.From] {
			return false
		}
		fromA, fromB = errA.To, errB.To
	}
	return a.text[fromA:] == b.text[fromB:]
}

// shorten cuts a text that is too long for a report.
func shorten(text string) string {
	const limit = 160
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit*3/4]) + " ... " + string(runes[len(runes)-limit/4:])
	}
	return text
}
