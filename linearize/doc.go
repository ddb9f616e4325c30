// Package linearize decides whether a history of concurrent calls is
// linearizable: whether the calls can be put in an order that respects real
// time and that a [model.Model] accepts.
//
// Record a [History] with a [Recorder], or read one from a file with package
// [github.com/unravel-go/unravel/linearize/historyfile]. [Check] gives the
// verdict, and [Explain] also names the first call that no order explains.
//
// # An example
//
// Three clients use a register that starts at 0. Time runs to the right:
//
//	A  |------------ write(1) ------------|
//	B     |- read() = 1 -|
//	C                       |- read() = 0 -|
//
// The search first tries the calls in the order of their returns. B returns
// first, but cannot read 1 from a register that holds 0. A has started by then,
// so the search takes A, and after it B. That leaves C, which cannot read 0 now.
// The search goes back to look for another order, but C began after B had
// returned, so it must follow B, which must follow A. The history is [Illegal],
// and C is its [Violation]: an order explains all that returned before it, and
// would explain C if it had read 1. Had C begun while B was running, the order
// C, A, B would have made the history [Ok].
//
// # Porcupine
//
// The search is this package's own. It is that of Wing and Gong with Lowe's
// table of visited states, as in porcupine
// (https://github.com/anishathalye/porcupine), and it uses the model's hints to
// leave out most orders. A mistake in that, or a wrong hint, could blame a
// correct system. So [Explain] hands each violation to porcupine, which uses
// none of the search's code, and returns [ErrDisputed] if porcupine finds an
// order. [Check] gives the search's verdict alone.
package linearize
