# shellcheck shell=bash
# For the scripts that wrap a command of allot. They define fail MESSAGE.

# find_allot: sets allot to the binary.
find_allot() {
  local here=${BASH_SOURCE[0]%/*} places
  # It is beside the scripts if they were copied by hand, and in the packages' bin otherwise.
  places=("$here/allot")
  [[ $here != */scripts ]] || places+=("${here%/*}/bin/allot")
  [[ $here != */share/allot ]] || places+=("${here%/*/*}/bin/allot")
  allot=$(type -P "${places[@]}" allot) || true
  allot=${allot%%$'\n'*}
  [ -z "$allot" ] || return 0

  # In a clone it is built. Go leaves a binary that is up to date alone.
  [ -d "$here/../cmd/allot" ] || fail "allot is neither beside this script nor on the PATH"
  command -v go >/dev/null || fail "allot is not on the PATH, and there is no Go to build it with"
  allot=${XDG_CACHE_HOME:-${HOME:?}/.cache}/allot/clones${here%/*}/allot
  CGO_ENABLED=0 go build -C "$here/.." -trimpath -o "$allot" ./cmd/allot </dev/null >&2 || fail "cannot build allot"
}
