#!/usr/bin/env bash
# Writes a .tar.gz and a .deb for Linux.
set -euo pipefail

nfpm_version=2.48.0

usage() {
  cat <<TEXT
Usage: scripts/package.sh [FOLDER]

Writes allot-VERSION-linux-ARCH.tar.gz and allot_VERSION_ARCH.deb to FOLDER (default: dist).
GOARCH chooses another processor. The first run builds nfpm $nfpm_version into ~/.cache/allot.
TEXT
}

fail() {
  echo "package.sh: $*" >&2
  exit 1
}

case ${1:-} in
  -h | --help) usage && exit ;;
  -*) fail "$1 is not an option; see --help" ;;
esac
[ $# -le 1 ] || fail "there is one argument, FOLDER; see --help"
command -v go >/dev/null || fail "Go is not installed; see https://go.dev/doc/install"

root=$(CDPATH='' cd "$(dirname "$0")/.." && pwd)
mkdir -p "${1:-$root/dist}"
dist=$(CDPATH='' cd "${1:-$root/dist}" && pwd)
cd "$root"

tools=${XDG_CACHE_HOME:-$HOME/.cache}/allot/nfpm-$nfpm_version
if [ ! -x "$tools/nfpm" ]; then
  echo "Building nfpm $nfpm_version" >&2
  # It runs here, whatever GOARCH says. With the flags of install.sh, the two share the compiled standard library.
  GOOS='' GOARCH='' CGO_ENABLED=0 GOBIN=$tools go install -trimpath "github.com/goreleaser/nfpm/v2/cmd/nfpm@v$nfpm_version"
fi

VERSION=$(sed -n 's/^const Number = "\(.*\)"$/\1/p' internal/version/version.go)
[ -n "$VERSION" ] || fail "internal/version/version.go does not give the version"
ARCH=$(go env GOARCH)
export VERSION ARCH
name=allot-$VERSION-linux-$ARCH

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
stage=$scratch/$name
GOOS=linux scripts/install.sh "$stage" >/dev/null
mkdir "$stage/scripts"
cp scripts/{find-allot,register-host,with-resources}.sh "$stage/scripts"
cp -R README.md openapi.yaml docs examples deploy/package/allot{.service,-agent.service,.yaml} deploy/prometheus/alerts.yml "$stage"
cp deploy/grafana/dashboards/allot.json "$stage/grafana.json"
chmod -R u=rwX,go=rX "$stage"
tar -C "$scratch" --owner=0 --group=0 --numeric-owner -czf "$scratch/$name.tar.gz" "$name"

# nfpm looks for its files in the current folder.
cp deploy/package/{nfpm.yaml,postinst,prerm,postrm} "$scratch"
mv "$stage" "$scratch/stage"
deb=allot_${VERSION}_$ARCH.deb
(cd "$scratch" && "$tools/nfpm" package --config nfpm.yaml --packager deb --target "$deb" >/dev/null)

mv -f "$scratch/$name.tar.gz" "$scratch/$deb" "$dist"
printf '%s\n' "$dist/$name.tar.gz" "$dist/$deb"
