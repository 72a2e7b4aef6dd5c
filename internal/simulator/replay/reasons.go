package replay

import (
	"math/rand/v2"
	"strings"
	"time"

	"github.com/allot/allot/allocation"
	"github.com/allot/allot/store"
)

// The replay's own reasons, beside the allocator's.
const (
	reasonMasters      = "masters_fill_cluster"
	reasonUnsent       = "never_submitted"
	reasonQueueFull    = "max_waiting_tasks"
	reasonLimitTooLong = "max_time_limit"
)

// reasons estimates why tasks wait. An explanation takes time for each agent, so a
// role gets one only each time that its waiting has grown by one part in precision.
type reasons struct {
	precision float64
	// explained is the task-seconds of waiting that have been accounted for, in all roles.
	explained float64
	random    *rand.Rand
	blamed    map[blame]float64
}

// Beyond manyRoles, roles share the effort of so many.
const manyRoles = 20

// blame is a reason for which a task was seen waiting.
type blame struct {
	task int32
	code string
}

func newReasons(agents, roles int) reasons {
	const effort, least, most = 100_000, 4, 1000
	return reasons{precision: min(max(effort/float64(agents*min(roles, manyRoles)), least), most), random: rand.New(rand.NewPCG(1, 0)), blamed: map[blame]float64{}}
}

func (r *replay) blame(i int32, code string, seconds float64) { r.blamed[blame{i, code}] += seconds }

// explainWaits accounts for a span in which nothing changes.
func (r *replay) explainWaits(span time.Duration) {
	const mostAtOnce = 16
	for _, role := range r.roles {
		n := len(role.waiting)
		role.mostWaiting = max(role.mostWaiting, n+role.heldBack)
		if n == 0 {
			continue
		}
		role.unexplained += float64(n) * span.Seconds()
		base := role.explained
		if len(r.roles) > manyRoles && base > 0 {
			base = max(base, r.explained/manyRoles)
		}
		if role.unexplained*r.precision < base {
			continue
		}
		picks := int(min(role.unexplained*r.precision/base, r.precision, mostAtOnce, float64(n)))
		first, known := r.random.IntN(n), explanations{}
		for pick := range picks {
			i := role.waiting[(first+pick*n/picks)%n]
			r.blame(i, r.explain(i, known).Reasons[0].Code, role.unexplained/float64(picks))
		}
		r.explained += role.unexplained
		role.explained, role.unexplained = role.explained+role.unexplained, 0
	}
}

// explanations remembers, for one moment, why each kind of task waits.
type explanations map[kind]allocation.Explanation

// kind is what tasks that wait for the same reason agree in.
type kind struct {
	role        *role
	shape       *store.Shape
	gang        int
	timeLimit   time.Duration
	preemptible bool
	same        string
	// client is nil unless users or rules tell clients apart.
	client *client
}

// explain says why a task waits. There is always a reason.
func (r *replay) explain(i int32, known explanations) allocation.Explanation {
	// A task that is waiting is in the books.
	status, _ := r.state.Task(r.jobOf(i).ID, r.idOf(i))
	b := r.batchOf(i)
	k := kind{role: r.tasks[i].role, shape: status.Shape, timeLimit: status.TimeLimit, preemptible: status.Preemptible}
	if b.Gang {
		k.gang, k.same = b.Count, strings.Join(b.Same, "|")
	}
	if j := r.jobOf(i); j.user != nil || r.Roles != nil && len(r.Roles.Rules) > 0 {
		k.client = j.client
	}
	if _, ok := known[k]; !ok {
		known[k] = r.planner.Explain(r.state, status.Task)
	}
	return known[k]
}
