package replay

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/internal/simulator/trace"
)

// Result is what happened. Its JSON is the summary.
type Result struct {
	// Policy names what was tried, to tell this result from others of the same trace. The caller sets it.
	Policy   string `json:"policy"`
	JobCount int    `json:"jobs"`
	Tally
	// MeanWait and Slowdown are means over Schedule, in which a gang or a job counts once, however many tasks it has.
	MeanWait float64           `json:"mean_wait_seconds"`
	Slowdown float64           `json:"slowdown"`
	Makespan float64           `json:"makespan_seconds"`
	Peak     resources.Scalars `json:"peak_allocated"`
	Total    resources.Scalars `json:"total"`
	Roles    []RoleResult      `json:"roles"`
	Users    []UserResult      `json:"users,omitempty"`
	Unplaced []Unplaced        `json:"never_placed_reasons"`

	// Start is the first submission, and End the end of the last task.
	Start, End time.Duration `json:"-"`
	Schedule   []Entry       `json:"-"`
	// Jobs has those that finished, in that order.
	Jobs    []JobResult `json:"-"`
	Samples []Sample    `json:"-"`
	// Longest has the tasks that waited longest.
	Longest []Waiter `json:"-"`
	// Parked counts the times that a job was withdrawn because masters filled the cluster.
	Parked int `json:"-"`
	// Limited counts the tasks that had a time limit, from the trace or from a rule.
	Limited int `json:"-"`
}

// Tally counts the tasks of a role, of a user, or of all.
type Tally struct {
	Tasks       int `json:"tasks"`
	Placed      int `json:"placed"`
	NeverPlaced int `json:"never_placed"`
	// Waited counts the placed tasks that did not start at once, and Preempted the evictions.
	Waited    int `json:"waited"`
	Preempted int `json:"preempted"`
	// TimedOut counts the tasks that their time limits cut short.
	TimedOut int `json:"timed_out"`
	// HeldBack counts the tasks that waited to be submitted, because their user had as many waiting as a rule allows.
	HeldBack int   `json:"held_back,omitzero"`
	Wait     Waits `json:"wait_seconds"`
	// WaitedSeconds is the sum of the waits, and LostSeconds of the time that tasks had run when they were evicted.
	WaitedSeconds float64 `json:"total_wait_seconds"`
	LostSeconds   float64 `json:"lost_seconds"`
}

// Waits describes how long placed tasks waited in all, before and after any eviction.
type Waits struct {
	P50 float64 `json:"p50"`
	P95 float64 `json:"p95"`
	Max float64 `json:"max"`
}

// RoleResult is about the tasks of exactly one role.
type RoleResult struct {
	Role string `json:"role"`
	Outcome
}

// UserResult is about the tasks of one user, in all roles.
type UserResult struct {
	User string `json:"user"`
	Outcome
}

// Outcome is how the tasks of a role or user fared.
type Outcome struct {
	Tally
	ResourceSeconds map[string]float64 `json:"resource_seconds"`
	// Reasons splits WaitedSeconds by the code of the deciding reason. It is estimated from samples.
	Reasons map[string]float64 `json:"wait_reasons"`
}

func newOutcome() Outcome {
	return Outcome{ResourceSeconds: map[string]float64{}, Reasons: map[string]float64{}}
}

func (o *Outcome) addUse(size *resources.Scalars, span time.Duration) {
	for name, amount := range size.All() {
		o.ResourceSeconds[name] += amount.Float() * span.Seconds()
	}
}

// Unplaced is the tasks of a role that were never placed for one reason, and the first of them.
type Unplaced struct {
	Role   string `json:"role"`
	Code   string `json:"code"`
	Tasks  int    `json:"tasks"`
	Task   string `json:"first_task"`
	Line   int    `json:"-"`
	Detail string `json:"detail"`
}

// JobResult is a job that finished.
type JobResult struct {
	*trace.Job
	Finished time.Duration
}

// Waiter is a task that waited. Code is the reason seen most, or empty if it was in no sample.
type Waiter struct {
	Task, Job, Role, Code string
	Size                  resources.Scalars
	Submitted, Waited     time.Duration
}

func (r *replay) conclude() *Result {
	res := &r.result
	res.End = max(res.End, res.Start)
	res.JobCount = len(r.jobs)
	res.Total = r.state.Total()
	res.Makespan = (res.End - res.Start).Seconds()
	if r.Sample {
		r.takeSample(r.now, r.metrics())
	}
	all, mainReasons := r.countTasks(), r.sumReasons()
	for _, u := range r.users {
		u.count(u.waits)
		u.round()
		res.Users = append(res.Users, u.UserResult)
	}
	for _, role := range r.roles {
		role.count(role.waits)
		role.round()
		res.Tasks += role.Tasks
		res.Preempted += role.Preempted
		res.HeldBack += role.HeldBack
		res.TimedOut += role.TimedOut
		res.LostSeconds = rounded(res.LostSeconds + role.LostSeconds)
		res.Roles = append(res.Roles, role.RoleResult)
	}
	res.count(all)
	res.Schedule = r.schedule()
	res.MeanWait, res.Slowdown = means(res.Schedule)
	res.Longest = r.longestWaiters(all, mainReasons)
	// A pointer into r would keep the whole replay, and its store, from being collected.
	return new(*res)
}

// countTasks enters each task with its role and user, and returns the waits of all that were placed.
func (r *replay) countTasks() (waits []time.Duration) {
	for n, t := range r.tasks {
		i := int32(n)
		r.credit(i, func(o *Outcome) {
			o.Tasks++
			if t.wasHeldBack {
				o.HeldBack++
			}
		})
		if r.limitOf(i) > 0 {
			r.result.Limited++
		}
		if !t.placed {
			continue
		}
		waits, t.role.waits = append(waits, t.waited), append(t.role.waits, t.waited)
		if u := r.jobOf(i).user; u != nil {
			u.waits = append(u.waits, t.waited)
		}
	}
	return waits
}

// count fills in what follows from the waits of the placed tasks, which it sorts.
func (t *Tally) count(waits []time.Duration) {
	slices.Sort(waits)
	t.Placed, t.NeverPlaced = len(waits), t.Tasks-len(waits)
	for _, wait := range waits {
		if wait > 0 {
			t.Waited++
			t.WaitedSeconds += wait.Seconds()
		}
	}
	t.WaitedSeconds = rounded(t.WaitedSeconds)
	t.Wait = Waits{percentile(waits, 50), percentile(waits, 95), percentile(waits, 100)}
}

// percentile goes by nearest rank, so it is a wait that some task really had.
func percentile(sorted []time.Duration, percent int) float64 {
	if len(sorted) == 0 {
		return 0
	}
	return rounded(sorted[(len(sorted)*percent+99)/100-1].Seconds())
}

func rounded(n float64) float64 { return math.Round(n*1000) / 1000 }

// round scales the sampled reasons to the true sum of the waits, and drops the noise of floats.
func (o *Outcome) round() {
	sampled := 0.0
	for _, code := range slices.Sorted(maps.Keys(o.Reasons)) {
		sampled += o.Reasons[code]
	}
	for code, seconds := range o.Reasons {
		o.Reasons[code] = rounded(seconds / sampled * o.WaitedSeconds)
	}
	for name, seconds := range o.ResourceSeconds {
		o.ResourceSeconds[name] = rounded(seconds)
	}
	o.LostSeconds = rounded(o.LostSeconds)
}

// sumReasons adds up the reasons of placed tasks by role and user, and returns the main one of each task.
func (r *replay) sumReasons() map[int32]string {
	main := map[int32]string{}
	for _, b := range slices.SortedFunc(maps.Keys(r.blamed), func(a, b blame) int { return cmp.Or(cmp.Compare(a.task, b.task), cmp.Compare(a.code, b.code)) }) {
		if t, seconds := &r.tasks[b.task], r.blamed[b]; t.placed && seconds > 0 {
			r.credit(b.task, func(o *Outcome) { o.Reasons[b.code] += seconds })
			if seconds > r.blamed[blame{b.task, main[b.task]}] {
				main[b.task] = b.code
			}
		}
	}
	return main
}

func (r *replay) longestWaiters(sorted []time.Duration, reasons map[int32]string) (waiters []Waiter) {
	const shown = 10
	var longest []int32
	for i, t := range r.tasks {
		if t.placed && t.waited > 0 && t.waited >= sorted[max(len(sorted)-shown, 0)] {
			longest = append(longest, int32(i))
		}
	}
	slices.SortStableFunc(longest, func(a, b int32) int { return cmp.Compare(r.tasks[b].waited, r.tasks[a].waited) })
	for _, i := range longest[:min(len(longest), shown)] {
		b := r.batchOf(i)
		waiters = append(waiters, Waiter{
			Task: r.nameOf(i), Job: r.jobOf(i).Name, Role: b.Role, Code: reasons[i],
			Size: r.shapeOf(i).Request.Resources.Scalars(), Submitted: b.Submit, Waited: r.tasks[i].waited,
		})
	}
	return waiters
}
