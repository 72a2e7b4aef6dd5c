#!/usr/bin/env bash
# Plays three teams against a scratch server. It prints their shares as they settle, and
# then keeps a busy GPU cluster going for the dashboard, until it is interrupted.
# Usage: scripts/demo.sh [BINARY]     Without a binary it builds one.
# With DEMO_ROUNDS=N it stops by itself after N rounds of about two seconds.
set -euo pipefail
# These would be settings of the scratch server, and could point it at real data.
unset "${!ALLOT_@}"

teams=(web data ml)
weights=(1 2 3)
agents=3
cpus_per_agent=4
turns=16
rounds=${DEMO_ROUNDS:-}

# Each is a framework's id, name and role, how many tasks it keeps submitted, and their shape.
workloads='[
  ["web", "Storefront", "web", 11, {"resources": "cpus:4;mem:16GB"}],
  ["data", "Nightly ETL", "data", 8, {"resources": "cpus:6;mem:48GB"}],
  ["finetune", "Fine-tuning", "ml/train", 4, {"resources": "gpus:2;cpus:4;mem:48GB"}],
  ["notebooks", "Notebooks", "ml/research", 5, {"resources": "gpus:0.5;cpus:2;mem:8GB"}],
  ["sweep", "Parameter sweep", "ml/research", 14, {"resources": "gpus:1;cpus:2;mem:16GB", "preemptible": true}],
  ["pretrain", "Pretraining", "ml/train", 1, {"resources": "gpus:8;cpus:16;mem:128GB"}],
  ["embed", "Embeddings", "data", 2, {"resources": "gpus:2;cpus:4;mem:32GB"}]
]'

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
  # Runs happen only on request, so that every demo starts with the same table.
  "$binary" --ip=127.0.0.1 --port=0 --work_dir="$scratch/data" --allocation_interval=0 \
    --hold_after=1s --preemption_grace=4s --log_level=info --log_format=json 2>>"$scratch/log" &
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

grow_cluster() {
  local team i
  for team in "${teams[@]}"; do call DELETE "/v1/frameworks/$team" >/dev/null; done
  for ((i = 1; i <= agents; i++)); do call PATCH "/v1/agents/node-$i" '{"resources": "cpus:16;mem:64GB"}' >/dev/null; done
  post /v1/agents "$(jq -nc '[[1, 8], [2, 8], [3, 4], [4, 4]] | map({id: "gpu-\(.[0])",
    resources: {gpus: .[1], cpus: (.[1] * 5), mem: "\(.[1] * 40)GB"}, attributes: {model: (if .[1] == 8 then "A100" else "L4" end)}})')"
  post /v1/agents/node-1/reserve '{"role": "web", "resources": "cpus:8;mem:32GB"}'
  call PUT /v1/agents/node-3/maintenance "$(jq -nc '{start: (now + 7200 | todate), duration_seconds: 1800}')" >/dev/null
  post /v1/quotas '[
    {"role": "web", "guarantees": "cpus:24", "limits": "cpus:36;gpus:0"},
    {"role": "data", "guarantees": "gpus:4;cpus:32"},
    {"role": "ml", "guarantees": "gpus:16"},
    {"role": "ml/train", "guarantees": "gpus:8"},
    {"role": "ml/research", "limits": "gpus:16"}]'
  jq -c '.[] | {id: .[0], name: .[1], roles: [.[2]], mode: "tasks"}' <<<"$workloads" |
    while read -r framework; do post /v1/frameworks "$framework"; done
}

# play_round ROUND: ends a few of the oldest tasks, starts the placed, and submits more.
# Pretraining comes late, and so must hold an agent. Embeddings come and go, and take back the GPUs that data has lent.
play_round() {
  call GET '/v1/tasks?active=true' | jq -r --argjson round "$1" --argjson workloads "$workloads" '
    def report($state): "PATCH /v1/frameworks/\(.framework_id)/tasks/\(.id) \({state: $state})";
    .tasks as $tasks
    | ($tasks | map(select(.state == "TASK_RUNNING")) | sort_by(.placed_at)[:1 + $round % 4][] | report("TASK_FINISHED")),
      ($tasks[] | select(.state == "TASK_STAGING") | report("TASK_RUNNING")),
      ($workloads[] | . as [$id, $_, $_, $wanted, $shape]
        | select(($id != "pretrain" or $round % 30 == 2) and ($id != "embed" or $round % 20 == 10))
        | ($wanted - ($tasks | map(select(.framework_id == $id)) | length)) as $count | select($count > 0)
        | "POST /v1/frameworks/\($id)/tasks \($shape + {id: "\($id)-\($round)", count: $count})")' |
    while read -r method path body; do
      # A visitor may have changed the cluster meanwhile, so a refusal does not end the demo.
      curl -sS --noproxy '*' -o /dev/null -X "$method" "$url$path" -d "$body"
    done
  post /v1/allocator/run
}

print_round() {
  call GET /v1/roles | jq -r --args '[.roles[] | select(.role | IN($ARGS.positional[])) |
    "\(.role): share \(.dominant_share * 100 | round)%, \(.pending_tasks) waiting"] | join("    ")' "${teams[@]}"
}

[[ $rounds =~ ^(0|[1-9][0-9]*)?$ ]] || fail "DEMO_ROUNDS must be a whole number, not $rounds"
for program in curl jq; do
  command -v "$program" >/dev/null || fail "$program is not installed"
done
trap clean_up EXIT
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

grow_cluster
cat <<TEXT

Now the teams have four GPU machines too, with quotas, lending and more work than fits.
Watch them on the dashboard, and stop with Ctrl-C:

    $url/

TEXT
for ((round = 1; round <= ${rounds:-round}; round++)); do
  ((round == 1)) || sleep 2
  play_round "$round"
  ((round % 5 != 1)) || print_round
  : >"$scratch/log" # or it would grow for as long as the demo runs
done
