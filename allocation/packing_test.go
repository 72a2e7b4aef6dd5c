package allocation

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// TestPackingTheAlibabaTrace repeats the experiment of "Beware of Fragmentation"
// (USENIX ATC 2023), in which the best policy allocates 95.39% of the GPUs.
func TestPackingTheAlibabaTrace(t *testing.T) {
	nodes, pods := readTrace(t, "openb_node_list_all_node.csv"), readTrace(t, "openb_pod_list_default.csv")
	sum, seeds := 0.0, []uint64{42, 43, 44}
	for _, seed := range seeds {
		percent := pack(newCluster(t, defaultOptions()), nodes, pods, seed)
		t.Logf("seed %d: %.2f%%", seed, percent)
		sum += percent
	}
	if mean := sum / float64(len(seeds)); mean < 95.4 {
		t.Errorf("%.2f%% of the GPUs are allocated on average, want at least 95.4%%", mean)
	}
}

func readTrace(t *testing.T, name string) [][]string {
	file, err := os.Open("../../shared/data/alibaba-gpu-2023/" + name)
	if err != nil {
		t.Skip("the Alibaba GPU trace of 2023 is not there: ", err)
	}
	t.Cleanup(func() { _ = file.Close() })
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return rows[1:]
}

func pack(c *cluster, nodes, pods [][]string, seed uint64) (percent float64) {
	for _, n := range nodes {
		if n[3] != "0" {
			_, _, err := c.state.AddAgents([]store.AgentSpec{{ID: n[0], Resources: c.resources(fmt.Sprintf("cpus:%se-3;mem:%s;gpus:%s", n[1], n[2], n[3]))}})
			c.must(err)
		}
	}
	var shapes []*store.Shape
	var asked resources.Quantity
	for _, p := range pods {
		gpus := p[3]
		if gpus == "1" {
			gpus = p[4] + "e-3"
		}
		shapes = append(shapes, c.shape(fmt.Sprintf("cpus:%se-3;mem:%s;gpus:%s", p[1], p[2], gpus)))
		asked += shapes[len(shapes)-1].Request.Resources.GPUs()
	}
	random, total := rand.New(rand.NewPCG(seed, 0)), c.state.Total()
	for asked < total.GPUs()*13/10 {
		shapes = append(shapes, shapes[random.IntN(len(pods))])
		asked += shapes[len(shapes)-1].Request.Resources.GPUs()
	}
	random.Shuffle(len(shapes), func(i, j int) { shapes[i], shapes[j] = shapes[j], shapes[i] })

	_, _, err := c.state.AddFramework(store.FrameworkSpec{ID: "pack", Mode: store.ModeTasks})
	c.must(err)
	for i, shape := range shapes {
		id := fmt.Sprint(i)
		_, _, err := c.state.Submit("pack", []store.TaskSpec{{ID: id, Shape: shape}}, false)
		if c.must(err); c.run().Placed == 0 {
			c.must(c.state.KillTask("pack", id, 0))
		}
	}
	c.must(c.state.Check())
	used := c.state.Census().Cluster.Allocated
	return 100 * used.GPUs().Float() / total.GPUs().Float()
}
