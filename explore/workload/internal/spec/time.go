package spec

import (
	"errors"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"

	"github.com/unravel-go/unravel/explore/workload/internal/expr"
	"github.com/unravel-go/unravel/explore/workload/internal/tree"
	"github.com/unravel-go/unravel/explore/workload/internal/value"
)

// The years 1 to 9999, which RFC 3339 and CEL can both express.
const minTime, maxTime = -62135596800000, 253402300799999

// dateLike matches text that was meant as a date. CEL would take 2024-1-5 or
// 01/02/2024 for arithmetic, and the result for Unix seconds.
var dateLike = regexp.MustCompile(`^\d{1,4}[-/.]\d{1,2}(?:[-/.]\d|$)|^(?:19|20)\d\d(?:\d{4})?$`)

// times reads now and the spec's window.
func (c *compiler) times(root *tree.Node) {
	c.now = c.Now.UnixMilli()
	if text, ok := root.Get("now").Text(); ok {
		if t, err := parseDate(text); err != nil {
			root.Get("now").Errorf("%v", err)
		} else {
			c.now = t
		}
	}
	window, ok := c.window(root, Window{c.now - (30 * 24 * time.Hour).Milliseconds(), c.now}, nil, nil)
	c.spec.Window, c.badWindow = window, !ok
}

// namedWindows are those whose bounds an expression may use, as in simulation.start.
type namedWindows map[string]Window

// window reads the start and end of n, which default to those of w. They must lie
// inside outer, if that is not nil.
func (c *compiler) window(n *tree.Node, w Window, named namedWindows, outer *Window) (_ Window, ok bool) {
	ok = true
	last := n // the bound to blame for an empty window
	for _, bound := range []struct {
		key  string
		time *int64
	}{{"start", &w.Start}, {"end", &w.End}} {
		at := n.Get(bound.key)
		if at == nil {
			continue
		}
		t, valid := c.time(at, named)
		if valid && outer != nil && !c.badWindow && (t < outer.Start || t > outer.End) {
			at.Errorf("%s lies outside the spec's window, %s to %s", value.Time(t), value.Time(outer.Start),
				value.Time(outer.End))
			valid = false
		}
		ok = ok && valid
		if valid {
			*bound.time, last = t, at
		}
	}
	if ok && !c.badWindow && w.Start >= w.End {
		last.Errorf("the start, %s, must precede the end, %s", value.Time(w.Start), value.Time(w.End))
		ok = false
	}
	return w, ok
}

func (c *compiler) time(n *tree.Node, named namedWindows) (int64, bool) {
	text, ok := n.Text()
	if !ok {
		return 0, false
	}
	var t int64
	var err error
	if dateLike.MatchString(strings.TrimSpace(text)) {
		t, err = parseDate(text)
	} else {
		var vars []expr.Var
		var args []value.Value
		for _, name := range slices.Sorted(maps.Keys(named)) {
			vars = append(vars, expr.Var{Name: name + ".start", Type: cel.TimestampType})
			vars = append(vars, expr.Var{Name: name + ".end", Type: cel.TimestampType})
			args = append(args, expr.Timestamp(named[name].Start), expr.Timestamp(named[name].End))
		}
		p := c.program(n, vars...)
		if p == nil {
			return 0, false
		}
		t, err = c.instant(p.Eval(new(expr.Budget), args...))
	}
	if err != nil {
		n.Errorf("%v", err)
	}
	return t, err == nil
}

// instant returns the time that the result of an expression stands for.
func (c *compiler) instant(v value.Value, err error) (int64, error) {
	switch v := v.(type) {
	case types.Timestamp:
		return inRange(float64(v.UnixMilli()))
	case types.Duration:
		return inRange(float64(c.now + v.Milliseconds()))
	case types.Int, types.Uint, types.Double:
		seconds, _ := expr.Number(v)
		return inRange(math.Round(seconds * 1000))
	}
	if err == nil {
		err = errors.New("expected a timestamp, a duration or Unix seconds, got " + v.Type().TypeName())
	}
	return 0, err
}

func parseDate(text string) (int64, error) {
	// RFC 3339 allows lower case, and a space for the T.
	canonical := strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if t, err := time.Parse(layout, canonical); err == nil {
			return inRange(float64(t.UnixMilli()))
		}
	}
	return 0, errors.New(text +
		" is not a date such as 2024-01-31, or a time with its zone such as 2024-01-31T09:30:00Z")
}

func inRange(ms float64) (int64, error) {
	if ms >= minTime && ms <= maxTime {
		return int64(ms), nil
	}
	return 0, errors.New("the time is not within the years 1 to 9999")
}
