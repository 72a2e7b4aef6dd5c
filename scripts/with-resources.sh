#!/usr/bin/env bash
# Runs a command once Allot has granted it resources on this machine, and only for as long as the grant lasts.
#
# The command stays in this script's process group, so that the terminal treats it as if it had been typed.
# A guard in a group of its own renews the lease. It is thus untouched by Ctrl-C and Ctrl-Z, and is still
# there to stop the command if this script is killed.
set -euo pipefail
# shellcheck source=scripts/client.sh
source "$(dirname "$(readlink -f "$0")")/client.sh"
failure=125

usage() {
  cat <<TEXT
Usage: ${0##*/} [OPTION ...] -- COMMAND [ARGUMENT ...]

Waits until Allot grants the resources on this machine, and runs the command with
its GPUs in CUDA_VISIBLE_DEVICES. Stops the command if the grant is taken away.

  --role ROLE        whose share it counts toward (default: *)
  --gpus N           whole GPUs, or a fraction below 1 of one (default: 0)
  --cpus N           (default: 1)
  --mem SIZE         in MiB, or with a unit such as 16GB (default: 0)
  --disk SIZE        likewise
  --preemptible      may borrow what other roles are guaranteed, and be evicted for them
  --priority N       higher goes first among your own tasks in this role (default: 0)
  --label KEY=VALUE  for lists and usage reports; may be repeated
  --timeout S        give up after waiting S seconds (default: never)
  --lease S          the grant ends after S seconds without a sign of life (default: 60)
  --host NAME        this machine's registered hostname (default: $HOSTNAME)

ALLOT_URL is the server (default: http://127.0.0.1:5050), and ALLOT_TOKEN its secret.
The exit status is the command's, or 124 after --timeout, 125 if this script
failed, and 127 if there is no such command.
TEXT
}

role='*' host=$HOSTNAME
cpus=1 mem=0 disk=0 gpus=0
preemptible=false priority=0 timeout=0 lease=60
labels=()
command=()

poll_seconds=10 # the longest that one wait on the server lasts
stop_seconds=5  # from SIGTERM to SIGKILL, while the grant is still ours
task_id=$(printf '%(%Y%m%d-%H%M%S)T-%s-%04x' -1 $$ "$RANDOM")
command_pid=
state=
saw_interrupt=false

parse_options() {
  while [ $# -gt 0 ]; do
    case $1 in
      -h | --help) usage && exit ;;
      --) shift && break ;;
      --preemptible) preemptible=true && shift && continue ;;
      --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" && continue ;;
      --role | --host | --cpus | --mem | --disk | --gpus | --priority) need_value "$@" && printf -v "${1#--}" %s "$2" ;;
      --timeout | --lease) need_value "$@" && need_seconds "$@" && printf -v "${1#--}" %s "$2" ;;
      --label) need_value "$@" && need_pair "$@" && labels+=("$2") ;;
      -*) fail "\"$1\" is not an option; see --help" ;;
      *) break ;;
    esac
    shift 2
  done
  command=("$@")
  [ $# -gt 0 ] || fail "there is no command to run; see --help"
  [[ $priority =~ ^-?[0-9]{1,9}$ ]] || fail "--priority takes a whole number, not \"$priority\""
  [ -x "$(type -P -- "$1")" ] || failure=127 fail "$1: no such command"
}

# Asking

register_framework() {
  local name id
  name=${USER:-$(id -un 2>/dev/null || true)}@$host
  [ "$role" = '*' ] || name+=-$role
  id=$(as_id "$name")
  framework=/v1/frameworks/$id task=/v1/frameworks/$id/tasks/$task_id
  insist POST /v1/frameworks "$(jq -nc --arg id "$id" --arg name "$name" --arg role "$role" '{id: $id, name: $name, roles: [$role], mode: "tasks"}')"
  # It may exist in another form, which the submission will put to the test.
  [ "$code" = 409 ] || expect "register the framework $id"
}

submit() {
  insist POST "$framework/tasks?wait=1s" "$(jq -nc --arg id "$task_id" --arg role "$role" --arg host "$host" \
    --arg cpus "$cpus" --arg mem "$mem" --arg disk "$disk" --arg gpus "$gpus" --arg priority "$priority" \
    --argjson preemptible "$preemptible" --argjson lease "$lease" --argjson labels "$(as_object "${labels[@]}")" '
    {id: $id, role: $role, resources: {cpus: $cpus, mem: $mem, disk: $disk, gpus: $gpus}, labels: $labels,
     preemptible: $preemptible, priority: ($priority | tonumber), lease_seconds: $lease,
     constraints: [{attribute: "hostname", op: "in", values: [$host]}]}')"
  [[ $reply != *'was not registered by'* ]] || say "to use a framework of your own, set USER to another name"
  expect "submit the task"
  state=$(jq -r '.tasks[0].state' <<<"$reply")
}

explain() {
  call GET "$task/explain" && [ "$code" = 200 ] || return 0
  local why
  why=$(jq -r '"\(.reasons[0].code) \(.summary)"' <<<"$reply")
  [ "$why" != "${explained:-}" ] || return 0
  explained=$why
  say "waiting: ${why#* } $(jq -r '.reasons[0].detail // ""' <<<"$reply")"
  [[ $why != no_agents* && $why != constraint* ]] || say "if $host is not registered yet, run register-host.sh on it"
}

await_grant() {
  while [[ $state == TASK_PENDING || $state == TASK_UNREACHABLE ]]; do
    explain
    insist GET "$task?state=$state&wait=${poll_seconds}s"
    expect "wait for the task"
    state=$(jq -r .state <<<"$reply")
  done
  insist PATCH "$task" '{"state": "TASK_RUNNING"}'
  expect "start the task"
  devices=$(jq -r '.gpu_indices // [] | map(tostring) | join(",")' <<<"$reply")
}

# shellcheck disable=SC2317,SC2329 # A trap calls it.
withdraw() {
  trap '' INT TERM HUP QUIT ALRM
  stop_timer
  abandon_call
  [ -z "${task:-}" ] || call DELETE "$task" || say "cannot withdraw the task, so it is left to its lease: $(cause)"
}

# The timer is a read on a pipe from this script, so it cannot outlive it.
start_timer() {
  [ "$timeout" != 0 ] || return 0
  trap 'failure=124 fail "no grant within $timeout seconds"' ALRM
  exec {timer}> >(read -r -t "$timeout" _ || [ $? -le 128 ] || kill -ALRM $$)
}

stop_timer() {
  [ -n "${timer:-}" ] || return 0
  trap : ALRM
  exec {timer}>&-
  timer=
}

# Stopping

# find_processes: adds the command and all that it started to processes, and drops those that have ended.
# One whose parent has gone is known by the variable that it inherited.
find_processes() {
  local pid stat children queue
  local -A seen=()
  mapfile -t queue < <(grep -lszxF "ALLOT_TASK_ID=$task_id" /proc/[0-9]*/environ)
  queue=("${queue[@]//[^0-9]/}" "${processes[@]}")
  processes=()
  while [ ${#queue[@]} -gt 0 ]; do
    pid=${queue[0]} queue=("${queue[@]:1}")
    [ -z "${seen[$pid]:-}" ] || continue
    seen[$pid]=1
    { read -r stat <"/proc/$pid/stat"; } 2>/dev/null || continue
    [[ ${stat##*) } != Z* ]] || continue
    processes+=("$pid")
    read -ra children <<<"$(cat "/proc/$pid"/task/*/children 2>/dev/null)"
    queue+=("${children[@]}")
  done
}

# signal_processes SIGNAL: fails if there are none left.
signal_processes() {
  find_processes
  [ ${#processes[@]} -gt 0 ] || return 1
  kill -s "$1" "${processes[@]}" 2>/dev/null || true
}

# stop_command SECONDS: sends SIGTERM, and SIGKILL to what is left after that long.
stop_command() {
  local processes=(${command_pid:+"$command_pid"}) alarm
  exec {alarm}< <(exec sleep "$1" 2>/dev/null)
  # A suspended process sees no SIGTERM until it goes on.
  if signal_processes TERM && signal_processes CONT; then
    # The read ends with a status above 128 for as long as the sleep lasts.
    while read -r -t 0.2 -u "$alarm" _ || [ $? -gt 128 ]; do signal_processes 0 || break; done
    for _ in {1..50}; do
      signal_processes KILL || break
      sleep 0.1
    done
  fi
  exec {alarm}<&-
}

# Guarding

# grace_left: prints the seconds until just before kill_at. The lease was renewed a moment ago, which tells the server's time.
grace_left() {
  jq 'def time: (.[:19] + "Z" | fromdate) + ("0" + .[19:-1] | tonumber);
    (.kill_at | time) - (.lease_expires_at | time) + .lease_seconds | [. - 1, . / 2, 0] | max' <<<"$reply"
}

# keep_lease: returns when the grant is gone. An open wait is what renews the lease.
keep_lease() {
  local before grace
  state=TASK_RUNNING
  while [[ $state == TASK_RUNNING || $state == TASK_UNREACHABLE || $state == TASK_KILLING ]]; do
    insist GET "$task?state=$state&wait=${poll_seconds}s"
    [ "$code" = 200 ] || { say "the grant cannot be renewed, so the command is stopped: $(cause)" && return; }
    before=$state state=$(jq -r .state <<<"$reply")
    if [[ $state == TASK_KILLING && $before != TASK_KILLING ]]; then
      grace=$(grace_left)
      say "the task was $(jq -r .reason <<<"$reply"), so the command has ${grace%.*} seconds to end"
      stop_command "$grace" &
    fi
  done
  say "the grant is gone ($(jq -r '.reason // .state' <<<"$reply")), so the command is stopped"
}

# guard: reads the command's process id, and then a line when this script no longer needs it.
guard() {
  set +em
  trap '' INT TERM HUP QUIT USR1 USR2 PIPE TTOU
  if read -r command_pid; then
    { keep_lease; stop_command 1; } &
    read -r _ || { say "the script was killed, so the command is stopped"; stop_command "$stop_seconds"; }
  fi
  kill -KILL -- "-$BASHPID"
}

# Running

# A trap calls this, so it must not use read: that would cancel the timeout of a read that the trap interrupts.
in_foreground_of_terminal() {
  local groups='^.*\) . [0-9]+ ([0-9]+) [0-9]+ -?[0-9]+ (-?[0-9]+) '
  [[ $(</proc/$$/stat) =~ $groups && ${BASH_REMATCH[1]} == "${BASH_REMATCH[2]}" ]]
}

# forward SIGNAL
forward() {
  interrupted=true
  [ "$1" != INT ] || saw_interrupt=true
  # The terminal sends these two to the command itself, and many programs take a second one as "quit without saving".
  if [[ $1 == INT || $1 == QUIT ]] && in_foreground_of_terminal; then return 0; fi
  if [ -n "$command_pid" ]; then kill -s "$1" "$command_pid" 2>/dev/null || true; else early_signal=$1; fi
}

# await_end PID: stands in for wait, which can miss the end of a process substitution,
# and can lose a status if a signal cuts it short.
await_end() {
  while kill -0 "$1"; do read -r -t 0.05 -u "$silence" _ || true; done 2>/dev/null
}

start_command() {
  local signal
  # This comes first, since a subshell that inherited the lifeline and was suspended would keep it open.
  exec {silence}<> <(:)
  exec {lifeline}> >(set -m; guard <&0 >/dev/null &)
  # Until the guard has its own group, whatever hits the command would hit it too.
  await_end $!
  for signal in INT TERM HUP QUIT USR1 USR2; do
    # shellcheck disable=SC2064 # The name is to be expanded now.
    trap "forward $signal" "$signal"
  done
  (
    # Bash would have a background command ignore these.
    trap - INT QUIT
    echo "$BASHPID" >&"$lifeline"
    # By default CUDA numbers the fastest device first, and not as nvidia-smi does.
    export CUDA_VISIBLE_DEVICES=$devices CUDA_DEVICE_ORDER=PCI_BUS_ID ALLOT_TASK_ID=$task_id
    exec -- "${command[@]}" {lifeline}>&- {silence}>&-
  ) <&0 &
  command_pid=$!
  trap - EXIT
  [ -z "${early_signal:-}" ] || forward "$early_signal"
}

await_command() {
  await_end "$command_pid"
  interrupted=true
  while $interrupted; do
    interrupted=false status=0
    wait "$command_pid" 2>/dev/null || status=$?
  done
  command_pid=
}

# pass_on_interrupt: a shell stops a loop at Ctrl-C only if what it ran died of that signal.
pass_on_interrupt() {
  [[ $status == 130 ]] && $saw_interrupt && in_foreground_of_terminal || return 0
  trap - INT
  kill -INT $$
}

try_report() {
  local end=TASK_FAILED
  call GET "$task" || return 1
  [ "$code" = 200 ] || return 0
  state=$(jq -r .state <<<"$reply")
  [ "$status" != 0 ] || end=TASK_FINISHED
  # These are the statuses of SIGHUP, SIGINT, SIGKILL and SIGTERM.
  if [[ $state == TASK_KILLING || $status =~ ^(129|130|137|143)$ ]]; then end=TASK_KILLED; fi
  call PATCH "$task" "{\"state\": \"$end\"}"
}

report_end() {
  local deadline=$((SECONDS + lease))
  try_report && return
  say "no answer from $url, and trying for $lease seconds to report the end: $(cause)"
  trap 'exit "$status"' INT TERM HUP QUIT
  until try_report || ((SECONDS >= deadline)); do pause 1; done
}

parse_options "$@"
check_setup
# Bash runs this for SIGHUP, SIGINT and SIGTERM too, and then dies of the signal.
trap withdraw EXIT
trap 'exit 131' QUIT
trap : PIPE
start_timer
register_framework
submit
await_grant
stop_timer
[ -z "${explained:-}" ] || say "granted${devices:+, with GPU $devices}"
start_command
await_command
stop_command "$stop_seconds"
{ echo >&"$lifeline"; } 2>/dev/null || true
report_end
pass_on_interrupt
exit "$status"
