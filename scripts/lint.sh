#!/usr/bin/env bash
# Runs the formatter check, the type check and the linters, installing what is missing.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/lib.sh
source scripts/lib.sh

golangci_version=2.15.0
tools=${XDG_CACHE_HOME:-$HOME/.cache}/allot/golangci-lint-$golangci_version

unformatted=$(gofmt -l .)
if [ -n "$unformatted" ]; then
  printf 'Run gofmt -w on:\n%s\n' "$unformatted" >&2
  exit 1
fi
go vet ./...

if [ ! -x "$tools/golangci-lint" ]; then
  echo "Building golangci-lint $golangci_version" >&2
  GOBIN=$tools go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$golangci_version"
fi
"$tools/golangci-lint" run

need shellcheck shellcheck
shellcheck .ci/run scripts/*.sh
