#!/usr/bin/env bash
# Builds an instrumented test binary for each other platform, or for those given.
# Each takes a build of the standard library.
set -euo pipefail
cd "$(dirname "$0")/.."
tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT
go build -o "$tmp/unravel" ./cmd/unravel

(($#)) || set -- darwin/arm64 darwin/amd64 windows/amd64 linux/arm64 freebsd/amd64
for platform; do
	GOOS=${platform%/*} GOARCH=${platform#*/} "$tmp/unravel" test -c -vet=off -o "$tmp/bank.test" ./examples/bank
	go tool nm "$tmp/bank.test" | grep ' runtime\.unravelPoint$' >/dev/null
	echo "$platform: built, with the scheduler's hooks"
done
