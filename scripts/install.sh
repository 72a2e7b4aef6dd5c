#!/usr/bin/env bash
# Builds allot and allot-simulate into PREFIX/bin. The packages and the container image are built by it too.
set -euo pipefail

usage() {
  cat <<TEXT
Usage: scripts/install.sh [PREFIX]

Builds allot and allot-simulate into PREFIX/bin. It needs Go, and nothing else.
The default PREFIX is /usr/local for root, and ~/.local for everyone else.
TEXT
}

fail() {
  echo "install.sh: $*" >&2
  exit 1
}

case ${1:-} in
  -h | --help) usage && exit ;;
  -*) fail "$1 is not an option; see --help" ;;
esac
[ $# -le 1 ] || fail "there is one argument, PREFIX; see --help"
command -v go >/dev/null || fail "Go is not installed; see https://go.dev/doc/install"

if [ "$EUID" = 0 ]; then prefix=${1:-/usr/local}; else prefix=${1:-$HOME/.local}; fi
{ mkdir -p "$prefix/bin" && [ -w "$prefix/bin" ]; } || fail "cannot write to $prefix/bin; give another PREFIX"
bin=$(CDPATH='' cd "$prefix/bin" && pwd)

# Both are built before either is replaced, and a rename leaves a running server alone.
scratch=$(mktemp -d "$bin/.allot.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
CGO_ENABLED=0 go build -C "$(dirname "$0")/.." -trimpath -ldflags='-s -w' -o "$scratch/" ./cmd/allot ./cmd/simulate
mv -f "$scratch/allot" "$bin/allot"
mv -f "$scratch/simulate" "$bin/allot-simulate"

echo "Installed allot and allot-simulate in $bin."
[[ :$PATH: == *":$bin:"* ]] || echo "That folder is not on your PATH."
