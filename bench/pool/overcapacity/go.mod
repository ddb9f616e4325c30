module github.com/unravel-go/unravel/bench/pool/overcapacity

go 1.26.0

require (
	github.com/panjf2000/ants/v2 v2.11.3
	github.com/unravel-go/unravel v0.0.0
)

require (
	github.com/anishathalye/porcupine v1.3.1 // indirect
	go.uber.org/goleak v1.3.0 // indirect
	golang.org/x/sync v0.25.0 // indirect
	pgregory.net/rapid v1.3.0 // indirect
)

replace github.com/unravel-go/unravel => ../../..
