#!/usr/bin/env bash
# Fails if the Go API outside internal/ has changed incompatibly since the last release.
#
# The release's API is committed as export data, so the check needs no history
# and compiles no second tree. At a release, run: scripts/apidiff.sh --record COMMIT
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/lib.sh
source scripts/lib.sh

# The baseline is in this version's format. If a newer one cannot read it, record it again.
apidiff_version=v0.0.0-20261121134650-e1094eeca1b5
tools=$cache/apidiff-$apidiff_version
baseline=$PWD/scripts/released-api.zip
# These are the flags of lint.sh, whose build is then reused. -trimpath also keeps local paths out of the baseline.
export CGO_ENABLED=0 GOFLAGS="$GOFLAGS -trimpath"

if [ $# != 0 ] && { [ $# != 2 ] || [ "$1" != --record ]; }; then
  echo "Usage: scripts/apidiff.sh [--record COMMIT]" >&2
  exit 2
fi
if [ ! -x "$tools/bin/apidiff" ]; then
  echo "Building apidiff" >&2
  GOBIN=$tools/bin go install "golang.org/x/exp/cmd/apidiff@$apidiff_version"
fi
module=$(go list -m)

if [ $# != 0 ]; then
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  git archive "$2" | tar -x -C "$scratch"
  (cd "$scratch" && "$tools/bin/apidiff" -m -w api.zip "$module")
  mv "$scratch/api.zip" "$baseline"
  exit
fi

# apidiff exits with 0 whatever it finds, and names on stderr each internal package that it skips.
if ! report=$("$tools/bin/apidiff" -m -incompatible "$baseline" "$module" 2>&1); then
  echo "$report" >&2
  exit 1
fi
changes=$(sed '/^Ignoring internal package /d' <<<"$report")
if [ -n "$changes" ]; then
  printf 'These changes would break programs that use the released Go API:\n%s\n' "$changes" >&2
  exit 1
fi
