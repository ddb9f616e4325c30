# shellcheck shell=bash
# The browser that the tests in internal/report/page/browsertest drive, and a font for it to measure.
if ! command -v chromium >/dev/null; then
	apt-get update -qq
	DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium fonts-dejavu-core
fi
