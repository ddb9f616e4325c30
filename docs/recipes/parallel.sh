#!/usr/bin/env bash
# Runs the shards of a search with GNU parallel, and merges their reports.
#
#   parallel.sh SHARDS [flags and packages of go test]
set -euo pipefail
shards=${1:?usage: parallel.sh SHARDS [flags and packages of go test]}
shift

UNRAVEL_REPORTS=$(mktemp -d)
export UNRAVEL_REPORTS
echo "reports and logs are in $UNRAVEL_REPORTS"

# Each shard takes one core, and parallel runs one on each.
status=0
seq 0 $((shards - 1)) |
	parallel --quote -I '{shard}' --results "$UNRAVEL_REPORTS/{shard}.log" \
		env "UNRAVEL_SHARD={shard}/$shards" go test -count=1 -cpu=1 "$@" >/dev/null || status=1

unravel report --shards "$shards" "$UNRAVEL_REPORTS"
# A package that does not build, or has no check, is in no report.
[[ $status == 0 ]] || echo "go test failed outside the checks: see the logs" >&2
exit $status
