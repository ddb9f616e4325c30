package subject

// An Adviser is a Script that can say how to go on if the subject is meant to fail as it did. It tries
// its advice first, which is slow, so it is asked only about the failure that is to be reported.
type Adviser interface {
	// MayAdvise reports whether a finding is of a kind that Advise can have something to say about.
	MayAdvise(f *Finding) bool
	// Advise returns a paragraph for the end of the report, or "". The finding has been explained.
	Advise(f *Finding, h *History) string
}

// advise adds advice to a finding if the environment asks for it, and otherwise reports whether there may be some.
func (x *execution) advise(f *Finding) (awaited bool) {
	adviser, ok := x.script.(Adviser)
	if !ok || !x.made.Load() || !adviser.MayAdvise(f) {
		return false
	}
	if !x.env.Advises {
		return true
	}
	f.Advice = append(f.Advice, adviser.Advise(f, &x.history))
	return false
}
