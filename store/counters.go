package store

// Counters are kept in memory only, and start from zero at each load.

// Call is a kind of call that a framework makes.
type Call int

// The kinds of call, under Mesos's names for them. A submission of tasks is a request.
const (
	CallSubscribe Call = iota
	CallTeardown
	CallAccept
	CallDecline
	CallAcceptInverseOffers
	CallDeclineInverseOffers
	CallRevive
	CallSuppress
	CallKill
	CallRequest
	CallUpdateFramework
	callKinds
)

// TaskCounts is the tasks that are in each state now, or for an end state, that have ever reached it.
type TaskCounts [len(taskStates)]int

// Of returns the count for one state.
func (c *TaskCounts) Of(state TaskState) int { return c[state.rank()] }

// Holding returns how many tasks hold resources on agents that can be reached.
func (c *TaskCounts) Holding() int {
	return c.Of(TaskStaging) + c.Of(TaskStarting) + c.Of(TaskRunning) + c.Of(TaskKilling)
}

// FrameworkCounters is what is counted for each framework.
type FrameworkCounters struct {
	Calls  [callKinds]int
	Events [eventKinds]int
	Tasks  TaskCounts

	OffersSent, OffersAccepted, OffersDeclined int
	// Launches counts tasks that were granted resources, and GangLaunches gangs.
	Launches, GangLaunches int
	Holds                  int
}

// Ending is an end state together with why Allot brought it about.
type Ending struct {
	State  TaskState
	Reason Reason
}

// Counters is what is counted for the whole cluster.
type Counters struct {
	Calls   [callKinds]int
	Tasks   TaskCounts
	Endings map[Ending]int
	// Evictions counts when it begins, and an ending only when the task has ended.
	Evictions int
	Requeues  int

	Agents, AgentsInactive, AgentsUnreachable int
	DisabledGPUs                              int
	// An agent registers again by repeating its registration, or by a heartbeat after it was unreachable.
	AgentRegistrations, AgentReregistrations   int
	AgentUpdates, AgentRemovals, AgentTimeouts int

	FrameworkReregistrations, FrameworkDeactivations int
	Reports, ReportsRefused                          int
	// Messages counts the calls, reports and heartbeats of the frameworks of each principal.
	Messages map[string]int
}

// countCall counts a call that has succeeded. It is a sign of life as well.
func (s *State) countCall(f *framework, call Call) {
	f.counters.Calls[call]++
	s.counters.Calls[call]++
	s.heardFrom(f)
}

func (s *State) countTask(t *task, sign sign) {
	rank := t.state().rank()
	t.framework.counters.Tasks[rank] += int(sign)
	s.counters.Tasks[rank] += int(sign)
}

func (s *State) countEvent(frameworkID string, kind EventKind) {
	if f, ok := s.frameworks.Get(frameworkID); ok {
		f.counters.Events[kind]++
	}
}
