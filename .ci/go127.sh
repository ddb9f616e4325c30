#!/usr/bin/env bash
# Runs what depends most on the Go release under Go 1.27: the runtime's hooks, each kind
# of failure, and what reaches into package testing. With the argument build, it only compiles.
set -euo pipefail
cd "$(dirname "$0")/.."
export GOTOOLCHAIN=go1.27.3
go version
if [[ ${1-} == build ]]; then
	go test -c -o /dev/null ./explore
	go run ./cmd/unravel test -c -vet=off -o /dev/null ./explore
	exit
fi
# These files test what the overlay does to the runtime and the standard library.
tests=$(cd explore && sed -n 's/^func \(Test[A-Za-z0-9]*\)(t .*/\1/p' {runtime,bubble,finalizer,outside_unix,syscall_linux,peek,process,rows}_test.go)
go test -short -run "^(TestDataRaces|TestDeadlocks|TestLivelock|TestPanics|TestLeaks|${tests//$'\n'/|})\$" ./explore
go test -run '^(TestKeysThatHold|TestMapKeeps|TestHeapStarts)' ./internal/run
go test -short ./examples/bank ./internal/sim/network
go test -run '^(TestFuzzCorpus|TestReportHasTheEndOfAllTests)$' ./internal/testutil/e2e
