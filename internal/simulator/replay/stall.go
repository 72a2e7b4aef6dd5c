package replay

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/allot/allot/allocation"
	"github.com/allot/allot/internal/simulator/trace"
)

// A replay stalls when tasks wait, and nothing is left that will end or arrive.

// stuck is the waiting tasks of a stall, in order, with what is in their way.
type stuck struct {
	tasks []int32
	why   map[int32]allocation.Explanation
}

func (r *replay) listStuck() stuck {
	s, known := stuck{why: map[int32]allocation.Explanation{}}, explanations{}
	for _, role := range r.roles {
		s.tasks = append(s.tasks, role.waiting...)
	}
	slices.Sort(s.tasks)
	for _, i := range s.tasks {
		s.why[i] = r.explain(i, known)
	}
	return s
}

func (s stuck) cites(i int32, codes ...string) bool {
	return slices.ContainsFunc(s.why[i].Reasons, func(reason allocation.Reason) bool { return slices.Contains(codes, reason.Code) })
}

// holdsMayLapse reports whether time alone could still let a task start.
func (r *replay) holdsMayLapse() bool {
	if r.again == never || (r.again-r.lastMove)/3 > max(r.Policy.HoldAfter, r.Policy.HoldTimeout) {
		return false
	}
	s := r.listStuck()
	return slices.ContainsFunc(s.tasks, func(i int32) bool { return s.cites(i, "held_for_other_task", "guarantee_headroom") })
}

// breakStall frees what masters hold, if that can help others, and otherwise gives up on all that waits.
func (r *replay) breakStall() error {
	s := r.listStuck()
	all, hopeless, mastered := map[*job]bool{}, map[*job]bool{}, map[*job]bool{}
	for _, i := range s.tasks {
		j := r.jobOf(i)
		all[j] = true
		if stage := r.batchOf(i).Stage; stage == trace.Map || stage == trace.Reduce {
			// A job is hopeless if room would help none of its tasks.
			if !mastered[j] {
				mastered[j], hopeless[j] = true, true
			}
			if s.cites(i, "cluster_full", "fragmented", "quota_limit", "guarantee_headroom", "held_for_other_task") {
				delete(hopeless, j)
			}
		}
	}
	switch {
	case len(hopeless) > 0:
		return r.abandon(hopeless, s)
	case len(mastered) > 1:
		return r.park(inOrder(mastered)[len(mastered)/2:])
	case len(mastered) == 1:
		return r.abandon(mastered, s)
	}
	return r.abandon(all, s)
}

func inOrder(jobs map[*job]bool) []*job {
	return slices.SortedFunc(maps.Keys(jobs), func(a, b *job) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.end, b.end)) })
}

// park withdraws jobs whose masters leave no room for any job's tasks. Each comes back when another job ends.
func (r *replay) park(jobs []*job) error {
	for _, j := range jobs {
		for i := j.master; i < j.end; i++ {
			switch r.tasks[i].phase {
			case heldBack:
				r.move(i, parked)
			case waiting, running:
				r.move(i, parked)
				if err := r.state.KillTask(j.ID, r.idOf(i), 0); err != nil {
					return err
				}
			}
		}
	}
	r.parked = append(r.parked, jobs...)
	r.result.Parked += len(jobs)
	return nil
}

// abandon ends jobs whose waiting tasks can never be placed.
func (r *replay) abandon(jobs map[*job]bool, s stuck) error {
	// What a job has held back may well fit, once its waiting tasks are out of the way.
	goesOn := func(j *job) bool { return j.heldBack > 0 && j.left[trace.Master] == 0 }
	for _, i := range s.tasks {
		switch j, why := r.jobOf(i), s.why[i].Reasons[0]; {
		case !jobs[j]:
		case goesOn(j):
			if err := cmp.Or(r.state.KillTask(j.ID, r.idOf(i), 0), r.drop([]int32{i}, why)); err != nil {
				return err
			}
		default:
			r.giveUp(i, why)
		}
	}
	for _, j := range slices.DeleteFunc(inOrder(jobs), goesOn) {
		for i := j.master; j.left[trace.Master] > 0 && i < j.end; i++ {
			if r.tasks[i].phase != ended {
				r.giveUp(i, allocation.Reason{Code: reasonUnsent, Detail: "It was never submitted, because its job's master or one of its maps was never placed."})
			}
		}
		if err := r.retire(j); err != nil {
			return err
		}
	}
	return nil
}

func (r *replay) giveUp(i int32, why allocation.Reason) {
	r.move(i, ended)
	if r.tasks[i].placed {
		return
	}
	role := r.tasks[i].role.Role
	groups := &r.result.Unplaced
	n := slices.IndexFunc(*groups, func(u Unplaced) bool { return u.Role == role && u.Code == why.Code })
	if n < 0 {
		n = len(*groups)
		*groups = append(*groups, Unplaced{Role: role, Code: why.Code, Task: r.nameOf(i), Line: r.batchOf(i).Line, Detail: r.withNames(why.Detail)})
	}
	(*groups)[n].Tasks++
}

var quotedID = regexp.MustCompile(`(the task|none for) "(\d+)"`)

// withNames puts the trace's names in place of the replay's ids in an explanation.
func (r *replay) withNames(detail string) string {
	return quotedID.ReplaceAllStringFunc(detail, func(match string) string {
		parts := quotedID.FindStringSubmatch(match)
		i, err := strconv.Atoi(parts[2])
		if err != nil || i >= len(r.tasks) {
			return match
		}
		return parts[1] + " " + strconv.Quote(r.nameOf(int32(i)))
	})
}
