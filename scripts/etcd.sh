#!/usr/bin/env bash
# Runs a command with a current etcd first on PATH, since packaged ones are old.
# Without arguments it runs the tests of the etcd storage. The first run builds etcd, which takes minutes.
set -euo pipefail
cd "$(dirname "$0")/.."

version=${ETCD_RELEASE:-v3.7.4}
tools=${XDG_CACHE_HOME:-$HOME/.cache}/allot/etcd-$version

if [ ! -x "$tools/etcd" ]; then
  echo "Building etcd $version" >&2
  # etcd's go.mod has replace lines, which go install refuses, so a module of its own imports it.
  mkdir -p "$tools/module"
  (
    cd "$tools/module"
    [ -f go.mod ] || go mod init etcd
    go get "go.etcd.io/etcd/server/v3@$version"
    go build -o "$tools/etcd" go.etcd.io/etcd/server/v3
  )
fi

[ $# != 0 ] || set -- go test -count=1 ./internal/storage/...
PATH=$tools:$PATH exec "$@"
