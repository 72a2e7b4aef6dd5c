package simulator

import (
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	alibabaPods  = "alibaba-gpu-2023/openb_pod_list_default.csv"
	alibabaNodes = "alibaba-gpu-2023/openb_node_list_all_node.csv"
	kthLog       = "kth-sp2/KTH-SP2.swf.gz"
)

func TestHadoopsSamples(t *testing.T) {
	for trace, tasks := range map[string]int{"inputsls.json": 7, "2jobs2min-rumen-jh.json": 194} {
		for _, nodes := range []string{"", published(t, "hadoop-sls/nodes.json"), published(t, "hadoop-sls/nodes-with-resources.json")} {
			equal(t, trace+" on "+nodes, summarise(t, "--trace", published(t, "hadoop-sls/"+trace), "--nodes", nodes).Counts, counts{Jobs: 2, Tasks: tasks, Placed: tasks})
		}
	}
}

func TestAlibabaOnAllNodesNeverContends(t *testing.T) {
	t.Parallel()
	s := summarise(t, "--trace", published(t, alibabaPods), "--nodes", published(t, alibabaNodes))
	equal(t, "counts", s.Counts, counts{Jobs: 4, Tasks: 8152, Placed: 8152})
	equal(t, "waits", s.WaitSeconds, waits{})
	equal(t, "peak", s.PeakAllocated, map[string]float64{"cpus": 778.516, "mem": 2509012, "gpus": 65.59})
}

func TestAlibabaOnEightNodesContends(t *testing.T) {
	t.Parallel()
	lines := strings.Split(strings.TrimSpace(read(t, published(t, alibabaNodes))), "\n")
	large := slices.DeleteFunc(slices.Clone(lines[1:]), func(line string) bool { return strings.Split(line, ",")[3] != "8" })
	out := t.TempDir()
	s := summarise(t, "--trace", published(t, alibabaPods), "--nodes", file(t, "nodes.csv", lines[0]+"\n"+strings.Join(large[:8], "\n")), "--out", out)
	equal(t, "placed", s.Counts.Placed, 8152)
	if s.WaitSeconds.Max == 0 {
		t.Error("no task waited")
	}
	contains(t, read(t, out, "report.html"), "tasks had to wait", "Why they waited", "Room only in pieces", "Backlog", "openb-pod-")
}

func TestTheKTHLogIsReadWhole(t *testing.T) {
	t.Parallel()
	in := input(t, []string{"--trace", published(t, kthLog)})
	equal(t, "jobs, tasks, users and agents", []int{len(in.Trace.Batches), in.Trace.Tasks, len(in.Trace.Jobs), len(in.Cluster.Nodes)}, []int{28481, 218206, 214, 100})
	first := in.Trace.Batches[0]
	equal(t, "the first job", []time.Duration{first.Duration, first.TimeLimit}, []time.Duration{97225 * time.Second, 210000 * time.Second})
}

// TestPackingTheAlibabaTrace repeats the experiment of "Beware of Fragmentation"
// (USENIX ATC 2023), in which the best policy allocates 95.39% of the GPUs.
func TestPackingTheAlibabaTrace(t *testing.T) {
	t.Parallel()
	type packing struct{ GPUsTotal, GPUsAllocatedPercent float64 }
	sum, seeds := 0.0, []string{"42", "43", "44"}
	for _, seed := range seeds {
		p := decode[packing](t, simulate(t, "pack", "--json", "--seed", seed, "--trace", published(t, alibabaPods), "--nodes", published(t, alibabaNodes)))
		equal(t, "GPUs", p.GPUsTotal, 6212)
		sum += p.GPUsAllocatedPercent
	}
	if mean := sum / float64(len(seeds)); mean < 95.4 {
		t.Errorf("%.2f%% of the GPUs are allocated on average, want at least 95.4%%", mean)
	}
}
