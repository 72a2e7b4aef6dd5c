package metricsx

import (
	"github.com/allot/allot/allocation"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

var allocatorMetrics = []metric{
	{
		mesos: "allocator/mesos/event_queue_dispatches", prometheus: "allot_wakeups_waiting", kind: gauge, unit: "wake-ups",
		help: "Changes that wait for a run.",
		read: single(func(n *numbers) int { return n.Wakeups }),
	},
	{
		mesos: "allocator/event_queue_dispatches", kind: gauge, unit: "wake-ups",
		help: "Changes that wait for a run, under Mesos's older name.",
		read: single(func(n *numbers) int { return n.Wakeups }),
	},
	{
		mesos: "allocator/mesos/allocation_runs", prometheus: "allot_runs_total", kind: counter, unit: "runs",
		help: "Runs of the allocator, with or without grants.",
		read: single(func(n *numbers) uint64 { return n.runs.total() }),
	},
	{
		mesos: "allocator/mesos/resources/<resource>/total", prometheus: "allot_cluster_capacity{resource}", kind: gauge, unit: inUnits,
		help: "Sum over the agents that can be reached, inactive ones and reservations included. A disabled GPU counts only while a task is on it.",
		read: func(n *numbers, emit emitter) { emit.each(resourceNames(n.Total), series{}, n.Total) },
	},
	{
		mesos: "allocator/mesos/resources/<resource>/offered_or_allocated", kind: gauge, unit: inUnits,
		help: "Resources in tasks and open offers.",
		read: func(n *numbers, emit emitter) { emit.each(resourceNames(n.Total), series{}, n.Cluster.Held()) },
	},
	{
		mesos: "allocator/mesos/roles/<role>/shares/dominant", kind: gauge, unit: "ratio",
		help: "Dominant share divided by the weight, for a role that has frameworks. If roles under it have some too, the share of its own frameworks at weight 1.",
		read: perRole(readMesosShare),
	},
	{
		mesos: "allocator/mesos/offer_filters/roles/<role>/active", prometheus: "allot_role_filters{role}", kind: gauge, unit: "filters",
		help: "Decline filters of exactly this role.",
		read: readFilters,
	},
	{
		mesos: "allocator/mesos/quota/roles/<role>/resources/<resource>/guarantee", prometheus: "allot_role_guarantee{role,resource}", kind: gauge, unit: inUnits,
		help: "The role's guarantee.",
		read: perRole(func(_ *numbers, r *store.RoleCensus, emit emitter) { emit.amounts(series{role: r.Role}, r.Guarantees) }),
	},
	{
		mesos: "allocator/mesos/quota/roles/<role>/resources/<resource>/limit", prometheus: "allot_role_limit{role,resource}", kind: gauge, unit: inUnits,
		help: "The role's limit.",
		read: perRole(func(_ *numbers, r *store.RoleCensus, emit emitter) {
			for name, limit := range r.Limits.All() {
				emit(series{role: r.Role, resource: name}, limit.Float())
			}
		}),
	},
	{
		mesos: "allocator/mesos/quota/roles/<role>/resources/<resource>/offered_or_allocated", kind: gauge, unit: inUnits,
		help: "Tasks and offers of exactly this role, for each resource in its quota.",
		read: perRole(readHeldUnderQuota),
	},
	{
		mesos: "allocator/mesos/quota/roles/<role>/resources/<resource>/consumed", prometheus: "allot_role_consumed{role,resource}", kind: gauge, unit: inUnits,
		help: "Reservations of the role's subtree, and what its tasks use beyond them. Absent while zero.",
		read: perRole(func(_ *numbers, r *store.RoleCensus, emit emitter) { emit.amounts(series{role: r.Role}, r.Consumed) }),
	},
}

func readMesosShare(n *numbers, r *store.RoleCensus, emit emitter) {
	weight := r.EffectiveWeight()
	if r.SubtreeMembers > r.Members {
		weight = 1
	}
	if r.Members > 0 {
		emit(series{role: r.Role}, allocation.DominantShare(&r.OwnHeld, &n.shareable, weight))
	}
}

func readHeldUnderQuota(n *numbers, r *store.RoleCensus, emit emitter) {
	held := func(name string) {
		if !isModelIn(n.Census)(name) {
			emit(series{role: r.Role, resource: name}, r.OwnHeld.Get(name).Float())
		}
	}
	for name := range r.Limits.All() {
		held(name)
	}
	for name := range r.Guarantees.All() {
		if _, limited := r.Limits.Get(name); !limited {
			held(name)
		}
	}
}

// readFilters covers the roles that Mesos would know: those with a framework, a
// quota, a weight other than 1 or a scalar reservation, and their ancestors.
func readFilters(n *numbers, emit emitter) {
	configured := map[string]bool{}
	for i := range n.Roles {
		if r := &n.Roles[i]; r.SubtreeMembers == 0 && (r.HasQuota() || r.EffectiveWeight() != 1) {
			for role := r.Role; role != ""; role = resources.ParentOf(role) {
				configured[role] = true
			}
		}
	}
	for _, r := range n.shownRoles {
		if r.SubtreeMembers > 0 || !r.Reserved.IsZero() || configured[r.Role] {
			emit(series{role: r.Role}, float64(r.Filters))
		}
	}
}
