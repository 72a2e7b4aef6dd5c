package simulator

import (
	"fmt"
	"strings"
	"testing"
)

const scheduleHeader = "id,role,submit_time,wait_seconds,duration_seconds,evictions\n"

// outcome is the summary's figures on the schedule.
type outcome struct {
	MeanWaitSeconds, Slowdown float64
	TimedOut, Preempted       int
}

// scheduled returns the rows of a replay's schedule.csv, and the figures on them.
func scheduled(t *testing.T, flags ...string) (string, outcome) {
	t.Helper()
	out := t.TempDir()
	o := decode[outcome](t, simulate(t, append([]string{"replay", "--json", "--out", out}, flags...)...))
	rows, ok := strings.CutPrefix(read(t, out, "schedule.csv"), scheduleHeader)
	equal(t, "has the header", ok, true)
	return rows, o
}

func TestTheScheduleHasEachRow(t *testing.T) {
	rows, o := scheduled(t, paperFlags(t)...)
	equal(t, "rows", rows, "b1,batch,0,35,100,1\nb2,batch,0,0,30,0\nb3,batch,5,30,10,0\nb4,batch,5,25,20,0\np1,prod,10,0,25,0\nw1,web,40,0,5,0\n")
	// The slowdowns are 1.35, 1, 4, 2.25, 1 and 1.
	equal(t, "figures", o, outcome{MeanWaitSeconds: 15, Slowdown: 1.767, Preempted: 1})
}

func TestARowWaitsForItsLastCopy(t *testing.T) {
	rows, o := scheduled(t, "--nodes", file(t, "nodes.csv", "id,cpus\nn,2\n"), "--trace", file(t, "trace.csv",
		"id,role,submit_time,duration_seconds,cpus,count\n=1+1,@r,1.118,8,1,5\nlarge,r,0,5,3,1\n"))
	equal(t, "rows", rows, "'=1+1,'@r,1.118,16,8,0\nlarge,r,0,,5,0\n")
	// A run of 8 s is measured against 10 s.
	equal(t, "figures", o, outcome{MeanWaitSeconds: 16, Slowdown: 2.4})
}

func TestAJobOfStagesIsOneRow(t *testing.T) {
	rows, _ := scheduled(t, "--nodes", file(t, "nodes.csv", "id,cpus,mem\nn,2,4GB\n"), "--trace", file(t, "jobs.json",
		`{"job.id": "j", "job.queue.name": "q", "job.start.ms": 1000, "job.tasks": [
		{"container.type": "reduce", "container.duration.ms": 2000}, {"count": 2, "container.duration.ms": 3000}]}`))
	equal(t, "rows", rows, "j,q,1,3,5,0\n")
}

func TestATimeLimitEndsATaskForGood(t *testing.T) {
	for _, grace := range []string{"--preemption_grace=30s", "--preemption_grace=0"} {
		flags := []string{grace, "--nodes", file(t, "nodes.csv", "id,cpus\nn,1\n"), "--trace", file(t, "trace.csv",
			"id,role,submit_time,duration_seconds,Wall,cpus\nover,r,0,100,60,1\nexact,r,0,20,00:00:20,1\nlast,r,0,10,,1\n"), "--column", "time_limit_seconds=Wall"}
		rows, o := scheduled(t, flags...)
		equal(t, "rows", rows, "over,r,0,0,60,0\nexact,r,0,60,20,0\nlast,r,0,80,10,0\n")
		equal(t, "figures", o, outcome{MeanWaitSeconds: 46.667, Slowdown: 4.667, TimedOut: 1})
		rows, o = scheduled(t, append(flags, "--ignore-time-limits")...)
		equal(t, "rows without limits", rows, "over,r,0,0,100,0\nexact,r,0,100,20,0\nlast,r,0,120,10,0\n")
		equal(t, "timed out without limits", o.TimedOut, 0)
	}
}

func TestAnSWFLogRunsOnItsOwnMachine(t *testing.T) {
	rows, o := scheduled(t, "--trace", file(t, "log.swf", `; MaxProcs: 4
1  0 -1 100 3 -1 -1 3 100 -1 1 7 1 -1 -1 -1 -1 -1
2 10 -1  30 2 -1 -1 2  60 -1 1 8 1 -1 -1 -1 -1 -1
`))
	equal(t, "rows", rows, "1,7,0,0,100,0\n2,8,10,90,30,0\n")
	equal(t, "figures", o, outcome{MeanWaitSeconds: 45, Slowdown: 2.5})
}

func TestAJobKeepsItsGPUsWhereTheyDoNotDivide(t *testing.T) {
	s := summarise(t, "--nodes", file(t, "nodes.csv", "id,count,cpus,gpus\nn,2,4,2\n"),
		"--trace", file(t, "jobs.psv", "JobID|User|Submit|Elapsed|AllocTRES\n1|u|2030-03-01T09:00:00|01:00|cpu=8,gres/gpu=3,node=2\n"))
	equal(t, "peak", s.PeakAllocated, map[string]float64{"cpus": 8, "gpus": 3})
	equal(t, "use", s.Roles[0].ResourceSeconds, map[string]float64{"cpus": 480, "gpus": 180})
}

func TestPackNeedsOnlySizes(t *testing.T) {
	contains(t, simulate(t, "pack", "--demand=1", "--nodes", file(t, "nodes.csv", "id,gpus\nn,4\n"),
		"--trace", file(t, "trace.csv", "Cards\n1\n3\n"), "--column", "gpus=Cards"), "4 of 4 (100.00%)")
}

func TestManyRolesStayWithinAScreen(t *testing.T) {
	trace := "id,role,submit_time,duration_seconds,cpus,time_limit_seconds\n"
	for i := range 100 {
		trace += fmt.Sprintf("t,r%02d,0,90,1,60\n", i)
	}
	for i := range 8 {
		trace += fmt.Sprintf("t,large%d,0,90,2,\n", i)
	}
	var stdout, stderr strings.Builder
	args := []string{"replay", "--out", t.TempDir(), "--nodes", file(t, "nodes.csv", "id,cpus\nn,1\n"), "--trace", file(t, "trace.csv", trace)}
	equal(t, "exit code", run(t.Context(), args, &stdout, &stderr), 0)
	var labels []string
	for line := range strings.Lines(stdout.String()) {
		label, _, _ := strings.Cut(strings.TrimSpace(line), " ")
		labels = append(labels, label)
	}
	equal(t, "rows", strings.Join(labels, " "), "ROLE large0 large1 large2 large3 large4 large5 large6 large7 r99 r98 r97 r96 (all)  "+
		"Roles Policy Jobs Mean Slowdown Timed Makespan Peak Report")
	contains(t, stdout.String(), "108, of which the 12 that fared worst are shown")
	equal(t, "notes", strings.Count(stderr.String(), "\n"), 6)
	contains(t, stderr.String(), "never placed: 3 more")
}
