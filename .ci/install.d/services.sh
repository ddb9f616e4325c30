# shellcheck shell=bash
# The servers that the tests in examples/services start for themselves.
if ! command -v etcd >/dev/null || ! compgen -G '/usr/lib/postgresql/*/bin/postgres' >/dev/null; then
	apt-get update -qq
	DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends etcd-server postgresql
fi
