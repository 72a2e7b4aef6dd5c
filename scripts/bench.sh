#!/usr/bin/env bash
# Measures the workloads of docs/performance.md, each REPEATS times (default 5) in
# a fresh process, and prints the medians beside their targets and the peers' figures.
# Run it on a machine that has nothing else to do. It takes about eight minutes.
set -euo pipefail
cd "$(dirname "$0")/.."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
go test -c -o "$scratch/bench" ./internal/testrig/bench

# measure WORKLOAD [SHRINK] appends its figures to the raw output, under a name that ends in SHRINK.
measure() {
  "$scratch/bench" -test.run '^$' -test.bench "^Benchmark\$/^$1\$" -test.benchtime 1x -shrink "${2:-1}" >"$scratch/one" ||
    { tail "$scratch/one" >&2; exit 1; }
  sed "s|^Benchmark/$1|&${2:+_$2}|" "$scratch/one" >>"$scratch/raw"
}

for repeat in $(seq "${REPEATS:-5}"); do
  echo "Repeat $repeat" >&2
  for workload in Calibration W{1..6} W{2,3,5}client Scrape T2 Successor Latency Submissions Start WhatIf V{1..4}small; do
    measure "$workload"
  done
  for workload in V{1..7} V{4,7}different; do
    measure "$workload"
    measure "$workload" 10
  done
done

# Columns: workload, unit, target, the peer's figure, description. A target is an upper
# bound that scales with the calibration; "=" marks one that does not, and ">" a lower bound.
cat >"$scratch/rows" <<'ROWS'
V1|run-ms|250|8300|V1
V2|run-ms|500||V2
V3|run-ms|100||V3
V3|then-ms|250||V3, the other role's tasks
V4|run-ms|500||V4, equal tasks
V4different|run-ms|500||V4, different tasks
V5|run-ms|5||V5
V6|run-ms|10||V6
V7|run-ms|10||V7, ten sizes of memory
V7different|run-ms|10||V7, any size of memory
V1small|small-ms|250||A small task during V1
V2small|small-ms|250||A small task during V2
V3small|small-ms|250||A small task during V3
V4small|small-ms|250||A small task during V4
W2client|full-ms|19|1911|W2, first run over HTTP
W3client|full-ms|22|2196|W3, first run over HTTP
W5client|full-ms|17|843|W5, first run over HTTP
W1|full-ms||67|W1, full run
W2|full-ms|19|1911|W2, full run
W3|full-ms|22|2196|W3, full run
W4|full-ms|50|15022|W4, full run
W5|full-ms|17|843|W5, full run
W6|full-ms|150||W6, full run
W6|peak-MiB|=1024||W6, peak memory
W2|round5-ms|28|1391|W2, round 5
W2|idle-ms|1|944|W2, idle run
W4|idle-ms|1|10375|W4, idle run
W2|us/key|0.5|20|W2, snapshot
W2|snapshot-ms||62|W2, whole snapshot
W2|keys|||W2, keys in a snapshot
Scrape|alone-ms|||W6, snapshot
Scrape|extra-ms|10||W6, snapshot during a run
Scrape|lock-wait-ms|10||W6, longest wait for the lock
T2|place-ms|150|3790|T2, placed and committed
Successor|run-ms|2||Successor on a full cluster
Latency|placed-ms|||Submit and wait
Latency|beyond-commits-ms|2||Submit and wait, less two commits
Submissions|tasks/s|>5000||Submissions from 64 connections
Start|ready-ms|10000||Start
Start|peak-MiB|=2048||Start, peak memory
WhatIf|answer-ms|2000||What-if
WhatIf|lock-ms|||What-if, under the read lock
W1|heap-B/agent|||W1, heap
W2|heap-B/agent|||W2, heap
W6|heap-B/agent|||W6, heap
ROWS

# Each line of the raw output is a name, a count, and then pairs of a value and its unit.
awk '/^Benchmark\// { split($1, name, "[/-]"); for (i = 3; i < NF; i += 2) print name[2] "|" $(i + 1) "|" $i }' "$scratch/raw" |
  LC_ALL=C sort -t'|' -k1,2 -k3,3g >"$scratch/values"

awk -F'|' '
  function median(key) { return values[key, int(count[key] / 2) + 1] }
  NR == FNR { key = $1 "|" $2; values[key, ++count[key]] = $3; next }
  FNR == 1 {
    scale = median("Calibration|sort-ms") / 571
    printf "Calibration: %.0f ms, so targets and peers are scaled by %.2f\n\n", 571 * scale, scale
    printf "%-34s %10s %-18s %-19s %10s %-6s %s\n", "Work", "Median", "Unit", "Range", "Target", "", "Times faster than the peer"
  }
  {
    key = $1 "|" $2; got = median(key); kind = substr($3, 1, 1)
    if (!count[key]) { print "No figure for " key > "/dev/stderr"; exit 1 }
    target = kind == "=" ? substr($3, 2) + 0 : kind == ">" ? substr($3, 2) / scale : $3 * scale
    verdict = $3 == "" ? "" : (kind == ">" ? got >= target : got <= target) ? "met" : "MISSED"
    printf "%-34s %10.5g %-18s %-19s %10s %-6s %s\n", $5, got, $2, sprintf("%.5g to %.5g", values[key, 1], values[key, count[key]]),
      $3 == "" ? "" : sprintf("%.4g", target), verdict, $4 == "" ? "" : sprintf("%.0f", $4 * scale / got)
    tenth = $1 "_10|" $2
    if (count[tenth]) {
      growth = got / median(tenth)
      printf "%-34s %10.5g %-18s %-19s %10s %s\n", "  at a tenth", median(tenth), $2, sprintf("grows %.1f times", growth), 20,
        growth <= 20 || got < 20 * scale ? "met" : "MISSED"
    }
  }' "$scratch/values" "$scratch/rows"
