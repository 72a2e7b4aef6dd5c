package server

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

// TestAlibabaCluster fills a real cluster through offers, and then crashes the server.
func TestAlibabaCluster(t *testing.T) {
	t.Parallel()
	machines, pods := readTrace(t, "openb_node_list_all_node.csv"), podsWithoutGPUs(t)
	flags := []string{"--work_dir=" + t.TempDir(), "--no-filter_gpu_resources", "--fair_sharing_excluded_resource_names=gpus"}
	server := startProcess(t, flags...)
	var teams []*team
	for weight := 1; weight <= 3; weight++ {
		name := fmt.Sprint("team-", weight)
		server.do("POST /v1/weights", fmt.Sprintf(`{"role": %q, "weight": %d}`, name, weight))
		server.do("POST /v1/frameworks", fmt.Sprintf(`{"id": %[1]q, "name": %[1]q, "roles": [%[1]q]}`, name))
		teams = append(teams, &team{name: name, weight: weight, pods: pods})
	}
	registerMachines(server.client, machines)
	for playRound(server.client, teams) > 0 {
		continue
	}
	checkFull(server.client, pods)
	checkParts(server.client, teams)

	server.do("POST /v1/quotas", `{"role": "team-1", "guarantees": {"cpus": 1000}, "limits": {"cpus": 100000}}`)
	before := storedState(server.client)
	server.kill()
	// Filters are not stored, so a run would offer the scraps again and change what the lists show.
	after := storedState(startProcess(t, append(flags, byHand)...).client)
	for kind, want := range before {
		if len(want) == 0 || len(after[kind]) != len(want) {
			t.Fatalf("%d %s before the crash, and %d after it", len(want), kind, len(after[kind]))
		}
		for i, got := range after[kind] {
			if string(got) != string(want[i]) {
				t.Fatalf("one of the %s has changed:\nbefore %s\nafter  %s", kind, want[i], got)
			}
		}
	}
}

// readTrace returns the rows of a file whose first columns are a name, millicpus, MiB and GPUs.
func readTrace(t *testing.T, name string) (rows []traceRow) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(repository, "../shared/data/alibaba-gpu-2023", name))
	if errors.Is(err, fs.ErrNotExist) {
		skipOutsideCI(t, err)
	}
	check(t, err)
	records, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	check(t, err)
	for _, record := range records[1:] {
		number := func(column int) int64 {
			n, err := strconv.ParseInt(record[column], 10, 64)
			check(t, err)
			return n
		}
		rows = append(rows, traceRow{record[0], number(1), number(2) * 1000, number(3) * 1000})
	}
	return rows
}

// traceRow is a machine or a pod, in thousandths.
type traceRow struct {
	name            string
	cpus, mem, gpus int64
}

func (r traceRow) amounts() amounts {
	return amounts{"cpus": {milli: r.cpus}, "mem": {milli: r.mem}, "gpus": {milli: r.gpus}}
}

func podsWithoutGPUs(t *testing.T) []traceRow {
	pods := slices.DeleteFunc(readTrace(t, "openb_pod_list_default.csv"), func(pod traceRow) bool { return pod.gpus > 0 })
	equal(t, "the number of pods without GPUs", len(pods), 1088)
	return pods
}

func registerMachines(c *client, machines []traceRow) {
	equal(c.t, "the number of machines", len(machines), 1523)
	agents := make([]string, len(machines))
	for i, m := range machines {
		agents[i] = fmt.Sprintf(`{"id": %q, "resources": %s}`, m.name, encode(m.amounts()))
	}
	c.do("POST /v1/agents", "["+strings.Join(agents, ",")+"]")
}

// team is a framework that goes round and round the pods, passing over those that do not fit its offer.
type team struct {
	name           string
	weight         int
	pods           []traceRow
	next, launched int
}

func (tm *team) fill(o offer) (tasks []task) {
	cpus, mem := o.Resources["cpus"].milli, o.Resources["mem"].milli
	for passed := 0; passed < len(tm.pods); tm.next++ {
		pod := tm.pods[tm.next%len(tm.pods)]
		if pod.cpus > cpus || pod.mem > mem {
			passed++
			continue
		}
		cpus, mem, passed = cpus-pod.cpus, mem-pod.mem, 0
		tm.launched++
		tasks = append(tasks, task{ID: fmt.Sprint(pod.name, ".", tm.launched), grant: grant{Resources: pod.amounts()}})
	}
	return tasks
}

// answer launches what fits, and refuses the rest for good.
func (tm *team) answer(c *client, offers []offer) error {
	var useless []string
	for _, o := range offers {
		if tasks := tm.fill(o); len(tasks) == 0 {
			useless = append(useless, o.ID)
		} else if _, err := c.try("POST /v1/frameworks/"+tm.name+"/accept", encode(answer{[]string{o.ID}, tasks, 3600})); err != nil {
			return err
		}
	}
	_, err := c.try("POST /v1/frameworks/"+tm.name+"/decline", encode(answer{OfferIDs: useless, RefuseSeconds: 3600}))
	return err
}

// playRound has all teams answer their offers at once, and returns how many there were.
func playRound(c *client, teams []*team) (answered int) {
	c.run()
	var answering sync.WaitGroup
	failures := make([]error, len(teams))
	for i, tm := range teams {
		offers := c.offers(tm.name)
		answered += len(offers)
		answering.Go(func() { failures[i] = tm.answer(c, offers) })
	}
	answering.Wait()
	check(c.t, errors.Join(failures...))
	return answered
}

func checkFull(c *client, pods []traceRow) {
	type agent struct {
		ID        string  `json:"id"`
		Resources amounts `json:"resources"`
		Allocated amounts `json:"allocated"`
	}
	for _, a := range list[agent](c, "agents") {
		cpus, mem := a.Resources["cpus"].milli-a.Allocated["cpus"].milli, a.Resources["mem"].milli-a.Allocated["mem"].milli
		if i := slices.IndexFunc(pods, func(pod traceRow) bool { return pod.cpus <= cpus && pod.mem <= mem }); i >= 0 {
			c.t.Fatalf("%s still has room for %s", a.ID, pods[i].name)
		}
	}
}

func checkParts(c *client, teams []*team) {
	cpus, counts, inUse := map[string]int64{}, map[string]int{}, int64(0)
	for _, launched := range list[task](c, "tasks") {
		cpus[launched.Role] += launched.Resources["cpus"].milli
		counts[launched.Role]++
		inUse += launched.Resources["cpus"].milli
	}
	for _, tm := range teams {
		equal(c.t, "the number of tasks of "+tm.name, counts[tm.name], tm.launched)
		part, fair := 100*float64(cpus[tm.name])/float64(inUse), 100*float64(tm.weight)/6
		c.t.Logf("%s: %d tasks, %.2f%% of the %d cpus in use; fair is %.2f%%", tm.name, tm.launched, part, inUse/1000, fair)
		if math.Abs(part-fair) > 2 {
			c.t.Errorf("%s is more than two points from its fair part", tm.name)
		}
	}
}

// storedState returns every list, as the server writes it. Agents, roles and frameworks carry the totals of their tasks.
func storedState(c *client) map[string][]jsontext.Value {
	state := map[string][]jsontext.Value{}
	for _, kind := range []string{"agents", "quotas", "weights", "roles", "frameworks", "tasks"} {
		state[kind] = list[jsontext.Value](c, kind)
	}
	return state
}
