package replay

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/allot/allot/internal/simulator/trace"
	"github.com/allot/allot/store"
)

// job is one framework. It is registered from its first submission until its last task has ended.
type job struct {
	*trace.Job
	// left counts the tasks that have not ended, by stage.
	left [4]int
	// A job that has a master has the tasks from there up to end.
	master, end int32
	registered  bool
	// incomplete says that some of its tasks were given up on.
	incomplete bool
	// heldBack counts its tasks in that phase.
	heldBack int
	client   *client
	// user is nil if it has none.
	user *user
}

func (j *job) count(of *trace.Job, b *trace.Batch, firstTask int) {
	j.Job = of
	j.end = int32(firstTask + b.Count)
	j.left[b.Stage] += b.Count
	if b.Stage == trace.Master {
		j.master = int32(firstTask)
	}
}

// user is the tasks of one person, in all roles.
type user struct {
	UserResult
	client client
	waits  []time.Duration
}

func (r *replay) listUsers() {
	users := map[string]*user{}
	for i := range r.jobs {
		j, name := &r.jobs[i], r.Trace.Jobs[i].User
		if name == "" {
			j.client = &client{}
			continue
		}
		if users[name] == nil {
			users[name] = &user{UserResult: UserResult{User: name, Outcome: newOutcome()}}
		}
		j.user, j.client = users[name], &users[name].client
	}
	r.users = slices.SortedFunc(maps.Values(users), func(a, b *user) int { return cmp.Compare(a.User, b.User) })
}

func (r *replay) register(j *job) error {
	if j.registered {
		return nil
	}
	j.registered = true
	r.applications++
	_, _, err := r.state.AddFramework(store.FrameworkSpec{ID: j.ID, Name: j.ID, User: j.User, Roles: j.Roles, Mode: store.ModeTasks})
	return err
}

// submitStage submits a job's maps that have not ended, or if there are none its reduces.
func (r *replay) submitStage(j *job) error {
	stage := trace.Map
	if j.left[trace.Map] == 0 {
		stage = trace.Reduce
	}
	var tasks []int32
	for i := j.master; i < j.end; i++ {
		if r.batchOf(i).Stage == stage && r.tasks[i].phase != ended {
			tasks = append(tasks, i)
		}
	}
	return r.resubmit(tasks)
}

// retire removes a job's framework, and gives its place to a job that was parked.
func (r *replay) retire(j *job) error {
	j.registered = false
	r.applications--
	if err := r.state.RemoveFramework(j.ID); err != nil || len(r.parked) == 0 {
		return err
	}
	next := r.parked[0]
	r.parked = r.parked[1:]
	return r.submit([]int32{next.master})
}
