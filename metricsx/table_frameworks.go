package metricsx

import (
	"slices"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// These lists and the rows below are in the order of their keys, which leaves a snapshot next to nothing to sort.
var (
	calls = []string{
		"accept", "accept_inverse_offers", "decline", "decline_inverse_offers", "kill", "request", "revive", "subscribe", "suppress", "teardown", "update_framework",
	}
	events        = []string{"heartbeat", "inverse_offers", "offers", "rescind", "rescind_inverse_offer", "subscribed", "update"}
	offerOutcomes = []string{"accepted", "declined", "rescinded", "sent"}
	operations    = []string{"launch", "launch_group"}
	activeStates  = []string{"killing", "pending", "running", "staging", "starting", "unreachable"}
)

func callCounts(f *store.FrameworkCensus) [11]int {
	c := &f.Calls
	return [...]int{
		c[store.CallAccept], c[store.CallAcceptInverseOffers], c[store.CallDecline], c[store.CallDeclineInverseOffers], c[store.CallKill], c[store.CallRequest],
		c[store.CallRevive], c[store.CallSubscribe], c[store.CallSuppress], c[store.CallTeardown], c[store.CallUpdateFramework],
	}
}

func eventCounts(f *store.FrameworkCensus) [7]int {
	e := &f.Events
	return [...]int{
		e[store.EventHeartbeat], e[store.EventInverseOffer], e[store.EventOffer], e[store.EventRescind],
		e[store.EventRescindInverseOffer], e[store.EventSubscribed], e[store.EventUpdate],
	}
}

func sum(counts []int) (total int) {
	for _, count := range counts {
		total += count
	}
	return total
}

type frameworkReader = func(*numbers, *store.FrameworkCensus, emitter)

func frameworkCount(count func(*store.FrameworkCensus) int) frameworkReader {
	return func(_ *numbers, f *store.FrameworkCensus, emit emitter) { emit(series{}, float64(count(f))) }
}

func frameworkSum(sum func(*numbers, *store.FrameworkCensus) resources.Scalars) frameworkReader {
	return func(n *numbers, f *store.FrameworkCensus, emit emitter) { emit.each(n.resources, series{}, sum(n, f)) }
}

var frameworkMetrics = []metric{
	{
		mesos: "calls", kind: counter, unit: "calls",
		help:         "Calls that the framework made.",
		perFramework: frameworkCount(func(f *store.FrameworkCensus) int { return sum(f.Calls[:]) }),
	},
	{
		mesos: "calls/<call>", prometheus: "allot_framework_calls_total{call}", kind: counter, unit: "calls", details: calls,
		help: "Calls that the framework made, by kind. A request is a submission of tasks.",
		perFramework: func(_ *numbers, f *store.FrameworkCensus, emit emitter) {
			counts := callCounts(f)
			emit.counts(calls, counts[:]...)
		},
	},
	{
		mesos: "events", kind: counter, unit: "events",
		help: "Events for the framework, whether or not it had a stream open.",
		perFramework: frameworkCount(func(f *store.FrameworkCensus) int {
			counts := eventCounts(f)
			return sum(counts[:])
		}),
	},
	{
		mesos: "events/<event>", kind: counter, unit: "events", details: events,
		help: "Events for the framework, by kind. The offers of one run are one event.",
		perFramework: func(_ *numbers, f *store.FrameworkCensus, emit emitter) {
			counts := eventCounts(f)
			emit.counts(events, counts[:]...)
		},
	},
	{
		mesos: "offers/<outcome>", prometheus: "allot_framework_offers_total{outcome}", kind: counter, unit: "offers", details: offerOutcomes,
		help: "Offers that were sent to the framework, and what became of them. One that expired was rescinded.",
		perFramework: func(_ *numbers, f *store.FrameworkCensus, emit emitter) {
			emit.counts(offerOutcomes, f.OffersAccepted, f.OffersDeclined, f.Events[store.EventRescind], f.OffersSent)
		},
	},
	{
		mesos: "operations", kind: counter, unit: "operations",
		help:         "Sum of the framework's operations of both kinds.",
		perFramework: frameworkCount(func(f *store.FrameworkCensus) int { return f.Launches + f.GangLaunches }),
	},
	{
		mesos: "operations/<operation>", kind: counter, unit: "operations", details: operations,
		help: "Tasks that were launched or placed, and gangs that were placed.",
		perFramework: func(_ *numbers, f *store.FrameworkCensus, emit emitter) {
			emit.counts(operations, f.Launches, f.GangLaunches)
		},
	},
	{
		mesos: "roles/<role>/suppressed", prometheus: "allot_framework_suppressed{role}", kind: gauge, unit: "0 or 1",
		help: "Whether the framework has suppressed offers in one of its roles.",
		perFramework: func(_ *numbers, f *store.FrameworkCensus, emit emitter) {
			suppressed := slices.Clone(f.SuppressedRoles)
			slices.Sort(suppressed)
			for _, role := range f.Roles {
				_, found := slices.BinarySearch(suppressed, role)
				emit(series{role: role}, truth(found))
			}
		},
	},
	{
		mesos: "subscribed", prometheus: "allot_framework_connected", kind: gauge, unit: "0 or 1",
		help:         "Whether the framework is registered and keeps up its heartbeats, if it needs any.",
		perFramework: func(_ *numbers, f *store.FrameworkCensus, emit emitter) { emit(series{}, truth(f.Connected)) },
	},
	{
		mesos: "tasks/active/task_<state>", prometheus: "allot_framework_tasks{state}", kind: gauge, unit: "tasks", details: activeStates,
		help:         "The framework's tasks that have not ended, by state.",
		perFramework: func(_ *numbers, f *store.FrameworkCensus, emit emitter) { emit.tasks(activeStates, &f.Tasks) },
	},
	{
		mesos: "tasks/terminal/task_<state>", prometheus: "allot_framework_tasks_ended_total{state}", kind: counter, unit: "tasks", details: endStates,
		help:         "The framework's tasks that have ended, by state.",
		perFramework: func(_ *numbers, f *store.FrameworkCensus, emit emitter) { emit.tasks(endStates, &f.Tasks) },
	},
	{
		prometheus: "allot_framework_allocated{resource}", yarn: "variable.app.<app>.usage.<resource>", kind: gauge, unit: inUnits,
		help:         "What the framework's tasks hold.",
		perFramework: frameworkSum(func(_ *numbers, f *store.FrameworkCensus) resources.Scalars { return f.Allocated }),
	},
	{
		prometheus: "allot_framework_offered{resource}", kind: gauge, unit: inUnits,
		help:         "What is in the framework's open offers.",
		perFramework: frameworkSum(func(_ *numbers, f *store.FrameworkCensus) resources.Scalars { return f.Offered }),
	},
	{
		prometheus: "allot_framework_pending{resource}", kind: gauge, unit: inUnits,
		help:         "What the framework's waiting tasks ask for.",
		perFramework: frameworkSum(func(_ *numbers, f *store.FrameworkCensus) resources.Scalars { return f.Pending }),
	},
	{
		yarn: "variable.app.<app>.demand.<resource>", kind: gauge, unit: inUnits,
		help:         "What the framework's tasks hold or wait for.",
		perFramework: frameworkSum(func(_ *numbers, f *store.FrameworkCensus) resources.Scalars { return f.Allocated.Plus(f.Pending) }),
	},
	{
		yarn: "variable.app.<app>.minshare.<resource>", kind: gauge, unit: inUnits,
		help:         "Always 0, since only roles have guarantees.",
		perFramework: frameworkSum(func(*numbers, *store.FrameworkCensus) resources.Scalars { return resources.Scalars{} }),
	},
	{
		yarn: "variable.app.<app>.maxshare.<resource>", kind: gauge, unit: inUnits,
		help:         "The cluster's size, since only roles have limits.",
		perFramework: frameworkSum(func(n *numbers, _ *store.FrameworkCensus) resources.Scalars { return n.Total }),
	},
	{
		yarn: "variable.app.<app>.fairshare.<resource>", kind: gauge, unit: inUnits,
		help:         "An equal part of the fair share of each role in which the framework has demand.",
		perFramework: frameworkSum(func(n *numbers, f *store.FrameworkCensus) resources.Scalars { return n.fairShares().frameworks[f.ID] }),
	},
	{
		yarn: "variable.app.<app>.live.containers", kind: gauge, unit: "tasks",
		help:         "The framework's tasks that hold resources.",
		perFramework: frameworkCount(func(f *store.FrameworkCensus) int { return f.Tasks.Holding() }),
	},
	{
		yarn: "variable.app.<app>.reserved.containers", kind: gauge, unit: "tasks",
		help:         "The framework's waiting tasks that hold an agent.",
		perFramework: frameworkCount(func(f *store.FrameworkCensus) int { return f.Holds }),
	},
}
