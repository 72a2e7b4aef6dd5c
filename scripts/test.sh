#!/usr/bin/env bash
# Runs every test with the race detector, installing what the tests need.
# Arguments go to go test in place of ./... . With CI=true a skipped test is a failure.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/lib.sh
source scripts/lib.sh

# Tests that lack a program skip themselves, and are listed at the end.
need gcc gcc
# Compiling goes on while the packages are installed. The tests report its errors.
go build -race ./... 2>/dev/null &
need curl curl || true
need jq jq || true
need etcd etcd-server || true
need chromium chromium || true
need git git || true
need busybox busybox || true
need setpriv util-linux || true
# Debian keeps them off the PATH of ordinary users.
export PATH=$PATH:/usr/sbin
need nginx nginx || true
need ip iproute2 || true
need mount mount || true
need script bsdutils || true
need dpkg-deb dpkg || true
# Only its client is needed, to check the compose file.
export PATH=$PATH:$cache/docker-compose/bin
command -v docker-compose >/dev/null || from_conda docker-compose "$cache/docker-compose" || true
need prometheus prometheus || true
need promtool promtool || true
wait

log=$(mktemp)
trap 'rm -f "$log"' EXIT
status=0
# lint.sh runs go vet. Many tests wait on other processes, so four run at once even on two cores.
go test -race -vet=off -parallel=4 -v "${@:-./...}" >"$log" 2>&1 || status=$?
# The browser tests build the server, which the test cache cannot see.
[ $# -gt 0 ] || CGO_ENABLED=0 go test -C browsertest -trimpath -vet=off -count=1 -v ./... >>"$log" 2>&1 || status=$?

# A package that passes gets one line, and any other all of its output.
awk '
  /^(ok|\?) / { if ($1 == "ok") print; held = ""; next }
  !/^ *(=== |--- PASS)/ { held = held $0 "\n" }
  /^FAIL/ { printf "%s", held; held = "" }
  END { printf "%s", held }' "$log"
tally() { grep -cE "^ *--- $1" "$log" || true; }
# A package that does not compile, or that dies, has no failed test to count.
[ "$status" = 0 ] || [ "$(tally FAIL)" != 0 ] || echo "The run has failed outside any test; see above."
skipped=$(tally SKIP)
if [ "$skipped" != 0 ]; then
  echo "Skipped:"
  grep -E -B1 '^ *--- SKIP' "$log" | grep -vE '^(--$|=== )'
  [ "${CI:-}" != true ] || status=1
fi
echo "$(tally PASS) passed, $(tally FAIL) failed, $skipped skipped"
exit "$status"
