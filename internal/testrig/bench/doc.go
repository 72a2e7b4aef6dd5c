// Package bench has the benchmarks of docs/performance.md, which scripts/bench.sh
// runs. They go through the real store, its file and the ticker.
package bench
