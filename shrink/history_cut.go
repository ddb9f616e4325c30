package shrink

import (
	"cmp"
	"slices"
	"sort"
)

// cutEnd finds the earliest time at which the history is already illegal, and
// leaves the history as it looked then.
func (r *reducer[S, I, O]) cutEnd() {
	var times []int64
	for _, i := range r.origins {
		if c := &r.history[i]; !c.TimedOut && c.End >= r.history[r.culprit].End {
			times = append(times, c.End)
		}
	}
	slices.Sort(times)
	if r.model.Effect == nil {
		times = r.quiet(times)
	}
	at := func(time int64) []fate {
		fates := make([]fate, len(r.origins))
		for k, i := range r.origins {
			if c := &r.history[i]; c.Start > time {
				fates[k] = deleted
			} else if c.End > time {
				fates[k] = r.weaken(i)
			}
		}
		return fates
	}

	// It is nearly always one of the first few times.
	low, high := 0, 0
	for ; high < len(times) && !r.illegal(at(times[high])); high = min(2*high+1, len(times)) {
		low = high + 1
	}
	high = low + sort.Search(high-low, func(k int) bool { return r.illegal(at(times[low+k])) })
	if high < len(times) {
		r.fates = at(times[high])
		r.compact()
	}
}

// quiet returns those of the sorted times at which no call is in flight whose
// result cannot be dropped.
func (r *reducer[S, I, O]) quiet(times []int64) []int64 {
	var starts, ends []int64
	for _, i := range r.origins {
		if r.weaken(i) == kept {
			starts, ends = append(starts, r.history[i].Start), append(ends, r.history[i].End)
		}
	}
	slices.Sort(starts)
	slices.Sort(ends)
	upTo := func(sorted []int64, time int64) int {
		return sort.Search(len(sorted), func(k int) bool { return sorted[k] > time })
	}
	return slices.DeleteFunc(times, func(time int64) bool { return upTo(starts, time) != upTo(ends, time) })
}

// cutStart has a long history begin at an overwrite, the anchor, which makes all that
// ended before it irrelevant. The alternative, to forget each of those results, leaves a
// history that is far too hard to check.
func (r *reducer[S, I, O]) cutStart() {
	if len(r.origins) <= long {
		return
	}
	for _, anchor := range r.anchors() {
		if fates, ok := r.from(anchor); ok && r.illegal(fates) {
			r.anchor, r.fates = anchor, fates
			r.compact()
			return
		}
	}
}

// anchors lists the overwrites to try, each twice as far before the culprit as the
// last. First comes a recent one that would explain the culprit, if there is one: that
// tells a stale result from one that is made up.
func (r *reducer[S, I, O]) anchors() (anchors []int) {
	var all []int
	culprit := &r.history[r.culprit]
	for k, i := range r.origins {
		if r.fates[k] == kept && r.overwrites(i) && r.history[i].End < culprit.Start {
			all = append(all, i)
		}
	}
	slices.SortStableFunc(all, func(a, b int) int { return cmp.Compare(r.history[b].Start, r.history[a].Start) })
	if enables := r.model.Enables; enables != nil {
		recent := all[:min(len(all), long)]
		explains := func(i int) bool { return enables(r.history[i].Input, culprit.Input, culprit.Output) }
		if n := slices.IndexFunc(recent, explains); n >= 0 {
			anchors = append(anchors, recent[n])
		}
	}
	for n := 0; n < len(all); n = 2*n + 1 {
		anchors = append(anchors, all[n])
	}
	return anchors
}

func (r *reducer[S, I, O]) overwrites(i int) bool {
	c := &r.history[i]
	return !c.TimedOut && r.model.Overwrites != nil && r.model.Overwrites(c.Input)
}

// from returns the fates that make the history begin at an overwrite. A legal history
// stays legal: the part of its order from the anchor on is still legal, and of the calls
// that may be before that, each is deleted, need never happen, or is legal anywhere.
// It reports false if the model cannot do without the result of one.
func (r *reducer[S, I, O]) from(anchor int) ([]fate, bool) {
	fates, first := slices.Clone(r.fates), &r.history[anchor]
	for k, i := range r.origins {
		switch c := &r.history[i]; {
		case c.TimedOut || c.Start > first.End:
		case c.End < first.Start:
			fates[k] = deleted
		case !r.overwrites(i):
			fates[k] = r.weaken(i)
			if fates[k] == kept {
				return nil, false
			}
		}
	}
	return fates, true
}
