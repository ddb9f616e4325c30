// Package methods makes a subject of the methods of a Go type, and a model of a Go
// type that is run sequentially.
//
// Take a set with Add(key), Has(key) and Len(). The work goes in four stages.
//
// Set-up (setup.go, choose.go, method.go) reads the signatures, and decides where the
// arguments of each method come from. It runs none of the type's code.
//
// Inference (infer.go) calls fresh instances sequentially, and gives each method a
// [contract]. It finds that Has and Len change no later result, and that Len adds up
// over keys, so that it may be counting shard by shard. All that is taken from the name
// of a method is in names.go.
//
// Drawing (draw.go) makes scenarios, such as Add(1) beside Len() with Has(1) after them. It is
// steered by what the probes saw (profile.go), and by prefixes that reach rare behaviour
// (openings.go, repeats.go). Each case carries the contracts, so a process that only replays
// one does not probe.
//
// Judging (judge.go) sees contracts, and never a name. A state of the model is the list of
// steps that lead to it from a fresh instance (trie.go), so the type needs no Clone. A
// history is first held to plain linearizability. Only if that fails are the looser readings
// tried that the contracts allow (readings.go). The verdict is legal, illegal or not judged.
package methods
