#!/usr/bin/env bash
# "allot run" under its earlier name, and with the framework ids that go with that name.
set -euo pipefail

self=$(readlink -f "$0")
here=${self%/*}

fail() {
  echo "${0##*/}: $1" >&2
  exit 125
}

# build: for a clone. Go leaves a binary that is up to date alone.
build() {
  command -v go >/dev/null || fail "allot is not on the PATH, and there is no Go to build it with"
  allot=${XDG_CACHE_HOME:-${HOME:?}/.cache}/allot/clones${here%/*}/allot
  CGO_ENABLED=0 go build -C "$here/.." -trimpath -o "$allot" ./cmd/allot </dev/null >&2 || fail "cannot build allot"
}

# It is beside the script if they were copied by hand, and in the packages' bin otherwise.
places=("$here/allot")
[[ $here != */scripts ]] || places+=("${here%/*}/bin/allot")
[[ $here != */share/allot ]] || places+=("${here%/*/*}/bin/allot")
allot=$(type -P "${places[@]}" allot) || true
allot=${allot%%$'\n'*}
if [ -z "$allot" ]; then
  [ -d "$here/../cmd/allot" ] || fail "allot is neither beside this script nor on the PATH"
  build
fi

exec "$allot" run --as-script="${0##*/}" --script-user="${USER:-$(id -un 2>/dev/null || true)}" --host="$HOSTNAME" "$@"
