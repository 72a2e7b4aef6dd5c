#!/usr/bin/env bash
# Runs the formatter check, the type check, the linters and the check of the released API, installing what is missing.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/lib.sh
source scripts/lib.sh

golangci_version=2.12.2
tools=$cache/golangci-lint-$golangci_version
# With the flags of install.sh, the checks and the tests that build the server share what is compiled.
export CGO_ENABLED=0 GOFLAGS="$GOFLAGS -trimpath"

unformatted=$(find . -name node_modules -prune -o -name '*.go' -exec gofmt -l {} +)
if [ -n "$unformatted" ]; then
  printf 'Run gofmt -w on:\n%s\n' "$unformatted" >&2
  exit 1
fi

# Compiling goes on while the linters are installed. go vet reports its errors.
go build ./... 2>/dev/null &
need shellcheck shellcheck
need npm npm
if [ ! node_modules/.package-lock.json -nt package-lock.json ]; then
  echo "Installing the dashboard's checkers" >&2
  npm ci --ignore-scripts --no-audit --no-fund >/dev/null
fi
if [ ! -x "$tools/bin/golangci-lint" ] && ! from_conda "golangci-lint=$golangci_version" "$tools"; then
  echo "Building golangci-lint $golangci_version, which takes a few minutes" >&2
  GOBIN=$tools/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$golangci_version"
fi
wait

# Tests with heavy requirements are modules of their own.
for module in go.mod */go.mod; do
  [ -f "$module" ] || continue
  (cd "$(dirname "$module")" && go vet ./... && "$tools/bin/golangci-lint" run)
done
scripts/apidiff.sh
shellcheck .ci/run scripts/*.sh deploy/package/{postinst,prerm,postrm}
npm run --silent lint
