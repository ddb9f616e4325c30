#!/usr/bin/env bash
# Installs the last commit as a stranger would, from a git URL and from a module zip,
# and finds a first bug: also with vendor, go.work and a toolchain from the module cache.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD module=github.com/unravel-go/unravel version=v0.1.0
toolchain=${1:-go1.27.3}

# From here on the dependencies come from this machine's module cache.
go mod download
go mod tidy -diff >/dev/null || true # for what it downloads
GOTOOLCHAIN=$toolchain go version
cache=$(go env GOMODCACHE)
tmp=$(mktemp -d)
trap 'chmod -R u+w "$tmp"; rm -rf "$tmp"' EXIT
offline() { GOMODCACHE=$tmp/cache GOSUMDB=off GOFLAGS=-buildvcs=false GOBIN=$tmp/bin "$@"; }

# finds runs a test command, which must fail with the shrunk report.
finds() {
	echo "-- $*"
	if output=$("$@" -rapid.nofailfile 2>&1) || [[ $output != *"not linearizable: Balance()"*"preempted before bank.go:25"* ]]; then
		echo "$output"
		exit 1
	fi
}

# project makes a new module, with a space in its path, and goes there.
project() {
	echo "== $1"
	mkdir -p "$tmp/from $1/bank"
	cd "$tmp/from $1/bank"
	cp "$root/examples/bank/bank.go" .
	cat >bank_test.go <<-GO
		package bank

		import (
			"testing"

			"$module/explore"
		)

		func TestAccount(t *testing.T)  { explore.Check(t, explore.Methods(NewAccount)) }
		func TestRepaired(t *testing.T) { explore.Check(t, explore.Methods(NewRepairedAccount)) }
	GO
	go mod init example.com/bank
	go get "$module/explore@$version"
	go mod tidy
	go test -run TestRepaired -rapid.checks=20
	finds go test -run TestAccount
	rm -f "$tmp/bin/unravel"
	go install "$module/cmd/unravel@$version"
	[[ $("$tmp/bin/unravel" version) == "unravel version $version "* ]]
	finds "$tmp/bin/unravel" test -run TestAccount
}

git init -q --bare "$tmp/unravel.git"
git push -q "$tmp/unravel.git" "HEAD:refs/heads/main" "HEAD:refs/tags/$version"
GOPROXY=file://$cache/cache/download GOPRIVATE=github.com/unravel-go GIT_ALLOW_PROTOCOL=file GIT_CONFIG_COUNT=1 \
	GIT_CONFIG_KEY_0="url.file://$tmp/unravel.git.insteadOf" GIT_CONFIG_VALUE_0="https://$module" offline project git

# The go command has built the zip, by the rules that a proxy applies.
mkdir -p "$tmp/proxy/$module"
cp -r "$tmp/cache/cache/download/$module/@v" "$tmp/proxy/$module"
offline go clean -modcache
GOPROXY=file://$tmp/proxy,file://$cache/cache/download offline project zip

echo "== go.work"
cd ..
go work init ./bank
GOPROXY=off offline finds go test -run TestAccount ./bank
GOPROXY=file://$cache/cache/download offline go work vendor
GOPROXY=off offline finds go test -run TestAccount ./bank
rm -r go.work* vendor

# The usual module cache has no such version, so these can use only what is vendored.
echo "== vendor"
cd bank
GOPROXY=off offline go mod vendor
finds go test -run TestAccount

echo "== $toolchain"
go mod edit -toolchain="$toolchain"
export GOTOOLCHAIN=auto
[[ $(go env GOROOT) == "$cache"/* ]]
finds go test -run TestAccount
finds "$tmp/bin/unravel" test -run TestAccount
echo "every way to install works"
