#!/usr/bin/env bash
# Runs what depends most on the Go release under Go 1.27: the runtime's hooks, each kind
# of failure, and a plain go test outside the checkout.
set -euo pipefail
cd "$(dirname "$0")/.."
export GOTOOLCHAIN=go1.27.3
go version
go test -short -skip '^(TestNoFalseAlarm.*|TestHeldCallbacksOnRealThreads)$' ./explore ./examples/bank ./internal/sim/search
go test -run '^(TestFindSaveReplayAndRepair|TestRegression|TestFuzzCorpus|TestReportHasTheEndOfAllTests)$' ./internal/testutil/e2e
