# shellcheck shell=bash
# Shared by the scripts that check the project.

# shellcheck disable=SC2034 # It is for the scripts that source this one.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/allot
# No check needs a debugger's data, and compiling is quicker without it.
# The variable overrides what go env -w has set, so that is carried over.
GOFLAGS="$(go env GOFLAGS) -gcflags=all=-dwarf=false"
export GOFLAGS

# from_conda PACKAGE FOLDER: installs a package of conda-forge. Fails if there is no micromamba.
from_conda() {
  command -v micromamba >/dev/null && micromamba create -q -y -p "$2" -c conda-forge "$1" >/dev/null
}

# need COMMAND PACKAGE: installs a Debian package if its command is missing and
# that can be done without a prompt. Fails, naming the package, if it cannot.
need() {
  local command=$1 package=$2 as_root=()
  command -v "$command" >/dev/null && return
  [ "$(id -u)" = 0 ] || as_root=(sudo -n)
  if command -v apt-get >/dev/null; then
    echo "Installing $package" >&2
    [ -n "${lists_updated:-}" ] || "${as_root[@]}" apt-get update >/dev/null 2>&1 || true
    lists_updated=true
    # The tests start their own servers. These two variables keep init scripts and
    # systemd from starting the package's, and the last step keeps it off at boot.
    { "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive RUNLEVEL=1 SYSTEMD_OFFLINE=1 apt-get install -y --no-install-recommends "$package" &&
      "${as_root[@]}" systemctl disable --now "$command.service"; } >/dev/null 2>&1 || true
  fi
  command -v "$command" >/dev/null && return
  echo "Cannot install the package $package, which provides $command." >&2
  return 1
}
