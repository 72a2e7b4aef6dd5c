#!/usr/bin/env bash
# Measures the allot command beside Debian's Slurm. docs/performance.md has the method and the figures.
set -euo pipefail
export LC_ALL=C

usage() {
  cat <<TEXT
Usage: scripts/bench-slurm.sh [MEASURE ...]

Measures allot and Slurm side by side. The measures are once, sweep, batch, idle, cpu
and list (default: all, which takes about 10 minutes). It needs root on
Debian, Go, curl and ip.

Slurm is unpacked into ~/.cache/allot, and not installed. Everything runs in
namespaces that end with this script. ALLOT names a binary to use instead of a fresh build.
TEXT
}

fail() {
  echo "bench-slurm.sh: $*" >&2
  exit 1
}

slurm=${XDG_CACHE_HOME:-$HOME/.cache}/allot/slurm

# Installing the packages would add accounts and start services.
unpack_slurm() {
  [ ! -d "$slurm" ] || return 0
  local packages=(slurmctld slurmd slurm-client slurm-wlm-basic-plugins munge libmunge2) deb
  mapfile -t -O ${#packages[@]} packages < <(apt-get install -s --no-install-recommends "${packages[@]}" | awk '/^Inst/ {print $2}')
  (cd "$scratch" && apt-get -qq download "${packages[@]}") || fail "cannot download Slurm; run apt-get update first"
  for deb in "$scratch"/*.deb; do dpkg-deb -x "$deb" "$scratch/slurm"; done
  mkdir -p "${slurm%/*}"
  mv "$scratch/slurm" "$slurm"
}

# await WHAT COMMAND ...: tries the command until it succeeds.
await() {
  local deadline=$((SECONDS + 30))
  while ((SECONDS < deadline)); do
    "${@:2}" &>/dev/null && return
    sleep 0.1
  done
  tail ./*.log >&2
  fail "gave up waiting for $1"
}

node_is_idle() { [ "$(sinfo -ho %t)" = idle ]; }

start_slurm() {
  local libraries=("$slurm"/usr/lib/*-linux-gnu*) i
  export PATH=$slurm/usr/bin:$slurm/usr/sbin:$PATH SLURM_CONF=$PWD/slurm.conf
  export LD_LIBRARY_PATH=${libraries[0]}:${libraries[0]}/slurm-wlm
  mkdir state spool
  # Under any other name, the daemons pass over a node's GPUs.
  for i in slurmctld slurmd slurmstepd; do ln -s "$slurm/usr/sbin/$i-wlm" "$i"; done
  # Jobs get CUDA_VISIBLE_DEVICES only for character devices. These are copies of /dev/null.
  for i in {0..7}; do mknod "gpu$i" c 1 3; done
  echo "Name=gpu File=$PWD/gpu[0-7]" >gres.conf
  cat >slurm.conf <<TEXT
ClusterName=bench
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
PluginDir=${libraries[0]}/slurm-wlm
AuthInfo=socket=$PWD/munge.socket
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/slurmd.pid
MailProg=/bin/true
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8 Gres=gpu:8
PartitionName=all Nodes=localhost Default=YES
TEXT
  mungekey --create --keyfile munge.key
  munged --foreground --force --key-file munge.key --socket "$PWD/munge.socket" --pid-file munge.pid --seed-file munge.seed &>munge.log &
  await munge test -S munge.socket
  ./slurmctld -D &>slurmctld.log &
  ./slurmd -D -d "$PWD/slurmstepd" &>slurmd.log &
  await Slurm node_is_idle
  [ "$(srun --gres=gpu:1 printenv CUDA_VISIBLE_DEVICES)" = 0 ] || fail "Slurm grants no GPU"
}

post() { curl -fsS -o /dev/null "$ALLOT_URL$1" -d "$2"; }

start_allot() {
  export ALLOT_URL=http://127.0.0.1:5050 ALLOT_TOKEN='' HOME=$PWD XDG_CONFIG_HOME=$PWD
  "$ALLOT" server --ip=127.0.0.1 --work_dir=data &>allot.log &
  await Allot post /v1/agents '{"id": "localhost", "resources": "cpus:8;gpus:8"}'
}

# elapsed COMMAND ...: prints its milliseconds.
elapsed() {
  local start=${EPOCHREALTIME/./} taken
  "$@" >/dev/null 2>last.log || fail "$* failed: $(tail -n 3 last.log)"
  taken=$((${EPOCHREALTIME/./} - start))
  printf '%d.%d\n' $((taken / 1000)) $((taken % 1000 / 100))
}

median() { sort -n "$1" | awk '{v[NR] = $1} END {printf "%s ms (%s to %s)", v[int((NR + 1) / 2)], v[1], v[NR]}'; }

row() { printf '%-30s Slurm %-34s Allot %-34s load %s\n' "$@" "$(cut -d' ' -f1 /proc/loadavg)"; }

# compare TITLE ROUNDS SLURM_FUNCTION ALLOT_FUNCTION: the two take turns, so that both meet the same noise.
compare() {
  local i
  rm -f slurm.times allot.times
  for ((i = 0; i < $2; i++)); do
    elapsed "$3" >>slurm.times
    elapsed "$4" >>allot.times
  done
  row "$1" "$(median slurm.times)" "$(median allot.times)"
}

slurm_once() { srun true; }
allot_once() { "$ALLOT" run -- true; }
measure_once() { compare "Run true" 21 slurm_once allot_once; }

slurm_sweep() { seq 200 | xargs -P 16 -I{} srun --gres=gpu:1 true; }
allot_sweep() { seq 200 | xargs -P 16 -I{} "$ALLOT" run --gpus 1 -- true; }
measure_sweep() { compare "200 through 8 GPUs" 3 slurm_sweep allot_sweep; }

# The agent has a server of its own, so that the tasks of the other measures are not placed on it.
submitting() { ALLOT_URL=http://127.0.0.1:5051 "$ALLOT" "$@"; }

agent_is_up() { submitting agents | grep -q '^localhost  *up .* yes'; }

start_agent() {
  [ -z "${agent:-}" ] || return 0
  mkdir gpu-tools
  cat >gpu-tools/nvidia-smi <<'TEXT'
#!/bin/sh
case $* in *query-gpu*) for i in 0 1 2 3 4 5 6 7; do echo "$i, GPU-$i, Stand-in"; done ;; esac
TEXT
  chmod +x gpu-tools/nvidia-smi
  "$ALLOT" server --ip=127.0.0.1 --port=5051 --work_dir=batch-data &>batch-server.log &
  await Allot submitting agents
  PATH=$PWD/gpu-tools:$PATH ALLOT_URL=http://127.0.0.1:5051 "$ALLOT" agent --insecure --run-as root --work-dir agent-data --cpus 8 &>agent.log &
  agent=$!
  await "the agent" agent_is_up
  [ "$(submitting submit --gpus 1 --follow -- printenv CUDA_VISIBLE_DEVICES 2>last.log)" = 0 ] || fail "the agent grants no GPU"
}

# Slurm has no command that waits for jobs that were submitted earlier, and sbatch --wait sleeps for seconds at a time.
slurm_drained() { while [ -n "$(squeue -h)" ]; do sleep 0.1; done; }

# The command of both sides leaves a line, so that a job that never ran is noticed.
trial=(sh -c 'echo >>trials')
ran_200() { [ "$(wc -l <trials)" = 200 ] && rm trials; }

slurm_batch() {
  for _ in {1..200}; do sbatch --quiet --gres=gpu:1 --wrap 'echo >>trials' || return; done
  slurm_drained && ran_200
}

allot_batch() {
  local ids
  for _ in {1..200}; do submitting submit --gpus 1 -- "${trial[@]}" || return; done >ids
  mapfile -t ids <ids
  submitting wait "${ids[@]}" && ran_200
}

slurm_array() { sbatch --quiet --gres=gpu:1 --array=0-199 --wrap 'echo >>trials' && slurm_drained && ran_200; }
allot_array() { submitting wait "$(submitting submit --gpus 1 --count 200 -- "${trial[@]}")" && ran_200; }

measure_batch() {
  start_agent
  compare "200 submitted one by one" 3 slurm_batch allot_batch
  compare "200 submitted as copies" 3 slurm_array allot_array
}

resident() { awk '/^VmRSS/ {rss += $2} /^RssAnon/ {own += $2} END {printf "%.1f MiB (%.1f not files)", rss / 1024, own / 1024}' "/proc/$1/status"; }

measure_idle() {
  start_agent
  sleep 10
  row "Memory of an idle agent" "$(resident "$(<slurmd.pid)")" "$(resident "$agent")"
}

# cpu_time PID ...: prints the nanoseconds that these and their children have run, in all threads.
cpu_time() {
  local pid files=()
  for pid in "$@" $(pgrep -P "$(IFS=, && echo "$*")"); do files+=(/proc/"$pid"/task/*/schedstat); done
  awk '{sum += $1} END {printf "%.0f", sum}' "${files[@]}"
}

both_sleep() { [ "$(pgrep -cfx '(.*/)?sleep 1000')" = 2 ]; }

measure_cpu() {
  # Go collects garbage every two minutes even when idle, so a shorter time would flatter it.
  local seconds=125 clients=() groups=() before=() used=() i
  for i in 0 2; do
    srun --gres=gpu:8 sleep 1000 &>/dev/null &
    clients+=($!)
    "$ALLOT" run --gpus 8 -- sleep 1000 &>/dev/null &
    clients+=($!)
    await "the commands" both_sleep
  done
  sleep 3
  groups=("${clients[0]} $(pgrep -d' ' slurmstepd)" "${clients[@]:1}")
  # shellcheck disable=SC2086 # A group is several ids.
  for i in {0..3}; do before+=("$(cpu_time ${groups[i]})"); done
  sleep $seconds
  # shellcheck disable=SC2086 # Likewise.
  for i in {0..3}; do used+=("$(awk "BEGIN {printf \"%.3f ms a second\", ($(cpu_time ${groups[i]}) - ${before[i]}) / 1e6 / $seconds}")"); done
  row "Cpu while running" "${used[@]:0:2}"
  row "Cpu while waiting" "${used[@]:2}"
  kill "${clients[@]}"
  wait "${clients[@]}" || true
  await Slurm node_is_idle
}

slurm_list() { squeue; }
allot_list() { "$ALLOT" queue --all; }

# On both sides one task has all GPUs for an hour, so the others wait and have estimates.
measure_list() {
  seq 5000 | xargs -P 4 -I{} sbatch --quiet --gres=gpu:8 --time=60 --output=/dev/null --wrap 'sleep 3600'
  post /v1/frameworks '{"id": "list", "name": "list", "mode": "tasks"}'
  for _ in {1..5}; do
    post /v1/frameworks/list/tasks '{"count": 1000, "resources": {"cpus": 1, "gpus": 8}, "time_limit_seconds": 3600}'
  done
  [[ $(slurm_list | wc -l) -gt 5000 && $(allot_list | wc -l) -gt 5000 ]] || fail "a list has fewer than 5,000 tasks"
  compare "List 5,000" 21 slurm_list allot_list
}

for measure in "$@"; do
  case $measure in
    -h | --help) usage && exit ;;
    once | sweep | batch | idle | cpu | list) ;;
    *) fail "$measure is not a measure; see --help" ;;
  esac
done

# The script starts itself again as the first process of the namespaces, whose end is that of all the others.
if [ -z "${BENCH_SCRATCH:-}" ]; then
  [ "$EUID" = 0 ] || fail "Slurm's daemons need root"
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  unpack_slurm
  [ -n "${ALLOT:-}" ] || "$(dirname "$0")/install.sh" "$scratch" >/dev/null
  ALLOT=$(realpath "${ALLOT:-$scratch/bin/allot}") BENCH_SCRATCH=$scratch unshare --net --uts --pid --mount-proc --kill-child "$0" "$@" &
  # Neither unshare nor a namespace's first process heeds a gentler signal.
  trap 'kill -KILL $!' INT TERM HUP
  wait $!
  exit
fi

[ $$ = 1 ] || fail "BENCH_SCRATCH is for this script's own use; unset it"
cd "$BENCH_SCRATCH"
hostname localhost
ip link set lo up
# Slurm resolves no address on a machine that has only 127.0.0.1.
ip address add 127.0.0.2/8 dev lo
start_slurm
start_allot
echo "$(srun --version), $("$ALLOT" --version), $(nproc) cores"
# The list comes last, since its tasks stay.
for measure in once sweep batch idle cpu list; do
  if [[ $# = 0 || " $* " == *" $measure "* ]]; then "measure_$measure"; fi
done
