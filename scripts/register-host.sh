#!/usr/bin/env bash
# Registers this machine as an agent, or brings its agent up to date.
set -euo pipefail
# shellcheck source=scripts/client.sh
source "$(dirname "$(readlink -f "$0")")/client.sh"

usage() {
  cat <<TEXT
Usage: ${0##*/} [OPTION ...]

Registers this machine with Allot, with its cpus, memory, disk and NVIDIA GPUs.
Run it again whenever the machine changes. Tasks and reservations stay.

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

host=$HOSTNAME
cpus='' mem='' disk='' gpus='' gpu_model='' domain=''
disk_path=/
attributes=()
timeout=0

parse_options() {
  while [ $# -gt 0 ]; do
    case $1 in
      -h | --help) usage && exit ;;
      --heartbeat) timeout=$((timeout ? timeout : 60)) && shift && continue ;;
      --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" && continue ;;
      --host | --cpus | --mem | --disk | --gpus | --domain) need_value "$@" && printf -v "${1#--}" %s "$2" ;;
      --disk-path) need_value "$@" && disk_path=$2 ;;
      --attribute) need_value "$@" && need_pair "$@" && attributes+=("$2") ;;
      --heartbeat-timeout) need_value "$@" && need_seconds "$@" && timeout=$2 ;;
      *) fail "\"$1\" is not an option; see --help" ;;
    esac
    shift 2
  done
}

measure() {
  local name kib sizes
  [ -n "$cpus" ] || cpus=$(getconf _NPROCESSORS_ONLN)
  if [ -z "$mem" ]; then
    while read -r name kib _; do
      [ "$name" != MemTotal: ] || mem=$((kib / 1024))
    done </proc/meminfo
  fi
  if [ -z "$disk" ]; then
    sizes=$(df --output=size -k -- "$disk_path") || fail "cannot measure the disk at $disk_path; see --disk-path and --disk"
    disk=$((${sizes##*$'\n'} / 1024))
  fi
  [ "$gpus" = 0 ] || measure_gpus
}

measure_gpus() {
  local listing models=()
  if ! command -v nvidia-smi >/dev/null; then
    gpus=${gpus:-0}
    return
  fi
  # A broken driver must not pass for a machine without GPUs.
  listing=$(nvidia-smi --query-gpu=name --format=csv,noheader) ||
    fail "nvidia-smi failed, so nothing was changed; mend it, or give --gpus 0. It said: $listing"
  [ -z "$listing" ] || mapfile -t models <<<"$listing"
  gpus=${gpus:-${#models[@]}}
  [[ ! $gpus =~ ^[1-9][0-9]*$ ]] || ((gpus <= ${#models[@]})) || fail "--gpus is $gpus, but nvidia-smi lists ${#models[@]}"
  gpu_model=$(jq -Rrs 'split("\n") - [""] | unique | join(", ")' <<<"$listing")
}

describe_agent() {
  jq -nc --arg id "$id" --arg host "$host" --arg cpus "$cpus" --arg mem "$mem" --arg disk "$disk" --arg gpus "$gpus" \
    --arg model "$gpu_model" --arg domain "$domain" --argjson timeout "$timeout" --argjson attributes "$(as_object "${attributes[@]}")" '
    def given: with_entries(select(.value | . != "" and . != null and . != 0 and . != {}));
    {id: $id, hostname: $host, resources: {cpus: $cpus, mem: $mem, disk: $disk, gpus: $gpus},
     attributes: (({gpu_model: $model} | given) + $attributes), heartbeat_timeout_seconds: $timeout,
     domain: ($domain | split("/") | {region: .[0], zone: (.[1:] | join("/"))} | given)} | given'
}

# register CALLER: the caller is call or insist.
register() {
  "$1" POST /v1/agents "$agent" || true
  # A 200 is no proof that the agent is up to date: it is also the answer to what was first registered.
  if [[ $code == 200 || $code == 409 ]]; then
    update "$1"
  else
    expect "register $host"
  fi
  say "$(jq -r '"\(.id) is registered with " + (.resources |
    "\(.cpus // 0) cpus, \(.mem // 0) MiB of memory, \(.disk // 0) MiB of disk and \(.gpus // 0) GPUs")' <<<"$reply")"
}

# update CALLER: keeps the resources and attributes that somebody else gave the agent.
update() {
  local fixed
  "$1" GET "/v1/agents/$id" || true
  expect "read the agent $id"
  fixed=$(jq -r --argjson new "$agent" '[("hostname", "domain", "heartbeat_timeout_seconds") as $field |
    select($new[$field] and $new[$field] != .[$field]) | $field] | join(" and ")' <<<"$reply")
  [ -z "$fixed" ] || say "the agent keeps its $fixed. To change that, DELETE /v1/agents/$id while it has no tasks, and run this again"
  "$1" PATCH "/v1/agents/$id" "$(jq -c --argjson new "$agent" \
    '{resources: (.resources + $new.resources), attributes: (.attributes + {} | del(.gpu_model) + $new.attributes)}' <<<"$reply")" || true
  expect "update the agent $id"
}

keep_heartbeat() {
  local interval
  # The timeout in force may be that of an earlier registration.
  interval=$(jq --argjson timeout "$timeout" '(.heartbeat_timeout_seconds // $timeout) / 4' <<<"$reply")
  while true; do
    insist POST "/v1/agents/$id/heartbeat"
    if [ "$code" = 404 ]; then register insist; else expect "send a heartbeat"; fi
    pause "$interval"
  done
}

parse_options "$@"
check_setup
measure
id=$(as_id "$host")
agent=$(describe_agent)
if [ "$timeout" = 0 ]; then
  register call
else
  register insist
  keep_heartbeat
fi
