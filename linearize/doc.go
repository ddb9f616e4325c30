// Package linearize decides whether a history of concurrent calls is
// linearizable: whether the calls can be put in an order that respects real
// time and that a [model.Model] accepts.
//
// Record a [History] with a [Recorder], or read one from a file with package
// [github.com/unravel-go/unravel/linearize/historyfile]. [Check] gives the
// verdict, and [Explain] also names the first call that no order explains.
//
// The search is porcupine's (https://github.com/anishathalye/porcupine). This
// package settles what it can without one, and hands porcupine only the short
// stretches of a history where the obvious order fails.
package linearize
