#!/usr/bin/env bash
# "allot run" under its earlier name, and with the framework ids that go with that name.
set -euo pipefail

fail() {
  echo "${0##*/}: $1" >&2
  exit 125
}

self=$(readlink -f "$0")
# shellcheck source=scripts/find-allot.sh
source "${self%/*}/find-allot.sh" || fail "find-allot.sh must be beside this script"
find_allot
exec "$allot" run --as-script="${0##*/}" --script-user="${USER:-$(id -un 2>/dev/null || true)}" --host="$HOSTNAME" "$@"
