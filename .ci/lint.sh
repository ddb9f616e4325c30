#!/usr/bin/env bash
# Builds, vets and lints the modules in the directories given.
set -euo pipefail
cd "$(dirname "$0")/.."
export GOGC=400 # much of the tools' time would go to collecting garbage

for module; do
	echo "== lint $module"
	(
		cd "$module"
		go build -o /dev/null ./...
		go vet -tags measure ./...
		golangci-lint run ./...
	)
done
