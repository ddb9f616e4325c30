# shellcheck shell=bash
# The programs that the tests of explore/workload run.
if ! command -v sqlite3 >/dev/null || ! command -v ps >/dev/null; then
	apt-get update -qq
	DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends sqlite3 procps
fi
