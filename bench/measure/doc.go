// Package measure is what commands compare and features share with each other, and
// with the tests that they run. A test prints its figures, and the command reads them.
package measure
