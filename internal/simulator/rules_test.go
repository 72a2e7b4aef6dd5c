package simulator

import (
	"path/filepath"
	"strings"
	"testing"
)

// ruled returns the flags for some rows on one cpu, under the rules of the role "r".
func ruled(t *testing.T, rules, rows string) []string {
	return []string{
		"--nodes", file(t, "nodes.csv", "id,cpus\nn,1\n"), "--roles", file(t, "roles.yaml", "rules:\n- {role: r, "+rules+"}"),
		"--trace", file(t, "trace.csv", "id,role,user,submit_time,duration_seconds,cpus,count,gang,time_limit_seconds\n"+rows),
	}
}

func TestRulesGiveAndRefuseTimeLimits(t *testing.T) {
	for _, grace := range []string{"--preemption_grace=30s", "--preemption_grace=0"} {
		out := t.TempDir()
		flags := ruled(t, "default_time_limit_seconds: 1m, max_time_limit_seconds: 90",
			"cut,r/a,,0,100,1,,,\nlong,r/a,,0,10,1,2,,91\nexact,r/a,,0,60,1,,,\nown,r/a,,0,80,1,,,90\n")
		contains(t, simulate(t, append([]string{"replay", "--json", "--out", out, grace}, flags...)...),
			`"timed_out": 1`, `"code": "max_time_limit"`, `its time limit of 91 (1m31s) is above the rule max_time_limit_seconds of the role \"r\", which is 90`)
		contains(t, read(t, out, "schedule.csv"), "\ncut,r/a,0,0,60,0,\nlong,r/a,0,,10,0,\nexact,r/a,0,60,60,0,\nown,r/a,0,120,80,0,\n")
		contains(t, read(t, out, "report.html"), "Time limit above the maximum", "Default time limit")
		equal(t, "lines of jobruntime.csv", strings.Count(read(t, out, "jobruntime.csv"), "\n"), 1)
	}
}

type userSummary struct {
	User                         string
	Tasks, HeldBack              int
	WaitSeconds                  waits
	ResourceSeconds, WaitReasons map[string]float64
}

func TestTasksAreHeldBackUntilThereIsRoomInTheQueue(t *testing.T) {
	flags := ruled(t, "max_waiting_tasks_per_user: 2", "a,r/x,ana,0,10,1,4,,\nb,r/y,ana,1,10,0.5,2,yes,\nc,r/x,ben,100,5,1,2,,\n")
	// The gang needs both places in the queue, so it is submitted when a-3 starts.
	equal(t, "placements", simulated(t, flags...), []string{"0s a-0 n", "10s a-1 n", "20s a-2 n", "30s a-3 n", "40s b-0 n", "40s b-1 n", "1m40s c-0 n", "1m45s c-1 n"})
	users := decode[struct{ Users []userSummary }](t, simulate(t, append([]string{"replay", "--json"}, flags...)...)).Users
	equal(t, "the time that ana's were held back", users[0].WaitReasons["max_waiting_tasks"], 10+2*29)
	users[0].WaitReasons = nil
	equal(t, "users", users, []userSummary{
		{"ana", 6, 3, waits{20, 39, 39}, map[string]float64{"cpus": 50}, nil},
		{"ben", 2, 0, waits{0, 5, 5}, map[string]float64{"cpus": 10}, map[string]float64{"cluster_full": 5}},
	})
	table := strings.Join(strings.Fields(simulate(t, append([]string{"replay"}, flags...)...)), " ")
	contains(t, table, "USER TASKS", "ana 6 6 0 0 s 20 s 39 s 39 s", "ben 2 2 0 0 s 0 s 5 s 5 s cluster_full", "Held back 3")
}

func TestWhatCanNeverStartDoesNotBlockTheQueueForGood(t *testing.T) {
	flags := ruled(t, "max_waiting_tasks_per_user: 1", "large,r,ana,0,10,2,2,,\ngang,r,ana,0,10,0.5,2,yes,\nsmall,r,ana,0,10,1,,,\n")
	equal(t, "placements", simulated(t, flags...), []string{"0s small n"})
	equal(t, "never placed", summarise(t, flags...).NeverPlacedReasons, []unplaced{{"max_waiting_tasks", 2}, {"too_large", 2}})
}

func TestAJobEndsWithItsMastersTimeLimit(t *testing.T) {
	// The job takes 8 s: two maps in turn, and then a reduce.
	for limit, want := range map[string][3]int{"8": {4, 0, 0}, "4": {3, 1, 2}} {
		got := decode[struct{ Placed, NeverPlaced, TimedOut int }](t, simulate(t, "replay", "--json", "--preemption_grace=0",
			"--nodes", file(t, "nodes.csv", "id,cpus,mem\nn,2,4GB\n"),
			"--roles", file(t, "roles.yaml", "rules: [{role: q, max_waiting_tasks_per_user: 1, default_time_limit_seconds: "+limit+"}]"),
			"--trace", file(t, "jobs.json", `{"job.id": "j", "job.queue.name": "q", "job.start.ms": 0, "job.tasks": [
			{"container.type": "reduce", "container.duration.ms": 2000}, {"count": 2, "container.duration.ms": 3000}]}`)))
		equal(t, "placed, never placed and timed out within "+limit, [3]int{got.Placed, got.NeverPlaced, got.TimedOut}, want)
	}
}

func TestTasksKeepToTheirModelsAndOffDisabledGPUs(t *testing.T) {
	equal(t, "placements", simulated(t, "--nodes", file(t, "nodes.csv", "id,gpus,model,disabled_gpus\nfast,2,H100,0\nslow,2,T4,\n"),
		"--trace", file(t, "trace.csv", "id,role,submit_time,duration_seconds,gpus,count,gpu_model\nt,r,0,10,1,2,H100|A100\n")),
		[]string{"0s t-0 fast", "10s t-1 fast"})
}

func TestTheLabExampleRunsWithoutNotes(t *testing.T) {
	example := func(name string) string { return filepath.Join(repository, "examples", name) }
	var stdout, stderr strings.Builder
	args := []string{"replay", "--trace", example("lab.csv"), "--nodes", example("lab-nodes.csv"), "--roles", example("lab.yaml"), "--track-jobs", "lab/llm,ben@lab/vision"}
	equal(t, "exit code", run(t.Context(), args, &stdout, &stderr), 0)
	equal(t, "notes", stderr.String(), "")
	contains(t, stdout.String(), "\nUSER", "\nTimed out", "\nHeld back")
}
