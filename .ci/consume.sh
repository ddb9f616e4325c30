#!/usr/bin/env bash
# Installs the last commit as a stranger would, from a git URL and from a module zip,
# and finds a first bug: also with go.work, vendor and a toolchain from the module cache.
set -Eeuo pipefail
trap 'echo "failed at line $LINENO: $BASH_COMMAND" >&2' ERR
cd "$(dirname "$0")/.."
root=$PWD module=github.com/unravel-go/unravel version=v0.0.1-consume$(git rev-parse --short HEAD)
toolchain=${1:-go1.27.3}

# This also downloads all that a user's go mod tidy will, so the rest needs no network.
go mod tidy -diff
go mod download
GOTOOLCHAIN=$toolchain go version

# Another module cache would mean compiling every dependency again. So this one is used,
# and forget takes unravel out of it.
cache=$(go env GOMODCACHE)
forget() {
	local clone
	clone=$cache/cache/vcs/$(printf %s "git3:https://$module" | sha256sum | cut -d' ' -f1)
	[[ ! -d $cache/$module@$version ]] || chmod -R u+w "$cache/$module@$version"
	rm -rf "$cache/$module@$version" "$cache/cache/download/$module" "$clone"{,.info,.lock}
}
tmp=$(mktemp -d)
trap 'forget; rm -rf "$tmp"' EXIT
GOCACHE=$(go env GOCACHE)
export GOCACHE XDG_CACHE_HOME=$tmp GOBIN=$tmp/bin GOFLAGS=-buildvcs=false GOWORK='' GONOSUMDB='*' GOPROXY=file://$cache/cache/download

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
	rm -f "$GOBIN/unravel"
	go install "$module/cmd/unravel@$version"
	[[ $("$GOBIN/unravel" version) == "unravel version $version "* ]]
	finds "$GOBIN/unravel" test -run TestAccount
}

# A commit with no parents can be pushed from a shallow clone too.
git init -q --bare "$tmp/unravel.git"
commit=$(git -c user.name=unravel -c user.email=unravel@example.com commit-tree -m "$version" 'HEAD^{tree}')
git push -q "$tmp/unravel.git" "$commit:refs/heads/main" "$commit:refs/tags/$version"
forget
GOPRIVATE=github.com/unravel-go GIT_ALLOW_PROTOCOL=file GIT_CONFIG_COUNT=1 \
	GIT_CONFIG_KEY_0="url.file://$tmp/unravel.git.insteadOf" GIT_CONFIG_VALUE_0="https://$module" project git

# The go command has built the zip, by the rules that a proxy applies.
mkdir -p "$tmp/proxy/$module"
cp -r "$cache/cache/download/$module/@v" "$tmp/proxy/$module"
forget
GOPROXY=file://$tmp/proxy,$GOPROXY
project zip

echo "== go tool"
(
	cp -r . ../tool
	cd ../tool
	go get -tool "$module/cmd/unravel@$version"
	finds go tool unravel test -run TestAccount
)

echo "== go.work"
cd ..
go work init ./bank
finds go test -run TestAccount ./bank
go work vendor
(cd bank && GOWORK=off go mod vendor)

# From here on there is only what is vendored.
forget
GOPROXY=off
finds go test -run TestAccount ./bank
rm -r go.work* vendor
echo "== vendor"
cd bank
finds go test -run TestAccount

echo "== $toolchain"
go mod edit -toolchain="$toolchain"
unset GONOSUMDB
export GOTOOLCHAIN=auto
[[ $(go env GOROOT) == "$cache"/* ]]
finds go test -run TestAccount
finds "$GOBIN/unravel" test -run TestAccount
echo "every way to install works"
