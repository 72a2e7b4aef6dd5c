package metricsx

import (
	"github.com/allot/allot/allocation"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// auroraTypes is the usage types in their order, and then their sum.
var auroraTypes = []string{"dedicated", "free_pool", "quota", "total"}

// roleSum returns the reader of a metric that has a series for each role and resource.
func roleSum(sum func(*numbers, *store.RoleCensus) resources.Scalars) func(*numbers, emitter) {
	return perRole(func(n *numbers, r *store.RoleCensus, emit emitter) {
		emit.each(n.resources, series{role: r.Role}, sum(n, r))
	})
}

// roleMetrics cover a role's whole subtree, unless they say otherwise.
var roleMetrics = []metric{
	{
		prometheus: "allot_cluster_allocated{resource}", yarn: "variable.cluster.allocated.<resource>", kind: gauge, unit: inUnits,
		help: "What tasks hold.",
		read: sumOf(func(n *numbers) resources.Scalars { return n.Cluster.Allocated }),
	},
	{
		yarn: "variable.cluster.available.<resource>", kind: gauge, unit: inUnits,
		help: "What no task holds.",
		read: sumOf(func(n *numbers) resources.Scalars { return n.Total.Minus(n.Cluster.Allocated) }),
	},
	{
		prometheus: "allot_cluster_offered{resource}", kind: gauge, unit: inUnits,
		help: "What is in open offers.",
		read: sumOf(func(n *numbers) resources.Scalars { return n.Cluster.Offered }),
	},
	{
		prometheus: "allot_cluster_reserved{resource}", kind: gauge, unit: inUnits,
		help: "What is reserved to roles, in use or not.",
		read: sumOf(func(n *numbers) resources.Scalars { return n.Cluster.Reserved }),
	},
	{
		prometheus: "allot_cluster_pending{resource}", kind: gauge, unit: inUnits,
		help: "What waiting tasks ask for.",
		read: sumOf(func(n *numbers) resources.Scalars { return n.Cluster.Pending }),
	},
	{
		prometheus: "allot_roles_unpublished", kind: gauge, unit: "roles",
		help: "Roles whose series are left out, deepest first, because a scrape would be too large.",
		read: single(func(n *numbers) int { return len(n.Roles) - len(n.shownRoles) }),
	},
	{
		prometheus: "allot_role_dominant_share{role}", kind: gauge, unit: "ratio",
		help: "Largest part of any resource that the role's subtree has in tasks and offers, divided by its weight.",
		read: perRole(func(n *numbers, r *store.RoleCensus, emit emitter) {
			emit(series{role: r.Role}, allocation.DominantShare(new(r.Held()), &n.shareable, r.EffectiveWeight()))
		}),
	},
	{
		mesos: "allot/roles/<role>/shares/past", prometheus: "allot_role_past_share{role}", kind: gauge, unit: "ratio",
		help: "Largest part of any resource that the tasks of the role's subtree have held, as an average that fades with usage_half_life, divided by its weight. 0 without a half-life.",
		read: perRole(func(n *numbers, r *store.RoleCensus, emit emitter) {
			emit(series{role: r.Role}, allocation.DominantShare(new(r.PastAfter(n.ahead)), &n.shareable, r.EffectiveWeight()))
		}),
	},
	{
		prometheus: "allot_role_weight{role}", kind: gauge, unit: "ratio",
		help: "The role's weight.",
		read: perRole(func(_ *numbers, r *store.RoleCensus, emit emitter) { emit(series{role: r.Role}, r.EffectiveWeight()) }),
	},
	{
		prometheus: "allot_role_allocated{role,resource}", yarn: "variable.queue.<role>.usage.<resource>", kind: gauge, unit: inUnits,
		help: "What the tasks of the role's subtree hold.",
		read: roleSum(func(_ *numbers, r *store.RoleCensus) resources.Scalars { return r.Allocated }),
	},
	{
		yarn: "counter.queue.<role>.allocated.<cores>", kind: gauge, unit: inUnits,
		help: "What the tasks of the role's subtree hold. It rises and falls, in spite of the name.",
		read: roleSum(func(_ *numbers, r *store.RoleCensus) resources.Scalars { return r.Allocated }),
	},
	{
		prometheus: "allot_role_offered{role,resource}", kind: gauge, unit: inUnits,
		help: "What is in open offers to the role's subtree.",
		read: roleSum(func(_ *numbers, r *store.RoleCensus) resources.Scalars { return r.Offered }),
	},
	{
		prometheus: "allot_role_pending{role,resource}", yarn: "counter.queue.<role>.pending.<cores>", kind: gauge, unit: inUnits,
		help: "What the waiting tasks of the role's subtree ask for.",
		read: roleSum(func(_ *numbers, r *store.RoleCensus) resources.Scalars { return r.Pending }),
	},
	{
		mesos: "allot/roles/<role>/tasks/pending", prometheus: "allot_role_tasks_pending{role}", kind: gauge, unit: "tasks",
		help: "Waiting tasks of the role's subtree.",
		read: perRole(func(_ *numbers, r *store.RoleCensus, emit emitter) {
			emit(series{role: r.Role}, float64(r.PendingTasks))
		}),
	},
	{
		prometheus: "allot_role_resource_seconds_total{role,resource}", kind: counter, unit: inUnits + ", times seconds",
		help: "What the tasks of the role's subtree have held, over time.",
		read: perRole(func(n *numbers, r *store.RoleCensus, emit emitter) {
			seconds := n.secondsOf(r)
			for _, name := range n.resources {
				emit(series{role: r.Role, resource: name}, seconds.Get(name))
			}
		}),
	},
	{
		yarn: "variable.queue.<role>.demand.<resource>", kind: gauge, unit: inUnits,
		help: "What the tasks of the role's subtree hold or wait for.",
		read: roleSum(func(_ *numbers, r *store.RoleCensus) resources.Scalars { return r.Allocated.Plus(r.Pending) }),
	},
	{
		yarn: "variable.queue.<role>.minshare.<resource>", kind: gauge, unit: inUnits,
		help: "The role's guarantee, or 0.",
		read: roleSum(func(_ *numbers, r *store.RoleCensus) resources.Scalars { return r.Guarantees }),
	},
	{
		yarn: "variable.queue.<role>.maxshare.<resource>", kind: gauge, unit: inUnits,
		help: "The role's limit, or the cluster's size if that is less.",
		read: roleSum((*numbers).maxShare),
	},
	{
		yarn: "variable.queue.<role>.fairshare.<resource>", kind: gauge, unit: inUnits,
		help: "The role's weighted part of its parent's among siblings with demand, then kept between minshare and maxshare. 0 without demand.",
		read: roleSum(func(n *numbers, r *store.RoleCensus) resources.Scalars { return n.fairShares().roles[r.Role] }),
	},
	{
		aurora: "resources_<type>_consumed_<resource>", kind: gauge, unit: inUnits, details: auroraTypes,
		help: "What tasks hold, by their type of use.",
		read: func(n *numbers, emit emitter) {
			var sums [len(store.UsageTypes)]resources.Scalars
			for i := range n.Roles {
				for t := range sums {
					sums[t].Add(&n.Roles[i].OwnByType[t])
				}
			}
			emit.byType(n, series{}, &sums)
		},
	},
	{
		aurora: "resources_per_role_<type>_consumed_<role>_<resource>", kind: gauge, unit: inUnits, details: auroraTypes,
		help: "What the tasks of exactly one role hold, by their type of use, while it has frameworks.",
		read: perRole(func(n *numbers, r *store.RoleCensus, emit emitter) {
			if r.Members > 0 {
				emit.byType(n, series{role: r.Role}, &r.OwnByType)
			}
		}),
	},
	{
		prometheus: "allot_cluster_guaranteed{resource}", aurora: "resources_allocated_quota_<resource>", kind: gauge, unit: inUnits,
		help: "Sum of all guarantees. One within another counts once.",
		read: func(n *numbers, emit emitter) {
			emit.each(n.resources, series{}, n.Guaranteed)
			for name, amount := range n.Guaranteed.All() {
				if isModelIn(n.Census)(name) {
					emit(series{resource: name}, amount.Float())
				}
			}
		},
	},
	{
		aurora: "quota_per_role_<role>_<resource>", kind: gauge, unit: inUnits,
		help: "The guarantee of a role that has a quota.",
		read: perRole(func(n *numbers, r *store.RoleCensus, emit emitter) {
			if r.HasQuota() {
				emit.each(n.resources, series{role: r.Role}, r.Guarantees)
			}
		}),
	},
}

func (emit emitter) byType(n *numbers, of series, sums *[len(store.UsageTypes)]resources.Scalars) {
	var total resources.Scalars
	for i, sum := range sums {
		of.detail, total = auroraTypes[i], total.Plus(sum)
		emit.each(n.resources, of, sum)
	}
	of.detail = auroraTypes[len(sums)]
	emit.each(n.resources, of, total)
}
