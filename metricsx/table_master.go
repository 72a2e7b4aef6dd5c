package metricsx

import (
	"cmp"
	"strings"
	"time"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

var (
	standardResources = resources.StandardNames()

	liveStates   = []string{"killing", "running", "staging", "starting", "unreachable"}
	endStates    = []string{"failed", "finished", "killed", "lost"}
	agentStates  = []string{"active", "inactive", "unreachable"}
	activities   = []string{"active", "inactive"}
	connections  = []string{"connected", "disconnected"}
	removals     = []string{"unhealthy", "unregistered"}
	transitions  = []string{"scheduled", "completed"}
	messageSteps = []string{"received", "processed"}
	messages     = []string{
		"register_framework", "reregister_framework", "unregister_framework", "deactivate_framework", "launch_tasks", "decline_offers", "revive_offers",
		"suppress_offers", "resource_request", "kill_task", "status_update", "register_slave", "reregister_slave", "unregister_slave", "update_slave",
	}

	// mesosReasons has the reasons that Mesos knows under another name.
	mesosReasons = map[store.Reason]store.Reason{store.ReasonAgentRemoved: "slave_removed", store.ReasonPreempted: "container_preempted", store.ReasonMemoryLimit: "container_limitation_memory"}
)

var taskStates = map[string]store.TaskState{
	"pending": store.TaskPending, "staging": store.TaskStaging, "starting": store.TaskStarting, "running": store.TaskRunning, "killing": store.TaskKilling,
	"unreachable": store.TaskUnreachable, "finished": store.TaskFinished, "failed": store.TaskFailed, "killed": store.TaskKilled, "lost": store.TaskLost,
}

func (emit emitter) tasks(states []string, counts *store.TaskCounts) {
	for _, state := range states {
		emit(series{detail: state}, float64(counts.Of(taskStates[state])))
	}
}

var masterMetrics = []metric{
	{
		mesos: "master/elected", prometheus: "allot_leader", kind: gauge, unit: "0 or 1",
		help: "Whether this server is the leader.",
		read: single(func(n *numbers) float64 { return truth(n.elected) }),
	},
	{
		mesos: "master/uptime_secs", kind: gauge, unit: "seconds",
		help: "Time since the server started.",
		read: single(func(n *numbers) float64 { return time.Since(n.started).Seconds() }),
	},
	{
		mesos: "master/<resource>_total", kind: gauge, unit: inUnits,
		help: "Sum over the agents that can be reached, for cpus, mem, disk and gpus.",
		read: func(n *numbers, emit emitter) { emit.each(standardResources, series{}, n.Total) },
	},
	{
		mesos: "master/<resource>_used", kind: gauge, unit: inUnits,
		help: "What tasks hold of cpus, mem, disk and gpus. Offers do not count.",
		read: func(n *numbers, emit emitter) { emit.each(standardResources, series{}, n.Cluster.Allocated) },
	},
	{
		mesos: "master/<resource>_percent", kind: gauge, unit: "ratio",
		help: "Used over total, from 0 to 1 in spite of the name, and 0 if there is none.",
		read: func(n *numbers, emit emitter) {
			for _, name := range standardResources {
				emit(series{resource: name}, float64(n.Cluster.Allocated.Get(name))/float64(max(n.Total.Get(name), 1)))
			}
		},
	},
	{
		mesos: "master/slaves_<state>", prometheus: "allot_agents{state}", kind: gauge, unit: "agents", details: agentStates,
		help: "Agents by state.",
		read: func(n *numbers, emit emitter) {
			emit.counts(agentStates, n.Agents-n.AgentsInactive, n.AgentsInactive, n.AgentsUnreachable)
		},
	},
	{
		mesos: "master/slaves_connected", kind: gauge, unit: "agents",
		help: "Agents that can be reached, active or not.",
		read: single(func(n *numbers) int { return n.Agents }),
	},
	{
		mesos: "allot/gpus/disabled", prometheus: "allot_gpus_disabled", kind: gauge, unit: "devices",
		help: "GPUs in the disabled_gpus of any agent, whether or not a task is still on them.",
		read: single(func(n *numbers) int { return n.DisabledGPUs }),
	},
	{
		mesos: "master/slave_registrations", kind: counter, unit: "agents",
		help: "New agents.",
		read: single(func(n *numbers) int { return n.AgentRegistrations }),
	},
	{
		mesos: "master/slave_reregistrations", kind: counter, unit: "agents",
		help: "Repeated registrations, and returns from being unreachable.",
		read: single(func(n *numbers) int { return n.AgentReregistrations }),
	},
	{
		mesos: "master/slave_removals", kind: counter, unit: "agents",
		help: "Agents that were deleted or became unreachable.",
		read: single(func(n *numbers) int { return n.AgentRemovals + n.AgentTimeouts }),
	},
	{
		mesos: "master/slave_removals/reason_<reason>", prometheus: "allot_agent_removals_total{reason}", kind: counter, unit: "agents", details: removals,
		help: "Agents that became unreachable (unhealthy), and those that were deleted (unregistered).",
		read: func(n *numbers, emit emitter) { emit.counts(removals, n.AgentTimeouts, n.AgentRemovals) },
	},
	{
		mesos: "master/slave_unreachable_<step>", kind: counter, unit: "agents", details: transitions,
		help: "Agents that became unreachable. That takes one step, so the two are equal.",
		read: func(n *numbers, emit emitter) { emit.counts(transitions, n.AgentTimeouts, n.AgentTimeouts) },
	},
	{
		mesos: "master/frameworks_<state>", prometheus: "allot_frameworks{state}", kind: gauge, unit: "frameworks", details: activities,
		help: "Registered frameworks by whether they may be granted resources.",
		read: splitFrameworks(activities, func(f *store.FrameworkCensus) bool { return f.Active }),
	},
	{
		mesos: "master/frameworks_<connection>", kind: gauge, unit: "frameworks", details: connections,
		help: "Registered frameworks by whether they keep up their heartbeats, if they need any.",
		read: splitFrameworks(connections, func(f *store.FrameworkCensus) bool { return f.Connected }),
	},
	{
		yarn: "variable.running.application", kind: gauge, unit: "frameworks",
		help: "Registered frameworks.",
		read: single(func(n *numbers) int { return n.countFrameworks(func(*store.FrameworkCensus) bool { return true }) }),
	},
	{
		mesos: "master/outstanding_offers", prometheus: "allot_offers", kind: gauge, unit: "offers",
		help: "Open offers.",
		read: single(func(n *numbers) int { return n.OpenOffers }),
	},
	{
		mesos: "allot/tasks/pending", prometheus: "allot_tasks_pending", kind: gauge, unit: "tasks",
		help: "Tasks that wait to be placed.",
		read: single(func(n *numbers) int { return n.Cluster.PendingTasks }),
	},
	{
		mesos: "master/tasks_<state>", prometheus: "allot_tasks{state}", kind: gauge, unit: "tasks", details: liveStates,
		help: "Tasks that are placed and have not ended, by state.",
		read: func(n *numbers, emit emitter) { emit.tasks(liveStates, &n.Tasks) },
	},
	{
		yarn: "variable.running.container", kind: gauge, unit: "tasks",
		help: "Tasks that hold resources.",
		read: single(func(n *numbers) int { return n.Tasks.Holding() }),
	},
	{
		mesos: "master/tasks_<end>", prometheus: "allot_tasks_ended_total{state}", kind: counter, unit: "tasks", details: endStates,
		help: "Tasks that have ended, by state.",
		read: func(n *numbers, emit emitter) { emit.tasks(endStates, &n.Tasks) },
	},
	{
		mesos: "master/task_<end>/source_master/reason_<cause>", kind: counter, unit: "tasks",
		help: "Tasks that Allot ended, from the first such: container_preempted, deleted, lease_expired, time_limit, gang_member_ended, dependency_failed, container_limitation_memory, agent_lost, principal_removed, slave_removed or framework_removed.",
		read: func(n *numbers, emit emitter) {
			for ending, count := range n.Endings {
				state := strings.ToLower(strings.TrimPrefix(string(ending.State), "TASK_"))
				emit(series{detail: state, cause: string(cmp.Or(mesosReasons[ending.Reason], ending.Reason))}, float64(count))
			}
		},
	},
	{
		mesos: "allot/tasks/requeued", prometheus: "allot_requeues_total", kind: counter, unit: "tasks",
		help: "Tasks that were queued again after an eviction or a lost machine.",
		read: single(func(n *numbers) int { return n.Requeues }),
	},
	{
		mesos: "allot/tasks/preempted", prometheus: "allot_evictions_total", kind: counter, unit: "tasks",
		help: "Preemptible tasks that were evicted, counted when they are told.",
		read: single(func(n *numbers) int { return n.Evictions }),
	},
	{
		mesos: "allot/holds", prometheus: "allot_holds", kind: gauge, unit: "tasks",
		help: "Waiting tasks that hold an agent.",
		read: single(func(n *numbers) int { return n.Holds }),
	},
	{
		mesos: "master/messages_<kind>", prometheus: "allot_calls_total{kind}", kind: counter, unit: "calls", details: messages,
		help: "Calls of the API under Mesos's names for them. A resource_request is a submission of tasks, and a status_update a report of a task's state.",
		read: func(n *numbers, emit emitter) {
			c := &n.Calls
			emit.counts(messages, c[store.CallSubscribe]-n.FrameworkReregistrations, n.FrameworkReregistrations, c[store.CallTeardown], n.FrameworkDeactivations,
				c[store.CallAccept], c[store.CallDecline], c[store.CallRevive], c[store.CallSuppress], c[store.CallRequest], c[store.CallKill],
				n.Reports+n.ReportsRefused, n.AgentRegistrations, n.AgentReregistrations, n.AgentRemovals, n.AgentUpdates)
		},
	},
	{
		mesos: "master/valid_status_updates", kind: counter, unit: "calls",
		help: "Reports of a task's state that were taken.",
		read: single(func(n *numbers) int { return n.Reports }),
	},
	{
		mesos: "master/invalid_status_updates", kind: counter, unit: "calls",
		help: "Reports of a task's state that were refused.",
		read: single(func(n *numbers) int { return n.ReportsRefused }),
	},
	{
		mesos: "frameworks/<principal>/messages_<step>", kind: counter, unit: "calls", details: messageSteps,
		help: "Calls, reports and heartbeats of the frameworks that a principal registered. None is queued, so the two are equal.",
		read: func(n *numbers, emit emitter) {
			for principal, count := range n.Messages {
				for _, step := range messageSteps {
					emit(series{principal: string(appendEncoded(nil, principal)), detail: step}, float64(count))
				}
			}
		},
	},
}

func (n *numbers) countFrameworks(counts func(*store.FrameworkCensus) bool) (count int) {
	for i := range n.Frameworks {
		if f := &n.Frameworks[i]; f.CompletedSeq == 0 && counts(f) {
			count++
		}
	}
	return count
}

// splitFrameworks returns the reader of two counts: the registered frameworks that pass a test, and the others.
func splitFrameworks(details []string, test func(*store.FrameworkCensus) bool) func(*numbers, emitter) {
	return func(n *numbers, emit emitter) {
		emit.counts(details, n.countFrameworks(test), n.countFrameworks(func(f *store.FrameworkCensus) bool { return !test(f) }))
	}
}

// idleMetrics are keys that Mesos's clients look for, but that have no counterpart in Allot.
var idleMetrics = []metric{
	idle(gauge, "Allot has no revocable resources.",
		"cpus_revocable_total", "cpus_revocable_used", "cpus_revocable_percent", "mem_revocable_total", "mem_revocable_used", "mem_revocable_percent",
		"disk_revocable_total", "disk_revocable_used", "disk_revocable_percent", "gpus_revocable_total", "gpus_revocable_used", "gpus_revocable_percent"),
	idle(gauge, "Agents keep no connection; one that misses its heartbeats is unreachable.", "slaves_disconnected"),
	idle(counter, "An agent is never replaced, shut down or given up after a restart.",
		"slave_removals/reason_registered", "slave_unreachable_canceled", "slave_shutdowns_scheduled", "slave_shutdowns_completed", "slave_shutdowns_canceled",
		"recovery_slave_removals"),
	idle(counter, "Tasks have no such states; a bad one is refused.", "tasks_error", "tasks_dropped", "tasks_gone", "tasks_gone_by_operator"),
	idle(counter, "The API has no such calls.", "messages_reconcile_tasks", "messages_status_update_acknowledgement", "messages_authenticate",
		"valid_status_update_acknowledgements", "invalid_status_update_acknowledgements", "dropped_messages"),
	idle(gauge, "Requests are not queued, and there is no operator stream.",
		"event_queue_messages", "event_queue_dispatches", "event_queue_http_requests", "operator_event_stream_subscribers"),
}

func idle(k kind, why string, keys ...string) metric {
	return metric{
		mesos: "master/<key>", kind: k, details: keys, help: "Always 0. " + why,
		read: func(_ *numbers, emit emitter) { emit.counts(keys, make([]int, len(keys))...) },
	}
}
