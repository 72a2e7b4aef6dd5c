package simulator

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const (
	paperNodes  = "id,cpus\nbig,4\nsmall,2\n"
	paperQuotas = `[{"role": "prod", "guarantees": {"cpus": 4}}]`
	paperTrace  = `id,role,submit_time,duration_seconds,cpus,priority,preemptible
b1,batch,0,100,4,0,true
b2,batch,0,30,2,0,true
b3,batch,5,10,2,0,true
b4,batch,5,20,2,1,true
p1,prod,10,25,3,0,false
w1,web,40,5,1,0,false
`
	// noHolds keeps the clock out of the policy, since a real server's cannot be moved.
	noHolds = "--hold_after=1h"
)

var paperSchedule = []string{
	"0s b1 big", "0s b2 small", // they borrow prod's guarantee
	"10s p1 big",   // it evicts b1, which goes to the back of its queue
	"30s b4 small", // its priority takes it past b3
	"35s b3 big",
	"40s w1 big", // it fits beside b3, and b1 does not
	"45s b1 big", // it starts over
}

func paperFlags(t *testing.T) []string {
	return []string{
		"--trace", file(t, "trace.csv", paperTrace), "--nodes", file(t, "nodes.csv", paperNodes),
		"--roles", file(t, "roles.json", `{"quotas": `+paperQuotas+`}`), noHolds,
	}
}

func TestTheScheduleWorkedOutOnPaper(t *testing.T) {
	for _, grace := range []string{"--preemption_grace=30s", "--preemption-grace=0"} {
		out, flags := t.TempDir(), append(paperFlags(t), grace)
		equal(t, "placements", simulated(t, flags...), paperSchedule)
		s := summarise(t, append(flags, "--out", out)...)
		equal(t, "counts", s.Counts, counts{Jobs: 3, Tasks: 6, Placed: 6, Preempted: 1})
		equal(t, "makespan", s.MakespanSeconds, 145)
		equal(t, "waits", s.WaitSeconds, waits{P50: 0, P95: 35, Max: 35})
		equal(t, "peak", s.PeakAllocated, map[string]float64{"cpus": 6})
		equal(t, "batch's waits", s.Roles[0].WaitSeconds, waits{P50: 25, P95: 35, Max: 35})
		equal(t, "batch's use", s.Roles[0].ResourceSeconds, map[string]float64{"cpus": 4*110 + 2*(30+10+20)})
		// Whenever a task waits, less is free in all than it needs.
		equal(t, "batch's reasons", s.Roles[0].WaitReasons, map[string]float64{"cluster_full": 25 + 30 + 35})
		equal(t, "jobruntime.csv", read(t, out, "jobruntime.csv"), "JobID,real_start_time,real_end_time,simulate_start_time,simulate_end_time\n"+
			"prod,10000,35000,10000,35000\nweb,40000,45000,40000,45000\nbatch,0,100000,0,145000\n")
		track := decode[[]map[string]float64](t, read(t, out, "realtimetrack.json"))
		equal(t, "samples", len(track), 146)
		equal(t, "at 10 s", [3]float64{track[10]["time"], track[10]["queue.prod.allocated.vcores"], track[10]["cluster.available.vcores"]}, [3]float64{10000, 3, 1})
	}
}

func TestAHoldLetsALargeTaskIn(t *testing.T) {
	flags := []string{"--nodes", file(t, "nodes.csv", "id,cpus\nn,2\n"), "--trace", file(t, "trace.csv",
		"id,role,submit_time,duration_seconds,cpus\ns1,a,0,20,1\ns2,a,0,30,1\nlarge,b,1,5,2\ns3,a,2,30,1\n")}
	equal(t, "with holds", simulated(t, flags...), []string{"0s s1 n", "0s s2 n", "30s large n", "35s s3 n"})
	equal(t, "without", simulated(t, append(flags, noHolds)...), []string{"0s s1 n", "0s s2 n", "20s s3 n", "50s large n"})
}

func TestAGangStartsTogether(t *testing.T) {
	equal(t, "placements", simulated(t, "--nodes", file(t, "nodes.csv", "id,cpus\nn,2\n"), "--trace", file(t, "trace.csv",
		"id,role,submit_time,duration_seconds,cpus,count,gang\ns,a,0,7,1,,\ng,a,1,5,1,2,yes\n")), []string{"0s s n", "7s g-0 n", "7s g-1 n"})
}

func TestReducesFollowMapsAndMetricsFollowTrackedJobs(t *testing.T) {
	const job = `{"job.id": %q, "job.queue.name": "root.a.b", "job.start.ms": %d, "job.tasks": [
		{"container.type": "reduce", "container.duration.ms": 2000}, {"count": 2, "container.duration.ms": 3000}]}`
	out := t.TempDir()
	flags := []string{"--trace", file(t, "jobs.json", fmt.Sprintf(job+job, "one", 0, "two", 10000)), "--nodes", file(t, "nodes.csv", "id,cpus,mem\nn,2,4GB\n")}
	equal(t, "placements", simulated(t, flags...)[:4], []string{"0s master n", "0s map2-0 n", "3s map2-1 n", "6s reduce1 n"})
	simulate(t, append([]string{"replay", "--out", out, "--track-jobs", "one"}, flags...)...)
	lines := strings.Split(strings.TrimSpace(read(t, out, "metrics.jsonl")), "\n")
	equal(t, "samples", len(lines), 19)
	for second, line := range lines {
		equal(t, fmt.Sprint("tracked at ", second), strings.Contains(line, "variable.app."), second < 8)
	}
	first := decode[map[string]float64](t, lines[0])
	equal(t, "containers", first["variable.app.one.live.containers"], 2)
	equal(t, "demand", first["variable.queue.a/b.demand.vcores"], 3)
}

func TestAReplayAlwaysEnds(t *testing.T) {
	const header = "id,role,submit_time,duration_seconds,cpus,count,gang\n"
	for name, c := range map[string]struct {
		trace, roles string
		counts       counts
		reasons      []unplaced
	}{
		"too large":  {header + "x,a,0,5,9\ny,a,1,5,1\n", "", counts{1, 2, 1, 1, 0}, []unplaced{{"too_large", 1}}},
		"large gang": {header + "x,a,0,5,1,5,true\n", "", counts{1, 5, 0, 5, 0}, []unplaced{{"gang", 5}}},
		"limit":      {header + "x,a,0,5,2\n", "quotas: [{role: a, limits: {cpus: 1}}]", counts{1, 1, 0, 1, 0}, []unplaced{{"quota_limit", 1}}},
		"guarantee":  {header + "x,a,0,5,2\n", "quotas: [{role: b, guarantees: {cpus: 3}}]", counts{1, 1, 0, 1, 0}, []unplaced{{"guarantee_headroom", 1}}},
		"masters fill the cluster": {
			`{"job.count": 9, "job.tasks": [{"count": 3, "container.duration.ms": 1000}]}`, "", counts{9, 36, 36, 0, 0}, []unplaced{},
		},
		"the other maps of such a job still run": {
			`{"am.vcores": 2, "job.count": 2, "job.tasks": [{"container.vcores": 9, "duration.ms": 1}, {"duration.ms": 1}]}`,
			"", counts{2, 6, 4, 2, 0}, []unplaced{{"too_large", 2}},
		},
		"a map is too large": {
			`{"job.tasks": [{"container.vcores": 9, "duration.ms": 1}, {"container.type": "reduce", "duration.ms": 1}]}
			 {"job.tasks": [{"container.vcores": 3, "duration.ms": 1}]}`, "", counts{2, 5, 3, 2, 0}, []unplaced{{"too_large", 1}, {"never_submitted", 1}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := summarise(t, "--trace", file(t, "trace", c.trace), "--roles", file(t, "roles", c.roles), "--nodes", file(t, "nodes", "id,cpus,mem\nn,4,8192\n"), "--out", t.TempDir())
			equal(t, "counts", s.Counts, c.counts)
			equal(t, "reasons", s.NeverPlacedReasons, c.reasons)
		})
	}
}

func TestTheTrackIsBoundedAndEven(t *testing.T) {
	out := t.TempDir()
	simulate(t, "replay", "--out", out, "--nodes", file(t, "nodes.csv", "id,cpus\nn,1\n"),
		"--trace", file(t, "trace.csv", "id,role,submit_time,duration_seconds,cpus,count\nx,a,0,7000,1,3\n"))
	track := decode[[]map[string]float64](t, read(t, out, "realtimetrack.json"))
	equal(t, "samples", len(track), 21000/4+1)
	for i, sample := range track {
		if sample["time"] != float64(4000*i) {
			t.Fatalf("sample %d is at %v", i, sample["time"])
		}
	}
}

func TestTwoReplaysGiveTheSameFiles(t *testing.T) {
	flags := []string{"--trace", file(t, "trace.csv", randomTrace(1, 400)), "--nodes", file(t, "nodes.csv", randomNodes), "--roles", file(t, "roles", `{"quotas": `+paperQuotas+`}`)}
	first, second := t.TempDir(), t.TempDir()
	summary := simulate(t, append([]string{"replay", "--json", "--out", first}, flags...)...)
	simulate(t, append([]string{"replay", "--out", second}, flags...)...)
	for _, name := range []string{"report.html", "summary.json", "schedule.csv", "jobruntime.csv", "realtimetrack.json", "metrics.jsonl"} {
		if read(t, first, name) != read(t, second, name) {
			t.Error(name, " differs")
		}
	}
	equal(t, "summary.json", read(t, first, "summary.json"), summary)
	equal(t, "the summary without --out", simulate(t, append([]string{"replay", "--json"}, flags...)...), summary)
}

func TestNamesStayText(t *testing.T) {
	out := t.TempDir()
	simulate(t, "replay", "--out", out, "--nodes", file(t, "nodes.csv", "id,cpus\nmy node,1\n"),
		"--trace", file(t, "trace.csv", "id,job,role,submit_time,duration_seconds,cpus,count,user\n<i>x,=1+1,<script>,0,5,1,2,=<script>\n"))
	contains(t, read(t, out, "schedule.csv"), ",evictions,user\n", ",0,'=<script>\n")
	contains(t, read(t, out, "jobruntime.csv"), "\n'=1+1,0,")
	page := read(t, out, "report.html")
	contains(t, page, "&lt;script&gt;", "&lt;i&gt;x-1", ">=&lt;script&gt;<")
	if found := regexp.MustCompile(`<script|https?:|ZgotmplZ|NaN`).FindString(page); found != "" {
		t.Errorf("the page has %q", found)
	}
}

func TestTheServersPolicyFlagsAreTaken(t *testing.T) {
	flags := []string{
		"--nodes", file(t, "agents.json", `{"agents": [{"id": "a", "resources": {"cpus": 1}, "domain": {"region": "west"}}, {"id": "b", "resources": {"cpus": 1}}]}`),
		"--trace", file(t, "trace.csv", "id,role,submit_time,duration_seconds,cpus\nt,r,0,5,1\n"),
		"--no-filter_gpu_resources", "--offer_timeout=5secs", "--allocation_interval=0", "--min_allocatable_resources=cpus:9",
	}
	equal(t, "placements", simulated(t, flags...), []string{"0s t a"})
	equal(t, "placements with a region", simulated(t, append(flags, "--domain=east")...), []string{"0s t b"})
}

func TestBadInputNamesItsCause(t *testing.T) {
	trace, nodes := "--trace="+file(t, "trace.csv", paperTrace), "--nodes="+file(t, "nodes.csv", paperNodes)
	roles := func(text string) string { return "--roles=" + file(t, "roles.yaml", text) }
	for want, args := range map[string][]string{
		"a command is needed":                                  nil,
		"--trace is needed":                                    {"replay"},
		"so --nodes is needed":                                 {"replay", trace},
		"placement":                                            {"replay", trace, nodes, "--placement=tight"},
		`has no job "nope"`:                                    {"replay", trace, nodes, "--track-jobs=nope"},
		"n.csv: line 3: resources.gpus":                        {"replay", trace, "--nodes=" + file(t, "n.csv", "id,gpus\na,1\nb,0.5\n")},
		"roles.yaml: line 3: weight":                           {"replay", trace, nodes, roles("weights:\n- {role: a, weight: 1}\n- {role: b, weight: 0}")},
		`line 2: quotas: "limit" is not a fie`:                 {"replay", trace, nodes, roles("quotas:\n- {role: a, limit: {cpus: 1}}")},
		`line 3: weights: the entry has no "weight"`:           {"replay", trace, nodes, roles("weights:\n- {role: a, weight: 1}\n- role: b")},
		`line 2: quotas: the entry has no "role"`:              {"replay", trace, nodes, roles("quotas:\n- limits: {cpus: 1}")},
		`line 2: weights: "role" is given twice`:               {"replay", trace, nodes, roles("weights:\n- role: a\n  weight: 1\n  role: b")},
		"line 2: weights: an entry is written as fields":       {"replay", trace, nodes, roles("weights:\n- a")},
		"roles.yaml: line 3: there is a tab":                   {"replay", trace, nodes, roles("weights:\n- role: a\n\tweight: 1")},
		"roles.yaml: line 3: there is a no-break space":        {"replay", trace, nodes, roles("weights:\n- role: a\n  weight:\u00a01")},
		"; add agents first\n":                                 {"replay", trace, nodes, roles("quotas:\n- {role: a, guarantees: {cpus: 999}}")},
		`line 2: rules: max_time_limit_seconds: "long" is not`: {"replay", trace, nodes, roles("rules:\n- {role: a, max_time_limit_seconds: long}")},
		"line 3: default_time_limit_seconds: 7200":             {"replay", trace, nodes, roles("rules:\n- {role: a}\n- {role: b, default_time_limit_seconds: 2h, max_time_limit_seconds: 60}")},
		`line 2: disabled_gpus: the agent "a" has no GPU 2`:    {"replay", trace, "--nodes=" + file(t, "n.csv", "id,gpus,disabled_gpus\na,2,2\n")},
		"all GPUs are disabled":                                {"pack", trace, "--nodes=" + file(t, "n.csv", "id,gpus,disabled_gpus\na,2,0|1\n")},
		`--column: "id" is not NAME=HEADER`:                    {"replay", trace, nodes, "--column=id"},
		"no node has GPUs":                                     {"pack", trace, nodes},
		"--demand must be":                                     {"pack", trace, nodes, "--demand=NaN"},
		"--url is needed":                                      {"load"},
	} {
		var stdout, stderr strings.Builder
		equal(t, "exit code", run(t.Context(), args, &stdout, &stderr), 1)
		equal(t, "output", stdout.String(), "")
		contains(t, stderr.String(), want)
	}
}

func TestTheTableDoesNotMislead(t *testing.T) {
	var stdout, stderr strings.Builder
	equal(t, "exit code", run(t.Context(), []string{
		"replay", "--nodes", file(t, "nodes.csv", "id,cpus,gpus\nn,1,1\n"),
		"--trace", file(t, "trace.csv", "id,role,submit_time,duration_seconds,cpus\nx,large,0,5,2\n"),
		"--roles", file(t, "roles.yaml", "quotas:\n- {role: large, limits: {fpga: 1}}"),
	}, &stdout, &stderr), 0)
	contains(t, stderr.String(), `roles.yaml: line 2: no node has "fpga", so its limit has no effect`, `never placed: 1 of the role "large" (too_large)`)
	contains(t, strings.Join(strings.Fields(stdout.String()), " "), "large 1 0 0 0 s - - -")
}

func TestAReportNamesItsPolicy(t *testing.T) {
	roles := func(weight string) string {
		return "--roles=" + file(t, "roles.yaml", "weights: [{role: a, weight: "+weight+"}]")
	}
	seen := map[string]bool{}
	for _, c := range []struct{ flag, want string }{
		{"--track_jobs=", "the defaults"},
		{roles("1"), "roles.yaml ("},
		{roles("2"), "roles.yaml ("},
		{"--usage-half-life=168h", "usage_half_life="},
		{"--ignore-time-limits", "ignore_time_limits"},
	} {
		out := t.TempDir()
		table := simulate(t, "replay", "--out", out, c.flag, "--nodes", file(t, "nodes.csv", "id,cpus\nn,1\n"),
			"--trace", file(t, "trace.csv", "id,role,submit_time,duration_seconds,cpus\nx,a,0,5,1\n"))
		policy := decode[struct{ Policy string }](t, read(t, out, "summary.json")).Policy
		contains(t, policy, c.want)
		contains(t, table, policy+"\n")
		contains(t, read(t, out, "report.html"), "<title>Replay of trace.csv under "+policy+"</title>", "replay of trace.csv under "+policy+"</p>")
		equal(t, policy+" is the name of another", seen[policy], false)
		seen[policy] = true
	}
}

func TestLostWorkIsGivenForEachRoleAndUser(t *testing.T) {
	out := t.TempDir()
	// The borrower has run for 70 s when the owner comes.
	table := simulate(t, "replay", "--out", out, "--nodes", file(t, "nodes.csv", "id,cpus\nn,1\n"),
		"--roles", file(t, "roles.yaml", "quotas: [{role: owner, guarantees: {cpus: 1}}]"),
		"--trace", file(t, "trace.csv", "id,role,user,submit_time,duration_seconds,cpus,preemptible\nx,borrower,bo,0,100,1,yes\ny,owner,oz,70,5,1,\n"))
	contains(t, strings.Join(strings.Fields(table), " "), "EVICTED LOST", "borrower 1 1 1 70 s", "owner 1 1 0 0 s", "(all) 2 2 1 70 s", "bo 1 1 1 70 s")
	equal(t, "rows of the page with the loss", strings.Count(read(t, out, "report.html"), `<td class="n">1</td><td class="n">70 s</td>`), 2)
	type loss struct{ LostSeconds float64 }
	got := decode[struct{ Roles, Users []loss }](t, read(t, out, "summary.json"))
	equal(t, "the summary", append(got.Roles, got.Users...), []loss{{70}, {0}, {70}, {0}})
}

// TestTheManual runs the manual's commands on the examples, and compares their output with what it shows.
func TestTheManual(t *testing.T) {
	page := read(t, repository, "docs/simulator.md")
	examples, err := filepath.Abs(filepath.Join(repository, "examples"))
	check(t, err)
	t.Chdir(t.TempDir())
	shown := regexp.MustCompile("(?s)```sh\n./allot-simulate ([^\n]*)\n```\n\n```text\n(.*?)```").FindAllStringSubmatch(page, -1)
	equal(t, "examples", len(shown), 3)
	for _, example := range shown {
		args := strings.Fields(example[1])
		for i := range args {
			args[i] = strings.Replace(args[i], "examples", examples, 1)
		}
		equal(t, example[1], simulate(t, args...), example[2])
	}
}

func TestExplanationsUseTheTracesNames(t *testing.T) {
	contains(t, simulate(t, "replay", "--json", "--nodes", file(t, "nodes.csv", "id,cpus\nn,2\n"), "--trace", file(t, "trace.csv",
		"id,role,submit_time,duration_seconds,cpus,count,gang\ntrain,a,0,5,1,3,yes\n")), `none for \"train-2\"`)
}
