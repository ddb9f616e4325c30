package ir

import (
	"slices"
	"strings"
	"time"

	"github.com/unravel-go/unravel/internal/ess/value"
)

// A Window is the same hours on some days of every week, at a fixed offset from UTC.
type Window struct {
	Days []time.Weekday
	// From and To are times of day. To is outside the window. If it is the earlier,
	// the window opens on one of Days and closes on the day after.
	From, To time.Duration
	Zone     *time.Location
}

func (w *Window) holds(v value.Value) Truth {
	if v.Symbolic() { // which day that is depends on when a test runs
		return Either
	}
	instant, ok := v.Instant()
	if !ok {
		return Undefined
	}
	local := instant.In(w.Zone)
	hour, minute, _ := local.Clock()
	clock := time.Duration(hour)*time.Hour + time.Duration(minute)*time.Minute
	today, yesterday := slices.Contains(w.Days, local.Weekday()), slices.Contains(w.Days, (local.Weekday()+6)%7)
	if w.From < w.To {
		return truthOf(today && w.From <= clock && clock < w.To)
	}
	return truthOf(today && w.From <= clock || yesterday && clock < w.To)
}

// Boundaries returns where the window would open and close on each day of one
// week, whether or not that is one of its days.
func (w *Window) Boundaries() (instants []time.Time) {
	for day := range 7 {
		midnight := time.Date(2031, time.January, 6+day, 0, 0, 0, 0, w.Zone)
		instants = append(instants, midnight.Add(w.From), midnight.Add(w.To))
	}
	return instants
}

var weekdays = strings.Fields("sun mon tue wed thu fri sat")

func (c *compiler) window(key, n *node, sc scope) *Predicate {
	c.needs(key, 22, "a window")
	if !c.keys(n, "a window", "at! days! from! to! offset!") {
		return &Predicate{}
	}
	w := &Window{From: c.timeOfDay(n.get("from")), To: c.timeOfDay(n.get("to")), Zone: c.zone(n.get("offset"))}
	for _, day := range c.allAmong(c.list(n.get("days")), "day", weekdays) {
		w.Days = append(w.Days, time.Weekday(slices.Index(weekdays, day)))
	}
	switch {
	case len(w.Days) == 0:
		c.errorf(n, "a window needs a day")
	case w.From == w.To || w.From == 24*time.Hour || w.To == 0:
		c.errorf(n, `from and to must differ, and a day runs from "00:00" to "24:00"`)
	case !sc.now:
		c.errorf(key, "a window belongs in the guard of a command")
	}
	p, at := &Predicate{Op: InWindow, Window: w}, n.get("at")
	if at.text == "now" {
		p.Left, c.spec.NowWindows = c.now(at), append(c.spec.NowWindows, w)
		return p
	}
	p.Left = c.path(at, c.text(at), sc)
	if kind := p.Left.Type.Base().Kind; kind != Timestamp && kind != JSON {
		c.errorf(at, "a window tests a Timestamp, and this is %s", p.Left.Type.Name)
	}
	return p
}

func (c *compiler) timeOfDay(n *node) time.Duration {
	if n.text == "24:00" {
		return 24 * time.Hour
	}
	t, err := time.Parse("15:04", n.text)
	if err != nil {
		c.errorf(n, `expected a time of day, written like "08:30"`)
	}
	return time.Duration(t.Hour())*time.Hour + time.Duration(t.Minute())*time.Minute
}

func (c *compiler) zone(n *node) *time.Location {
	const widest = 14 * 3600
	t, err := time.Parse("Z07:00", n.text)
	_, seconds := t.Zone()
	if err != nil || max(seconds, -seconds) > widest {
		c.errorf(n, `expected Z or a fixed offset such as "+01:00"; a window does not follow a named time zone`)
	}
	return time.FixedZone("", seconds)
}
