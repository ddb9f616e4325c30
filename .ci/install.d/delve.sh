# shellcheck shell=bash
# The debugger that internal/testutil/e2e runs a failure under.
PATH="$PATH:$(go env GOPATH)/bin"
export PATH
command -v dlv >/dev/null || go install github.com/go-delve/delve/cmd/dlv@v1.28.0
