#!/usr/bin/env bash
# Plays three teams against a scratch server, and prints their shares as they settle.
# Usage: scripts/demo.sh [BINARY]     Without a binary it builds one.
set -euo pipefail

teams=(web data ml)
weights=(1 2 3)
agents=3
cpus_per_agent=4
turns=16

scratch=
server=
url=
running=() # the paths of the running tasks, oldest first
launched=0

fail() {
  echo "demo: $*" >&2
  exit 1
}

clean_up() {
  trap '' INT TERM HUP
  if [ -n "$server" ]; then
    kill "$server" 2>/dev/null || true
    wait "$server" || true
  fi
  [ -z "$scratch" ] || rm -rf "$scratch"
}

start_server() {
  local binary=${1:-$scratch/allot}
  [ $# -gt 0 ] || go build -C "$(dirname "$0")/.." -o "$binary" ./cmd/server
  : >"$scratch/log"
  # Runs happen only on request, so that every demo prints the same table.
  "$binary" --ip=127.0.0.1 --port=0 --work_dir="$scratch/data" --allocation_interval=0 \
    --log_level=info --log_format=json 2>>"$scratch/log" &
  server=$!
  for _ in {1..600}; do
    url=$(sed -n 's/.*"url":"\([^"]*\)".*"listening".*/\1/p' "$scratch/log")
    [ -z "$url" ] || return 0
    kill -0 "$server" 2>/dev/null || break
    sleep 0.05
  done
  fail "the server did not start: $(cat "$scratch/log")"
}

# call METHOD PATH [BODY]
call() {
  local reply
  reply=$(curl -sS --fail-with-body --noproxy '*' -X "$1" "$url$2" ${3:+-d "$3"}) || fail "$1 $2: $reply"
  echo "$reply"
}

post() { call POST "$@" >/dev/null; }

# join INDEX
join() {
  local team=${teams[$1]}
  post /v1/weights "{\"role\": \"$team\", \"weight\": ${weights[$1]}}"
  post /v1/frameworks "{\"id\": \"$team\", \"name\": \"$team\", \"roles\": [\"$team\"]}"
}

# take_offers TEAM: fills each of the team's offers with tasks of one cpu.
take_offers() {
  local offers offer cpus tasks
  offers=$(call GET "/v1/frameworks/$1/offers" | jq -r '.offers[] | "\(.id) \(.resources.cpus)"')
  [ -n "$offers" ] || return 0
  while read -r offer cpus; do
    tasks=
    for ((; cpus > 0; cpus--)); do
      launched=$((launched + 1))
      tasks+="${tasks:+,}{\"id\": \"task-$launched\", \"resources\": \"cpus:1;mem:1GB\"}"
      running+=("/v1/frameworks/$1/tasks/task-$launched")
    done
    post "/v1/frameworks/$1/accept" "{\"offer_ids\": [\"$offer\"], \"tasks\": [$tasks], \"refuse_seconds\": 0}"
  done <<<"$offers"
}

finish_oldest_task() {
  call PATCH "${running[0]}" '{"state": "TASK_FINISHED"}' >/dev/null
  running=("${running[@]:1}")
}

# print_shares TURN
print_shares() {
  call GET /metrics/snapshot | jq -r --arg turn "$1" '
    [$turn, ($ARGS.positional[] as $role |
      (.["allocator/mesos/quota/roles/\($role)/resources/cpus/consumed"] // 0),
      .["allocator/mesos/roles/\($role)/shares/dominant"])] | @tsv' --args "${teams[@]}" |
    LC_ALL=C awk '{ printf "%4d", $1; for (i = 2; i < NF; i += 2) printf "   %2d cpus %.3f", $i, $(i + 1); print "" }'
}

for program in curl jq; do
  command -v "$program" >/dev/null || fail "$program is not installed"
done
trap clean_up EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM
scratch=$(mktemp -d "${TMPDIR:-/tmp}/allot-demo.XXXXXX")
start_server "$@"
echo "Allot runs as process $server at $url."

for ((i = 1; i <= agents; i++)); do
  post /v1/agents "{\"id\": \"node-$i\", \"resources\": \"cpus:$cpus_per_agent;mem:${cpus_per_agent}GB\"}"
done
join 0
post /v1/allocator/run
take_offers web
join 1
join 2

cat <<TEXT

web came first and took all $launched cpus. Now data and ml want all they can get too.
In each turn the oldest task ends, and its cpu is offered to the team with the lowest share.
A share is the team's part of the cluster divided by its weight, so equal shares are fair.

TEXT
printf 'turn'
for i in "${!teams[@]}"; do printf '%16s' "${teams[i]}, weight ${weights[i]}"; done
echo
print_shares 0
for ((turn = 1; turn <= turns; turn++)); do
  finish_oldest_task
  post /v1/allocator/run
  for team in "${teams[@]}"; do take_offers "$team"; done
  ((turn % 2)) || print_shares "$turn"
done
