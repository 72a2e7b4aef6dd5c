#!/usr/bin/env bash
# "allot agent" under its earlier name. It runs no commands, and without --heartbeat it only registers the machine.
set -euo pipefail

usage() {
  cat <<TEXT
Usage: ${0##*/} [OPTION ...]

Registers this machine with Allot, with its cpus, memory, disk and NVIDIA GPUs.
Run it again whenever the machine changes. Tasks and reservations stay.
It runs no commands; "allot agent" does.

  --host NAME            the agent's hostname and id (default: $HOSTNAME)
  --cpus N, --gpus N     share this many, in place of all
  --mem SIZE             likewise, in MiB or with a unit such as 64GB
  --disk SIZE            likewise
  --disk-path FOLDER     measure the file system of this folder (default: /)
  --attribute KEY=VALUE  for constraints; may be repeated
  --domain REGION/ZONE   where the machine is
  --heartbeat            keep running, and send heartbeats
  --heartbeat-timeout S  the same, and unreachable after S seconds without one (default: 60)

ALLOT_URL is the server (default: http://127.0.0.1:5050), and ALLOT_TOKEN its secret.
TEXT
}

fail() {
  echo "${0##*/}: ${1//[[:cntrl:]]/ }" >&2
  exit 1
}

# Only the script's own options pass, since the agent has more.
flags=(--as-script="${0##*/}" --host="$HOSTNAME")
while [ $# -gt 0 ]; do
  case $1 in
    -h | --help) usage && exit ;;
    --heartbeat) flags+=("$1") && shift && continue ;;
    --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" && continue ;;
    --host | --cpus | --mem | --disk | --gpus | --domain | --disk-path | --attribute | --heartbeat-timeout) ;;
    *) fail "\"$1\" is not an option; see --help" ;;
  esac
  [[ $# -ge 2 && -n $2 && $2 != -- ]] || fail "$1 needs a value; see --help"
  [[ $1 != --attribute || $2 == [!=]*=* ]] || fail "$1 takes KEY=VALUE, not \"$2\""
  [[ $1 != --heartbeat-timeout || $2 =~ ^[1-9][0-9]{0,6}$ ]] || fail "$1 takes a whole number of seconds above 0, not \"$2\""
  flags+=("$1=$2")
  shift 2
done

self=$(readlink -f "$0")
# shellcheck source=scripts/find-allot.sh
source "${self%/*}/find-allot.sh" || fail "find-allot.sh must be beside this script"
find_allot
exec "$allot" agent "${flags[@]}"
