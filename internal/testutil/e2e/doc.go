// Package e2e tests unravel as its users meet it: through the go command, from a
// module of their own.
package e2e
