#!/usr/bin/env bash
# Runs what depends most on the Go release under Go 1.27: the runtime's hooks, each kind
# of failure, and what reaches into package testing. With the argument build, it only compiles.
set -euo pipefail
cd "$(dirname "$0")/.."
export GOTOOLCHAIN=go1.27.3
go version
if [[ ${1-} == build ]]; then
	tmp=$(mktemp -d)
	trap 'rm -rf "$tmp"' EXIT
	GOTOOLCHAIN=local go build -o "$tmp/unravel" ./cmd/unravel # whose dependencies are compiled already
	go test -c -vet=off -o /dev/null ./explore
	"$tmp/unravel" test -c -vet=off -o /dev/null ./explore
	exit
fi
# These files test what the overlay does to the runtime and the standard library.
tests=$(cd explore && sed -n 's/^func \(Test[A-Za-z0-9]*\)(t .*/\1/p' {runtime,bubble,finalizer,outside_unix,syscall_linux,peek,process,rows}_test.go)
go test -vet=off -short -run "^(TestDataRaces|TestDeadlocks|TestPanics|TestLeaks|${tests//$'\n'/|})\$" ./explore
go test -vet=off -run '^TestLivelock$/^spinning$' ./explore
go test -vet=off -run '^(TestKeysThatHold|TestMapKeeps|TestHeapStarts)' ./internal/run
go test -vet=off -short ./internal/sim/network
go test -vet=off -run '^(TestFuzzCorpus|TestReportHasTheEndOfAllTests)$' ./internal/testutil/e2e
