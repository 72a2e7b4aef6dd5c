#!/usr/bin/env bash
# Plays three teams against a scratch server, and prints their shares as they settle. It then keeps a busy lab going
# for the dashboard until it is interrupted. The lab's machines are real agents, whose commands only print a log.
# Usage: scripts/demo.sh [BINARY]     Without a binary of allot it builds one.
# With DEMO_ROUNDS=N it stops by itself after N rounds of about two seconds.
set -euo pipefail
# These would be settings of the scratch server, and could point it at real data.
unset "${!ALLOT_@}"

teams=(students speech vision)
weights=(1 2 3)
agents=3
cpus_per_agent=4
turns=16
rounds=${DEMO_ROUNDS:-}

# Each is a name, its cpus, memory, GPUs, rack and GPU model. The sizes are made up.
machines=(
  'gpu-1 64 512GB 8 r1 A100'
  'gpu-2 64 512GB 8 r1 A100'
  'gpu-3 32 192GB 4 r2 L4'
  'gpu-4 32 192GB 4 r2 L4'
  'cpu-1 48 256GB 0 r2'
)
people='{"ana": "language", "ben": "speech", "bea": "speech", "chen": "vision", "cora": "vision", "dev": "students", "eli": "students"}'

# From the round "from" on, and in one round out of "every", a person tops their tasks of one name up to "keep".
# A command works for about "work" seconds. Chen is first on the A100s, so Ana's large task must hold a machine,
# and Ben's short one passes that hold. Eli's debugging never ends by itself.
workloads='[
  {"user": "chen", "name": "detector", "keep": 2, "work": 240, "limit": 300, "model": "A100", "resources": "gpus:4;cpus:24;mem:192GB"},
  {"user": "chen", "name": "segmenter", "keep": 3, "work": 100, "limit": 120, "model": "A100", "resources": "gpus:2;cpus:12;mem:96GB"},
  {"user": "ana", "name": "pretrain", "from": 2, "keep": 1, "work": 100, "limit": 150, "model": "A100", "resources": "gpus:8;cpus:48;mem:384GB"},
  {"user": "ben", "name": "smoke-test", "from": 4, "every": 10, "keep": 1, "work": 14, "limit": 25, "model": "A100", "resources": "gpus:1;cpus:4;mem:32GB"},
  {"user": "ben", "name": "recogniser", "from": 5, "keep": 3, "work": 80, "limit": 120, "resources": "gpus:2;cpus:8;mem:64GB"},
  {"user": "bea", "name": "transcode", "keep": 6, "work": 40, "limit": 60, "resources": "cpus:10;mem:48GB"},
  {"user": "cora", "name": "evaluate", "keep": 2, "work": 60, "limit": 90, "model": "L4", "resources": "gpus:1;cpus:6;mem:32GB"},
  {"user": "dev", "name": "sweep", "keep": 10, "work": 45, "limit": 70, "model": "L4", "resources": "gpus:1;cpus:4;mem:24GB", "preemptible": true},
  {"user": "eli", "name": "debug", "every": 45, "keep": 1, "work": 600, "limit": 6, "resources": "cpus:2;mem:8GB"},
  {"user": "eli", "name": "notebook", "keep": 4, "work": 90, "model": "L4", "resources": "gpus:0.5;cpus:2;mem:16GB"}
]'
# shellcheck disable=SC2016
job='echo "$ALLOT_TASK_ID starts with the GPUs [$CUDA_VISIBLE_DEVICES]"
step=0 steps=$(($1 / 2 - ${ALLOT_INDEX:-0}))
while [ $((step += 1)) -le $steps ]; do echo "step $step of $steps, loss 0.$((100 + 3200 / (step + 3)))"; sleep 2; done'

scratch=
allot=
server=
url=
caller=demo # the principal that makes calls
running=()  # the paths of the running tasks, oldest first
launched=0

fail() {
  echo "demo: $*" >&2
  exit 1
}

clean_up() {
  trap '' INT TERM HUP
  local pid pipe
  for pid in $(jobs -p); do kill "$pid" 2>/dev/null || true; done
  wait
  [ -n "$scratch" ] || return 0
  # Commands outlive their agents, which Ctrl-C has ended already. So each keeper is told to stop its own, and is waited for.
  shopt -s nullglob
  for pipe in "$scratch"/agents/*/commands/*.stop; do echo 0 1<>"$pipe"; done
  # shellcheck disable=SC2094 # To be a writer for a moment keeps the open from waiting for a keeper that has gone.
  for pipe in "$scratch"/agents/*/commands/*.alive; do cat 3<>"$pipe" <"$pipe" 3>&- >/dev/null; done
  rm -rf "$scratch"
}

# Without credentials, any account on this machine could have the agents run commands as this one.
write_credentials() {
  local name secret
  mkdir "$scratch/secrets"
  for name in demo $(jq -r 'keys[]' <<<"$people") "${machines[@]%% *}"; do
    secret=$(od -An -N12 -tx1 /dev/urandom | tr -d ' \n')
    echo "Authorization: Bearer $secret" >"$scratch/secrets/$name"
    echo "$name $secret"
  done | jq -Rn --argjson people "$people" '{credentials: [inputs | split(" ") as [$name, $secret] | {principal: $name, $secret} +
    if $name == "demo" then {access: "admin"}
    elif $people[$name] then {access: "framework", user: $name, roles: [$people[$name]]}
    else {access: "agent", agent: $name} end]}' >"$scratch/credentials.json"
}

secret_of() { cut -d ' ' -f 3 "$scratch/secrets/$1"; }

start_server() {
  : >"$scratch/log"
  # Runs happen only on request, so that every demo starts with the same table.
  "$allot" server --ip=127.0.0.1 --port=0 --work_dir="$scratch/data" --credentials="$scratch/credentials.json" \
    --allocation_interval=0 --hold_after=1s --preemption_grace=4s --max_completed_tasks_per_framework=50 \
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
  reply=$(curl -sS --fail-with-body --noproxy '*' -H "@$scratch/secrets/$caller" -X "$1" "$url$2" ${3:+-d "$3"}) || fail "$1 $2: $reply"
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
    LC_ALL=C awk '{ printf "%4d", $1; for (i = 2; i < NF; i += 2) printf "       %2d cpus %.3f", $i, $(i + 1); print "" }'
}

start_agents() {
  local machine name cpus mem gpus rack model account
  account=$(id -un)
  # With no nvidia-smi on their PATH, the agents take their GPUs on trust, and leave any real ones alone.
  mkdir "$scratch/bin"
  ln -s "$(command -v getent)" "$(command -v id)" "$scratch/bin"
  for machine in "${machines[@]}"; do
    read -r name cpus mem gpus rack model <<<"$machine"
    ALLOT_URL=$url ALLOT_TOKEN=$(secret_of "$name") USER=$account PATH=$scratch/bin "$allot" agent --insecure --run-as="$account" \
      --work-dir="$scratch/agents/$name" --host="$name" --cpus="$cpus" --mem="$mem" --disk=2000GB --gpus="$gpus" \
      --attribute="rack=$rack" ${model:+"--attribute=gpu_model=$model"} 2>>"$scratch/agents.log" &
  done
  for _ in {1..600}; do
    [ "$(call GET /v1/agents | jq '[.agents[] | select(.runner and (.clearing | not))] | length')" -lt ${#machines[@]} ] || return 0
    [ "$(jobs -rp | wc -l)" -gt ${#machines[@]} ] || break
    sleep 0.1
  done
  fail "the agents did not start: $(cat "$scratch/agents.log")"
}

open_lab() {
  local team i person
  for team in "${teams[@]}"; do call DELETE "/v1/frameworks/$team" >/dev/null; done
  for ((i = 1; i <= agents; i++)); do call DELETE "/v1/agents/node-$i" >/dev/null; done
  start_agents
  call PUT /v1/agents/gpu-4/maintenance "$(jq -nc '{start: (now + 7200 | todate), duration_seconds: 1800}')" >/dev/null
  post /v1/weights '{"role": "language", "weight": 3}'
  post /v1/quotas '[{"role": "speech", "guarantees": "cpus:32"}, {"role": "students", "limits": "gpus:8"}]'
  post /v1/rules '{"role": "students", "default_time_limit_seconds": 120}'
  for person in $(jq -r 'keys[]' <<<"$people"); do
    caller=$person post /v1/frameworks "$(jq -c --arg id "$person" '{$id, name: $id, roles: [.[$id]], mode: "tasks"}' <<<"$people")"
  done
  mkdir "$scratch/logs"
  call GET /v1/tasks >"$scratch/tasks"
}

# submit ROUND: each person submits what their workloads lack.
submit() {
  local person task
  jq -r --argjson round "$1" --argjson workloads "$workloads" --arg job "$job" --arg cwd "$scratch/logs" '
    [.tasks[] | select(.ended_at | not).name] as $active
    | $workloads[] | .name as $name | ($round - (.from // 1)) as $age | (.keep - ($active | map(select(. == $name)) | length)) as $count
    | select($age >= 0 and $age % (.every // 1) == 0 and $count > 0)
    | "\(.user) \({id: "\($name)-\($round)", $name, $count, resources, preemptible, time_limit_seconds: .limit, requeue: 1,
        constraints: [.model // empty | {attribute: "gpu_model", op: "in", values: [.]}],
        command: {argv: ["sh", "-c", $job, $name, "\(.work)"], $cwd}} | del(.[] | nulls))"' "$scratch/tasks" |
    while read -r person task; do
      # A visitor may have changed the cluster meanwhile, so a refusal does not end the demo.
      (caller=$person post "/v1/frameworks/$person/tasks" "$task") || true
    done
}

# print_news: says what holds and time limits have done since the last call.
print_news() {
  mv "$scratch/tasks" "$scratch/tasks.before"
  call GET '/v1/tasks?limit=1000' >"$scratch/tasks"
  jq -r --slurpfile before "$scratch/tasks.before" '
    INDEX($before[0].tasks[]; .id) as $before | def was: $before[.id]; def title: "\(.id) of \(.user)";
    .tasks as $tasks | $tasks[]
    | (select(.hold_agent_id and .hold_agent_id != was.hold_agent_id) | "\(title) has waited long, so \(.hold_agent_id) is held for it."),
      (select(.placed_at and (was.placed_at | not) and .resources.gpus > 0) as $task
        | $tasks[] | select(.hold_agent_id == $task.agent_id and was.hold_agent_id == $task.agent_id)
        | "\($task | title), with a limit of \($task.time_limit_seconds) s, passes the hold of \(.id) on \(.hold_agent_id)."),
      (select(.reason == "time_limit" and .ended_at and (was.ended_at | not))
        | "\(title) was stopped at its time limit of \(.time_limit_seconds) s, and exited with \(.exit_code).")' "$scratch/tasks"
}

# print_log: prints the last line of the oldest command that runs.
print_log() {
  local person task line
  read -r person task < <(jq -r 'first(.tasks[] | select(.state == "TASK_RUNNING") | "\(.framework_id) \(.id)")' "$scratch/tasks") || return 0
  line=$(call GET "/v1/frameworks/$person/tasks/$task/log?tail=1") || return 0
  echo "The log of $task says: $line"
}

print_gpus() {
  call GET /v1/shares | jq -r '"GPUs in use / due:    " + ([.roles[] | select(.role != "*") |
    "\(.role) \(.allocated.gpus // 0) / \(.due.gpus // 0)"] | join("    "))'
}

[[ $rounds =~ ^(0|[1-9][0-9]*)?$ ]] || fail "DEMO_ROUNDS must be a whole number, not $rounds"
[ "$(uname)" = Linux ] || fail "the agents need Linux"
for program in curl jq getent; do
  command -v "$program" >/dev/null || fail "$program is not installed"
done
trap clean_up EXIT
# Without this, bash goes on after a Ctrl-C that came just as one of its children ended.
trap 'exit 130' INT
scratch=$(mktemp -d "${TMPDIR:-/tmp}/allot-demo.XXXXXX")
scratch=$(realpath "$scratch")
[ $# -gt 0 ] || go build -C "$(dirname "$0")/.." -o "$scratch/allot" ./cmd/allot
allot=$(realpath "$(command -v "${1:-$scratch/allot}")") || fail "$1 is not a program"
write_credentials
start_server
echo "Allot runs as process $server at $url."

for ((i = 1; i <= agents; i++)); do
  post /v1/agents "{\"id\": \"node-$i\", \"resources\": \"cpus:$cpus_per_agent;mem:${cpus_per_agent}GB\"}"
done
join 0
post /v1/allocator/run
take_offers students
join 1
join 2

cat <<TEXT

students came first and took all $launched cpus. Now speech and vision want all they can get too.
In each turn the oldest task ends, and its cpu is offered to the team with the lowest share.
A share is the team's part of the cluster divided by its weight, so equal shares are fair.

TEXT
printf 'turn'
for i in "${!teams[@]}"; do printf '%20s' "${teams[i]}, weight ${weights[i]}"; done
echo
print_shares 0
for ((turn = 1; turn <= turns; turn++)); do
  finish_oldest_task
  post /v1/allocator/run
  for team in "${teams[@]}"; do take_offers "$team"; done
  ((turn % 2)) || print_shares "$turn"
done

open_lab
cat <<TEXT

Now a lab of four teams shares 24 GPUs, with more work than fits. Its five machines are agents on this one.
Watch them on the dashboard, and stop with Ctrl-C:

    $url/
    Sign in as demo, with the secret $(secret_of demo)

TEXT
for ((round = 1; round <= ${rounds:-round}; round++)); do
  ((round == 1)) || sleep 2
  submit "$round"
  post /v1/allocator/run
  print_news
  if ((round % 10 == 5)); then
    print_gpus
    print_log
  fi
  # These would grow for as long as the demo runs.
  truncate -s 0 "$scratch/log" "$scratch/agents.log"
  find "$scratch/logs" -type f -mmin +60 -delete
done
