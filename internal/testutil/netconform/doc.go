// Package netconform tests the simulated network with golang.org/x/net and golang.org/x/sys.
// It is a module of its own, so that the library does not depend on them.
package netconform
