package simulator

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
)

// BenchmarkReplay times the whole command, files included, on 10,000 agents. Four tasks arrive
// each second at moments of their own, and after the first hour ask for more GPUs than there are.
func BenchmarkReplay(b *testing.B) {
	nodes := file(b, "nodes.csv", "id,count,cpus,mem,gpus\ncpu,9800,32,131072,0\ngpu,200,96,786432,8\n")
	for _, tasks := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(tasks), func(b *testing.B) {
			trace := file(b, "trace.csv", largeTrace(tasks))
			for b.Loop() {
				if s := summarise(b, "--trace", trace, "--nodes", nodes, "--out", b.TempDir()); s.Counts.Placed != tasks || s.WaitSeconds.Max == 0 {
					b.Fatalf("%+v", s)
				}
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.Sys>>20), "peak-MiB")
		})
	}
}

func BenchmarkReplayOfAlibaba(b *testing.B) {
	for b.Loop() {
		summarise(b, "--trace", published(b, alibabaPods), "--nodes", published(b, alibabaNodes), "--out", b.TempDir())
	}
}

func BenchmarkReplayOfKTH(b *testing.B) {
	for b.Loop() {
		summarise(b, "--trace", published(b, kthLog), "--out", b.TempDir())
	}
}

func largeTrace(tasks int) string {
	sizes := []string{"1,2048,0", "1,4096,0", "2,4096,0", "2,8192,0", "4,8192,0", "4,16384,0", "8,32768,0", "16,65536,0", "4,16384,0.5", "8,65536,2"}
	random := rand.New(rand.NewPCG(1, 0))
	var text strings.Builder
	text.WriteString("id,role,submit_time,duration_seconds,cpus,mem,gpus\n")
	for i := range tasks {
		fmt.Fprintf(&text, "t%d,team%d,%.2f,%.2f,%s\n", i, random.IntN(20), float64(i)/4, 60+1600*random.ExpFloat64(), sizes[random.IntN(len(sizes))])
	}
	return text.String()
}
