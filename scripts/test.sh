#!/usr/bin/env bash
# Runs every test with the race detector, installing what the tests need.
# Arguments go to go test in place of ./... . With CI=true a skipped test is a failure.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/lib.sh
source scripts/lib.sh

# Tests that lack a program skip themselves, and are listed at the end.
need gcc gcc
need curl curl || true
need jq jq || true
need etcd etcd-server || true
need chromium chromium || true
need git git || true
need wget wget || true
need script bsdutils || true
need dpkg-deb dpkg || true
# Only its client is needed, to check the compose file.
compose=${XDG_CACHE_HOME:-$HOME/.cache}/allot/docker-compose
export PATH=$PATH:$compose/bin
if ! command -v docker-compose >/dev/null && command -v micromamba >/dev/null; then
  micromamba create -q -y -p "$compose" -c conda-forge docker-compose >/dev/null || true
fi
need prometheus prometheus || true
need promtool promtool || true

log=$(mktemp)
trap 'rm -f "$log"' EXIT
status=0
go test -race -v "${@:-./...}" >"$log" 2>&1 || status=$?
# The browser tests build the server, which the test cache cannot see.
[ $# -gt 0 ] || go test -C browsertest -count=1 -v ./... >>"$log" 2>&1 || status=$?

if [ "$status" = 0 ]; then
  grep -E '^ok ' "$log" || true
else
  grep -vE '^ *(=== |--- PASS)' "$log"
fi
tally() { grep -cE "^ *--- $1" "$log" || true; }
skipped=$(tally SKIP)
if [ "$skipped" != 0 ]; then
  echo "Skipped:"
  grep -E -B1 '^ *--- SKIP' "$log" | grep -vE '^(--$|=== )'
  [ "${CI:-}" != true ] || status=1
fi
echo "$(tally PASS) passed, $(tally FAIL) failed, $skipped skipped"
exit "$status"
