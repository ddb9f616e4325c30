# shellcheck shell=bash
# The linter, and the debugger that internal/testutil/e2e runs a failure under. Compiling them would take two minutes.
go_tools=/opt/unravel-go-tools
[[ -x $go_tools/bin/golangci-lint ]] ||
	micromamba create -y -q -p $go_tools -c conda-forge golangci-lint=2.12.2 delve=1.26.0
export PATH="$go_tools/bin:$PATH"
