module github.com/unravel-go/unravel/internal/testutil/netconform

go 1.26.0

require (
	github.com/unravel-go/unravel v0.0.0
	golang.org/x/net v0.60.0
	golang.org/x/sys v0.49.0
)

require (
	github.com/anishathalye/porcupine v1.3.1 // indirect
	go.uber.org/goleak v1.3.0 // indirect
	pgregory.net/rapid v1.3.0 // indirect
)

replace github.com/unravel-go/unravel => ../../..
