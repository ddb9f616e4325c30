package explore

import "context"

// Faults has [Stress] call inject again and again, from a goroutine of its own,
// for as long as the check runs. Each call should do one piece of harm, such as to
// kill a server, wait a little, and mend it. Calls that meet with the harm can
// return [ErrUnknown].
//
// The context ends when the check does, which then waits for inject to return.
// Any error from before then fails the check, since it no longer tests what it
// was meant to. A pass says how many faults it covers.
func Faults(inject func(ctx context.Context) error) Option {
	return func(o *options) {
		o.require(inject != nil, "Faults needs a function")
		o.Faults = inject
	}
}
